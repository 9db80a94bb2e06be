"""What Prometheus reads. Nothing here names a meeting."""

from collections.abc import Callable

from prometheus_client import CollectorRegistry, Gauge, Histogram, ProcessCollector

from switchscribe.meetings.host import Host

BATCH_SIZES = [1 << power for power in range(8)]


def registry_for(host: Host, viewers: Callable[[], int]) -> CollectorRegistry:
    """It is to be read on the event loop."""
    registry, meetings = CollectorRegistry(), host.meetings.values()
    ProcessCollector(registry=registry)
    gauges: dict[str, tuple[str, Callable[[], float]]] = {
        "meetings": ("Live meetings that have not ended", lambda: len(meetings)),
        "meetings_limit": ("Senders admitted at once", lambda: host.policy.most_meetings),
        "senders": (
            "Connected senders",
            lambda: host.guests + sum(m.sender is not None for m in meetings),
        ),
        "viewers": ("Connected viewers", viewers),
        "lag_seconds": (
            "Audio received and not yet decoded, in the meeting that is furthest behind",
            lambda: max((meeting.lanes.lag_s for meeting in meetings), default=0),
        ),
        "backlog_seconds": (
            "Audio that the captions have skipped, and that is still to be filled in",
            lambda: sum(meeting.lanes.backlog_s for meeting in meetings),
        ),
        "jobs": ("Uploads and meetings that are not refined yet", lambda: len(host.waiting)),
    }
    for name, (meaning, read) in gauges.items():
        Gauge(f"switchscribe_{name}", meaning, registry=registry).set_function(read)
    sizes = Histogram(
        "switchscribe_batch_size",
        "Requests in each batch of the engine",
        ["priority"],
        registry=registry,
        buckets=BATCH_SIZES,
    )
    sizes.labels("live")
    host.engine.watch_batches(
        lambda priority, size: sizes.labels(priority.name.lower()).observe(size)
    )
    return registry
