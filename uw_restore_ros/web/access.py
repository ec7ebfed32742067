"""Who may open the page.

| Request | On loopback | On any other address |
|---|---|---|
| With the token | Yes | Yes |
| Without | Only under a loopback name, which defeats DNS rebinding | No |

The socket, which carries every picture and command, also refuses the pages of other origins. No
cookie is used, so a browser adds no authority to another site's request.
"""

import os
import re
import secrets
import socket
from contextlib import suppress
from dataclasses import dataclass, field
from urllib.parse import quote

import psutil

from uw_restore_ros import paths
from uw_restore_ros.errors import RestoreError
from uw_restore_ros.media.streams.address import is_loopback

TOKEN_VARIABLE = "UW_RESTORE_WEB_TOKEN"
_SHORTEST_TOKEN = 16
_PLACE = re.compile(r"(?:(\[[\da-fA-F:.]+\]|[\w.-]*):)?(\d{1,5})")
_HOST_HEADER = re.compile(r"(\[[\da-fA-F:.]+\]|[\w.-]+)(?::\d+)?")


def listen(place: str) -> socket.socket:
    """Return a socket that listens on `[HOST:]PORT`. Port 0 takes any that is free."""
    found = _PLACE.fullmatch(place.strip().removeprefix("http://").rstrip("/"))
    if not found or int(found[2]) > 65535:
        raise RestoreError(f"The page's address must be PORT or HOST:PORT, not {place!r}.")
    host, port = (found[1] or "127.0.0.1").strip("[]"), int(found[2])
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family)
    except OSError as error:
        cause = (error.strerror or "").partition(" (while")[0]
        raise RestoreError(f"The page cannot listen on {host}:{port}: {cause}.") from None


@dataclass(frozen=True)
class Access:
    host: str  # the address listened on
    port: int
    token: str = field(repr=False)

    def refusal(self, host_header: str, token: str | None) -> str:
        """Return why the request is refused, or nothing."""
        if token is not None:
            right = secrets.compare_digest(token.encode(errors="replace"), self.token.encode())
            return "" if right else "The token is wrong. Use the address that uw-restore printed."
        name = _HOST_HEADER.fullmatch(host_header)
        if is_loopback(self.host) and name and is_loopback(name[1].strip("[]")):
            return ""
        return "This page needs its token. Use the address that uw-restore printed."

    def directions(self) -> list[str]:
        """Return the lines that tell the user where the page is."""
        query = f"?token={quote(self.token, safe='')}"
        pages = [f"http://{f'[{h}]' if ':' in h else h}:{self.port}/" for h in self._hosts()]
        if is_loopback(self.host):
            return [f"Page: {pages[0]}", f"In Cockpit's frame: {pages[0]}{query}"]
        return [f"Page: {page}{query}" for page in pages]

    def _hosts(self) -> list[str]:
        if self.host not in ("0.0.0.0", "::"):
            return [self.host]
        family = socket.AF_INET6 if ":" in self.host else socket.AF_INET
        ours = (each for card in psutil.net_if_addrs().values() for each in card)
        hosts = [each.address for each in ours if each.family == family and "%" not in each.address]
        return sorted(hosts, key=is_loopback)


def is_own_page(origin: str | None, host_header: str) -> bool:
    """Browsers always name the page that opens a socket. Other programs need not."""
    return origin is None or origin in (f"http://{host_header}", f"https://{host_header}")


def find_token() -> str:
    """Return the one in the environment, or else this user's own, which is made at first need."""
    if token := os.environ.get(TOKEN_VARIABLE, "").strip():
        if len(token) < _SHORTEST_TOKEN:
            raise RestoreError(f"{TOKEN_VARIABLE} must have {_SHORTEST_TOKEN} characters or more.")
        return token
    file = paths.web_token()
    with suppress(OSError, UnicodeError):
        if len(token := file.read_text("utf-8-sig").strip()) >= _SHORTEST_TOKEN:
            return token
    token = secrets.token_urlsafe(16)
    with suppress(OSError):  # then it lasts for this run alone
        file.parent.mkdir(parents=True, exist_ok=True)
        file.unlink(missing_ok=True)
        file.touch(0o600, exist_ok=False)
        file.write_text(token + "\n")
    return token
