"""The page's server, in a thread of its own."""

import asyncio
import threading
from contextlib import closing, suppress
from importlib import resources

from aiohttp import web

from uw_restore_ros.web.access import Access, find_token, is_own_page, listen
from uw_restore_ros.web.desk import Desk
from uw_restore_ros.web.screen import Screen
from uw_restore_ros.web.viewer import Viewer

MOST_VIEWERS = 16
_FILES = {
    "/": ("index.html", "text/html"),
    "/page.css": ("page.css", "text/css"),
    "/page.js": ("page.js", "text/javascript"),
    "/picture.js": ("picture.js", "text/javascript"),
}
# Nothing here forbids framing, since Cockpit may have any origin. A page that frames this one
# cannot read it, and page.js takes no input in a frame whose address lacks the token.
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "connect-src 'self'; img-src data:; base-uri 'none'; form-action 'none'",
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


class PageServer:
    def __init__(self, place: str, desk: Desk) -> None:
        """Raises RestoreError if it cannot listen on `place`, which is `[HOST:]PORT`."""
        folder = resources.files(__package__) / "page"
        self._files = {path: (folder / name).read_bytes() for path, (name, _) in _FILES.items()}
        token, listener = find_token(), listen(place)
        self.access = Access(*listener.getsockname()[:2], token=token)  # type: ignore[misc]
        self._loop, self._desk, self._viewers = asyncio.new_event_loop(), desk, 0
        self.screen = Screen(self._loop)
        app = web.Application()
        app.add_routes(web.get(path, self._file) for path in _FILES)
        app.router.add_get("/socket", self._socket)
        # No log of requests, which would hold the token.
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
        self._thread = threading.Thread(target=self._serve, name="web", daemon=True)
        self._thread.start()

        async def start() -> None:
            await self._runner.setup()
            await web.SockSite(self._runner, listener).start()

        asyncio.run_coroutine_threadsafe(start(), self._loop).result()

    def close(self) -> None:
        with suppress(Exception):  # a viewer that does not answer is not waited for
            asyncio.run_coroutine_threadsafe(self._runner.cleanup(), self._loop).result(1)
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join(1)

    def _serve(self) -> None:
        with closing(self._loop):
            self._loop.run_forever()

    def _admit(self, request: web.Request) -> None:
        if refusal := self.access.refusal(_host(request), request.query.get("token")):
            raise web.HTTPForbidden(text=refusal, headers=_HEADERS)

    async def _file(self, request: web.Request) -> web.Response:
        if request.path == "/":  # the style and the scripts are the same for everyone
            self._admit(request)
        body, kind = self._files[request.path], _FILES[request.path][1]
        return web.Response(body=body, content_type=kind, charset="utf-8", headers=_HEADERS)

    async def _socket(self, request: web.Request) -> web.WebSocketResponse:
        self._admit(request)
        if not is_own_page(request.headers.get("Origin"), _host(request)):
            raise web.HTTPForbidden(text="Other sites may not connect.", headers=_HEADERS)
        if self._viewers >= MOST_VIEWERS:
            raise web.HTTPServiceUnavailable(text=f"{MOST_VIEWERS} pages are open already.")
        socket = web.WebSocketResponse(compress=False, heartbeat=20, max_msg_size=1024, timeout=1)
        self._viewers += 1
        try:
            await socket.prepare(request)
            await Viewer(socket, self.screen, self._desk).serve()
        finally:
            self._viewers -= 1
            if request.transport and request.transport.get_write_buffer_size():
                request.transport.abort()  # it has stopped reading, and would be waited for
        return socket


def _host(request: web.Request) -> str:
    return request.headers.get("Host", "")
