"""The message types that are read and written, to and from their bytes."""

from contextlib import suppress
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
from rosbags.serde import SerdeError
from rosbags.typesys import Stores, TypesysError, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from uw_restore_ros.errors import RestoreError
from uw_restore_ros.media.bags.topics import Topic
from uw_restore_ros.messages.builder import HEADROOM
from uw_restore_ros.messages.topics import TRANSPORTS

# Jazzy's standard messages. Where Humble's differ they lack a last field, which it passes over.
TYPES = get_typestore(Stores.ROS2_JAZZY)
IMAGE, COMPRESSED = "sensor_msgs/msg/Image", TRANSPORTS["compressed"]
FOXGLOVE, FFMPEG = TRANSPORTS["foxglove"], TRANSPORTS["ffmpeg"]
HEADER: Any = TYPES.types["std_msgs/msg/Header"]
_RANGE = "sensor_msgs/msg/Range"
_TIME = TYPES.types["builtin_interfaces/msg/Time"]
_VIDEO = {
    FOXGLOVE: "builtin_interfaces/Time timestamp\nstring frame_id\nuint8[] data\nstring format",
    FFMPEG: "std_msgs/Header header\nint32 width\nint32 height\nstring encoding\nuint64 pts\n"
    "uint8 flags\nbool is_bigendian\nuint8[] data",
}


def ros_type(topic: Topic) -> str:
    """Return the type as ROS 2 spells it. BlueOS has `foxglove.CompressedVideo`."""
    words = topic.type.replace("foxglove.", "foxglove_msgs/").replace(".", "/").split("/")
    return f"{words[0]}/msg/{words[-1]}"


def described(topic: Topic, types: Typestore | None = None) -> Topic:
    """Return the topic with its type's definition and hash, as a ROS 2 bag records them."""
    types = types or _store(topic)
    text = types.generate_msgdef(topic.type, ros_version=2)[0]
    digest = types.hash_rihs01(topic.type)
    return replace(topic, definition=text.encode(), language="ros2msg", digest=digest)


def deserialised(topic: Topic, data: bytes | memoryview) -> Any:
    """Return a message of a standard type, or of video. Its arrays are views of `data`."""
    if topic.serialization == "protobuf" and ros_type(topic) == FOXGLOVE:
        return _video_from_protobuf(topic, bytes(data))
    if topic.serialization != "cdr":
        raise RestoreError(f"The message is in {topic.serialization}, where CDR is needed.")
    try:
        if ros_type(topic) == _RANGE:
            with suppress(SerdeError, IndexError):  # up to Humble, it has no variance
                return TYPES.deserialize_cdr(bytes(data) + bytes(4), _RANGE)
        return _store(topic).deserialize_cdr(data, ros_type(topic))
    except (SerdeError, IndexError, KeyError) as error:
        raise RestoreError(f"The message is not a whole {topic.type}.") from error


def serialised(topic: Topic, message: Any) -> memoryview:
    """An Image from `Builder` gets its other fields in front of its pixels, which saves a copy."""
    types, name = _store(topic), ros_type(topic)
    if name == IMAGE and (block := message.data.base) is not None:
        head = types.serialize_cdr(replace(message, data=block[:0]), name, little_endian=True)
        if len(head) <= HEADROOM == block.size - message.data.size:
            whole = block[HEADROOM - len(head) :].data
            whole[: len(head)] = bytes(head[:-4]) + message.data.size.to_bytes(4, "little")
            return whole
    return types.serialize_cdr(message, name)


def _store(topic: Topic) -> Typestore:
    """FFMPEGPacket has changed over time, so a bag's own definition of it comes first."""
    if (name := ros_type(topic)) not in _VIDEO:
        return TYPES
    return _video_store(name, topic.definition if name == FFMPEG else b"")


@cache
def _video_store(name: str, definition: bytes) -> Typestore:
    fields = get_types_from_msg(_VIDEO[name], name)[name]
    with suppress(TypesysError):
        own = get_types_from_msg(definition.decode(errors="replace"), name)[name]
        if {"header", "encoding", "pts", "flags", "data"} <= dict(own[1]).keys():
            fields = own
    store = get_typestore(Stores.EMPTY)
    parts = ("builtin_interfaces/msg/Time", "std_msgs/msg/Header")
    store.register({**{part: TYPES.fielddefs[part] for part in parts}, name: fields})
    return store


def _video_from_protobuf(topic: Topic, data: bytes) -> Any:
    from google.protobuf.message import DecodeError

    try:
        video = _protobuf_class(topic.type, topic.definition).FromString(data)
    except (DecodeError, KeyError, TypeError) as error:
        raise RestoreError(f"The message is not a whole {topic.type}.") from error
    stamp = _TIME(video.timestamp.seconds, video.timestamp.nanos)
    fields = stamp, video.frame_id, np.frombuffer(video.data, np.uint8), video.format
    return _store(topic).types[FOXGLOVE](*fields)


@cache
def _protobuf_class(name: str, definition: bytes) -> Any:
    from google.protobuf import descriptor_pb2, message_factory

    files = descriptor_pb2.FileDescriptorSet.FromString(definition).file
    return message_factory.GetMessages(list(files))[name]
