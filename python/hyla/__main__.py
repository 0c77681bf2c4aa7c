"""The hyla program that comes with the package."""

import os
import sys

from hyla._library import Error, get_library_directory, load_library


def main() -> None:
    try:
        load_library()
    except Error as error:
        sys.exit(f"hyla: {error}")
    program = str(get_library_directory().parent / "bin" / "hyla")
    os.execv(program, [program, *sys.argv[1:]])


if __name__ == "__main__":
    main()
