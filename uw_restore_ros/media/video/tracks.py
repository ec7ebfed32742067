"""Sound, subtitles and telemetry on their way into another container: copied, or coded anew."""

from collections.abc import Iterator
from fractions import Fraction
from typing import Any, NamedTuple

import av
from av.container import OutputContainer
from av.stream import Stream
from av.subtitles.subtitle import AssSubtitle, SubtitleSet

_AAC_BIT_RATE = 96_000  # for each channel
_JITTER = Fraction(1, 20)  # seconds of error in a stamp that are not yet a gap in the sound


class Route(NamedTuple):
    source: Stream
    codec: str = ""  # none copies the packets

    def added_to(self, container: OutputContainer) -> "Track":
        if not self.codec:
            return Track(self.source, container.add_stream_from_template(self.source))
        return (_Sound if self.source.type == "audio" else _Text)(self, container)


class Track:
    """A stream of the output. `packets` takes the source's packets, and None at their end."""

    def __init__(self, source: Stream, stream: Stream) -> None:
        self._source: Any = source
        self._stream: Any = stream
        stream.metadata.update(lasting_tags(source))
        stream.disposition = self._source.disposition.value  # type: ignore[assignment]  # PyAV 17

    def packets(self, packet: av.Packet | None) -> Iterator[av.Packet]:
        if packet is not None:
            packet.stream = self._stream
            yield packet


class _Sound(Track):
    def __init__(self, route: Route, container: OutputContainer) -> None:
        source: Any = route.source
        decoder = source.codec_context
        codec: Any = av.Codec(route.codec, "w")
        rates = sorted(codec.audio_rates or [decoder.sample_rate])
        rate = next((rate for rate in rates if rate >= decoder.sample_rate), rates[-1])
        stream: Any = container.add_stream(route.codec, rate=rate)
        encoder = stream.codec_context
        # Many cameras state how many channels there are, and not where they belong.
        placed = not decoder.layout.name.endswith("channels")
        encoder.layout = decoder.layout.name if placed else f"{decoder.channels}c"
        encoder.format = next(
            (one for one in codec.audio_formats if one.bits >= decoder.format.bits),
            codec.audio_formats[0],
        )
        if route.codec == "aac":
            encoder.bit_rate = _AAC_BIT_RATE * decoder.channels
        super().__init__(source, stream)
        self._resamplers: dict[tuple[str, str, int], av.AudioResampler] = {}
        self._next: int | None = None  # in samples
        self._timed = source.container.format.name != "avi"  # whose stamps FFmpeg only guesses

    def packets(self, packet: av.Packet | None) -> Iterator[av.Packet]:
        stream, encoder = self._stream, self._stream.codec_context
        if packet is None:
            yield from stream.encode(None)
            return
        stamp = round((packet.pts or 0) * packet.time_base * encoder.rate)
        if self._next is None or (self._timed and stamp - self._next > _JITTER * encoder.rate):
            self._next = stamp
        for frame in self._source.codec_context.decode(packet):
            kind = frame.format.name, frame.layout.name, frame.rate  # any of which may change
            if kind not in self._resamplers:
                self._resamplers[kind] = av.AudioResampler(
                    encoder.format, encoder.layout, encoder.rate
                )
            for samples in self._resamplers[kind].resample(frame):
                samples.pts, samples.time_base = self._next, Fraction(1, encoder.rate)
                self._next += samples.samples
                yield from stream.encode(samples)


class _Cue(NamedTuple):
    ass: bytes
    start: Fraction
    end: Fraction


class _Text(Track):
    def __init__(self, route: Route, container: OutputContainer) -> None:
        source: Any = route.source
        source.codec_context.open(strict=False)  # which makes the header of styles
        stream: Any = container.add_stream(route.codec)
        stream.codec_context.subtitle_header = source.codec_context.subtitle_header
        stream.time_base = stream.codec_context.time_base = Fraction(1, 1000)
        super().__init__(source, stream)
        self._one_at_a_time = route.codec == "mov_text"
        self._held: _Cue | None = None

    def packets(self, packet: av.Packet | None) -> Iterator[av.Packet]:
        if packet is None:
            yield from self._release()
            return
        start = (packet.pts or 0) * packet.time_base
        end = start + (packet.duration or 0) * packet.time_base
        for line in self._source.codec_context.decode(packet):
            if not (isinstance(line, AssSubtitle) and line.dialogue):
                continue
            cue = _Cue(line.ass, start, end)
            if self._one_at_a_time and (held := self._held) and start < held.end:
                if start - held.start < _JITTER:  # shown together, as lines of telemetry are
                    words = line.ass.split(b",", 8)[-1]  # after the fields of its style
                    self._held = _Cue(held.ass + rb"\N" + words, held.start, max(held.end, end))
                    continue
                self._held = held._replace(end=start)
            yield from self._release()
            self._held = cue

    def _release(self) -> Iterator[av.Packet]:
        if cue := self._held:
            packet = self._stream.codec_context.encode_subtitle(SubtitleSet.create(cue.ass, 0, 0))
            packet.stream, packet.time_base = self._stream, Fraction(1, 1000)
            packet.pts = packet.dts = round(1000 * cue.start)
            packet.duration = round(1000 * cue.end) - packet.pts
            self._held = None
            yield packet


def lasting_tags(stream: Stream) -> dict[str, str]:
    """Leave out the tags that describe the old coding, such as Matroska's statistics."""
    stale = ("BPS", "DURATION", "NUMBER_OF_", "_STATISTICS_", "ENCODER", "VENDOR_ID")
    return {key: text for key, text in stream.metadata.items() if not key.upper().startswith(stale)}
