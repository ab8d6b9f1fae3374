"""The seccomp filter that keeps a sandbox to one process.

RLIMIT_NPROC does not bind root, and the other limits count each process apart. With no second process,
they all hold for the sandbox as a whole, whoever runs the worker.
"""

import errno
import struct

# The kernel's AUDIT_ARCH of each supported machine. The pairs of call numbers below are in this order.
MACHINES = {"x86_64": 0xC000003E, "aarch64": 0xC00000B7}

_CLONE = (56, 220)
_REFUSED = {
    "fork": (57, None),
    "vfork": (58, None),
    # Ways out that a namespace does not close.
    "socket": (41, 198),
    "io_uring_setup": (425, 425),
    "unshare": (272, 97),
    "add_key": (248, 217),
    "request_key": (249, 218),
    "keyctl": (250, 219),
    # Ways to take over the sandbox's first process, whose death ends it.
    "ptrace": (101, 117),
    "process_vm_writev": (311, 271),
    # Ways to hold memory that no limit counts.
    "memfd_create": (319, 279),
    "memfd_secret": (447, 447),
    "shmget": (29, 194),
    "semget": (64, 190),
    "msgget": (68, 186),
}
_CLONE3 = 435  # A filter cannot read its flags. Told that it does not exist, libc falls back on clone.
_CLONE_THREAD = 0x10000
_X32 = 0x40000000  # Numbers from here on are the same calls under another ABI.

# Classic BPF: opcodes, offsets into struct seccomp_data, and verdicts.
_LOAD, _IF_EQUAL, _IF_AT_LEAST, _IF_BITS, _RETURN = 0x20, 0x15, 0x35, 0x45, 0x06
_NUMBER, _ARCH, _FIRST_ARGUMENT = 0, 4, 16
_ALLOW, _FAIL_WITH = 0x7FFF0000, 0x50000


def _step(opcode: int, operand: int, skip_if_true: int = 0, skip_if_false: int = 0) -> bytes:
    return struct.pack("HBBI", opcode, skip_if_true, skip_if_false, operand)


def _return_if(test: int, operand: int, verdict: int) -> bytes:
    return _step(test, operand, skip_if_false=1) + _step(_RETURN, verdict)


def seccomp_filter(machine: str) -> bytes:
    column = list(MACHINES).index(machine)
    refuse = _FAIL_WITH | errno.EPERM
    numbers = [number for pair in _REFUSED.values() if (number := pair[column]) is not None]
    return b"".join(
        [
            _step(_LOAD, _ARCH),
            _step(_IF_EQUAL, MACHINES[machine], skip_if_true=1),
            _step(_RETURN, refuse),
            _step(_LOAD, _NUMBER),
            _return_if(_IF_AT_LEAST, _X32, refuse),
            _return_if(_IF_EQUAL, _CLONE3, _FAIL_WITH | errno.ENOSYS),
            *(_return_if(_IF_EQUAL, number, refuse) for number in numbers),
            _step(_IF_EQUAL, _CLONE[column], skip_if_true=1),
            _step(_RETURN, _ALLOW),
            _step(_LOAD, _FIRST_ARGUMENT),
            _return_if(_IF_BITS, _CLONE_THREAD, _ALLOW),
            _step(_RETURN, refuse),
        ]
    )
