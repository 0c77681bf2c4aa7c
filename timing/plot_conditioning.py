#!/usr/bin/env python3
"""Draws the time and the errors in hyla-conditioning's CSV against the condition number.

hyla-conditioning --n 32768 > conditioning.csv
timing/plot_conditioning.py conditioning.csv --output conditioning.svg
"""

import argparse
import csv
import math
import sys
from collections import defaultdict
from pathlib import Path

Row = dict[str, str]

PANELS = {
    "seconds": "Seconds",
    "backward_error": "Backward error",
    "forward_error": "Forward error",
}
COLUMNS = {"n", "spectrum", "cond", "solver", "iter", *PANELS}


def read_lines(path: Path) -> dict[tuple[str, str], list[Row]]:
    """The rows of each spectrum and solver. A random matrix has no stated condition."""
    lines: dict[tuple[str, str], list[Row]] = defaultdict(list)
    with path.open(newline="") as file:
        reader = csv.DictReader(file, restval="")
        if not COLUMNS <= set(reader.fieldnames or []):
            raise ValueError(f"{path} is not CSV from hyla-conditioning")
        for row in reader:
            if row["cond"]:
                lines[row["spectrum"], row["solver"]].append(row)
    if not lines:
        raise ValueError(f"{path} has no row with a condition number")
    return {key: sorted(rows, key=lambda row: float(row["cond"])) for key, rows in lines.items()}


def draw(lines: dict[tuple[str, str], list[Row]], output: Path) -> None:
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    figure = Figure(figsize=(10.5, 3.9), layout="constrained")
    panels = dict(zip(PANELS, figure.subplots(1, len(PANELS)), strict=True))
    colours: dict[str, str] = {}
    for (spectrum, solver), rows in lines.items():
        colour = colours.setdefault(spectrum, f"C{len(colours)}")
        for column, axes in panels.items():
            points = [(float(row["cond"]), float(row[column])) for row in rows]
            style = "-" if solver == "mixed" else "--"
            axes.plot(
                *zip(*points, strict=True), style, color=colour, label=f"{solver}, {spectrum}"
            )
            for point, row in zip(points, rows, strict=True):
                if solver == "mixed":
                    axes.plot(*point, "o" if int(row["iter"]) >= 0 else "x", color=colour)

    order = int(next(iter(lines.values()))[0]["n"])
    criterion = math.sqrt(order) * sys.float_info.epsilon / 2
    backward = panels["backward_error"]
    backward.axhline(criterion, color="grey", linestyle=":", label="dsgesv's criterion")
    backward.plot([], [], "ko", label="refined")
    backward.plot([], [], "kx", label="fell back to double")
    for column, axes in panels.items():
        axes.set(title=PANELS[column], xlabel="condition number", xscale="log")
        axes.set_yscale("linear" if column == "seconds" else "log")
        axes.grid(alpha=0.3)
    panels["seconds"].set_ylim(bottom=0)
    figure.legend(
        *backward.get_legend_handles_labels(), loc="outside lower center", ncols=4, frameon=False
    )
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "hyla"}):
        figure.savefig(output, metadata={"Date": None} if output.suffix == ".svg" else None)


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("csv", type=Path, help="from hyla-conditioning")
    parser.add_argument("--output", required=True, type=Path, help="an .svg or .png file")
    arguments = parser.parse_args()
    try:
        draw(read_lines(arguments.csv), arguments.output)
    except ImportError as error:
        parser.exit(1, f"{parser.prog}: {error}; it needs matplotlib 3.7 or later\n")
    except (OSError, ValueError) as error:
        parser.error(str(error))
    return 0


if __name__ == "__main__":
    sys.exit(main())
