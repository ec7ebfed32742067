"""The headers without which H.264 and H.265 cannot be decoded, and which cameras seldom repeat."""

import re

_START = b"\0\0\1"
# Codec: the mask and shift of a unit's type, the types of its slices, and those of its sets.
_CODECS = {
    "h264": (0x1F, 0, range(1, 6), (7, 8)),  # SPS, PPS
    "hevc": (0x7E, 1, range(32), (32, 33, 34)),  # VPS, SPS, PPS
}
_UNIT = re.compile(b"\0\0\1(.)", re.S)


class ParameterSets:
    """Outlives connections and decoders, so that the picture returns with the next key frame."""

    def __init__(self) -> None:
        self._latest: dict[tuple[str, int], bytes] = {}

    def completed(self, codec: str, picture: bytes) -> bytes:
        """Note the sets in an Annex B picture, and return it with the latest ones in front."""
        if codec not in _CODECS:
            return picture
        mask, shift, slices, sets = _CODECS[codec]
        found: dict[tuple[str, int], bytes] = {}
        for unit in _UNIT.finditer(picture):
            kind = (unit[1][0] & mask) >> shift
            if kind in slices:
                break
            if kind in sets:
                end = picture.find(_START, unit.end())
                data = picture[unit.start() : end if end > 0 else None]
                found[codec, kind] = found.get((codec, kind), b"") + data
        self._latest |= found
        return b"".join(self._latest.get((codec, kind), b"") for kind in sets) + picture
