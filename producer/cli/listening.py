"""What the commands that serve HTTP share: the password's guard, a port's failure, and their address."""

from collections.abc import Iterator
from contextlib import contextmanager

from models.config.settings import environment
from models.errors import UserError
from producer.viewer.access import is_local


def password_for(address: str, variable: str) -> str | None:
    """The password in `variable`. Only an address of this machine alone may go without one."""
    password = environment().get(variable)
    if not password and not is_local(address):
        raise UserError(f"--address {address} is open to other machines. Set {variable} first.")
    return password


@contextmanager
def listening(address: str, port: int, flag: str = "--address") -> Iterator[None]:
    """Turns a failure to bind into a message. `flag` is the option that gave the address."""
    try:
        yield
    except OSError as error:
        raise UserError(
            f"Cannot listen on {address}:{port}: {error.strerror}. Choose another {flag} or --port."
        ) from None


def origin(address: str, port: int) -> str:
    """A URL without its path. An IPv6 address stands in brackets."""
    return f"http://[{address}]:{port}" if ":" in address else f"http://{address}:{port}"
