"""Where a server is, and how to know that it is the right one."""

import hashlib
import os
import re
import ssl
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, urlencode, urlsplit

from switchscribe.core.errors import AccessError, UsageError

DEFAULT_PORT = 8765
TOKEN_VARIABLE = "SWITCHSCRIBE_TOKEN"
CONNECT_S = 5
SECURE = {"ws": False, "http": False, "wss": True, "https": True}


def check_token(token: str) -> str:
    if not re.fullmatch(r"[!-~]+", token):
        raise UsageError("a token must be made of ASCII letters, digits and marks, with no space")
    return token


@dataclass(frozen=True)
class Address:
    host: str
    port: int
    secure: bool
    prefix: str = ""  # of every path, behind a proxy
    token: str | None = field(default=None, repr=False)
    fingerprint: str | None = None  # SHA-256 of the certificate

    @classmethod
    def parse(cls, url: str, token: str | None = None) -> "Address":
        """A pairing line's URL, a viewer's link, or just `host:port`."""
        url = url.strip()
        try:
            parts = urlsplit(url if "://" in url else f"ws://{url}")
            secure = SECURE[parts.scheme]
            port = parts.port or (DEFAULT_PORT if "://" not in url else 443 if secure else 80)
            if not parts.hostname:
                raise ValueError
        except (KeyError, ValueError):
            raise UsageError(
                "that is no server's address; give the one that switchscribe serve printed"
            ) from None
        given = dict(parse_qsl(parts.query) + parse_qsl(parts.fragment))
        token = token or given.get("token") or os.environ.get(TOKEN_VARIABLE)
        fingerprint = given.get("fingerprint", "").replace(":", "").lower()
        if fingerprint and not (secure and re.fullmatch("[0-9a-f]{64}", fingerprint)):
            raise UsageError(
                "a fingerprint has 64 hex digits and needs wss://; copy the whole line"
            )
        prefix = parts.path.partition("/v1/")[0].rstrip("/")
        token = check_token(token) if token else None
        return cls(parts.hostname, port, secure, prefix, token, fingerprint or None)

    def __str__(self) -> str:
        """Without the token."""
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{'wss' if self.secure else 'ws'}://{host}:{self.port}{self.prefix}"

    @property
    def pairing(self) -> str:
        known = {"token": self.token, "fingerprint": self.fingerprint}
        fragment = urlencode({name: value for name, value in known.items() if value})
        return f"{self}/#{fragment}" if fragment else str(self)

    def page(self, fragment: str = "") -> str:
        return f"{str(self).replace('ws', 'http', 1)}/{fragment}"

    def link(self, path: str) -> str:
        """For others: with the fingerprint, and without our token."""
        return f"{self}{path}" + (f"#fingerprint={self.fingerprint}" if self.fingerprint else "")

    @property
    def headers(self) -> dict[str, str]:
        return {"Authorization": f"Bearer {self.token}"} if self.token else {}

    def tls(self) -> ssl.SSLContext | None:
        """With a fingerprint, this asks the server for its certificate, and trusts only that."""
        if not self.secure:
            return None
        if not self.fingerprint:
            return ssl.create_default_context()
        pem = ssl.get_server_certificate((self.host, self.port), timeout=CONNECT_S)
        if hashlib.sha256(ssl.PEM_cert_to_DER_cert(pem)).hexdigest() != self.fingerprint:
            raise AccessError(
                f"{self} has another certificate than the one it was paired with; "
                "if that was renewed, use the line that the server prints now"
            )
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.check_hostname = False
        context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
        context.load_verify_locations(cadata=pem)
        return context
