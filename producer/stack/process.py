"""The stack's own process. It inherits the lock, and holds it until it ends."""

import gc
import logging
import os
import sys
import tempfile
from pathlib import Path

from models.errors import UserError
from models.settings import Settings
from producer.stack.broker import Broker
from producer.stack.home import Home


def main() -> None:
    gc.disable()  # Imports leave little garbage. The worker turns it on again.
    logging.basicConfig(level=logging.WARNING, format="%(asctime)s %(levelname)s %(message)s")
    settings = Settings.load()
    home = Home.of(settings)
    home.pid_file.write_text(f"{os.getpid()}\n")
    private = Path(tempfile.mkdtemp(prefix="proofmill-"))
    home.sockets.unlink(missing_ok=True)
    home.sockets.symlink_to(private)
    broker = Broker(private)
    try:
        from producer.stack.keeper import run_stack  # Imported while the broker boots.

        run_stack(settings, home, broker)
    except UserError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
