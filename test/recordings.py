"""Small pictures, videos and bags, made with the libraries alone and not with the product."""

import struct
from fractions import Fraction
from types import SimpleNamespace

import av
import cv2
import numpy as np
from mcap.reader import make_reader
from mcap.writer import CompressionType, Writer
from rosbags import rosbag1, rosbag2
from rosbags.highlevel import AnyReader
from rosbags.interfaces import (
    Qos,
    QosDurability,
    QosHistory,
    QosLiveliness,
    QosReliability,
    QosTime,
)
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

START = 1_700_000_000 * 10**9
ROS1, ROS2 = get_typestore(Stores.ROS1_NOETIC), get_typestore(Stores.ROS2_HUMBLE)
for store in (ROS1, ROS2):
    store.register(get_types_from_msg("std_msgs/Header header\nfloat64 bar", "rov/msg/Pressure"))
FOXGLOVE = "foxglove_msgs/msg/CompressedVideo"
FFMPEG = "ffmpeg_image_transport_msgs/msg/FFMPEGPacket"
DEFINITIONS = {
    FOXGLOVE: "builtin_interfaces/Time timestamp\nstring frame_id\nuint8[] data\nstring format",
    FFMPEG: "std_msgs/Header header\nint32 width\nint32 height\nstring encoding\nuint64 pts\n"
    "uint8 flags\nbool is_bigendian\nuint8[] data",
}
for name, text in DEFINITIONS.items():
    ROS2.register(get_types_from_msg(text, name))


def picture(height=48, width=64, shift=0):
    """A smooth blue-green scene that differs under every turn, flip and swap of channels."""
    y, x = np.mgrid[:height, :width] / np.reshape([height, width], (2, 1, 1))
    wave = 25 * np.sin(7 * x + 3 * y + shift / 5)
    return np.dstack([110 + 80 * y + wave, 90 + 70 * x + wave, 40 + 50 * x * y]).astype(np.uint8)


def make_video(
    path,
    *,
    stamps=range(0, 400, 40),
    size=(48, 64),
    codec="libx264",
    layout="yuv420p",
    matrix=1,
    full_range=False,
    audio=None,
    prepare=lambda stream: None,
    options=None,
):
    """`stamps` are in milliseconds, and `audio` names a codec."""
    with av.open(str(path), "w", options=options) as container:
        stream = container.add_stream(codec, rate=25)
        context = stream.codec_context
        context.height, context.width = size
        context.pix_fmt = layout
        context.time_base = Fraction(1, 25 if path.suffix == ".avi" else 1000)
        context.colorspace, context.color_range = matrix, 2 if full_range else 1
        context.options = {"crf": "10", "x265-params": "log-level=none"}
        prepare(stream)
        sound = container.add_stream(audio, rate=8000, layout="mono") if audio else None
        for index, stamp in enumerate(stamps):
            frame = av.VideoFrame.from_ndarray(picture(*size, index), "bgr24")
            frame = frame.reformat(format=layout)
            frame.pts, frame.time_base = stamp, Fraction(1, 1000)
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
        if sound:
            tone = (8000 * np.sin(np.arange(8 * stamps[-1]) / 3)).astype(np.int16)
            samples = av.AudioFrame.from_ndarray(tone[None], "s16", "mono")
            samples.sample_rate, samples.pts = 8000, 0
            container.mux([*sound.encode(samples), *sound.encode(None)])
    return path


def turn(path, degrees, mirrored=False):
    """Mark an MP4 as to be shown turned anticlockwise, then mirrored, in its track header."""
    cos, sin = (round(65536 * f(np.radians(degrees))) for f in (np.cos, np.sin))
    x = -1 if mirrored else 1
    data = bytearray(path.read_bytes())
    struct.pack_into(">5i", data, data.rindex(b"tkhd") + 44, x * cos, -sin, 0, x * sin, cos)
    path.write_bytes(data)
    return path


def decoded(path):
    with av.open(str(path)) as container:
        return list(container.decode(video=0))


def qos(reliability="BEST_EFFORT", durability="VOLATILE"):
    policies = QosHistory.KEEP_LAST, 5, QosReliability[reliability], QosDurability[durability]
    never = QosTime(9223372036, 854775807)
    return Qos(*policies, QosTime(1, 5), never, QosLiveliness.AUTOMATIC, never, False)


def header(types, index):
    stamp = types.types["builtin_interfaces/msg/Time"](1000 + index // 10, index % 10 * 10**8)
    sequence = {"seq": index} if types is ROS1 else {}
    return types.types["std_msgs/msg/Header"](stamp=stamp, frame_id="camera", **sequence)


def image(types, index, pixels, encoding="bgr8"):
    data = np.frombuffer(pixels.tobytes(), np.uint8)
    return types.types["sensor_msgs/msg/Image"](
        header(types, index), *pixels.shape[:2], encoding, 0, pixels[0].nbytes, data
    )


def textured(height, width, shift=0):
    """`picture` with drifting detail, which costs a codec about what a seabed does."""
    noise = np.random.default_rng(0).normal(0, 30, (height, width)).astype(np.float32)
    detail = np.roll(cv2.GaussianBlur(noise, (0, 0), 1.2), shift, 1)[..., None]
    return np.clip(picture(height, width, shift) + detail, 0, 255).astype(np.uint8)


def packets(pictures, codec="libx264", key_interval=5, b_frames=0, crf=12, open_gop=0):
    """Return (the picture's index, Annex B bytes) for each, in the order sent."""
    encoder = av.CodecContext.create(codec, "w")
    encoder.height, encoder.width = pictures[0].shape[:2]
    encoder.pix_fmt, encoder.time_base, encoder.thread_count = "yuv420p", Fraction(1, 30), 1
    both = f"keyint={key_interval}:scenecut=0:bframes={b_frames}:b-adapt=0:open-gop={open_gop}"
    own = {"x264-params": both, "x265-params": f"{both}:log-level=none:repeat-headers=1"}
    encoder.options = {"crf": str(crf), "preset": "veryfast", **own}
    coded = []
    for index, bgr in enumerate(pictures):
        frame = av.VideoFrame.from_ndarray(bgr, "bgr24").reformat(format="yuv420p")
        frame.pts = index
        coded += encoder.encode(frame)
    return [(packet.pts, bytes(packet)) for packet in coded + encoder.encode(None)]


def without_sets(data):
    """Return an H.264 packet's SPS and PPS, and the rest of it."""
    units = [b"\0\0\1" + unit for unit in data.split(b"\0\0\1")[1:]]
    sets = [unit for unit in units if unit[3] & 31 in (7, 8)]
    return b"".join(sets), b"".join(unit for unit in units if unit not in sets)


def video(kind, index, data, label="h264"):
    """`kind` is FOXGLOVE, FFMPEG, or None for a CompressedImage."""
    head, data = header(ROS2, index), np.frombuffer(data, np.uint8)
    if kind == FOXGLOVE:
        return ROS2.types[kind](head.stamp, head.frame_id, data, label)
    if kind == FFMPEG:
        return ROS2.types[kind](head, 0, 0, label, index, 0, False, data)
    return ROS2.types["sensor_msgs/msg/CompressedImage"](head, label, data)


def video_dive(coded, kind=FOXGLOVE, label="h264", topic="/cam/video"):
    for sent, (index, data) in enumerate(coded):
        yield topic, START + sent * 10**8, video(kind, index, data, label)


def jpeg(types, index, pixels, quality=95):
    data = cv2.imencode(".jpg", pixels, (cv2.IMWRITE_JPEG_QUALITY, quality))[1].ravel()
    return types.types["sensor_msgs/msg/CompressedImage"](header(types, index), "jpeg", data)


def camera_info(types, index, height, width):
    k = np.array([50.0, 0, width / 2, 0, 50, height / 2, 0, 0, 1])
    matrices = np.zeros(5), k, np.eye(3).ravel(), np.insert(k, [3, 6, 9], 0)
    whole = types.types["sensor_msgs/msg/RegionOfInterest"](0, 0, 0, 0, False)
    return types.types["sensor_msgs/msg/CameraInfo"](
        header(types, index), height, width, "plumb_bob", *matrices, 0, 0, whole
    )


def dive(types=ROS2, frames=range(6), size=(48, 64)):
    """Yield (topic, nanoseconds, message): a camera, a depth camera and a type of the user's."""
    for index in frames:
        time = START + index * 10**8
        yield "/cam/image_raw", time, image(types, index, picture(*size, index))
        yield "/cam/camera_info", time + 1, camera_info(types, index, *size)
        yield "/sonar/image", time + 2, image(types, index, np.ones((4, 4), np.uint16), "16UC1")
        yield "/pressure", time + 3, types.types["rov/msg/Pressure"](header(types, index), index)


def make_bag(path, messages, storage="SQLITE3", compression="NONE", version=9):
    """Write a ROS 2 bag. /pressure is latched, and the rest are best effort."""
    writer = rosbag2.Writer(path, version=version, storage_plugin=StoragePlugin[storage])
    writer.set_compression(CompressionMode[compression], CompressionFormat.ZSTD)
    connections = {}
    with writer:
        for topic, time, message in messages:
            kind = message.__msgtype__
            if topic not in connections:
                offer = qos("RELIABLE", "TRANSIENT_LOCAL") if topic == "/pressure" else qos()
                connections[topic] = writer.add_connection(
                    topic, kind, typestore=ROS2, offered_qos_profiles=[offer]
                )
            writer.write(connections[topic], time, ROS2.serialize_cdr(message, kind))
    return path


def make_mcap(path, messages, compression="NONE", *, names=None, metadata=None, more=None):
    """Write one file as recorders without rosbag2 do. `names` respells types; `more` adds to it."""
    with path.open("wb") as file:
        writer, channels = Writer(file, 20_000, CompressionType[compression]), {}
        writer.start()
        for sequence, (topic, time, message) in enumerate(messages):
            kind = message.__msgtype__
            if topic not in channels:
                text = ROS2.generate_msgdef(kind, ros_version=2)[0].encode()
                schema = writer.register_schema((names or {}).get(kind, kind), "ros2msg", text)
                channels[topic] = writer.register_channel(topic, "cdr", schema, metadata or {})
            data = bytes(ROS2.serialize_cdr(message, kind))
            writer.add_message(channels[topic], time, data, time - 7, sequence)
        if more:
            more(writer)
        writer.finish()
    return path


def read_mcap(path):
    """Return all that the file holds, as the mcap library reads it."""
    with path.open("rb") as file:
        reader = make_reader(file, validate_crcs=True)
        return SimpleNamespace(
            messages=list(reader.iter_messages()),
            attachments=list(reader.iter_attachments()),
            metadata={each.name: each.metadata for each in reader.iter_metadata()},
            compressions={each.compression for each in reader.get_summary().chunk_indexes},
        )


def make_ros1_bag(path, messages, compression=None):
    writer = rosbag1.Writer(path)
    writer.chunk_threshold = 20_000
    if compression:
        writer.set_compression(writer.CompressionFormat[compression])
    connections = {}
    with writer:
        for topic, time, message in messages:
            kind = message.__msgtype__
            if topic not in connections:
                connections[topic] = writer.add_connection(
                    topic, kind, typestore=ROS1, latching=int(topic == "/pressure")
                )
            writer.write(connections[topic], time, ROS1.serialize_ros1(message, kind))
    return path


def as_records(messages):
    return [(t, ns, bytes(ROS2.serialize_cdr(m, m.__msgtype__))) for t, ns, m in messages]


def read_bag(path):
    """Return each topic's connection, and all (topic, nanoseconds, data), as rosbags reads them."""
    with AnyReader([path]) as reader:
        records = [(one.topic, time, bytes(data)) for one, time, data in reader.messages()]
        return {one.topic: one for one in reader.connections}, records


def messages(path, topic):
    with AnyReader([path]) as reader:
        return [
            (time, reader.deserialize(data, connection.msgtype))
            for connection, time, data in reader.messages(reader.topics[topic].connections)
        ]


def cut(path, share):
    data = path.read_bytes()
    path.write_bytes(data[: int(len(data) * share)])
