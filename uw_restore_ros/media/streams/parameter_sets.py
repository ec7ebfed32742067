"""The headers without which H.264 and H.265 cannot be decoded, and which cameras seldom repeat."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

_START = b"\0\0\1"
_SEQUENCE_HEADER = _START + b"\xb3"  # MPEG-2's
_UNIT = re.compile(b"\0\0\1(.)", re.S)


class UnitTypes(NamedTuple):
    mask: int
    shift: int
    slices: range
    keys: range
    sets: Sequence[int]


_CODECS = {
    "h264": UnitTypes(0x1F, 0, range(1, 6), range(5, 6), (7, 8)),  # SPS, PPS
    "hevc": UnitTypes(0x7E, 1, range(32), range(16, 24), (32, 33, 34)),  # VPS, SPS, PPS
}


class ParameterSets:
    """Outlives connections and decoders, so that the picture returns with the next key frame."""

    def __init__(self) -> None:
        self._latest: dict[tuple[str, int], bytes] = {}

    def completed(self, codec: str, picture: bytes) -> bytes:
        """Note the sets in an Annex B picture, and return it with the latest ones in front."""
        if not (types := _CODECS.get(codec)):
            return picture
        found: dict[tuple[str, int], bytes] = {}
        for kind, start in _leading_units(types, picture):
            if kind in types.sets:
                end = picture.find(_START, start + 4)
                data = picture[start : end if end > 0 else None]
                found[codec, kind] = found.get((codec, kind), b"") + data
        self._latest |= found
        if len(found) == len(types.sets):
            return picture
        return b"".join(self._latest.get((codec, kind), b"") for kind in types.sets) + picture


def is_key(codec: str, picture: bytes) -> bool:
    """Whether a file can start here. A camera with no key frames sends its sets in their place."""
    if not (types := _CODECS.get(codec)):
        return codec == "mjpeg" or (codec == "mpeg2video" and picture.startswith(_SEQUENCE_HEADER))
    kinds = (kind for kind, _ in _leading_units(types, picture))
    return any(kind in types.keys or kind == types.sets[0] for kind in kinds)


def _leading_units(types: UnitTypes, picture: bytes) -> Iterator[tuple[int, int]]:
    """Yield the type and place of each unit, as far as the first slice."""
    for unit in _UNIT.finditer(picture):
        kind = (unit[1][0] & types.mask) >> types.shift
        yield kind, unit.start()
        if kind in types.slices:
            return
