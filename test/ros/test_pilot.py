"""The pilot's outputs, from the node."""

import asyncio
import re

import aiohttp
import senders
from piloting import frames_in, is_marked, stop
from rig import SCENE, difference, image
from senders import receiving


def test_a_topic_goes_out_as_video_and_is_recorded(rig):
    out, file = f"udp://127.0.0.1:{senders.free_port()}", rig.folder / "dive.mkv"
    node, camera = rig.start(stream_out=out, record_file=str(file), strength=0.0), rig.publisher()

    def send():
        rig.send(camera, image())

    with receiving(out) as (_, frames, _):
        rig.until(lambda: frames and difference(frames[-1], SCENE) < 5, send)
        assert not rig.set(stream_out_max_width=32)
        rig.until(lambda: frames[-1].shape == (24, 32, 3), send)
        rig.until(lambda: is_marked(frames[-1]))
    assert stop(node) == 0 and difference(frames_in(file)[0][1], SCENE) < 5


def test_the_page_sets_the_nodes_parameters(rig):
    node = rig.start(web=0, stream="simulated", how={"XDG_DATA_HOME": str(rig.folder)})
    url = rig.until(lambda: re.search(r"Page: (\S+)", node.log()))[1]

    async def visit():
        async with aiohttp.ClientSession() as session, session.ws_connect(f"{url}socket") as socket:
            await socket.send_json({"set": "strength", "value": 0})
            await socket.send_json({"set": "hold_water", "value": True})
            await socket.send_json({"layers": ["restored"]})
            return await anext(m.data async for m in socket if m.type == aiohttp.WSMsgType.BINARY)

    assert b"JFIF" in asyncio.run(asyncio.wait_for(visit(), 60))
    rig.until(lambda: (rig.get("strength"), rig.get("hold_water")) == (0, True))
    rig.says("Idle")


def test_a_servers_password_is_not_shown(rig):
    port = senders.free_port()
    node = rig.start(stream_out=f"rtsp://crew:hunter2@127.0.0.1:{port}/dive", stream="simulated")
    rig.says("Cannot send")
    assert rig.get("stream_out") == f"rtsp://127.0.0.1:{port}"
    assert "hunter2" not in node.log() + str(rig.reports)
