#!/usr/bin/env python3
"""Draws the rates in hyla-time's CSV as an SVG: a panel for each routine, a line for each library.

hyla-time getrf potrf geqrf --n 4096:32768:x2 --memory host,device --save rates.csv
timing/plot.py rates.csv --where memory=device --output rates.svg
"""

import argparse
import csv
import sys
from collections import defaultdict
from pathlib import Path

Row = dict[str, str]
Lines = dict[str, dict[int, float]]

# These follow from n, or describe no case, so they never tell two lines apart.
NOT_SETTINGS = {"routine", "type", "uplo", "n", "m", "k", "nrhs"}
PEER_SETTINGS = {"devices", "mode", "offload", "panel", "nb", "device-memory"}
PANELS_ACROSS = 4


def read_rows(paths: list[Path]) -> list[Row]:
    rows: list[Row] = []
    for path in paths:
        with path.open(newline="") as file:
            reader = csv.DictReader(file, restval="")
            if not {"routine", "implementation", "gflops"} <= set(reader.fieldnames or []):
                raise ValueError(f"{path} is not CSV from hyla-time")
            rows += reader
    return rows


def select(rows: list[Row], conditions: list[str]) -> list[Row]:
    """Keeps the rows that passed. A condition does not apply to a routine that lacks its column."""
    rows = [row for row in rows if row["verdict"] == "passed" and row["gflops"]]
    for condition in conditions:
        column, _, values = condition.partition("=")
        if rows and (column not in rows[0] or not values):
            raise ValueError(f"--where takes COLUMN=VALUE[,VALUE...], not '{condition}'")
        rows = [row for row in rows if row[column] in ["", values, *values.split(",")]]
    if not rows:
        raise ValueError("no row that passed is left to draw")
    return rows


def get_sustained_rate(rows: list[Row]) -> float | None:
    """Returns the rate of sustained DGEMM in TFLOP/s, if it was measured."""
    rates = [float(row["gflops"]) / 1000 for row in rows if row["routine"] == "sustained"]
    return max(rates, default=None)


def get_title(row: Row) -> str:
    triangle = {"L": ", lower", "U": ", upper"}.get(row["uplo"], "")
    return row["type"] + row["routine"] + triangle


def group_lines(rows: list[Row]) -> Lines:
    """A line's name is its library, and whichever settings vary within the panel."""
    columns = list(rows[0])
    settings = [c for c in columns[: columns.index("implementation")] if c not in NOT_SETTINGS]
    varying = [c for c in settings if len({row[c] for row in rows}) > 1]
    lines: Lines = defaultdict(dict)
    for row in rows:
        own = row["implementation"] == "Hyla"
        shown = [f"{c} {row[c]}" for c in varying if own or c not in PEER_SETTINGS]
        name = ", ".join([row["implementation"], *shown])
        lines[name][int(row["n"])] = float(row["gflops"]) / 1000
    return lines


def draw(rows: list[Row], ceiling: float | None, title: str, output: Path) -> None:
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    panels: dict[str, list[Row]] = defaultdict(list)
    for row in rows:
        panels[get_title(row)].append(row)
    across = min(len(panels), PANELS_ACROSS)
    down = -(-len(panels) // across)
    figure = Figure(figsize=(max(3.2 * across, 6), 3.2 * down + 0.6), layout="constrained")

    colours: dict[str, str] = {}
    legend = {}
    for index, (name, members) in enumerate(panels.items()):
        axes = figure.add_subplot(down, across, index + 1)
        for label, points in group_lines(members).items():
            sizes = sorted(points)
            (legend[label],) = axes.plot(
                sizes,
                [points[n] for n in sizes],
                marker="o",
                color=colours.setdefault(label, f"C{len(colours)}"),
                linewidth=2.5 if label.startswith("Hyla") else 1.2,
            )
        if ceiling and members[0]["type"] in "dz":
            legend["sustained DGEMM"] = axes.axhline(ceiling, color="grey", linestyle=":")
        sizes = sorted({int(row["n"]) for row in members})
        ticks = sizes[:: -(-len(sizes) // 5)]
        axes.set_xscale("log", base=2)
        axes.set_xticks(ticks, [str(n) for n in ticks])
        axes.minorticks_off()
        axes.set_ylim(0, 1.05 * axes.get_ylim()[1])
        axes.set(title=name, xlabel="n", ylabel="TFLOP/s" if index % across == 0 else "")
        axes.grid(alpha=0.3)

    figure.legend(
        list(legend.values()), list(legend), loc="outside lower center", ncols=3, frameon=False
    )
    figure.suptitle(title)
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "hyla"}):
        figure.savefig(output, metadata={"Date": None} if output.suffix == ".svg" else None)


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("csv", nargs="+", type=Path, help="from hyla-time --csv or --save")
    parser.add_argument("--output", required=True, type=Path, help="an .svg or .png file")
    parser.add_argument("--where", action="append", default=[], metavar="COLUMN=VALUE,...")
    parser.add_argument("--title", default="")
    arguments = parser.parse_args()
    try:
        rows = read_rows(arguments.csv)
        draw(
            select(rows, arguments.where),
            get_sustained_rate(rows),
            arguments.title,
            arguments.output,
        )
    except ImportError as error:
        parser.exit(1, f"{parser.prog}: {error}; it needs matplotlib 3.7 or later\n")
    except (OSError, ValueError) as error:
        parser.error(str(error))
    return 0


if __name__ == "__main__":
    sys.exit(main())
