"""The node's work for one camera of a bag."""

from collections.abc import Iterator
from contextlib import closing, suppress
from itertools import islice
from statistics import fmean
from typing import NamedTuple

import zstandard

from uw_restore_ros.engine.known import Known
from uw_restore_ros.errors import RestoreError
from uw_restore_ros.live.canvas import restore_onto
from uw_restore_ros.live.ends import Aid
from uw_restore_ros.media.bags import Bag, Record, Topic
from uw_restore_ros.media.bags.frames import CameraPicture, primed
from uw_restore_ros.media.bags.types import IMAGE, ros_type
from uw_restore_ros.media.bags.video_writer import VideoMessages
from uw_restore_ros.messages import topics
from uw_restore_ros.messages.calibration import Calibration
from uw_restore_ros.messages.geometry import usable
from uw_restore_ros.messages.kinds import stamp_seconds
from uw_restore_ros.messages.metric import Metric
from uw_restore_ros.messages.outputs import Jpeg, Outgoing
from uw_restore_ros.tools.apply.bag_known import BagKnown
from uw_restore_ros.tools.apply.bag_plan import MAPS, METRIC_MAPS, Footage, Form, plan
from uw_restore_ros.tools.apply.bag_store import BUILDER, RestoredFrame, Store
from uw_restore_ros.tools.apply.job import RESTORED, Job

# Messages that give a camera's bit rate. A video's varies most, and cannot be steered later.
_MEASURED: dict[Form, int | None] = {"raw": 1, "compressed": 100, "video": None}


class RawFrame(NamedTuple):
    camera: "BagCamera"
    time: int  # of the record that completed it
    earned: int  # the camera's bytes since its last frame
    picture: CameraPicture
    known: Known | None


class BagCamera:
    """`decode`, `restore` and `store` may each have a thread of their own."""

    def __init__(self, job: Job, bag: Bag, topic: Topic, taken: set[str], *, packed: bool) -> None:
        """`taken` is the names that the outputs must not have, and gains those that they do.

        `packed` says that the output file is compressed.
        """
        self.topic, self._job, self._restorer = topic, job, job.restorer()
        self._decoder, first = primed(bag, topic, job.bits)
        self._messages = self._restored = self._rejected = self._time = self._earned = 0
        self._rejection = self._fitting = ""

        self.info = Topic(topics.info_topic(topic.name), "sensor_msgs/msg/CameraInfo")
        self._calibration: Calibration | None = None
        # Drivers publish it after the image, so the first frame would go without.
        if record := next(bag.read([self.info]), None):
            self.calibrate(record)

        self._footage = self._measured(bag, first, packed)
        self._known = BagKnown(job, bag, topic)
        scaled = bool(self._known.feeds) and self._restorer.model.has_depth
        self._plan = plan(job, self._footage, scaled=scaled)
        self._check_model()
        video = None
        if "video" in self._plan.forms:
            video = VideoMessages(topic, self._decoder.last, self._plan.picture_bytes, job.crf)
        self.store = Store(topic, self._plan, video, taken)

    def _measured(self, bag: Bag, first: CameraPicture, packed: bool) -> Footage:
        form: Form = "raw" if ros_type(self.topic) == IMAGE else "compressed"
        if self._decoder.is_video and form != "raw":
            form = "video"
        with closing(bag.read([self.topic])) as records:
            mean = fmean(len(record.data) for record in islice(records, _MEASURED[form]))
        packing = 1.0
        if form == "raw" and self._decoder.last and len(pixels := self._decoder.last.data):
            mean = max(mean, len(pixels))  # its first frames may be empty
            packing = len(zstandard.compress(pixels.tobytes())) / len(pixels) if packed else 1
        return Footage(form, first.pixels, self.topic.count, mean, bool(self._calibration), packing)

    def _check_model(self) -> None:
        if (self._job.bag_maps or "").strip().lower() != "all":
            for name in self._plan.asked:
                model = self._restorer.model
                if not (model.has_findings if MAPS[name].topic == topics.HAZE else model.has_depth):
                    raise RestoreError(f"The model {model.name} gives no {name}.")
                if name in METRIC_MAPS and not self._known.feeds:
                    raise RestoreError(f"The map {name} needs known distances. Give --known TOPIC.")

    def calibrate(self, record: Record) -> None:
        with suppress(RestoreError):
            self._calibration = Calibration.from_message(Bag.message(self.info, record.data))

    def decode(self, record: Record) -> list[RawFrame]:
        """Return the frames that a record completes: none if the node would drop it."""
        self._messages += 1
        self._time, self._earned = record.time, self._earned + len(record.data)
        try:
            return self._frames(self._decoder.pictures(Bag.message(self.topic, record.data)))
        except RestoreError as error:
            self._rejected += 1
            self._rejection = self._rejection or str(error)
            return []

    def last_frames(self) -> list[RawFrame]:
        return self._frames(self._decoder.last_pictures())

    def _frames(self, pictures: list[CameraPicture]) -> list[RawFrame]:
        if not pictures:
            return []
        earned, self._earned = self._earned // len(pictures), 0
        return [RawFrame(self, self._time, earned, each, self._known_of(each)) for each in pictures]

    def _known_of(self, picture: CameraPicture) -> Known | None:
        if not (self._known.feeds and self._restorer.model.has_depth):
            return None
        header, raw = picture
        try:
            lens = usable(self._calibration, (raw.shape[1], raw.shape[0]))
            return self._known.of(header, self._time, lens)
        except RestoreError as error:
            self._known.refuse(str(error))
            return None

    def _metric(self, outgoing: Outgoing, known: Known) -> Metric | None:
        try:
            (metric := outgoing.metric()).measure(known)
        except RestoreError as error:
            self._known.refuse(str(error))
            return None
        self._known.count()
        return metric

    def restore(self, frame: RawFrame) -> RestoredFrame:
        header, raw = frame.picture
        outgoing = Outgoing(BUILDER, header, raw, [topics.RESTORED], self._calibration, Jpeg())
        stamp, known = stamp_seconds(header), frame.known
        result = restore_onto(outgoing.canvas, self._restorer, raw, stamp, Aid(known))
        outgoing.finish(result)
        metric = self._metric(outgoing, known) if known else None
        view = self._job.pictures(raw, result)[RESTORED] if self._job.side_by_side else None
        if self._calibration and not self._fitting:
            self._fitting = self._calibration.fitting(raw.shape[1], raw.shape[0])
        self._restored += 1
        return RestoredFrame(frame.time, frame.earned, header, outgoing, result, view, metric)

    def problems(self) -> Iterator[str]:
        name = self.topic.name
        if self._rejected:
            yield f"{self._rejected} frame(s) of {name} were only copied. {self._rejection}"
        if self._decoder.damaged:
            yield f"{self._decoder.damaged} frame(s) of {name} were recorded with errors."
        if self._known.failed:
            yield from self._known.summary()

    def notes(self) -> Iterator[str]:
        name, frames = self.topic.name, self._decoder.frames
        yield f"Restored {self._restored} frames of {name} to {' and '.join(self.store.pictures)}."
        if unused := self._messages - self._restored - self._rejected:
            yield f"{unused} of its messages give no picture, as before a video's first key frame."
        yield from filter(None, (frames.depth.note, frames.lost_colour, self._fitting))
        if not self._known.failed:
            yield from self._known.summary()
        if savings := list(self._savings()):
            yield f"To stay within three times the input, {', and '.join(savings)}."

    def _savings(self) -> Iterator[str]:
        forms, limited = self._plan.forms, self._plan.least_room is not None
        if "video" in forms:
            yield "the picture is H.264 (--transport compressed gives JPEG)"
        elif limited and self._footage.form == "raw" and "raw" not in forms:
            yield "the picture is JPEG (--transport raw gives raw)"
        elif (quality := self.store.lowest_quality) < 90:
            yield f"JPEG quality goes down to {quality} (--transport compressed keeps 95)"
        if (left := self._plan.left_out) and self._restorer.model.has_depth:
            every = ",".join([*self._plan.maps, *left])
            yield f"these maps are left out: {', '.join(left)} (--maps {every} stores them)"
