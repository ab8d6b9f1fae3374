"""fakeredis on a Unix socket, for machines with no Redis. It ignores passwords, so it must not use TCP."""

import socket
import sys
from typing import Any

from fakeredis import TcpFakeServer


class UnixFakeServer(TcpFakeServer):
    address_family = socket.AF_UNIX
    request_queue_size = 128

    def get_request(self) -> tuple[socket.socket, Any]:
        """Unix peers have no address, and fakeredis tells its clients apart by theirs."""
        return self.socket.accept()[0], ("unix", next(self.client_ids))


if __name__ == "__main__":
    path: Any = sys.argv[1]  # The base class is typed for a host and a port.
    UnixFakeServer(path).serve_forever()
