"""Changing an XMP packet in place, since programs depend on how their own is laid out."""

import re
from collections.abc import Mapping
from xml.sax.saxutils import quoteattr

_END = b"</rdf:RDF>"
_EMPTY = (
    b'<?xpacket begin="\xef\xbb\xbf" id="W5M0MpCehiHzreSzNTczkc9d"?>'
    b'<x:xmpmeta xmlns:x="adobe:ns:meta/">'
    b'<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"></rdf:RDF>'
    b'</x:xmpmeta><?xpacket end="w"?>'
)


def with_record(xmp: bytes, record: Mapping[str, str]) -> bytes:
    """Add how the picture was restored, in place of an earlier record and of stale thumbnails."""
    xmp = _without(xmp.rstrip(b"\0") or _EMPTY, rb"(?:uwrestore:\w+|x[ma]p:Thumbnails)")
    about = re.search(rb"rdf:about=(\"[^\"]*\"|'[^']*')", xmp)  # which all parts must share
    fields = "".join(f" uwrestore:{key}={quoteattr(text)}" for key, text in record.items())
    part = b'<rdf:Description rdf:about=%b xmlns:uwrestore="urn:uw-restore:1:"%b/>' % (
        about[1] if about else b'""',
        fields.encode(errors="replace"),
    )
    return xmp.replace(_END, part + _END, 1)


def without_orientation(xmp: bytes) -> bytes:
    """For pixels that were turned upright, which a viewer must not turn again."""
    return _without(xmp, b"tiff:Orientation")


def _without(xmp: bytes, name: bytes) -> bytes:
    """A property may be an attribute or an element."""
    attribute = rb"\s%b=(?:\"[^\"]*\"|'[^']*')" % name
    return re.sub(rb"%b|<(%b)>.*?</\1>" % (attribute, name), b"", xmp, flags=re.DOTALL)
