"""QoS events, without rclpy's default ones: its executor polls each several times a frame."""

from collections.abc import Callable

try:
    from rclpy import event_handler
except ImportError:  # Humble
    from rclpy import qos_event as event_handler  # type: ignore[no-redef]

NO_PUBLISHER_EVENTS = event_handler.PublisherEventCallbacks(use_default_callbacks=False)


def subscription_events(
    lost: Callable[[int], None] | None,
) -> event_handler.SubscriptionEventCallbacks:
    """Call `lost` with the number of messages that DDS has newly found missing."""
    on_lost = (lambda event: lost(event.total_count_change)) if lost else None
    return event_handler.SubscriptionEventCallbacks(
        message_lost=on_lost, use_default_callbacks=False
    )
