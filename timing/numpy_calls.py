#!/usr/bin/env python3
"""Times whole NumPy calls with and without `hyla run`, each in a new process, and checks them."""

import argparse
import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from statistics import median

import numpy as np

from jobs import random_matrix

CASES = {"solve-F": "dgesv", "solve-C": "dgesv", "matmul": "dgemm"}


def measure(case: str, n: int, calls: int) -> list[float]:
    """The seconds that each call takes. Exits if a scaled residual is 16 or more."""
    a = random_matrix(n, n).T if case == "solve-F" else random_matrix(n, n)
    v = np.random.default_rng(0).random(n) - 0.5
    b = random_matrix(n, n, seed=2) if case == "matmul" else v
    seconds = []
    for _ in range(calls):
        start_time = time.perf_counter()
        result = a @ b if case == "matmul" else np.linalg.solve(a, b)
        seconds.append(time.perf_counter() - start_time)
        x, expected = (b @ v, result @ v) if case == "matmul" else (result, b)
        norm_a = n / 4  # the sum of a row's magnitudes, near enough
        residual = abs(a @ x - expected).max() / (norm_a * abs(x).max() * n * np.finfo(float).eps)
        if not residual < 16:
            sys.exit(f"{case}: the scaled residual is {residual}")
        del result, x
    return seconds


def measure_in_subprocess(prefix: list[str], case: str, n: int, calls: int) -> list[float]:
    """Has the script that is running measure the case."""
    command = [*prefix, sys.executable, sys.argv[0], case, f"--n={n}", f"--measure={calls}"]
    child = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
    if child.returncode != 0:
        sys.exit(f"failed: {shlex.join(command)}")
    return [float(word) for word in child.stdout.split()]


def measure_with_report(
    hyla_run: list[str], case: str, n: int, calls: int, routine: str
) -> tuple[list[float], int]:
    """The seconds of each call, and how many calls of the routine were offloaded."""
    with tempfile.TemporaryDirectory() as directory:
        path = os.path.join(directory, "report.json")
        seconds = measure_in_subprocess([*hyla_run, f"--report={path}"], case, n, calls)
        with open(path, encoding="utf-8") as file:
            return seconds, json.load(file)["routines"][routine]["offloaded"]


def compare(case: str, options: argparse.Namespace) -> str:
    plain = median(measure_in_subprocess([], case, options.n, options.plain_repeats))
    calls = 1 + options.repeats
    hyla_run = [options.hyla, "run", *["--numpy"] * options.numpy]
    (first, *later), offloaded = measure_with_report(hyla_run, case, options.n, calls, CASES[case])
    return (
        f"{case:8} {plain:9.3f} {first:11.3f} {median(later):9.3f} {plain / first:11.1f}"
        f" {plain / median(later):9.1f} {offloaded:5} of {calls}"
    )


def parse_positive_int(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"any of {', '.join(CASES)}")
    parser.add_argument("--hyla", default="build/bin/hyla", help="the hyla program")
    parser.add_argument("--numpy", action="store_true", help="give hyla run that flag")
    parser.add_argument("--n", type=parse_positive_int, default=16384)
    parser.add_argument(
        "--repeats", type=parse_positive_int, default=3, help="after Hyla's first call"
    )
    parser.add_argument(
        "--plain-repeats", type=parse_positive_int, default=1, help="calls without Hyla"
    )
    parser.add_argument("--measure", type=parse_positive_int, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if not set(options.cases) <= set(CASES):
        parser.error(f"the cases are {', '.join(CASES)}")
    if options.measure:
        print(*measure(options.cases[0], options.n, options.measure))
        return
    if shutil.which(options.hyla) is None:
        parser.error(f"{options.hyla} was not found: give --hyla")
    print(f"NumPy {np.__version__}, n = {options.n}, seconds for a whole call")
    print("case         plain  Hyla first     later  gain first     later  offloaded")
    for case in options.cases or CASES:
        print(compare(case, options), flush=True)


if __name__ == "__main__":
    main()
