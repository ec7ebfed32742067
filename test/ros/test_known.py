"""Other sensors' distances, through the real node and the shipped model."""

from array import array

import cv2
import numpy as np
from pictures import dive, dive_range
from rig import BEST_EFFORT, camera_info, difference, image, pixels
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import CameraInfo, Image, PointCloud2, PointField, Range
from std_msgs.msg import Float32

WIDTH, HEIGHT, FOCAL = 256, 192, 250.0
SONAR = np.array([0.1, -0.2, 0.05]), Rotation.from_euler("xyz", (0.1, 0.3, -0.2))
DVL = np.array([0.0, 0.0, -0.1]), Rotation.from_euler("y", 0.25)
PARAMETERS = {
    "model": "hybrur-rt",
    "metric_depth": True,
    "known_wait": 5.0,  # for a busy machine
    "mounts": "sonar 0.1 -0.2 0.05 0.1 0.3 -0.2; dvl 0 0 -0.1 0 0.25 0",
}
V, U = np.mgrid[:HEIGHT, :WIDTH]
RAYS = np.dstack([(U - 127.5) / FOCAL, (V - 95.5) / FOCAL, np.ones_like(U)])
RAYS /= np.linalg.norm(RAYS, axis=2, keepdims=True)
TO_BODY = np.array([(0, 0, 1), (-1, 0, 0), (0, -1, 0)])


def view(step):
    """The camera pans while it comes nearer: the picture, and the true point at each pixel."""
    window = np.s_[20 : 20 + HEIGHT, 4 * (step % 15) :]
    ranges = dive_range(220, 320)[window][:, :WIDTH] * (1.5 - 0.05 * (step % 15))
    return dive(220, 320)[window][:, :WIDTH], RAYS * ranges[..., None]


def pixel_of(points):
    columns, rows = (FOCAL * points[:, :2] / points[:, 2:] + (127.5, 95.5)).round().astype(int).T
    return rows.clip(0, HEIGHT - 1), columns.clip(0, WIDTH - 1)


def sonar_points(truth, rng):
    points = rng.choice(truth.reshape(-1, 3), 200) * np.exp(rng.normal(0, 0.02, (200, 1)))
    points[:10] *= 2
    own = SONAR[1].inv().apply(points @ TO_BODY.T - SONAR[0])
    return PointCloud2(
        height=1,
        width=200,
        fields=[PointField(name=n, offset=8 * i, datatype=8, count=1) for i, n in enumerate("xyz")],
        point_step=24,
        row_step=24 * 200,
        data=array("B", own.tobytes()),
    )


def dvl_reading(truth):
    distances = np.arange(0.5, 15, 0.005)
    beam = (DVL[0] + distances[:, None] * DVL[1].apply((1, 0, 0))) @ TO_BODY
    hit = np.argmax(beam[:, 2] > truth[pixel_of(beam)][:, 2])
    return Range(min_range=0.1, max_range=50.0, range=float(distances[hit])), beam[hit]


class Vehicle:
    def __init__(self, rig, *sensors):
        self.rig, self.truths, self.rng = rig, {}, np.random.default_rng(0)
        self.camera, self.info = rig.publisher(), rig.publisher("camera_info", CameraInfo)
        kinds = {"known/points": PointCloud2, "known/depth": Image, "range": Range}
        self.sensors = {name: rig.publisher(name, kinds[name], BEST_EFFORT) for name in sensors}

    def frame(self):
        picture, truth = view(len(self.truths))
        self.info.publish(camera_info(WIDTH, HEIGHT, FOCAL))
        self.rig.send(self.camera, message := image(picture))
        self.truths[message.header.stamp.sec] = truth
        return message.header.stamp.sec

    def sound(self, second):
        truth = self.truths[second]
        depth = Image(width=WIDTH, height=HEIGHT, encoding="16UC1", step=2 * WIDTH)
        depth.data.frombytes(np.uint16(1000 * truth[..., 2]).tobytes())
        messages = {
            "known/points": (sonar_points(truth, self.rng), "sonar"),
            "range": (dvl_reading(truth)[0], "dvl"),
            "known/depth": (depth, "lens"),
        }
        for name, publisher in self.sensors.items():
            message, frame = messages[name]
            message.header.stamp.sec, message.header.frame_id = second, frame
            publisher.publish(message)

    def step(self):
        self.sound(self.frame())

    def clouds(self, count):
        """Each cloud's points, and its frame's truth."""
        heard = self.rig.listen("depth/points")
        self.rig.until(lambda: len(heard) >= count + 3, self.step)
        for cloud in heard[3:]:
            points = np.frombuffer(cloud.data, np.float32).reshape(-1, 4)[:, :3]
            yield points, self.truths[cloud.header.stamp.sec]


def errors(points, truth):
    return np.abs(points[:, 2] / truth[pixel_of(points)][:, 2] - 1)


def test_sparse_points_and_a_tilted_beam_give_the_true_cloud_of_a_moving_dive(running):
    visibilities = running.listen("water/visibility", kind=Float32)
    for points, truth in Vehicle(running, "known/points", "range").clouds(12):
        assert len(points) > 0.9 * WIDTH * HEIGHT
        assert np.median(errors(points, truth)) < 0.08
    assert 3 < running.until(lambda: visibilities)[-1].data < 60


def test_a_tilted_beam_alone_gives_metres_around_where_it_lands(running):
    for points, truth in Vehicle(running, "range").clouds(5):
        hit = dvl_reading(truth)[1]
        assert np.linalg.norm(points - hit, axis=1).min() < 0.03 * hit[2]
        assert 0.2 < len(points) / (WIDTH * HEIGHT) < 0.8
    running.says("far from any known distance", Vehicle(running, "range").step)


def test_the_picture_does_not_wait_for_a_late_sensor_and_the_cloud_does(running):
    vehicle, pictures = Vehicle(running, "known/points"), running.listen("restored/image")
    list(vehicle.clouds(1))
    clouds, second = running.listen("depth/points"), vehicle.frame()
    running.until(lambda: pictures and pictures[-1].header.stamp.sec == second)
    assert clouds[-1].header.stamp.sec < second
    running.until(lambda: clouds[-1].header.stamp.sec == second, lambda: vehicle.sound(second))


def test_dense_depth_is_the_cloud_and_the_range_that_the_picture_is_restored_by(running):
    running.change(range_tolerance=1.5)  # so that the frame before has depth that counts
    vehicle, ranges = Vehicle(running, "known/depth"), running.listen("depth/relative")
    for points, truth in vehicle.clouds(5):
        assert np.median(errors(points, truth)) < 0.005

    def follows_the_sensor():
        truth = vehicle.truths.get(ranges[-1].header.stamp.sec - 1, RAYS)
        ratios = np.log(pixels(ranges[-1]) / np.linalg.norm(truth, axis=2))
        return np.median(np.abs(ratios - np.median(ratios))) < 0.01

    running.until(follows_the_sensor, vehicle.step)


def test_an_unknown_frame_is_refused_by_name(running):
    running.change(mounts="")
    assert "radians" in running.set(mounts="dvl 0 0 0 0 45 0")
    clouds = running.listen("depth/points")
    running.says("'sonar' is unknown", Vehicle(running, "known/points").step)
    assert not clouds


def test_a_second_camera_takes_the_firsts_water(rig):
    rig.start(model="hybrur-rt")
    rig.start("-r", "__ns:=/right", "-r", "known/water:=/water/estimate", model="hybrur-rt")
    left, right = rig.publisher(), rig.publisher("right/image_raw")
    scene = dive(120, 160)
    other = cv2.rectangle(scene.copy(), (110, 0), (160, 120), (190, 230, 90), -1)
    pictures = rig.listen("right/restored/image")

    def send():
        rig.send(right, image(other))

    alone = pixels(rig.until(lambda: pictures, send)[-1])[:, :80]
    seen = pixels(rig.exchange(left, image(scene)))[:, :80]
    rig.until(
        lambda: difference(pixels(pictures[-1])[:, :80], seen) < 0.5 * difference(alone, seen),
        lambda: (send(), rig.send(left, image(scene))),
    )
