#!/usr/bin/env python3
"""Runs the hyla-time commands of a Markdown page, and regenerates their tables and plots.

A benchmark is a section of the page with this form, where PLOT.svg is optional:

    <!-- benchmark PART PLOT.svg -->
    ```sh
    hyla-time ARGUMENTS
    ```
    The generated text.
    <!-- end -->

The page is saved after each benchmark, so a failure or a timeout keeps the earlier results.
"""

import argparse
import re
import shlex
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import plot
from plot import Row

BENCHMARK_PATTERN = re.compile(
    r"<!-- benchmark (?P<part>\w+)(?: (?P<plot>[\w.]+))? -->\s*```sh\n(?P<commands>[^`]*)```\n"
    r"(?P<results>.*?)<!-- end -->",
    re.DOTALL,
)
PART_TIMEOUT_SECONDS = 470


def parse_commands(text: str) -> list[list[str]]:
    """Returns the arguments of each hyla-time command in text."""
    commands = [shlex.split(line) for line in text.replace("\\\n", " ").splitlines()]
    for command in commands:
        if command[:1] != ["hyla-time"]:
            raise ValueError(f"'{shlex.join(command)}' is not a hyla-time command")
    return [command[1:] for command in commands]


def run_command(program: Path, arguments: list[str], deadline: float) -> tuple[str, list[Row]]:
    """Returns hyla-time's description of the machine, and its CSV rows."""
    with tempfile.TemporaryDirectory() as directory:
        csv_path = Path(directory, "results.csv")
        command = [str(program), *arguments, "--save", str(csv_path)]
        print(shlex.join(["hyla-time", *arguments]), flush=True)
        process = subprocess.run(
            command,
            stdout=subprocess.PIPE,
            text=True,
            timeout=deadline - time.monotonic(),
            check=False,
        )
        print(process.stdout, flush=True)
        process.check_returncode()
        return process.stdout.partition(";")[0], plot.read_rows([csv_path])


def get_settings(row: Row) -> Row:
    columns = list(row)
    return {column: row[column] for column in columns[: columns.index("implementation")]}


def describe_case(row: Row, rows: list[Row]) -> str:
    """Names the routine and each setting, other than the size, that varies among rows."""
    options = [
        f"--{column} {value}"
        for column, value in get_settings(row).items()
        if value
        and column not in {"routine", "type", "n", "m", "k"}
        and len({other[column] for other in rows} - {""}) > 1
    ]
    return " ".join([row["type"] + row["routine"], *options])


def describe_size(row: Row) -> str:
    sizes = {name: row[name] for name in "mnk" if row[name] and row[name] != row["n"]}
    return ", ".join([row["n"], *(f"{name}={size}" for name, size in sizes.items())])


def format_table(rows: list[Row]) -> str:
    """Returns a Markdown table with a row for each case, and a ratio column for each peer."""
    cases: dict[tuple[str, ...], dict[str, Row]] = defaultdict(dict)
    for row in rows:
        cases[tuple(get_settings(row).values())][row["implementation"]] = row
    peers = list(dict.fromkeys(row["implementation"] for row in rows))
    peers.remove("Hyla")
    header = ["Case", "n", "Hyla, ms", "TF", *(f"Ratio to {peer}" for peer in peers)]
    table = [header, ["---"] * len(header)]
    for results in cases.values():
        row = results["Hyla"]
        milliseconds = 1000 * float(row["seconds"])
        table.append(
            [
                f"`{describe_case(row, rows)}`",
                describe_size(row),
                f"{milliseconds:.0f}" if milliseconds >= 100 else f"{milliseconds:.3g}",
                f"{float(row['gflops']) / 1000:.3g}",
                *(f"{float(results[p]['ratio']):.3g}" if p in results else "" for p in peers),
            ]
        )
    return "\n".join(f"| {' | '.join(cells)} |" for cells in table)


def run_benchmark(benchmark: re.Match[str], program: Path, directory: Path, deadline: float) -> str:
    """Writes the benchmark's plot into directory, and returns its Markdown text."""
    all_rows: list[Row] = []
    for arguments in parse_commands(benchmark["commands"]):
        machine, command_rows = run_command(program, arguments, deadline)
        all_rows += command_rows
    rows = plot.select(all_rows, [])
    if not any(row["offloaded"] == "yes" for row in rows):
        raise ValueError(f"no call was offloaded: {machine}")
    versions = dict.fromkeys(
        f"{row['implementation']}: {row['note']}"
        for row in rows
        if row["implementation"] != "Hyla" and row["note"]
    )
    paragraphs = [format_table(rows), "; ".join([f"Measured with {machine}", *versions]) + "."]
    if name := benchmark["plot"]:
        plot.draw(rows, plot.get_sustained_rate(all_rows), "", directory / name)
        paragraphs.insert(0, f"![Rates against n]({name})")
    return "\n" + "\n\n".join(paragraphs) + "\n\n"


def update_page(page: Path, parts: list[str], program: Path) -> None:
    benchmarks = list(BENCHMARK_PATTERN.finditer(page.read_text(encoding="utf-8")))
    known_parts = list(dict.fromkeys(benchmark["part"] for benchmark in benchmarks))
    if unknown := [part for part in parts if part not in known_parts]:
        raise ValueError(f"{page} has no part '{unknown[0]}', only: {' '.join(known_parts)}")
    for part in parts or known_parts:
        deadline = time.monotonic() + PART_TIMEOUT_SECONDS
        for index, benchmark in enumerate(benchmarks):
            if benchmark["part"] == part:
                results = run_benchmark(benchmark, program, page.parent, deadline)
                text = page.read_text(encoding="utf-8")
                start, end = list(BENCHMARK_PATTERN.finditer(text))[index].span("results")
                page.write_text(text[:start] + results + text[end:], encoding="utf-8")


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("page", type=Path, help="rewritten; its plots are saved beside it")
    parser.add_argument("parts", nargs="*", help="the parts to run (all)")
    parser.add_argument("--program", type=Path, default="hyla-time", help="the path of hyla-time")
    arguments = parser.parse_args()
    try:
        update_page(arguments.page, arguments.parts, arguments.program)
    except (ImportError, OSError, ValueError, subprocess.SubprocessError) as error:
        parser.exit(1, f"{parser.prog}: {error}\n")
    return 0


if __name__ == "__main__":
    sys.exit(main())
