"""Video fetched from an RTSP server."""

from collections.abc import Iterator

import av

from uw_restore_ros.media.streams.address import Address
from uw_restore_ros.media.streams.coded import CodedPicture
from uw_restore_ros.media.streams.feed import SILENCE, Link, demuxed

_OPTIONS = {
    "rtsp_flags": "prefer_tcp",
    "allowed_media_types": "video",
    "probesize": "32",
    "analyzeduration": "1",
}


def from_rtsp(address: Address, link: Link) -> Iterator[CodedPicture]:
    url, timeouts = address.secret_url, (3 * SILENCE, SILENCE)
    with av.open(url, format="rtsp", options=_OPTIONS, timeout=timeouts) as container:
        yield from demuxed(container, link)
