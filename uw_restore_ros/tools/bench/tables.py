"""Results in the terminal."""

from collections.abc import Sequence
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table

# Names come from users' files, so nothing is read as markup.
console = Console(markup=False, emoji=False, highlight=False)

_REPLAY_ROWS = {
    "backend": "Back end",
    "highest_hz": "Highest rate with under 5% loss, Hz",
    "limited_by": "  limited by the",
    "sent_hz": "Sent at, Hz",
    "sent": "Frames sent",
    "lost_in": "  lost in transport to the node",
    "skipped": "  skipped for a newer one",
    "rejected": "  rejected as broken",
    "lost_out": "  lost in transport from the node",
    "delivered": "  delivered on every topic",
    "delivered_percent": "Delivered, %",
    "p50_ms": "Latency p50, ms",
    "p95_ms": "  p95",
    "p99_ms": "  p99",
    "worst_ms": "  worst",
    "jitter_ms": "Jitter, ms",
    "cpu_ms_per_frame": "CPU time a frame, ms",
    "cpu_over_relay": "  over the relay's",
    "cpu_percent": "CPU, % of one core",
    "memory_mb": "Memory, MB",
    "shared_mb": "  of that, DDS's shared memory",
    "gpu_percent": "GPU load, %",
    "gpu_memory_mb": "GPU memory, MB",
    "start_s": "Start to first frame, s",
}
_ENGINE_COLUMNS = {
    "name": "",
    "backend": "Back end",
    "mean_ms": "Mean, ms",
    "p50_ms": "p50, ms",
    "p99_ms": "p99, ms",
    "fps": "Frames/s",
    "ratio": "Ratio",
}


def note(text: str) -> None:
    console.print(text, soft_wrap=True)


def print_machine(machine: dict[str, Any]) -> None:
    parts = [
        machine["board"],
        f"{machine['cpu']} ({machine['cores']} cores)",
        f"{machine['memory_mb'] / 1e3:.0f} GB",
        machine["gpu"] or "no NVIDIA GPU",
        f"Python {machine['python']}",
    ]
    note("\nMachine: " + ", ".join(filter(None, parts)))


def print_replays(runs: Sequence[dict[str, Any]]) -> None:
    """Print runs of the same input side by side."""
    first = runs[0]
    note(f"\n{first['size']} {first['encoding']} in; {', '.join(first['topics'])} out")
    table = _table(["", *(run["model"] for run in runs)])
    for key, label in _REPLAY_ROWS.items():
        if any(run.get(key) is not None for run in runs):
            table.add_row(label, *(_cell(run.get(key)) for run in runs))
    for stage in dict.fromkeys(stage for run in runs for stage in run["stage_ms"]):
        table.add_row(f"Stage {stage}, ms", *(_cell(run["stage_ms"].get(stage)) for run in runs))
    console.print(table)


def print_engines(rows: Sequence[dict[str, Any]]) -> None:
    """Print the contenders at one size."""
    note(f"\n{rows[0]['size']}")
    table = _table(list(_ENGINE_COLUMNS.values()))
    for row in rows:
        table.add_row(*(_cell(row[key]) for key in _ENGINE_COLUMNS))
    console.print(table)


def _table(headers: Sequence[str]) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False)
    for index, header in enumerate(headers):
        table.add_column(header, justify="right" if index else "left", overflow="fold")
    return table


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.{1 if value >= 10 else 2 if value >= 0.1 else 3}f}"
    return "-" if value is None else str(value)
