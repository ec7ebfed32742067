import pytest

from uw_restore_ros import paths
from uw_restore_ros.errors import RestoreError
from uw_restore_ros.web.access import TOKEN_VARIABLE, Access, find_token, listen

TOKEN = "right" * 4


@pytest.mark.parametrize("name", ["localhost:8700", "LOCALHOST", "127.0.0.1:8700", "[::1]:8700"])
def test_only_loopback_does_without_the_token(name):
    assert not Access("127.0.0.1", 8700, TOKEN).refusal(name, None)
    for host in ("0.0.0.0", "::", "192.0.2.1"):
        access = Access(host, 8700, TOKEN)
        assert all(access.refusal(name, token) for token in (None, "", "é", TOKEN[:-1]))
        assert not access.refusal(name, TOKEN)


@pytest.mark.parametrize(
    "name", ["", "site.test", "localhost.site.test", "127.0.0.1.site.test", "localhost@site.test"]
)
def test_another_name_for_loopback_needs_the_token(name):
    assert Access("127.0.0.1", 8700, TOKEN).refusal(name, None)


def test_the_address_for_other_computers_holds_the_token():
    assert Access("192.0.2.1", 80, "a&b").directions() == ["Page: http://192.0.2.1:80/?token=a%26b"]


def test_a_port_alone_is_on_loopback():
    with listen("0") as listener:
        assert listener.getsockname()[0] == "127.0.0.1"


def test_the_token_is_private_and_lasts(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    monkeypatch.delenv(TOKEN_VARIABLE, raising=False)
    first = find_token()
    assert find_token() == first and paths.web_token().stat().st_mode & 0o777 == 0o600
    paths.web_token().write_text("")  # as after a power cut
    assert len(find_token()) > 20 and find_token() != first
    monkeypatch.setenv(TOKEN_VARIABLE, "short")
    with pytest.raises(RestoreError, match="16 characters"):
        find_token()
