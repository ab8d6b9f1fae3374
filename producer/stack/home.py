"""Where a database's stack keeps its lock, its log and the way to its sockets."""

import fcntl
import hashlib
import socket
import time
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO
from urllib.parse import unquote

from models.config.settings import Settings
from models.private import make_file, make_folder

MAX_LOG_BYTES = 5_000_000  # Beyond this, the next start sets the log aside.
SQLITE = "sqlite:///"
# Numbered as the schema is, so that no producer attaches to a stack that an earlier release left running.
CONTROL = "control-0016"


@dataclass(frozen=True)
class Home:
    folder: Path
    name: str  # How the database knows this stack.

    @classmethod
    def of(cls, settings: Settings) -> "Home":
        if settings.database.startswith(SQLITE):
            file = Path(unquote(settings.database.removeprefix(SQLITE).partition("?")[0])).resolve()
            return cls(file.with_name(f".{file.name}.stack"), "embedded")
        folder = settings.results / f".{hashlib.sha256(settings.database.encode()).hexdigest()[:12]}.stack"
        return cls(folder, f"{socket.gethostname()}:{folder}")

    @property
    def log(self) -> Path:
        return self.folder / "log"

    def open_log(self) -> BinaryIO:
        """The log for a new stack. What earlier ones wrote is kept, since it may say why they ended."""
        if self.log.exists() and self.log.stat().st_size > MAX_LOG_BYTES:
            self.log.replace(self.folder / "log.1")
        make_file(self.log)
        log = self.log.open("ab", buffering=0)
        log.write(time.strftime("%Y-%m-%d %H:%M:%S INFO A worker is starting.\n").encode())
        return log

    @property
    def pid_file(self) -> Path:
        return self.folder / "pid"

    @property
    def sockets(self) -> Path:
        """A link to a private temporary folder, since a socket's path must be short."""
        return self.folder / "sockets"

    @property
    def control(self) -> Path:
        return self.sockets.resolve() / CONTROL

    @property
    def broker_url(self) -> str:
        return f"redis+socket://{self.sockets.resolve() / 'broker'}"

    def lock(self) -> BinaryIO | None:
        """The lock, or None while a stack is alive. It lasts until every copy of the file is closed."""
        make_folder(self.folder)
        file = (self.folder / "lock").open("ab")
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            file.close()
            return None
        return file
