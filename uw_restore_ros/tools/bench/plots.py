"""Results as a picture."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure


def plot_replays(runs: Sequence[dict[str, Any]], traces: Sequence[Any]) -> Figure:
    """Draw a row for each run: latency over time, and its stages or its search."""
    figure = Figure((11, 0.4 + 2.6 * len(runs)), layout="constrained")
    grid = figure.subplots(len(runs), 2, squeeze=False, width_ratios=(2, 1))
    for (timeline, side), run, trace in zip(grid, runs, traces, strict=True):
        seconds, missed = (trace.stamps - trace.stamps[0]) / 1e9, np.isnan(trace.delays)
        title = filter(None, (run[key] for key in ("model", "backend", "size", "encoding")))
        timeline.set_title(", ".join(title), loc="left", parse_math=False)
        timeline.plot(seconds, trace.delays, ".", markersize=3, label="delivered")
        timeline.plot(seconds[missed], np.zeros(missed.sum()), "r|", label="not delivered")
        timeline.set(xlabel="time, s", ylabel="latency, ms")
        timeline.legend(loc="upper right")
        if "trials" in run:
            points = sorted((each["asked_hz"], each["delivered_percent"]) for each in run["trials"])
            side.plot(*zip(*points, strict=True), "o-")
            side.axvline(run["highest_hz"], color="grey", linestyle=":")
            side.set(xlabel="rate asked for, Hz", ylabel="delivered, %")
        elif run["stage_ms"]:
            side.barh(list(run["stage_ms"]), list(run["stage_ms"].values()))
            side.set(xlabel="time a frame, ms")
        else:
            side.set_axis_off()
    return figure


def plot_engines(rows: Sequence[dict[str, Any]]) -> Figure:
    figure = Figure((9, 1 + 0.3 * len(rows)), layout="constrained")
    axes, sizes = figure.subplots(), list(dict.fromkeys(row["size"] for row in rows))
    colours = [f"C{sizes.index(row['size'])}" for row in rows]
    bars = axes.barh(range(len(rows)), [row["mean_ms"] for row in rows], color=colours, log=True)
    axes.bar_label(bars, fmt="%.3g", padding=3)
    labels = [f"{row['name']}, {row['backend']}, {row['size']}" for row in rows]
    axes.set_yticks(range(len(rows)), labels, parse_math=False)
    axes.invert_yaxis()
    axes.margins(x=0.15)
    axes.set_xlabel("mean time a frame, ms")
    return figure
