"""One open page. It is sent a frame only when it has drawn those before, so none pile up.

The page sends JSON: `{"layers": [...]}`, `{"drawn": true}` for each frame, `{"set": NAME,
"value": ...}`, `{"record": BOOL}` and `{"snapshot": true}`. It gets its status as JSON, and
pictures as a line of JSON that gives each one's size, followed by their bytes.
"""

import asyncio
import json
import time
from collections import deque
from contextlib import suppress
from statistics import median

from aiohttp import WSCloseCode, WSMsgType, web

from uw_restore_ros.web.desk import Desk
from uw_restore_ros.web.screen import LAYERS, Moment, Screen

_STATUS_PERIOD = 0.25  # seconds
_QUICK = 0.15  # seconds for a frame to be drawn, under which a second may follow it unanswered


class Viewer:
    def __init__(self, socket: web.WebSocketResponse, screen: Screen, desk: Desk) -> None:
        self._socket, self._screen, self._desk = socket, screen, desk
        self._layers: list[str] = []
        self._wake = asyncio.Event()
        self._shown: tuple[Moment, list[str]] | None = None
        self._undrawn: deque[tuple[float, float]] = deque()  # when each arrived, and was sent
        self._room = 1
        self._delays: deque[float] = deque(maxlen=9)

    async def serve(self) -> None:
        jobs = [asyncio.create_task(job) for job in (self._listen(), self._show(), self._report())]
        try:
            done, _ = await asyncio.wait(jobs, return_when=asyncio.FIRST_COMPLETED)
            with suppress(ConnectionError):
                for job in done:
                    job.result()
        finally:
            self._screen.watch(self._wake, False)
            for job in jobs:
                job.cancel()

    async def _listen(self) -> None:
        async for message in self._socket:
            try:
                await self._obey(
                    json.loads(message.data) if message.type == WSMsgType.TEXT else None
                )
            except (ValueError, RecursionError):
                await self._socket.close(code=WSCloseCode.POLICY_VIOLATION)

    async def _obey(self, command: object) -> None:
        match command:
            case {"drawn": True} if self._undrawn:
                (arrival, sent), now = self._undrawn.popleft(), time.monotonic()
                self._delays.append(now - arrival)
                self._room = 2 if now - sent < _QUICK else 1
            case {"layers": list(layers)} if all(layer in LAYERS for layer in layers):
                self._layers = [layer for layer in LAYERS if layer in layers]
                self._screen.watch(self._wake, bool(layers))
            case {"set": str(name), "value": float(value) | int(value)}:
                self._desk.adjust(name, value)
            case {"record": bool(wanted)}:
                await asyncio.to_thread(self._desk.record, wanted)
            case {"snapshot": True}:
                if moment := self._screen.moment:
                    await self._send({"snapshot": await asyncio.to_thread(moment.png)}, moment)
            case _:
                raise ValueError(command)
        self._wake.set()

    async def _show(self) -> None:
        while await self._wake.wait():
            self._wake.clear()
            moment, layers = self._screen.moment, self._layers
            seen = self._shown and self._shown[0] is moment and self._shown[1] == layers
            if moment and layers and not seen and len(self._undrawn) < self._room:
                self._shown = moment, layers
                jpegs = await asyncio.gather(*map(moment.jpeg, layers))
                self._undrawn.append((moment.arrival, time.monotonic()))
                await self._send(dict(zip(layers, jpegs, strict=True)), moment)

    async def _send(self, pictures: dict[str, bytes], moment: Moment) -> None:
        sizes = {name: len(data) for name, data in pictures.items() if data}
        head = json.dumps({"age": time.monotonic() - moment.arrival, "sizes": sizes})
        await self._socket.send_bytes(b"".join([head.encode(), b"\n", *pictures.values()]))

    async def _report(self) -> None:
        while True:
            delay = median(self._delays) if self._delays else None
            await self._socket.send_json({**self._desk.status(), "delay": delay})
            await asyncio.sleep(_STATUS_PERIOD)
