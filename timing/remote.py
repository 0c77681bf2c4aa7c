#!/usr/bin/env python3
"""Times a GPU of this machine as a remote one, at the end of a pipe, and checks the answers.

`resident` is getrf of a matrix that is on the GPU already, directly and through the pipe. The
others are NumPy's calls on a client with few cores: alone, and over links of the given rates.
"""

import argparse
import os
import shlex
import sys
import time
from statistics import median
from typing import Any

import numpy as np

from jobs import random_matrix
from numpy_calls import measure_in_subprocess, measure_with_report, parse_positive_int

ROUTINES = {"resident": "dgetrf", "solve": "dgesv", "eigh": "dsyevd"}


def require_solution(a: Any, x: Any, b: Any) -> None:
    scale = abs(a).sum(axis=1).max() * abs(x).max() * len(a) * np.finfo(float).eps
    if not abs(a @ x - b).max() < 16 * scale:
        sys.exit("the answer is wrong")


def time_resident_lu(a: Any, b: Any, calls: int) -> list[float]:
    from hyla._graph import Graph, Operands, make_pointer

    n, seconds = len(a), []
    with Graph(Operands(a)) as graph:
        original, lu, pivots = (
            graph.load(a),
            graph.add_workspace(n, n),
            graph.add_workspace(n, 1, "i"),
        )
        for _ in range(calls):
            graph.copy("A", original, lu)
            graph.wait()
            start_time = time.perf_counter()
            graph.call("getrf", n, n, lu, make_pointer(pivots))
            graph.require_success("singular")
            seconds.append(time.perf_counter() - start_time)
        x = graph.load(b)
        graph.call("getrs", "N", n, 1, lu, make_pointer(pivots), x)
        require_solution(a, graph.fetch_result(x, ndim=1), b)
    return seconds


def time_call(case: str, a: Any, b: Any) -> float:
    start_time = time.perf_counter()
    result: Any = np.linalg.solve(a, b) if case == "solve" else np.linalg.eigh(a)
    seconds = time.perf_counter() - start_time
    if case == "solve":
        require_solution(a, result, b)
    else:
        require_solution(a, result.eigenvectors @ b, result.eigenvectors @ (result.eigenvalues * b))
    return seconds


def measure(case: str, n: int, calls: int) -> list[float]:
    a, b = random_matrix(n, n), np.random.default_rng(0).random(n) - 0.5
    if case == "resident":
        return time_resident_lu(a, b, calls)
    a = a + a.T if case == "eigh" else a
    return [time_call(case, a, b) for _ in range(calls)]


def make_remote_prefix(options: argparse.Namespace, *link: str) -> list[str]:
    """A prefix that puts the GPU at the end of that command."""
    server = shlex.join([*link, f"{options.build}/bin/hyla", "serve"])
    shell = f"f() {{ exec {server}; }}; f"
    return ["env", f"HYLA_DEVICES={options.device}@pipe", f"HYLA_REMOTE_SHELL={shell}"]


def measure_under_hyla(
    options: argparse.Namespace, prefix: list[str], case: str, n: int, *flags: str
) -> str:
    calls = 1 + options.repeats
    hyla_run = [*prefix, f"{options.build}/bin/hyla", "run", *flags]
    (first, *later), offloaded = measure_with_report(hyla_run, case, n, calls, ROUTINES[case])
    return f"{first:9.3f} {median(later):9.3f} {offloaded:5} of {calls}"


def compare(case: str, options: argparse.Namespace) -> None:
    n = options.n or (16384 if case == "resident" else 8192)

    def show(where: str, metrics: str) -> None:
        print(f"{case:9}{n:6}  {where:14}{metrics}", flush=True)

    if case == "resident":
        direct = ["env", f"HYLA_DEVICES={options.device}"]
        for where, prefix in (("direct", direct), ("pipe", make_remote_prefix(options))):
            show(where, measure_under_hyla(options, prefix, case, n, "--numpy"))
        return
    cores = [str(core) for core in sorted(os.sched_getaffinity(0))]
    client = ["taskset", "-c", ",".join(cores[: options.cores])]
    server = ["taskset", "-c", ",".join(cores[options.cores :] or cores)]
    for mbit in options.mbit:
        if mbit == 0:
            show(f"{options.cores} cores", f"{measure_in_subprocess(client, case, n, 1)[0]:9.3f}")
            continue
        link = make_remote_prefix(
            options, *server, f"{options.build}/test/remote/relay", f"--rate={mbit}"
        )
        show(
            f"{mbit / 1000:g} Gbit/s",
            measure_under_hyla(options, client + link, case, n, *options.flags),
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"any of {', '.join(ROUTINES)}")
    parser.add_argument("--build", default="build", help="where `make programs` has built")
    parser.add_argument("--device", default="cuda:0")
    parser.add_argument("--n", type=parse_positive_int, help="16384 for resident, otherwise 8192")
    parser.add_argument("--mbit", type=int, nargs="+", default=[0, 1000, 10000], help="0: no link")
    parser.add_argument("--cores", type=parse_positive_int, default=4, help="of the client")
    parser.add_argument("--numpy", dest="flags", action="append_const", const="--numpy", default=[])
    parser.add_argument(
        "--repeats", type=parse_positive_int, default=3, help="after Hyla's first call"
    )
    parser.add_argument("--measure", type=parse_positive_int, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if not set(options.cases) <= set(ROUTINES):
        parser.error(f"the cases are {', '.join(ROUTINES)}")
    if options.measure:
        print(*measure(options.cases[0], options.n, options.measure))
        return
    if not os.path.exists(f"{options.build}/test/remote/relay"):
        parser.error(f"{options.build} has no relay: run `make programs`, or give --build")
    print("case          n  where           first s   later s  offloaded")
    for case in options.cases or ROUTINES:
        compare(case, options)


if __name__ == "__main__":
    main()
