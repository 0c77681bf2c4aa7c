#!/usr/bin/env python3
"""Times the jobs of jobs.py without Hyla, under `hyla run`, and with --numpy, and compares results.

Each job and way has a process of its own, which does the job twice. Hyla's first time includes
opening the GPU. Imports and making the data are not timed.
"""

import argparse
import csv
import json
import shutil
import subprocess
import sys
from pathlib import Path
from statistics import geometric_mean

import numpy as np

import jobs

WAYS = {"plain": None, "hyla run": [], "hyla run --numpy": ["--numpy"]}
RUNS = ("first", "again")

# Of the largest number. The random matrices have condition numbers up to about 1e6.
TOLERANCE = 1e-7

Seconds = dict[tuple[str, str], list[float]]  # by job and way


def measure(job: str, options: argparse.Namespace) -> Seconds:
    seconds, expected = {}, None
    for way, flags in WAYS.items():
        prefix = [] if flags is None else [options.hyla, "run", *flags]
        command = [*prefix, sys.executable, jobs.__file__, job, str(options.n), str(len(RUNS))]
        child = subprocess.run(command, stdout=subprocess.PIPE, check=False)
        if child.returncode != 0:
            sys.exit(f"{job} failed under {way}")
        result = json.loads(child.stdout)
        numbers = np.array(result["numbers"])
        expected = numbers if expected is None else expected
        difference = abs(numbers - expected).max() / abs(expected).max()
        if not difference <= TOLERANCE:
            sys.exit(f"{job}: the results differ by {difference:.1e} under {way}")
        seconds[job, way] = result["seconds"]
    return seconds


def compute_speedups(seconds: Seconds, job: str, way: str) -> list[float]:
    return [x / y for x, y in zip(seconds[job, "plain"], seconds[job, way], strict=True)]


def draw(seconds: Seconds, output: Path) -> None:
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    names = sorted(
        {job for job, _ in seconds}, key=lambda job: compute_speedups(seconds, job, "hyla run")[1]
    )
    figure = Figure(figsize=(8, 1.3 + 0.36 * len(names)), layout="constrained")
    axes = figure.add_subplot()
    for index, way in (0.2, "hyla run"), (-0.2, "hyla run --numpy"):
        first, again = zip(*(compute_speedups(seconds, job, way) for job in names), strict=True)
        rows = np.arange(len(names)) + index
        bars = axes.barh(rows, np.subtract(again, 1), 0.38, left=1, label=way)
        axes.bar_label(bars, [f"{gain:.1f}" for gain in again], padding=6, fontsize=8)
        label = "the first time, with the GPU's opening" if index < 0 else None
        axes.plot(first, rows, "k|", label=label)
    axes.set_xscale("log")
    axes.set_xlim(0.7, 1.5 * axes.get_xlim()[1])
    axes.xaxis.set_major_formatter("{x:g}")
    axes.axvline(1, color="grey", linewidth=0.8)
    axes.set_yticks(range(len(names)), [name.replace("_", " ") for name in names])
    axes.set_xlabel("Times as fast as without Hyla")
    axes.legend(loc="lower right")
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "hyla"}):
        figure.savefig(output, metadata={"Date": None})


def run(options: argparse.Namespace) -> Seconds:
    seconds: Seconds = {}
    names, ways = options.jobs or list(jobs.JOBS), list(WAYS)[1:]
    print(f"NumPy {np.__version__}, n = {options.n}: seconds (gain), the first time and again")
    print(f"{'':17}{'plain':>15}", *(f"{way:>29}" for way in ways))
    for job in names:
        seconds |= measure(job, options)
        cells = [f"{x:7.2f}" for x in seconds[job, "plain"]]
        for way in ways:
            pairs = zip(seconds[job, way], compute_speedups(seconds, job, way), strict=True)
            cells += [f"{x:7.2f} ({gain:4.1f})" for x, gain in pairs]
        print(f"{job:17}{cells[0]}", *cells[1:], flush=True)
    columns = [
        zip(*(compute_speedups(seconds, job, way) for job in names), strict=True) for way in ways
    ]
    print(
        f"{'geometric mean':32}", *(f"{geometric_mean(x):13.1f} " for way in columns for x in way)
    )
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", metavar="JOB", help=f"any of {', '.join(jobs.JOBS)}")
    parser.add_argument("--hyla", default="build/bin/hyla", help="the hyla program")
    parser.add_argument("--n", type=int, default=8000)
    parser.add_argument("--save", type=Path, help="a CSV file for the seconds")
    parser.add_argument("--load", type=Path, help="such a file, in place of running the jobs")
    parser.add_argument("--plot", type=Path, help="a picture of the gains")
    options = parser.parse_args()
    if not set(options.jobs) <= set(jobs.JOBS) or options.n < 40:
        parser.error(f"n is 40 or more, and the jobs are {', '.join(jobs.JOBS)}")
    if options.load:
        with options.load.open(newline="", encoding="utf-8-sig") as file:
            rows = csv.DictReader(file)
            seconds = {(x["job"], x["way"]): [float(x[name]) for name in RUNS] for x in rows}
    elif shutil.which(options.hyla):
        seconds = run(options)
    else:
        parser.error(f"{options.hyla} was not found: give --hyla")
    if options.save:
        with options.save.open("w", newline="", encoding="utf-8") as file:
            table = [("job", "way", *RUNS), *((*key, *times) for key, times in seconds.items())]
            csv.writer(file).writerows(table)
    if options.plot:
        draw(seconds, options.plot)


if __name__ == "__main__":
    main()
