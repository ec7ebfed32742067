"""The lifecycle node: live/'s pipeline, between a ROS source and the topics."""

from collections.abc import Callable, Mapping
from contextlib import ExitStack
from functools import partial
from queue import SimpleQueue

from lifecycle_msgs.srv import ChangeState
from rcl_interfaces.msg import SetParametersResult
from rclpy.clock import Clock, ClockType
from rclpy.lifecycle import LifecycleNode, LifecycleState, TransitionCallbackReturn
from rclpy.parameter import Parameter
from rclpy.time import Time
from std_msgs.msg import Header

from uw_restore_ros.errors import RestoreError
from uw_restore_ros.live.ends import Source
from uw_restore_ros.live.inbox import Inbox
from uw_restore_ros.live.pipeline import Pipeline
from uw_restore_ros.live.settings import Adjustment, Settings
from uw_restore_ros.live.supervisor import Choice, Supervisor
from uw_restore_ros.messages.calibration_file import read_calibration
from uw_restore_ros.ros import parameters
from uw_restore_ros.ros.diagnostics import Diagnostics
from uw_restore_ros.ros.known_inputs import KnownInputs
from uw_restore_ros.ros.topic_output import TopicOutput
from uw_restore_ros.ros.topic_source import TopicSource
from uw_restore_ros.ros.urls import file_at

SUCCESS, FAILURE = TransitionCallbackReturn.SUCCESS, TransitionCallbackReturn.FAILURE
_POLL = 0.2  # seconds between looks at the graph; Humble has no event for a new match


class RestoreNode(LifecycleNode):
    def __init__(self) -> None:
        super().__init__("uw_restore")
        settings, inbox = parameters.declare(self), Inbox()
        self._supervisor = Supervisor.with_files(self.get_logger().info, settings, file_at)
        source, sensors = self._source(inbox, settings), KnownInputs(self, self._supervisor)
        self._output = output = TopicOutput(self, settings, self._supervisor, sensors)
        self._pipeline = Pipeline(source, inbox, self._supervisor, [output], settings, sensors)
        self._asked: SimpleQueue[Mapping[str, Adjustment]] = SimpleQueue()
        self._wake = self.create_guard_condition(self._set_asked)
        self._station = ExitStack()
        if settings.stream_out or settings.record_file or settings.web:
            from uw_restore_ros.web.station import open_station  # loads FFmpeg

            self._station.enter_context(open_station(self._pipeline, self._ask))
        diagnostics = Diagnostics(self, self._pipeline)
        self.add_on_set_parameters_callback(self._on_parameters)
        for service in self.services:
            if service.srv_type is ChangeState:
                service.callback = partial(_change_state, service.callback)
        steady = Clock(clock_type=ClockType.STEADY_TIME)  # simulated time may stand still
        self.create_timer(_POLL, self._poll, clock=steady)
        self.create_timer(settings.diagnostics_period, diagnostics.publish, clock=steady)

    def start(self) -> None:
        """Configure and activate, unless that is left to a lifecycle manager."""
        if not self._pipeline.settings.autostart:
            return
        if self.trigger_configure() != SUCCESS:
            raise RestoreError(self._supervisor.load_failure)
        self.trigger_activate()

    def close(self) -> None:
        self._pipeline.close()
        self._output.metres.close()
        self._station.close()
        self.destroy_node()

    def on_configure(self, state: LifecycleState) -> TransitionCallbackReturn:
        self._supervisor.load(self._choice()).wait()
        return SUCCESS if self._supervisor.restorer else FAILURE

    def on_activate(self, state: LifecycleState) -> TransitionCallbackReturn:
        self._pipeline.active = True
        return SUCCESS

    def on_deactivate(self, state: LifecycleState) -> TransitionCallbackReturn:
        self._pipeline.active = False
        self._output.metres.drop_waiting()
        return SUCCESS

    def on_cleanup(self, state: LifecycleState) -> TransitionCallbackReturn:
        self.on_deactivate(state)
        self._supervisor.unload()
        return SUCCESS

    on_shutdown = on_cleanup

    def _source(self, inbox: Inbox, settings: Settings) -> Source:
        file, camera = settings.calibration_file, settings.calibration_camera
        calibration = read_calibration(file_at(file), camera) if file else None
        if not settings.stream:
            return TopicSource(self, inbox, calibration)
        from uw_restore_ros.live.sources import open_source  # loads FFmpeg

        return open_source(inbox, settings, calibration, self._header)

    def _header(self, age: float, frame_id: str) -> Header:
        stamp = Time(nanoseconds=max(self.get_clock().now().nanoseconds - round(age * 1e9), 0))
        return Header(stamp=stamp.to_msg(), frame_id=frame_id)

    def _choice(self) -> Choice:
        return Choice.of(self._pipeline.settings)

    def _ask(self, values: Mapping[str, Adjustment]) -> None:
        """Have the executor's thread set parameters for the page's."""
        self._asked.put(values)
        self._wake.trigger()

    def _set_asked(self) -> None:
        while not self._asked.empty():
            values = self._asked.get()
            self.set_parameters([Parameter(name, value=value) for name, value in values.items()])

    def _on_parameters(self, changes: list[Parameter]) -> SetParametersResult:
        before, values = self._choice(), {change.name: change.value for change in changes}
        try:
            self._pipeline.settings = self._pipeline.settings.changed(values)
        except RestoreError as error:
            return SetParametersResult(successful=False, reason=str(error))
        supervisor = self._supervisor
        retry = supervisor.gpu_failure and "backend" in values
        if supervisor.choice and (self._choice() != before or retry):
            supervisor.load(self._choice())
        return SetParametersResult(successful=True)

    def _poll(self) -> None:
        self._pipeline.poll()
        in_use = self._supervisor.choice
        if self._supervisor.load_failure and in_use and in_use != self._choice():
            # Make the parameters name what is running again, without loading it anew.
            values, before = in_use._asdict(), self._choice()._asdict()
            self._pipeline.settings = self._pipeline.settings.changed(values)
            undo = (name for name in values if values[name] != before[name])
            self.set_parameters([Parameter(name, value=values[name]) for name in undo])


def _change_state(
    callback: Callable[[ChangeState.Request, ChangeState.Response], ChangeState.Response],
    request: ChangeState.Request,
    response: ChangeState.Response,
) -> ChangeState.Response:
    """Refuse a transition that the state does not allow. Up to Jazzy, rclpy would crash."""
    try:
        return callback(request, response)
    except RuntimeError:
        return ChangeState.Response(success=False)
