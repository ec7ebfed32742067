"""The running server, as a program that is not the page sees it."""

import asyncio
import json

import aiohttp
import pytest
from piloting import TOKEN, open_boat
from waiting import DEADLINE


@pytest.fixture(scope="module")
def live(tmp_path_factory):
    with open_boat(tmp_path_factory.mktemp("live")) as boat:
        yield boat.live("--web-max-width", 160)


def talk(conversation):
    async def run():
        async with aiohttp.ClientSession() as session:
            return await asyncio.wait_for(conversation(session), DEADLINE)

    return asyncio.run(run())


async def next_frame(socket):
    async for message in socket:
        if message.type == aiohttp.WSMsgType.BINARY:
            return json.loads(message.data.partition(b"\n")[0])
    return None


@pytest.mark.parametrize(
    ("headers", "query", "admitted"),
    [
        ({}, "", True),
        ({"Origin": "http://site.test"}, "", False),
        ({"Origin": "http://site.test"}, f"?token={TOKEN}", False),
        ({"Origin": "null"}, "", False),
        ({"Origin": "http://127.0.0.1:1"}, "", False),
        ({"Host": "site.test", "Origin": "http://site.test"}, "", False),  # DNS rebinding
        ({"Host": "rov.local", "Origin": "http://rov.local"}, f"?token={TOKEN}", True),
        ({}, "?token=wrong", False),
    ],
)
def test_who_may_open_the_socket(live, headers, query, admitted):
    async def connect(session):
        try:
            await session.ws_connect(f"{live.url}socket{query}", headers=headers)
        except aiohttp.WSServerHandshakeError as error:
            return error.status
        return 101

    assert talk(connect) == (101 if admitted else 403)


@pytest.mark.parametrize(
    "command",
    [
        '{"set": "model", "value": "other.onnx"}',
        '{"set": "threads", "value": 1}',
        '{"set": "strength", "value": NaN}',
        '{"set": "strength", "value": true}',
        '{"record": "other.mkv"}',
        '{"layers": ["../page"]}',
        '{"drawn": true}',
        "[" * 1000,
        "x" * 2000,
    ],
    ids=lambda command: command[:40],
)
def test_any_other_command_ends_the_connection_and_changes_nothing(live, command):
    async def send(session):
        async with session.ws_connect(f"{live.url}socket") as socket:
            await socket.send_str(command)
            assert await next_frame(socket) is None
        async with session.ws_connect(f"{live.url}socket") as socket:
            return await socket.receive_json()

    status = talk(send)
    assert status["settings"] == {"strength": 1, "clarity": 0, "hold_water": False}
    assert not status["recording"] and "Traceback" not in live.log()


def test_a_stalled_viewer_holds_up_no_other_and_gets_no_backlog(live):
    async def watch(session):
        slow, quick = [await session.ws_connect(f"{live.url}socket") for _ in range(2)]
        for socket in (slow, quick):
            await socket.send_json({"layers": ["restored"]})
        for _ in range(45):
            assert (await next_frame(quick))["sizes"].keys() == {"restored"}
            await quick.send_json({"drawn": True})
        await slow.send_json({"layers": ["restored", "raw"]})
        await slow.send_json({"drawn": True})
        return [set((await next_frame(slow))["sizes"]) for _ in range(2)]

    assert talk(watch) == [{"restored"}, {"restored", "raw"}]
