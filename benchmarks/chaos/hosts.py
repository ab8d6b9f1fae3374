"""Machines made of namespaces, joined by a bridge that leads nowhere else."""

import errno
import os
import subprocess
from contextlib import contextmanager
from pathlib import Path

SUBNET = "192.0.2"  # Reserved for examples.
PROVIDER, BROKER, DATABASE = (f"{SUBNET}.{number}" for number in (1, 2, 3))
NOBODY = "02:00:00:00:00:99"  # Frames sent to this hardware address vanish without an answer.
HOST_DISK = "8m"
# A host's own disk covers the folder that holds everybody else's files.
OWN_DISK = f'mount -t tmpfs -o size={HOST_DISK} tmpfs "$HOME" && cd "$HOME" && exec "$@"'


def ip(words):
    subprocess.run(["ip", *words.split()], check=True)


def mount_tmpfs(folder, size):
    folder.mkdir(exist_ok=True)
    subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={size}", "tmpfs", folder], check=True)
    return folder


def lay_bridge():
    mount_tmpfs(Path("/run"), "1m")  # Where `ip` keeps the names of namespaces.
    ip("link set lo up")
    ip("link add lan up type bridge")
    for address in (PROVIDER, BROKER, DATABASE):
        ip(f"address add {address}/24 dev lan")


@contextmanager
def full(folder):
    """Leaves no free byte on the tmpfs mounted at `folder`, for as long as the block runs."""
    assert os.statvfs(folder).f_blocks != os.statvfs("/").f_blocks, "refusing to fill a real disk"
    ballast = folder / "ballast"
    with ballast.open("wb", buffering=0) as file:
        try:
            while file.write(bytes(2**20)):
                pass
        except OSError as error:
            assert error.errno == errno.ENOSPC
    yield
    ballast.unlink(missing_ok=True)


class Host:
    def __init__(self, name, number, folder):
        self.name = name
        self.process = None
        self._folder = folder
        ip(f"netns add {name}")
        ip(f"link add {name} up master lan type veth peer eth0 netns {name}")
        ip(f"-n {name} address add {SUBNET}.{10 + number}/24 dev eth0")
        for link in ("lo", "eth0"):
            ip(f"-n {name} link set {link} up")

    @property
    def disk(self):
        return Path(f"/proc/{self.process.pid}/cwd")

    def start(self, command, variables):
        named = f"hostname {self.name} && {OWN_DISK}"
        with (self._folder / "logs" / self.name).open("ab") as log:
            self.process = subprocess.Popen(
                ["ip", "netns", "exec", self.name, "unshare", "--uts", "sh", "-c", named, "sh", *command],
                env={"PATH": os.environ["PATH"], "HOME": self._folder, "TMPDIR": self._folder} | variables,
                stdout=log,
                stderr=log,
            )

    def kill(self):
        self.process.kill()
        self.process.wait()

    @contextmanager
    def cut_off(self, addresses):
        for address in addresses:
            ip(f"-n {self.name} neighbour replace {address} lladdr {NOBODY} dev eth0")
        yield
        for address in addresses:
            ip(f"-n {self.name} neighbour delete {address} dev eth0")
