"""The page in a real Chromium."""

import signal
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import cv2
import numpy as np
import pytest
from piloting import BLUE, TOKEN, frames_in, free_tcp_port, is_colour, program, stop
from waiting import DEADLINE, until

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect
expect.set_options(timeout=1000 * DEADLINE)

RESTORED = 0.7 * np.array(BLUE)  # by the plain model
PIXEL = """share => {
    const canvas = document.querySelector("canvas");
    const at = [share * canvas.width, 0.7 * canvas.height, 1, 1];
    return [...canvas.getContext("2d").getImageData(...at).data.slice(0, 3)].reverse();
}"""


@pytest.fixture(scope="module")
def browser():
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program("chromium"))


@pytest.fixture
def page(browser):
    with browser.new_context(viewport={"width": 800, "height": 600}, has_touch=True) as context:
        context.set_default_timeout(1000 * DEADLINE)
        opened, errors = context.new_page(), []
        opened.on("pageerror", lambda error: errors.append(error))
        yield opened
    assert not errors


@pytest.fixture
def other_site(tmp_path):
    """Gives the address of a page of another origin, with that content."""
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()

        def serving(html):
            (tmp_path / "index.html").write_text(html)
            return f"http://localhost:{server.server_port}/"

        yield serving
        server.shutdown()


def shows(page, colour, share=0.9):
    return until(lambda: is_colour(np.array(page.evaluate(PIXEL, share)), colour))


def flying(boat, page, *arguments):
    camera, live = boat.camera(), boat.live(boat.source, *arguments)
    page.goto(live.url)
    shows(page, RESTORED)
    return camera, live


def test_the_views_and_the_wipe_by_mouse_touch_and_keyboard(boat, page):
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    _, live = flying(boat, page)
    expect(page.locator("#state")).to_have_text("Live")
    expect(page.locator("#loss")).to_have_text("0.0%")
    expect(page.locator("#delay")).to_contain_text("ms")
    page.get_by_role("button", name="Compare").tap()
    assert shows(page, BLUE, 0.4) and shows(page, RESTORED, 0.6)
    page.locator("#wiper").click(position={"x": 20, "y": 100})
    shows(page, RESTORED, 0.4)
    page.keyboard.press("End")
    shows(page, BLUE)
    page.keyboard.press("4")
    shows(page, 0.8 * np.array(BLUE))
    page.keyboard.press("3")
    shows(page, cv2.applyColorMap(np.uint8([[16]]), cv2.COLORMAP_TURBO)[0, 0])
    page.keyboard.press("f")
    until(lambda: page.evaluate("Boolean(document.fullscreenElement)"))
    assert all(url.startswith(live.url) for url in asked)


def test_settings_change_the_picture_and_show_on_every_page(boat, page):
    _, live = flying(boat, page)
    page.get_by_role("slider", name="Strength").fill("0")
    shows(page, BLUE)
    page.keyboard.press("]")
    page.keyboard.press("=")
    other = page.context.new_page()
    other.goto(live.url)
    expect(other.locator("#strength-value")).to_have_text("5%")
    expect(other.locator("#clarity-value")).to_have_text("5%")
    page.get_by_role("button", name="Hold water").click()
    expect(other.locator("#hold")).to_have_attribute("aria-pressed", "true")


def test_snapshot_and_record(boat, page):
    _, live = flying(boat, page, "--web-max-width", 160)
    with page.expect_download() as download:
        page.get_by_role("button", name="Snapshot").click()
    snapshot = cv2.imread(str(download.value.path()))
    assert snapshot.shape == (240, 320, 3) and is_colour(snapshot, RESTORED)
    page.get_by_role("button", name="Record").click()
    until(lambda: any(file.stat().st_size > 2000 for file in boat.folder.glob("*.camera.mkv")))
    expect(page.locator("#recording")).to_contain_text("REC")
    page.keyboard.press("r")
    expect(page.locator("#recording")).to_be_hidden()
    assert stop(live) == 0
    camera, restored = (frames_in(file)[0][1] for file in sorted(boat.folder.glob("dive-*.mkv")))
    assert is_colour(camera, BLUE) and is_colour(restored, RESTORED)


def test_a_picture_that_stands_still_is_marked_whatever_the_cause(boat, page):
    port = free_tcp_port()
    camera, live = flying(boat, page, "--web", port)
    alarm = page.locator("#alarm")
    camera.kill()
    expect(alarm).to_contain_text("No video")
    expect(alarm).to_be_visible()
    expect(page.locator("#remarks")).to_contain_text("nothing arrives")
    boat.camera("mjpeg", size=(160, 96))
    expect(page.locator("canvas")).to_have_attribute("width", "160")
    expect(alarm).to_be_hidden()
    live.send_signal(signal.SIGSTOP)
    expect(alarm).to_contain_text("No connection")
    live.kill()
    live.wait()
    boat.live(boat.source, "--web", port)
    expect(alarm).to_be_hidden()


def test_a_files_name_stays_text(boat, page):
    name = "<img src=x onerror=alert(1)>.png"
    cv2.imwrite(str(boat.folder / name), np.full((48, 64, 3), BLUE, np.uint8))
    page.goto(boat.live(boat.folder / name, "--loop").url)
    expect(page.locator("#source")).to_have_text(name)
    assert not page.locator("img").count()


def test_another_site_can_neither_read_the_picture_nor_lure_a_click(boat, page, other_site):
    boat.camera()
    live = boat.live(boat.source)
    page.goto(other_site(f'<iframe src="{live.url}" width="700" height="500"></iframe>'))
    connect = """url => new Promise(done =>
        Object.assign(new WebSocket(url), {onopen: () => done(1), onerror: () => done(0)}))"""
    assert not page.evaluate(connect, f"{live.url.replace('http', 'ws')}socket")
    assert page.evaluate("document.querySelector('iframe').contentDocument") is None
    shows(frame := page.frames[1], RESTORED)
    frame.get_by_role("button", name="Controls").click()
    expect(frame.locator("#remarks")).to_contain_text("token")
    for control in ("strength", "clarity", "hold", "record", "snapshot"):
        expect(frame.locator(f"#{control}")).to_be_disabled()


def test_cockpits_frame_has_the_controls_by_the_token(boat, page, other_site):
    boat.camera()
    url = f"{boat.live(boat.source).url}?token={TOKEN}"
    page.goto(other_site(f'<iframe src="{url}" width="700" height="500"></iframe>'))
    page.evaluate("url => fetch(url, {mode: 'no-cors'})", url)  # as Cockpit probes, before it loads
    shows(frame := page.frames[1], RESTORED)
    frame.get_by_role("slider", name="Strength").fill("0")
    shows(frame, BLUE)
