"""The largest input that is accepted."""

MAX_PIXELS = 64_000_000  # a frame of a topic, a stream or a video
MAX_STILL_PIXELS = 160_000_000  # a photo, and so the library: the largest backs have 151 million
