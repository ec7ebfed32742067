"""One picture, laid out by hand as each kind of camera sends it."""

import gzip
import io
import struct
from types import SimpleNamespace

import numpy as np
from PIL import Image

MOSAICS = ("rggb", "bggr", "gbrg", "grbg")
RAW_ENCODINGS = [
    *(f"{name}{bits}" for name in ("rgb", "bgr", "rgba", "bgra") for bits in (8, 16)),
    *(f"bayer_{order}{bits}" for order in MOSAICS for bits in (8, 16)),
    *("yuv422", "uyvy", "yuv422_yuy2", "yuyv", "nv12", "nv21", "nv24"),
]


def scene(height=48, width=64):
    """Smooth BGR water whose channels differ everywhere, so that any swap shows."""
    y, x = np.meshgrid(np.linspace(0, 1, height), np.linspace(0, 1, width), indexing="ij")
    return np.dstack([190 - 50 * y, 100 + 30 * x, 20 + 40 * x * y]).astype(np.uint8)


def raw_fields(bgr, encoding, *, padding=0, big_endian=False, bits=16):
    """Return the fields of an Image message."""
    height, width = bgr.shape[:2]
    if encoding.startswith(("yu", "uy", "nv")):
        planes = _yuv_planes(bgr, encoding)
    else:
        samples = _samples(bgr, encoding.rstrip("0123456789"))
        if encoding.endswith("16"):
            samples = np.round(samples * ((2**bits - 1) / 255))
            samples = samples.astype(">u2" if big_endian else "<u2")
        planes = [np.ascontiguousarray(samples).reshape(height, -1).view(np.uint8)]
    length = planes[0].shape[1]
    padded = [np.pad(p, ((0, 0), (0, padding * p.shape[1] // length)), "edge") for p in planes]
    return {
        "height": height,
        "width": width,
        "encoding": encoding,
        "is_bigendian": int(big_endian),
        "step": length + padding,
        "data": b"".join(plane.tobytes() for plane in padded),
    }


def raw(bgr, encoding, **options):
    return SimpleNamespace(**raw_fields(bgr, encoding, **options))


def compress(pixels, codec):
    """Compress with Pillow, which is not the library that decodes."""
    file = io.BytesIO()
    Image.fromarray(pixels[..., ::-1] if pixels.ndim == 3 else pixels).save(file, codec, quality=98)
    return file.getvalue()


def zstd(fields, pack=gzip.compress):
    """Pack the fields of an Image as zstd_image_transport does."""
    numbers = [fields[name] for name in ("height", "width", "is_bigendian", "step")]
    encoding = fields["encoding"].encode()
    return struct.pack("<IIBII", *numbers, len(encoding)) + encoding + pack(fields["data"])


def jpeg_claiming(width, height):
    data = bytearray(compress(scene(), "jpeg"))
    at = data.index(b"\xff\xc0") + 5
    data[at : at + 4] = height.to_bytes(2, "big") + width.to_bytes(2, "big")
    return bytes(data)


def mosaic(bgr, order):
    result = np.empty(bgr.shape[:2], bgr.dtype)
    for (row, column), colour in zip(((0, 0), (0, 1), (1, 0), (1, 1)), order, strict=True):
        result[row::2, column::2] = bgr[row::2, column::2, "bgr".index(colour)]
    return result


def _samples(bgr, layout):
    if layout == "mono":
        return bgr[..., 1]
    if layout.startswith("bayer_"):
        return mosaic(bgr, layout[6:])
    bgra = np.dstack([bgr, np.full(bgr.shape[:2], 7, np.uint8)])
    return bgra[..., ["bgra".index(channel) for channel in layout]]


def _yuv_planes(bgr, encoding):
    b, g, r = np.moveaxis(bgr / 255, 2, 0)
    luma = 0.299 * r + 0.587 * g + 0.114 * b
    values = (16 + 219 * luma, 128 + 224 * (b - luma) / 1.772, 128 + 224 * (r - luma) / 1.402)
    y, u, v = np.round(values).astype(np.uint8)

    def weave(*parts):
        return np.dstack(parts).reshape(len(parts[0]), -1)

    if encoding == "nv24":
        return [y, weave(u, v)]
    if encoding in ("nv12", "nv21"):
        first, second = (u, v) if encoding == "nv12" else (v, u)
        return [y, weave(first[::2, ::2], second[::2, ::2])]
    if encoding in ("yuv422", "uyvy"):
        return [weave(u[:, ::2], y[:, ::2], v[:, ::2], y[:, 1::2])]
    return [weave(y[:, ::2], u[:, ::2], y[:, 1::2], v[:, ::2])]


CALIBRATION_FILE = """\
image_width: 640
image_height: 480
camera_name: front
camera_matrix:
  rows: 3
  cols: 3
  data: [500., 0., 319.5,
         0., 5e2, 239.5, 0, 0, 1]
distortion_model: plumb_bob
distortion_coefficients:
  rows: 1
  cols: 5
  data: [-0.1, 1e-02, 0, 0, 0]
rectification_matrix:
  rows: 3
  cols: 3
  data: [1, 0, 0, 0, 1, 0, 0, 0, 1]
projection_matrix:
  rows: 3
  cols: 4
  data: [500, 0, 319.5, -50, 0, 500, 239.5, 0, 0, 0, 1, 0]
"""

OST_FILE = """\
# oST version 5.0 parameters

[image]

width
640

height
480

[front]

camera matrix
500.000000 0.000000 319.5
0.000000 500.000000 239.5
0.000000 0.000000 1.000000

distortion
-0.1 0.01 0 0 0

rectification
1 0 0
0 1 0
0 0 1

projection
500 0 319.5 -50
0 500 239.5 0
0 0 1 0
"""
