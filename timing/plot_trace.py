#!/usr/bin/env python3
"""Draws a trace as a picture: a row for each queue and worker, a colour for each kind of task.

HYLA_TRACE=trace.json build/examples/gaussian_process 16384
timing/plot_trace.py trace.json --output trace.svg
"""

import argparse
import json
import sys
from collections import defaultdict
from pathlib import Path

Span = tuple[float, float]  # start and length, in milliseconds
Tracks = dict[str, dict[str, list[Span]]]  # by row, then by the task's name


def read_tracks(path: Path) -> Tracks:
    trace = json.loads(path.read_text())
    events = trace.get("traceEvents", []) if isinstance(trace, dict) else []
    names = {(e["pid"], e.get("tid")): e["args"]["name"] for e in events if e["ph"] == "M"}
    tracks: Tracks = defaultdict(lambda: defaultdict(list))
    for event in events:
        if event["ph"] == "X":
            row = f"{names[event['pid'], None]}: {names[event['pid'], event['tid']]}"
            tracks[row][event["name"]].append((event["ts"] / 1000, event["dur"] / 1000))
    if not tracks:
        raise ValueError(f"{path} holds no tasks")
    return tracks


def draw(tracks: Tracks, title: str, output: Path) -> None:
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    figure = Figure(figsize=(10, 1.6 + 0.3 * len(tracks)), layout="constrained")
    axes = figure.add_subplot()
    rows = sorted(tracks, reverse=True)
    tasks = sorted({task for track in tracks.values() for task in track})
    legend = {}
    for index, row in enumerate(rows):
        for task, spans in tracks[row].items():
            colour = f"C{tasks.index(task)}"
            legend[task] = axes.broken_barh(
                spans, (index - 0.4, 0.8), color=colour, linewidth=0.1, rasterized=True
            )
    axes.set_yticks(range(len(rows)), rows)
    axes.set(xlabel="milliseconds", title=title)
    axes.margins(x=0.01)
    figure.legend(
        [legend[task] for task in tasks], tasks, loc="outside lower center", ncols=7, frameon=False
    )
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "hyla"}):
        figure.savefig(
            output, dpi=150, metadata={"Date": None} if output.suffix == ".svg" else None
        )


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("trace", type=Path, help="from HYLA_TRACE")
    parser.add_argument("--output", required=True, type=Path, help="an .svg or .png file")
    parser.add_argument("--title", default="")
    arguments = parser.parse_args()
    try:
        draw(read_tracks(arguments.trace), arguments.title, arguments.output)
    except ImportError as error:
        parser.exit(1, f"{parser.prog}: {error}; it needs matplotlib 3.7 or later\n")
    except (OSError, ValueError, KeyError) as error:
        parser.error(f"cannot draw {arguments.trace}: {error}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
