"""The names of a camera's topics, and of the outputs."""

from posixpath import dirname, join

# What image_transport's plugins add to a camera's topic, and the type that each sends.
TRANSPORTS = {
    "compressed": "sensor_msgs/msg/CompressedImage",
    "zstd": "sensor_msgs/msg/CompressedImage",
    "ffmpeg": "ffmpeg_image_transport_msgs/msg/FFMPEGPacket",
    "foxglove": "foxglove_msgs/msg/CompressedVideo",
}


def raw_topic(image: str) -> str:
    """Return the topic that `image` is, or is the compressed form of."""
    raw, _, transport = image.rpartition("/")
    return raw if raw and transport in TRANSPORTS else image


def info_topic(image: str) -> str:
    """Return the topic of the CameraInfo that image_transport pairs with `image`."""
    return join(dirname(raw_topic(image)), "camera_info")


RAW = "image_raw"
RESTORED, COMPRESSED = "restored/image", "restored/image/compressed"
BACKSCATTER, RELATIVE, PREVIEW = "backscatter/image", "depth/relative", "depth/preview"
OPEN_WATER, HAZE = "depth/open_water", "water/haze"
METRIC, POINTS, VISIBILITY = "depth/image", "depth/points", "water/visibility"
ESTIMATE = "water/estimate"
RAW_INFO, RESTORED_INFO, BACKSCATTER_INFO, DEPTH_INFO = map(
    info_topic, (RAW, RESTORED, BACKSCATTER, RELATIVE)
)
COMPRESSED_INFO = "restored/image/camera_info"

# Each output topic's type in sensor_msgs, the picture first.
TOPICS = {
    RESTORED: "Image",
    COMPRESSED: "CompressedImage",
    **dict.fromkeys((RELATIVE, BACKSCATTER, PREVIEW, OPEN_WATER), "Image"),
    **dict.fromkeys((RESTORED_INFO, COMPRESSED_INFO, BACKSCATTER_INFO, DEPTH_INFO), "CameraInfo"),
    METRIC: "Image",
    POINTS: "PointCloud2",
}
SMALL = frozenset(TOPICS) - {RESTORED, COMPRESSED, RESTORED_INFO, COMPRESSED_INFO}
# In std_msgs, with no header.
SCALARS = {HAZE: "Float32", VISIBILITY: "Float32", ESTIMATE: "Float32MultiArray"}
IN_METRES = frozenset({METRIC, POINTS, VISIBILITY})
# Also offered when the camera is a network stream, which has no topics of its own.
STREAM_TOPICS = {RAW: "Image", RAW_INFO: "CameraInfo"}
