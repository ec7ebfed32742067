"""The RTP payload of MJPEG (RFC 2435), which leaves out the headers of each JPEG."""

import re
import struct
from functools import cache

import cv2
import numpy as np

_LUMA_SAMPLING = (0x21, 0x22)  # by type: 4:2:2, 4:2:0
_RESTARTS = 64  # added to the type
_OWN_TABLES = 128  # from this quality up, the tables are sent


def fits(payload: bytes) -> bool:
    if len(payload) <= 8:
        return False
    field, kind, quality = payload[0], payload[4], payload[5]
    return field == 0 and kind & ~_RESTARTS < 2 and (0 < quality < 100 or quality >= _OWN_TABLES)


def join(payloads: list[bytes]) -> bytes:
    """Return a JPEG with the standard Huffman tables left out, or nothing if a packet was lost."""
    first = payloads[0]
    if not all(map(fits, payloads)) or _offset(first):
        return b""
    kind, quality, columns, rows = first[4:8]
    if not (columns and rows):
        raise ValueError(
            "MJPEG arrives with no size, as RTP allows 2040 pixels a side. Use RTSP or H.264"
        )
    start = 12 if kind & _RESTARTS else 8
    scan = [payload[start:] for payload in payloads]
    if quality >= _OWN_TABLES:
        size = int.from_bytes(scan[0][2:4], "big")
        tables, scan[0] = scan[0][4 : 4 + size], scan[0][4 + size :]
    else:
        tables = _standard_tables(quality)
    if len(tables) not in (64, 128, 192):
        raise ValueError("MJPEG arrives without 8-bit quantisation tables. Use RTSP or H.264")
    if _offset(payloads[-1]) != sum(map(len, scan[:-1])):
        return b""
    count = len(tables) // 64
    planes = (1, _LUMA_SAMPLING[kind & 1], 0, 2, 0x11, min(1, count - 1), 3, 0x11, count - 1)
    segments = [
        *((0xDB, bytes([at]) + tables[64 * at : 64 * at + 64]) for at in range(count)),
        *([(0xDD, first[8:10])] if kind & _RESTARTS else []),
        (0xC0, struct.pack(">BHHB", 8, 8 * rows, 8 * columns, 3) + bytes(planes)),
        (0xDA, bytes([3, 1, 0x00, 2, 0x11, 3, 0x11, 0, 63, 0])),
    ]
    headers = (struct.pack(">BBH", 0xFF, mark, len(body) + 2) + body for mark, body in segments)
    return b"".join([b"\xff\xd8", *headers, *scan]).removesuffix(b"\xff\xd9") + b"\xff\xd9"


def _offset(payload: bytes) -> int:
    return int.from_bytes(payload[1:4], "big")


@cache
def _standard_tables(quality: int) -> bytes:
    """The RFC scales them as libjpeg does."""
    _, jpeg = cv2.imencode(
        ".jpg", np.zeros((8, 8, 3), np.uint8), (cv2.IMWRITE_JPEG_QUALITY, quality)
    )
    return b"".join(re.findall(b"\xff\xdb\0\x43.(.{64})", jpeg.tobytes(), re.S))
