"""image_transport's `zstd`: an Image's fields, and then its packed bytes."""

import struct
import zlib
from dataclasses import dataclass

import numpy as np

from uw_restore_ros.errors import RestoreError
from uw_restore_ros.limits import MAX_PIXELS

ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
_FIELDS = struct.Struct("<IIBII")  # the last is the length of the encoding, which follows
_GZIP_OR_ZLIB = 32 + zlib.MAX_WBITS


@dataclass(frozen=True)
class Deflated:
    height: int
    width: int
    is_bigendian: int
    step: int
    encoding: str
    packed: bytes

    @classmethod
    def read(cls, data: bytes) -> "Deflated":
        if len(data) < _FIELDS.size:
            raise RestoreError("The zstd frame is cut short.")
        height, width, is_bigendian, step, length = _FIELDS.unpack_from(data)
        end = _FIELDS.size + length
        encoding = data[_FIELDS.size : end][:64].decode(errors="replace")
        return cls(height, width, is_bigendian, step, encoding, data[end:])

    def inflated(self) -> np.ndarray:
        """Unpack no more than the stated size can need. Up to Kilted, `zstd` is really gzip."""
        import zstandard

        row = max(self.step, 8 * self.width)
        most = min(row * self.height, 8 * MAX_PIXELS)
        try:
            if self.packed.startswith(ZSTD_MAGIC):
                data = zstandard.ZstdDecompressor().stream_reader(self.packed).read(most)
            else:
                data = zlib.decompressobj(_GZIP_OR_ZLIB).decompress(self.packed, most)
        except (zlib.error, zstandard.ZstdError) as error:
            raise RestoreError(f"The zstd frame is damaged: {error}.") from error
        return np.frombuffer(data, np.uint8)
