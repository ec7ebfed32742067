"""Deciding, before any work, how all that a video holds besides pictures gets into its copy.

FFmpeg accepts tracks that it then fails on, or writes as nameless data. So each way is tried on a
few of the track's packets, in memory, and read back.
"""

import io
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, field
from typing import Any

import av
from av.stream import Stream

from uw_restore_ros.media.video.clock import Clock, exact
from uw_restore_ros.media.video.container import ANY_TAGS, Demuxer
from uw_restore_ros.media.video.reader import Video
from uw_restore_ros.media.video.tracks import Route, lasting_tags

# FFmpeg's own choice for .m4v takes no H.265.
CONTAINERS = {".mp4": "mp4", ".mov": "mov", ".m4v": "mp4", ".mkv": "matroska", ".ts": "mpegts"}
_TRIED_PACKETS = {"audio": 16, "data": 2, "subtitle": 1}
_KINDS = {"subtitle": "subtitles", "video": "second picture"}


@dataclass
class Cargo:
    routes: list[Route] = field(default_factory=list)
    tags: dict[str, str] = field(default_factory=dict)
    picture_tags: dict[str, str] = field(default_factory=dict)
    chapters: list[Any] = field(default_factory=list)
    recoded: list[str] = field(default_factory=list)  # these two in words, for the user
    left_out: list[str] = field(default_factory=list)

    def add_comment(self, text: str) -> None:
        key = next((key for key in self.tags if key.lower() == "comment"), "comment")
        self.tags[key] = f"{self.tags.get(key, '')}\n{text}".lstrip()


def plan_cargo(video: Video, ending: str) -> Cargo:
    container = CONTAINERS[ending.lower()]
    stale = ("major_brand", "minor_version", "compatible_brands", "encoder")
    tags = {key: text for key, text in video.container.metadata.items() if key.lower() not in stale}
    cargo = Cargo(tags=tags, picture_tags=lasting_tags(video.stream), left_out=[*video.not_kept])
    if timecode := _timecode(video):
        cargo.tags["timecode"] = cargo.picture_tags["timecode"] = timecode
    for chapter in video.container.chapters():
        shift = round(video.origin / (chapter["time_base"] or 1))
        start, end = (max(0, time - shift) for time in (chapter["start"], chapter["end"]))
        cargo.chapters.append({**chapter, "start": start, "end": end})
    if container == "mpegts":
        held = {"the timecode": timecode, "chapters": cargo.chapters, "the file's tags": tags}
        cargo.left_out += [name for name, value in held.items() if value]
    if len(video.container.streams) > 1:
        _plan_tracks(video, container, cargo)
    return cargo


def _plan_tracks(video: Video, container: str, cargo: Cargo) -> None:
    with closing(Demuxer(video.path)) as demuxer:  # whose decoders the trials may use up
        streams = list(demuxer.container.streams)
        samples = _samples(demuxer)
        for track in streams:
            packets = samples[track.index]
            if track.index == video.stream.index or _is_written_anew(track, packets):
                continue
            codec = next(_ways(track, packets, container), None)
            if codec is not None:
                cargo.routes.append(Route(video.container.streams[track.index], codec))
                if codec:
                    cargo.recoded.append(f"{describe(track)} as {codec}")
            elif track.type == "audio" and not packets:
                cargo.left_out.append(f"{describe(track)}, which is empty")
            else:
                others = (end for end, one in CONTAINERS.items() if [*_ways(track, packets, one)])
                other = next(others, "")
                cargo.left_out.append(describe(track) + (other and f", which {other} would hold"))


def describe(track: Stream) -> str:
    kind = _KINDS.get(track.type, track.type)
    handler = track.metadata.get("handler_name", "").strip() if track.type == "data" else ""
    details = filter(None, (kind, _codec_name(track), handler))
    return f"track {track.index} ({', '.join(details)})"


def _codec_name(track: Stream) -> str:
    return (
        track.codec_context.codec.canonical_name
        if track.codec_context
        else getattr(track, "name", "")
    )


def _is_written_anew(track: Stream, packets: list[av.Packet]) -> bool:
    """MP4 and MOV hold the timecode and the chapters as tracks, which the muxer makes itself."""
    timecode = "timecode" in track.metadata and len(packets) == 1
    return track.type == "data" and (timecode or not packets)


def _timecode(video: Video) -> str:
    holders: list[Any] = [video.stream, video.container, *video.container.streams]
    found = (text for one in holders for k, text in one.metadata.items() if k.lower() == "timecode")
    # Its last part counts frames, of which deinterlacing makes twice as many.
    return re.sub(r"\d+$", lambda frames: f"{int(frames[0]) * video.fields:02}", next(found, ""))


def _samples(demuxer: Demuxer) -> dict[int, list[av.Packet]]:
    """Return each track's first packets."""
    samples = defaultdict(list)
    wanted = {
        track.index: min(count, track.frames or count)
        for track in demuxer.container.streams
        if (count := _TRIED_PACKETS.get(track.type))
    }
    packets = demuxer.packets()
    while wanted and (packet := next(packets, None)) is not None:
        if (index := packet.stream_index) in wanted:
            samples[index].append(packet)
            if len(samples[index]) == wanted[index]:
                del wanted[index]
    return samples


def _ways(track: Stream, packets: list[av.Packet], container: str) -> Iterator[str]:
    """Yield each codec in which the track arrives whole, the best first. "" is a copy."""
    name = _codec_name(track)
    if track.type == "attachment":
        yield from [""] * (container == "matroska")
    if not name or not packets:
        return
    # PCM in MP4 is a standard of 2020, which many players still pass over in silence.
    codecs = [] if container == "mp4" and name.startswith("pcm_") else [""]
    if isinstance(track, av.AudioStream) and track.codec_context and track.codec_context.format:
        codecs += ["flac", "pcm_s24le"] * track.codec_context.codec.lossless + ["aac"]
    elif track.type == "subtitle" and track.codec_context and track.codec_context.codec.text_sub:
        codecs += ["mov_text", "ass"]
    yield from (codec for codec in codecs if _arrives(Route(track, codec), packets, container))


def _arrives(route: Route, packets: list[av.Packet], container: str) -> bool:
    file, source = io.BytesIO(), route.source
    clock, taken = Clock(exact(source.time_base)), 0
    try:
        with av.open(file, "w", format=container) as output:
            track = route.added_to(output)
            output.start_encoding()
            for packet in packets:
                copy = av.Packet(bytes(packet))  # since writing changes it
                copy.time_base, copy.duration = packet.time_base, packet.duration
                copy.is_keyframe = True
                with suppress(av.InvalidDataError):  # a recording may begin with damage
                    output.mux(list(track.packets(clock.stamped(copy))))
                    taken += 1
            output.mux(list(track.packets(None)))
        if route.codec and source.type == "subtitle":
            return container != "mpegts"  # the packet may have been a blank, which leaves no track
        file.seek(0)
        with av.open(file, "r", format=container, **ANY_TAGS) as written:
            arrived = [(one.type, _codec_name(one)) for one in written.streams]
    except (av.FFmpegError, ValueError):
        return False
    return taken > 0 and arrived == [(source.type, route.codec or _codec_name(source))]
