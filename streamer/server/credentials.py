"""The server's token and certificate. Both outlive a restart, so that senders stay paired."""

import secrets
import ssl
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from switchscribe.core.errors import InputError, first_line
from switchscribe.disk import PRIVATE_FILE, private_folder, write_atomically

# Senders trust the fingerprint and not the dates, and a Raspberry Pi has no clock of its own.
VALID = datetime(1970, 1, 1, tzinfo=UTC), datetime(9999, 12, 31, tzinfo=UTC)


def stored_token(data: Path) -> str:
    path = private_folder(data / "server") / "token"
    if not path.exists():
        write_atomically(path, secrets.token_hex(20) + "\n", PRIVATE_FILE)
    if not (token := path.read_text("utf-8-sig").strip()):
        raise InputError(f"{path} is empty; delete it to get a new token")
    return token


@dataclass(frozen=True)
class Certificate:
    chain: Path
    key: Path | None  # none if it is in the chain's file
    fingerprint: str

    @classmethod
    def read(cls, chain: Path, key: Path | None) -> "Certificate":
        try:
            ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(chain, key, password="")
            leaf = x509.load_pem_x509_certificates(chain.read_bytes())[0]
        except (OSError, ValueError) as error:
            raise InputError(
                f"cannot use the certificate {chain} ({first_line(error)}); "
                "it and its key must be PEM files that belong together, with no password"
            ) from error
        return cls(chain, key, leaf.fingerprint(hashes.SHA256()).hex())

    @classmethod
    def self_signed(cls, data: Path) -> "Certificate":
        path = private_folder(data / "server") / "tls.pem"
        if not path.exists():
            write_atomically(path, _new_certificate_and_key(), PRIVATE_FILE)
        return cls.read(path, None)


def _new_certificate_and_key() -> str:
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "switchscribe")])
    certificate = x509.CertificateBuilder(
        name, name, key.public_key(), x509.random_serial_number(), *VALID
    ).sign(key, hashes.SHA256())
    pem = serialization.Encoding.PEM
    private = key.private_bytes(
        pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    return (certificate.public_bytes(pem) + private).decode()
