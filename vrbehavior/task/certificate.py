"""The certificate for HTTPS, which a headset's browser needs before it will enter VR."""

import datetime
import ipaddress
from contextlib import suppress
from pathlib import Path

import ifaddr
import platformdirs
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from vrbehavior._utils.files import whole_file

_LIFE = datetime.timedelta(days=825)  # the most that Apple's systems accept
_DAY = datetime.timedelta(days=1)


def network_addresses() -> list[str]:
    """Return this computer's IPv4 addresses on its networks, the likeliest for Wi-Fi first."""
    found = {ip.ip for adapter in ifaddr.get_adapters() for ip in adapter.ips}
    addresses = [ipaddress.IPv4Address(ip) for ip in found if isinstance(ip, str)]
    usable = [str(ip) for ip in sorted(addresses) if not (ip.is_loopback or ip.is_link_local)]
    return sorted(usable, key=lambda address: not address.startswith("192.168."))


def _new_key_and_certificate(now: datetime.datetime) -> bytes:
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "vrbehavior")])
    hosts = [x509.IPAddress(ipaddress.ip_address(ip)) for ip in ["127.0.0.1", *network_addresses()]]
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), x509.random_serial_number())
        .not_valid_before(now - _DAY)
        .not_valid_after(now - _DAY + _LIFE)
        .add_extension(x509.SubjectAlternativeName([x509.DNSName("localhost"), *hosts]), False)
        .add_extension(x509.ExtendedKeyUsage([x509.oid.ExtendedKeyUsageOID.SERVER_AUTH]), False)
        .sign(key, hashes.SHA256())
    )
    pem, plain = serialization.Encoding.PEM, serialization.NoEncryption()
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, plain)
    return certificate.public_bytes(pem) + private


def stored_certificate() -> Path:
    """Return the file with this user's certificate and its key, and make it if need be.

    It is kept, even when the computer's address changes, since a new certificate would stop an open
    page from saving. It lies outside the plan, whose folder people copy and publish.
    """
    path = platformdirs.user_state_path("vrbehavior", appauthor=False) / "headset.pem"
    now = datetime.datetime.now(datetime.UTC)
    with suppress(FileNotFoundError, ValueError):
        if x509.load_pem_x509_certificate(path.read_bytes()).not_valid_after_utc > now + _DAY:
            return path
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with whole_file(path) as draft:
        draft.touch(mode=0o600)
        draft.write_bytes(_new_key_and_certificate(now))
    return path
