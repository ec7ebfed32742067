from urllib.parse import unquote, urlsplit

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from uw_restore_ros.errors import RestoreError
from uw_restore_ros.media.streams.address import (
    CREDENTIALS_VARIABLE,
    parse_address,
    parse_destinations,
)

PASSWORDS = st.text("ab12/#?@:&=+ [é", max_size=6).map(lambda text: text + "SECRET")
PASSWORDS |= PASSWORDS.map(lambda text: "SECRET" + text + "z")


@settings(max_examples=300)
@given(PASSWORDS)
def test_any_password_before_the_host_is_sent_whole_and_never_shown(password):
    address = parse_address(f"rtsp://crew:{password}@192.0.2.2:8554/video?x=1")
    assert str(address) == "rtsp://192.0.2.2:8554" and "SECRET" not in repr(address)
    url = urlsplit(address.secret_url)
    assert (url.hostname, url.path, url.query) == ("192.0.2.2", "/video", "x=1")
    assert unquote(url.password) == password


@settings(max_examples=300)
@given(PASSWORDS, st.sampled_from(["camera", "camera.local:554", "192.0.2.2:554", "[::1]"]))
def test_nothing_but_the_host_is_shown_or_else_the_address_is_refused(password, host):
    for text in (f"rtsp://crew:{password}@{host}/v", f"rtsp://{host}/user=a_password={password}"):
        try:
            assert str(parse_address(text)) == f"rtsp://{host}"
        except RestoreError as error:
            assert "two ways" in str(error) and "SECRET" not in str(error)


@pytest.mark.parametrize(
    "url",
    [
        "rtsp://192.0.2.2:554/user=admin_password=p@ss_channel=1",
        "rtsp://camera/live?user=a@example.org",
        "rtsp://crew:a%2Fb@camera/video",
        "rtsp://[::1]:8554",
    ],
)
def test_a_proper_url_goes_to_the_camera_as_it_is(url):
    assert parse_address(f" {url}\n").secret_url == url


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_credentials_come_from_the_file_or_else_the_address_or_the_environment(
    tmp_path, monkeypatch, encoding
):
    (file := tmp_path / "login").write_text("crew:50%/:#\r\n\r\n", encoding)
    monkeypatch.setenv(CREDENTIALS_VARIABLE, "pilot:x")
    assert parse_address("rtsp://a:b@camera", str(file)).login == "crew:50%25%2F%3A%23"
    assert parse_address("rtsp://a:b@camera").login == "a:b"
    assert parse_address("rtsp://camera").login == "pilot:x"
    assert parse_address("rtsp://camera/u={user}_p={password}").path == "/u=pilot_p=x"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "No such file"),
        (b"SECRET", "USER:PASSWORD"),
        (b"user: a\npassword: SECRET", "one line"),
        ("a:SECRET".encode("utf-16"), "UTF-8"),
    ],
)
def test_a_bad_file_is_refused_without_showing_it(tmp_path, content, cause):
    if content:
        (tmp_path / "login").write_bytes(content)
    with pytest.raises(RestoreError, match=cause) as raised:
        parse_address("rtsp://camera", str(tmp_path / "login"))
    assert "SECRET" not in str(raised.value)


@pytest.mark.parametrize(
    "text", ["5600", "udp://0.0.0.0", "udp://:99999", "dive.mp4", "rtsp://", "rtsp://a:SECRET"]
)
def test_a_bad_address_is_refused(text):
    with pytest.raises(RestoreError, match=r"udp://0\.0\.0\.0:PORT") as raised:
        parse_address(text)
    assert "SECRET" not in str(raised.value)


def test_destinations_keep_their_own_passwords_and_get_none_of_the_cameras(monkeypatch):
    monkeypatch.setenv(CREDENTIALS_VARIABLE, "camera:SECRET")
    text = "udp://topside:5600, rtsp://a:b, c@server/dive rtsp://other/dive"
    assert [each.secret_url for each in parse_destinations(text)] == [
        "udp://topside:5600",
        "rtsp://a:b%2C%20c@server/dive",
        "rtsp://other/dive",
    ]
