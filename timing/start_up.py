#!/usr/bin/env python3
"""Times Hyla's start on a GPU, beside that of a CUDA context and a cuBLAS handle.

Each measurement has a process of its own, and includes loading the libraries. Hyla's is that of
hyla_start, and what a first getrf from pageable memory takes longer than the next.
"""

import argparse
import ctypes
import ctypes.util
import subprocess
import sys
import time
from collections.abc import Callable
from statistics import median

from jobs import random_matrix


def time_function(work: Callable[[], bool]) -> float:
    start_time = time.perf_counter()
    if not work():
        sys.exit(f"{work.__name__} failed")
    return time.perf_counter() - start_time


def vendor(options: argparse.Namespace) -> list[float]:
    def create_handle() -> bool:
        handle = ctypes.c_void_p()
        return not ctypes.CDLL(options.cublas).cublasCreate_v2(ctypes.byref(handle))

    return [time_function(create_handle)]


def hyla(options: argparse.Namespace) -> list[float]:
    n = ctypes.c_int64(options.n)
    matrices = [random_matrix(options.n, options.n) for _ in range(2)]
    pivots = (ctypes.c_int * options.n)()

    def start() -> bool:
        return bool(ctypes.CDLL(options.library).hyla_start() > 0)

    def factor() -> bool:
        a = matrices[len(seconds) - 1].ctypes.data_as(ctypes.c_void_p)
        return not ctypes.CDLL(options.library).hgetrf(n, n, a, n, pivots)

    seconds = [time_function(start)]
    for _ in matrices:
        seconds.append(time_function(factor))
    return [seconds[0], seconds[1] - seconds[2]]


def measure_in_subprocess(who: str) -> list[float]:
    command = [sys.executable, *sys.argv, f"--measure={who}"]
    child = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
    if child.returncode != 0:
        sys.exit(f"{who} did not start")
    return [float(word) for word in child.stdout.split()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--library", default="build/lib/libhyla.so")
    parser.add_argument("--cublas", default=ctypes.util.find_library("cublas") or "libcublas.so")
    parser.add_argument("--n", type=int, default=8192)
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--measure", choices=("vendor", "hyla"), help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.measure:
        print(*(vendor if options.measure == "vendor" else hyla)(options))
        return
    print("seconds   vendor  hyla_start  first call  Hyla less vendor")
    rows = []
    for run in range(max(options.repeats, 1)):
        peer, start, first = measure_in_subprocess("vendor") + measure_in_subprocess("hyla")
        rows.append((peer, start, first, start + first - peer))
        print(f"{run + 1:<7}", *(f"{x:9.3f} " for x in rows[-1]), flush=True)
    print("median ", *(f"{median(column):9.3f} " for column in zip(*rows, strict=True)))


if __name__ == "__main__":
    main()
