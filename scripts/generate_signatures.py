#!/usr/bin/env python3
"""Writes signatures.h for C and signatures.inc for Fortran from the table of routines.

Usage: generate_signatures.py TABLE OUTPUT_DIRECTORY
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

NOTICE = "Generated from routines.txt by `make signatures`. Do not edit."
INTEGER = "integer(c_int)"
UNTYPED = "type(*), dimension(..)"

# The declaration of each kind in the Fortran module, or None if the module lacks the kind. In
# C_KINDS are those that the C names have. {type} stands for an entry of WORKSPACE_TYPES.
C_KINDS = {
    "option": "character(c_char), intent(in)",
    "option_out": "character(c_char), asynchronous, target, intent(inout)",
    **dict.fromkeys(["size", "stride", "index"], f"{INTEGER}, intent(in)"),
    "scalar": "ELEMENT, intent(in)",
    "real": "PART, intent(in)",
    "in": "ELEMENT, ARRAY, intent(in)",
    "out": "ELEMENT, ARRAY, intent(inout)",
    "ints_in": f"{INTEGER}, ARRAY, intent(in)",
    "ints_out": f"{INTEGER}, ARRAY, intent(inout)",
    "reals": "PART, ARRAY, intent(inout)",
    "result": "PART, asynchronous, target, intent(inout)",
    "count": f"{INTEGER}, asynchronous, target, intent(inout)",
    "callback": "type(c_funptr), value",
    "iter": f"{INTEGER}, intent(out)",
    **dict.fromkeys(["work_result", "value"]),
}
KINDS = {
    **C_KINDS,
    **dict.fromkeys(
        ["workspace", "sized", "queried", "result_work"], "{type}, ARRAY, intent(inout)"
    ),
    "work_size": f"{INTEGER}, intent(in)",
    **dict.fromkeys(["untyped", "null_vector"], UNTYPED),
    "info": f"{INTEGER}, intent(out)",
    **dict.fromkeys(["mixed_work", "lapacke"]),
}
WORKSPACE_TYPES = {"work": "ELEMENT", "rwork": "PART", "iwork": INTEGER}


class Argument(NamedTuple):
    kind: str
    name: str
    mark: str  # "real", "complex", "generic" or ""


class Routine(NamedTuple):
    name: str
    types: str
    signature: str  # the name of the C macro
    category: str  # "BLAS", "LAPACK", "FUNCTION" or "MIXED"
    arguments: list[Argument]


def wrap_words(words: list[str], indent: int, continuation: str, width: int) -> list[str]:
    """Returns `words` in lines of `width` columns. All but the last end in `continuation`."""
    lines = [" " * indent + words[0]]
    for word in words[1:]:
        if len(f"{lines[-1]} {word} {continuation}") > width:
            lines[-1] += f" {continuation}"
            lines.append(" " * (indent + 3))
        lines[-1] += f" {word}"
    return lines


def define_macro(name: str, words: list[str]) -> list[str]:
    return wrap_words([f"#define {name}", *words], 0, "\\", 100)


def parse_clause(clause: str) -> Iterator[Argument]:
    """Parses KIND ARGUMENT..., where the argument's name defaults to the kind."""
    kind, *words = clause.split()
    if kind not in KINDS:
        sys.exit(f"unknown argument kind {kind!r} in {clause!r}")
    marks = dict(word.partition(":")[::2] for word in words or [kind])
    for name, mark in marks.items():
        if mark not in ("", "real", "complex", "generic"):
            sys.exit(f"unknown mark {mark!r} in {clause!r}")
        if name.startswith("ld"):
            yield Argument("stride", name, mark)
        elif kind == "workspace" and name.startswith("l"):
            yield Argument("work_size", name, mark)
        else:
            yield Argument(
                "sized" if kind == "workspace" and f"l{name}" in marks else kind, name, mark
            )


def format_c_argument(argument: Argument) -> str:
    macro = "_" if argument.kind in C_KINDS else "W"
    present = f"{macro}(P, {argument.kind.upper()}, {argument.name})"
    absent = "W(P, ABSENT, NULL)" if argument.kind in C_KINDS else ""
    by_mark = {"real": f"D({present}, {absent})", "complex": f"D({absent}, {present})"}
    return by_mark.get(argument.mark, present)


def parse_table(table: str) -> tuple[list[Routine], list[str]]:
    """Returns the routines, and the lines of C that define their signatures."""
    routines: list[Routine] = []
    macros: list[str] = []
    groups: dict[str, list[Argument]] = {}
    for entry in re.findall(r"^\w.*(?:\n .*)*", table, re.MULTILINE):
        head, clauses = map(str.strip, entry.split("="))
        arguments: list[Argument] = []
        words: list[str] = []
        for clause in map(str.strip, clauses.split(";")):
            parsed = groups.get(clause) or list(parse_clause(clause))
            arguments += parsed
            words += (
                [f"HYLA_{clause}(_, P)"] if clause in groups else map(format_c_argument, parsed)
            )
        if head.isupper():
            groups[head] = arguments
            macros += define_macro(f"HYLA_{head}(_, P)", words)
            continue
        names = dict(word.split(":") for word in head.split())
        signature = f"HYLA_ARGS_{next(iter(names))}"
        macros += define_macro(f"{signature}(_, W, D, P)", words)
        kinds = {argument.kind for argument in arguments}
        categories = {"value": "FUNCTION", "iter": "MIXED", "info": "LAPACK"}
        category = next((categories[kind] for kind in categories if kind in kinds), "BLAS")
        routines += [Routine(*item, signature, category, arguments) for item in names.items()]
    return routines, macros


def format_generic_macro(routine: Routine) -> list[str]:
    arguments = [argument for argument in routine.arguments if argument.kind in C_KINDS]
    matrix = next((argument.name for argument in arguments if argument.mark == "generic"), "a")
    names = [argument.name for argument in arguments]
    leading = ", ".join(names[: names.index(matrix) + 1])
    selector = "HYLA_DOUBLE_TYPED" if routine.category == "MIXED" else "HYLA_TYPED"
    body = f"{selector}({routine.name}, {matrix})({leading}, __VA_ARGS__)"
    return define_macro(f"h{routine.name}({leading}, ...)", [body])


def format_c_header(routines: list[Routine], macros: list[str]) -> Iterator[str]:
    yield f"/* {NOTICE} */\n// clang-format off"
    yield "#ifndef HYLA_SIGNATURES_H\n#define HYLA_SIGNATURES_H\n"
    yield from macros
    for category in ("BLAS", "LAPACK", "FUNCTION", "MIXED"):
        rows = [
            f"X({name}, {signature}, {types if category == 'MIXED' else types.upper()}, __VA_ARGS__)"
            for name, types, signature, routine_category, _ in routines
            if routine_category == category
        ]
        yield from ["", *define_macro(f"HYLA_{category}_SIGNATURES(X, ...)", rows)]
    yield "\n#endif\n\n/* The untyped names of C11, for <hyla/generic.h>. */\n#ifdef HYLA_TYPED"
    for routine in routines:
        yield from format_generic_macro(routine)
    yield "#endif"


def format_declarations(arguments: list[Argument], statements: list[str]) -> list[str]:
    """Returns lines that hold `statements` and then the declarations of `arguments`."""
    names: dict[str, list[str]] = {}
    for kind, name, _ in arguments:
        names.setdefault(str(KINDS[kind]).format(type=WORKSPACE_TYPES.get(name)), []).append(name)
    lines = list(statements)
    # A line may have 132 columns after preprocessing, which lengthens ARRAY by 43.
    for declaration in sorted(names, key=lambda declaration: "ARRAY" in declaration):
        statement = f"{declaration} :: {', '.join(names[declaration])}"
        if lines and "ARRAY" not in statement and len(lines[-1] + statement) <= 98:
            lines[-1] += f"; {statement}"
        else:
            lines += wrap_words(statement.split(), 4, "&", 78 if "ARRAY" in statement else 100)
    return lines


def format_fortran_interface(routine: Routine) -> Iterator[str]:
    arguments = [argument for argument in routine.arguments if KINDS[argument.kind]]
    common = [argument for argument in arguments if argument.mark not in ("real", "complex")]
    procedure = "PART function" if routine.category == "FUNCTION" else "subroutine"

    def format_heading(excluded_mark: str) -> list[str]:
        present = [argument for argument in arguments if argument.mark != excluded_mark]
        names = ", ".join(argument.name for argument in present)
        heading = f'{procedure} TYPED({routine.name})({names}) BOUND("{routine.name}")'
        declared = [
            argument for argument in present if common == arguments or argument not in common
        ]
        lines = wrap_words(f"interface h{routine.name}; {heading}".split(), 0, "&", 100)
        return lines + format_declarations(declared, ["    import"])

    if common == arguments:
        yield from format_heading("complex")
    else:
        yield from ["#ifdef IS_COMPLEX", *format_heading("real"), "#else"]
        yield from [*format_heading("complex"), "#endif", *format_declarations(common, [])]
    yield f"end {procedure.split()[-1]}; end interface"


def format_fortran_include(routines: list[Routine]) -> Iterator[str]:
    yield f"! {NOTICE}"
    for routine in routines:
        lines = list(format_fortran_interface(routine))
        yield from ["#ifdef HAS_MIXED", *lines, "#endif"] if routine.category == "MIXED" else lines


def write_signatures(table: Path, output_directory: Path) -> None:
    routines, macros = parse_table(table.read_text())
    outputs = {"h": format_c_header(routines, macros), "inc": format_fortran_include(routines)}
    for suffix, lines in outputs.items():
        (output_directory / f"signatures.{suffix}").write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    write_signatures(Path(sys.argv[1]), Path(sys.argv[2]))
