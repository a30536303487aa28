"""Where the server listens, and when compressing a reply is worth its time."""

import errno
import ipaddress
import socket

from tornado.httputil import HTTPServerRequest
from tornado.netutil import bind_sockets
from tornado.web import GZipContentEncoding

from tabpy_visstat.calls.errors import InputError

NEEDS_AUTHENTICATION = """\
listening on {host} would let anyone on the network call this server, so it needs a password:
  tabpy-user add -u tableau -p YOUR_PASSWORD -f passwords.txt
Then save these two lines as visstat.conf:
  [TabPy]
  TABPY_PWD_FILE = passwords.txt
and start it again:
  visstat serve --host {host} --config visstat.conf"""


def is_loopback(address: str) -> bool:
    try:
        return ipaddress.ip_address(address).is_loopback
    except ValueError:
        return False


def listen(host: str, port: int, has_authentication: bool) -> list[socket.socket]:
    """Bind the host's addresses. Beyond this machine, only with authentication."""
    try:
        found = socket.getaddrinfo(host or "0.0.0.0", port, type=socket.SOCK_STREAM)
        if not has_authentication and not all(is_loopback(str(at[4][0])) for at in found):
            raise InputError(NEEDS_AUTHENTICATION.format(host=host))
        return bind_sockets(port, host)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise InputError(
                f"port {port} is already in use, perhaps by TabPy or another visstat serve. "
                f"Stop that program, or add --port {port + 1}."
            ) from None
        raise InputError(f"cannot listen on {host}, port {port}: {error.strerror}.") from None


class CheapGzip(GZipContentEncoding):
    """The fastest level, and none on this machine, where sending is faster than compressing."""

    GZIP_LEVEL = 1

    def __init__(self, request: HTTPServerRequest) -> None:
        super().__init__(request)
        self._gzipping = self._gzipping and not is_loopback(request.remote_ip or "")
