"""A stream's address, and the part of it that may be shown. No error here repeats any of it."""

import ipaddress
import os
import re
from dataclasses import dataclass, field, replace
from pathlib import Path
from urllib.parse import quote

from uw_restore_ros.errors import RestoreError

CREDENTIALS_VARIABLE = "UW_RESTORE_STREAM_CREDENTIALS"
SIMULATED = "simulated"  # names the simulated dive

_IP = r"\[[\da-fA-F:.]+\]|\d+(?:\.\d+){3}"
_LOCATION = re.compile(rf"({_IP}|[\w.-]*)(?::(\d{{1,5}}))?([/?#].*)?", re.S)
_FORMS = (
    "The stream must be udp://0.0.0.0:PORT, for video sent to this computer, "
    "rtsp://HOST:PORT/PATH, usb:NUMBER, or a file."
)
_DESTINATIONS = "Video can be sent to udp://HOST:PORT or rtsp://HOST:PORT/PATH."


@dataclass(frozen=True)
class Address:
    scheme: str
    host: str
    port: int | None
    login: str = field(default="", repr=False)  # USER:PASSWORD, percent-encoded
    path: str = field(default="", repr=False)  # where some cameras take the password

    def __str__(self) -> str:
        return f"{self.scheme}://{self._location}"

    @property
    def secret_url(self) -> str:
        return f"{self.scheme}://{self.login}{'@' * bool(self.login)}{self._location}{self.path}"

    @property
    def bare_host(self) -> str:
        """As sockets take it."""
        return self.host.strip("[]")

    @property
    def _location(self) -> str:
        return f"{self.host}:{self.port}" if self.port else self.host


def is_address(text: str) -> bool:
    """Whether it names neither a camera nor a file. What is left may hold a password."""
    return bool(text) and not (is_usb(text) or text == SIMULATED or local_file(text))


def is_loopback(host: str) -> bool:
    """Go by the name alone. Where it leads is up to whoever owns it."""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def is_usb(text: str) -> bool:
    return text.startswith(("usb:", "/dev/video", "/dev/v4l/"))


def local_file(text: str) -> Path | None:
    """Return the file or folder of that name, if it exists or the name can only be a file's."""
    path = Path(os.path.expanduser(text.removeprefix("file://")))
    return path if os.path.exists(path) or re.fullmatch(r"[^:@=]*\.[a-z]\w*", text, re.I) else None


def parse_address(text: str, credentials_file: str = "") -> Address:
    """Read an address, adding to an RTSP one the credentials from the file or the environment.

    They go before the host, and in place of any `{user}` and `{password}` in the path.
    """
    address = _parse(text, _FORMS)
    if address.scheme == "udp":
        return address
    login, path = address.login, address.path
    in_path = "{user}" in path or "{password}" in path
    if credentials_file or in_path or (not login and os.environ.get(CREDENTIALS_VARIABLE)):
        user, password = (quote(each, safe="") for each in _credentials(credentials_file))
        path = path.replace("{user}", user).replace("{password}", password)
        login = f"{user}:{password}"
    return replace(address, login=login, path=path)


def parse_destinations(text: str) -> list[Address]:
    """Read addresses with commas or spaces between. The camera's credentials go to none."""
    parts = re.split(r"[,\s]+(?=\w+://)", text.strip()) if text.strip() else []
    addresses = [_parse(part, _DESTINATIONS) for part in parts]
    if any(address.bare_host in ("", "0.0.0.0", "::") for address in addresses):
        raise RestoreError(f"{_DESTINATIONS} HOST is the viewer's: 127.0.0.1 for this computer.")
    return list(dict.fromkeys(addresses))


def _parse(text: str, forms: str) -> Address:
    scheme, _, rest = text.strip().partition("://")
    scheme = scheme.lower()
    if scheme not in ("udp", "rtp", "rtsp"):
        raise RestoreError(forms)
    login, host, port, path = _split(rest, forms)
    if not (host if scheme == "rtsp" else port) or (port or 0) > 65535:
        raise RestoreError(forms)
    if scheme != "rtsp":
        return Address("udp", host, port)
    return Address(scheme, host, port, quote(login, safe=":%"), path)


def _split(rest: str, forms: str) -> tuple[str, str, int | None, str]:
    """Return login, host, port and path.

    People type passwords as they are, so `@`, `/`, `?` and `#` may stand on either side of the
    host. Each `@` is tried as the end of the login.
    """
    readings = []
    for start in (0, *(found.end() for found in re.finditer("@", rest))):
        login, place = rest[: max(start - 1, 0)], _LOCATION.fullmatch(rest, start)
        if place and "/" not in login.partition(":")[0]:
            readings.append((login, place[1], int(place[2]) if place[2] else None, place[3] or ""))
    if not readings:
        raise RestoreError(forms)
    if len(readings) > 1:
        readings = [reading for reading in readings if re.fullmatch(_IP, reading[1])]
    if len(readings) != 1:
        raise RestoreError(
            "The stream's address can be read in two ways. Put USER:PASSWORD in "
            f"stream_credentials_file or {CREDENTIALS_VARIABLE}, or write any other @ as %40."
        )
    return readings[0]


def _credentials(file: str) -> tuple[str, str]:
    source = "stream_credentials_file" if file else CREDENTIALS_VARIABLE
    try:
        text = (
            Path(file).expanduser().read_text("utf-8-sig") if file else os.environ.get(source, "")
        )
    except OSError as error:
        raise RestoreError(f"Cannot read {source}: {error.strerror}.") from None
    except UnicodeError:
        raise RestoreError(f"Cannot read {source}: save it as UTF-8.") from None
    user, colon, password = text.strip().partition(":")
    if not colon or not (user + password).isprintable():
        raise RestoreError(f"{source} must hold one line, USER:PASSWORD.")
    return user, password
