"""The node's process: tuning, start-up and a prompt exit."""

import os
import signal
import sys
import threading
import traceback
from contextlib import suppress
from types import FrameType

from uw_restore_ros.errors import RestoreError
from uw_restore_ros.imports import uncollected
from uw_restore_ros.ros.arguments import CANNOT_START, CRASHED, refuse_strays, without_secrets
from uw_restore_ros.ros.environment import tune_this_process

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


def main(arguments: list[str] | None = None) -> None:
    """Run the node until interrupted. `arguments` stands in for `sys.argv`."""
    interrupt_once()
    tune_this_process()
    status = 0
    try:
        with suppress(KeyboardInterrupt):
            status = _spin(arguments or sys.argv)
    except RestoreError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(CANNOT_START)
    if threading.active_count() > 1:
        # A TensorRT build or a network read cannot be interrupted, and would abort a normal exit.
        sys.stdout.flush()
        os._exit(status)
    sys.exit(status)


def _spin(arguments: list[str]) -> int:
    refuse_strays(arguments[1:])
    try:
        import rclpy
        from rclpy.exceptions import ParameterException
        from rclpy.signals import SignalHandlerOptions
    except ImportError as error:
        raise RestoreError(
            f"The node needs ROS 2 ({error}). Source its setup.bash, then run `uw-restore doctor`."
        ) from error
    with uncollected():
        from uw_restore_ros.ros.node import RestoreNode

    try:
        # rclpy's own handlers would shut the context down under the frame thread.
        rclpy.init(args=arguments, signal_handler_options=SignalHandlerOptions.NO)
    except Exception as error:  # rclpy has several kinds for a bad command line
        cause = f"{type(error).__name__}: {without_secrets(str(error))}"
        raise RestoreError(f"ROS cannot start. {cause}\nSee `uw-restore node --help`.") from None
    try:
        node = RestoreNode()
    except ParameterException as error:  # of those that rclpy declares, such as use_sim_time
        raise RestoreError(str(error)) from error
    try:
        node.start()
        try:
            rclpy.spin(node)
        except Exception:
            traceback.print_exc()
            return CRASHED
    finally:
        node.close()
        rclpy.shutdown()
    return 0


def interrupt_once() -> None:
    """Raise KeyboardInterrupt at the first signal to stop, and ignore any after it."""
    for number in _STOP_SIGNALS:
        signal.signal(number, _interrupt)


def _interrupt(number: int, frame: FrameType | None) -> None:
    for each in _STOP_SIGNALS:
        signal.signal(each, signal.SIG_IGN)  # both the terminal and `ros2 launch` send one
    raise KeyboardInterrupt


if __name__ == "__main__":
    main()
