"""LAPACK for machines with GPUs. The functions are in hyla.linalg."""

# Under `hyla run --numpy` this imports the modules below, which must not be half imported by then.
import numpy  # noqa: F401

from hyla import linalg
from hyla._library import Error, count, describe, get_setting, get_version, release, set_setting

__all__ = ["Error", "count", "describe", "get_setting", "linalg", "release", "set_setting"]


def __getattr__(name: str) -> str:
    """__version__ is read from the C library, which is loaded only on demand."""
    if name == "__version__":
        return get_version()
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
