"""The RTP payloads of H.264 (RFC 6184) and H.265 (RFC 7798): whole units, several, or a piece."""

from collections.abc import Callable, Iterator

_START = b"\0\0\0\1"
_H264_AGGREGATE, _H264_FRAGMENT = 24, 28
_HEVC_AGGREGATE, _HEVC_FRAGMENT = 48, 49
_H264_UNITS = frozenset({1, *range(5, 13)})
_HEVC_UNITS = frozenset({*range(10), *range(16, 22), *range(32, 41)})


def fits_h264(payload: bytes) -> bool:
    if len(payload) < 2 or payload[0] & 0x80:
        return False
    kind = payload[0] & 0x1F
    if kind == _H264_AGGREGATE:
        return len(payload) > 3 and 0 < int.from_bytes(payload[1:3], "big") <= len(payload) - 3
    if kind == _H264_FRAGMENT:
        return payload[1] & 0x3F in _H264_UNITS
    is_referenced = bool(payload[0] & 0x60)
    return kind == 1 or (kind in _H264_UNITS and is_referenced == (kind in (5, 7, 8)))


def fits_hevc(payload: bytes) -> bool:
    if len(payload) < 3 or payload[0] & 0x81 or not 0 < payload[1] < 8:  # the base layer
        return False
    kind = payload[0] >> 1
    if kind == _HEVC_FRAGMENT:
        kind = payload[2] & 0x3F
    return kind == _HEVC_AGGREGATE or kind in _HEVC_UNITS


def join_h264(payloads: list[bytes]) -> bytes:
    def header(piece: bytes) -> bytes:
        return bytes([piece[0] & 0xE0 | piece[1] & 0x1F])

    kinds = {_H264_AGGREGATE: "several", _H264_FRAGMENT: "piece"}
    return b"".join(_units(payloads, 1, lambda first: kinds.get(first & 0x1F), header))


def join_hevc(payloads: list[bytes]) -> bytes:
    def header(piece: bytes) -> bytes:
        return bytes([(piece[2] & 0x3F) << 1, piece[1]])

    kinds = {_HEVC_AGGREGATE: "several", _HEVC_FRAGMENT: "piece"}
    return b"".join(_units(payloads, 2, lambda first: kinds.get(first >> 1), header))


def _units(
    payloads: list[bytes],
    header_size: int,
    kind_of: Callable[[int], str | None],
    header_of: Callable[[bytes], bytes],
) -> Iterator[bytes]:
    """Yield the parts of an Annex B picture. A unit that lost a piece is left out."""
    pieces: list[bytes] = []
    for payload in payloads:
        if len(payload) <= header_size:
            pieces = []
        elif (kind := kind_of(payload[0])) == "piece":
            if payload[header_size] & 0x80:  # the first
                pieces = [_START, header_of(payload)]
            if pieces:
                pieces.append(payload[header_size + 1 :])
            if payload[header_size] & 0x40:  # the last
                yield from pieces
                pieces = []
        elif kind == "several":
            at = header_size
            while size := int.from_bytes(payload[at : at + 2], "big"):
                yield from (_START, payload[at + 2 : at + 2 + size])
                at += 2 + size
        else:
            yield from (_START, payload)
