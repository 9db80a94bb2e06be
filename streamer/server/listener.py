"""The port that the server listens on, and who needs what to get in there."""

import os
import socket
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

import psutil

from switchscribe.client.address import TOKEN_VARIABLE, Address, check_token
from switchscribe.core.errors import UsageError, first_line
from switchscribe.server.access import is_loopback
from switchscribe.server.credentials import Certificate, stored_token


@dataclass(frozen=True)
class Listener:
    socket: socket.socket  # bound, and not listening yet
    address: Address  # as other machines know it, with the token
    certificate: Certificate | None
    trust_local: bool

    @classmethod
    def open(
        cls,
        host: str,
        port: int,
        data: Path,
        token: str | None,
        chain: Path | None,
        key: Path | None,
    ) -> "Listener":
        """Before the models load, so that a taken port shows at once."""
        if key and not chain:
            raise UsageError("--key needs the certificate that it belongs to; add --cert FILE")
        token, bound = token or os.environ.get(TOKEN_VARIABLE), _bind(host, port)
        place, port = bound.getsockname()[:2]
        local = is_loopback(place)
        tls = Certificate.read(chain, key) if chain else None
        tls = tls or (None if local else Certificate.self_signed(data))
        name = _own_address() if place in ("0.0.0.0", "::") else host
        secret = check_token(token or stored_token(data))
        address = Address(name, port, bool(tls), "", secret, tls.fingerprint if tls else None)
        return cls(bound, address, tls, local and not token)

    @property
    def page(self) -> str:
        """The host's link."""
        token = "" if self.trust_local else f"#token={quote(self.address.token or '', safe='')}"
        return self.address.page(token)


def _bind(address: str, port: int) -> socket.socket:
    try:
        family, kind, protocol, _, place = socket.getaddrinfo(address, port, 0, socket.SOCK_STREAM)[
            0
        ]
        listener = socket.socket(family, kind, protocol)
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind(place)
    except (OSError, UnicodeError) as error:
        raise UsageError(
            f"cannot listen on {address} port {port}: {first_line(error)}; "
            "choose another with --host or --port"
        ) from error
    return listener


def _own_address() -> str:
    """The first by which other machines can reach this one or, failing that, its name."""
    up = {name for name, state in psutil.net_if_stats().items() if state.isup}
    addresses = (a for name, own in psutil.net_if_addrs().items() if name in up for a in own)
    usable = (a.address for a in addresses if a.family == socket.AF_INET)
    return next((address for address in usable if not is_loopback(address)), socket.gethostname())
