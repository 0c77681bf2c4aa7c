"""libhyla, through ctypes, which releases the GIL for each call."""

import ctypes
import functools
import os
from ctypes import POINTER, c_bool, c_char, c_char_p, c_int, c_int64, c_size_t, c_void_p, py_object
from pathlib import Path

SONAME = "libhyla.so.0"
NO_HOST_BLAS = -1004
INTERNAL = -1011
ERROR_ADVICE = {NO_HOST_BLAS: "; install libopenblas-dev", INTERNAL: "; please report it"}

# In the order of enum hyla_counter.
COUNTERS = (
    "calls",
    "offloaded",
    "device_tasks",
    "cpu_panels",
    "uploaded_bytes",
    "downloaded_bytes",
    "recoveries",
    "device_bytes",
    "pinned_bytes",
    "peak_device_bytes",
    "emulated",
    "messages",
    "received_bytes",
)


class Error(RuntimeError):
    """A runtime failure that is unrelated to the input, such as a lost device."""


class CMatrix(ctypes.Structure):
    _fields_ = (("type", c_char), ("m", c_int64), ("n", c_int64), ("a", c_void_p), ("lda", c_int64))


class CStrided(ctypes.Structure):
    _fields_ = (
        ("type", c_char),
        ("m", c_int64),
        ("n", c_int64),
        ("a", c_void_p),
        ("row_step", c_int64),
        ("column_step", c_int64),
    )


class CGraph(ctypes.Structure):
    """struct python_graph of src/api/python.c."""

    _fields_ = (("handle", c_void_p), ("matrix_count", c_int64), ("matrices", CMatrix * 16))


PROTOTYPES: dict[str, tuple[type | None, ...]] = {
    "hyla_strerror": (c_char_p, c_int),
    "hyla_set": (c_int, c_char_p, c_char_p),
    "hyla_get": (c_int, c_char_p, c_char_p, c_size_t),
    "hyla_accepts": (c_char_p, c_char_p),
    "hyla_describe": (c_size_t, c_char_p, c_size_t),
    "hyla_count": (c_int64, c_int),
    "hyla_release": (None,),
    "hyla_version": (c_char_p,),
    "hyla_start": (c_int,),
    "hyla_graph_copy": (c_int, c_void_p, c_char, CStrided, CStrided),
    "hyla_graph_determinant": (c_int, c_void_p, CMatrix, c_void_p, c_void_p),
    "hyla_graph_wait": (c_int, c_void_p),
    "hyla_graph_release": (c_int, c_void_p, CMatrix),
    "hyla_python_open_graph": (None, POINTER(CGraph), c_bool, c_void_p),
    "hyla_python_discard_matrices": (None, POINTER(CGraph), c_int64),
    "hyla_python_close_graph": (None, POINTER(CGraph), py_object, py_object, py_object),
}


def get_library_directory() -> Path:
    """Returns libhyla's directory: inside the package in a wheel, and above it in a build."""
    package = Path(__file__).resolve().parent
    return package / "lib" if (package / "lib").is_dir() else package.parents[2]


@functools.cache
def load_library() -> ctypes.CDLL:
    """Loads libhyla on first use, or reuses the copy that the process has loaded."""
    try:
        loaded = ctypes.CDLL(SONAME, os.RTLD_NOLOAD)
    except OSError:
        try:
            loaded = ctypes.CDLL(str(get_library_directory() / SONAME))
        except OSError as error:
            needed = [f"{name}-dev" for name in ("libstarpu", "libhwloc") if name in str(error)]
            raise Error(f"{error}; install {needed[0]}" if needed else str(error)) from None
    for name, (result, *arguments) in PROTOTYPES.items():
        if not hasattr(loaded, name):
            raise Error(f"the loaded {SONAME} lacks {name}: its version is not this package's")
        getattr(loaded, name).restype = result
        getattr(loaded, name).argtypes = arguments
    return loaded


def check_info(info: int) -> int:
    """Returns `info`, or raises Error if it is negative."""
    if info < 0:
        text = load_library().hyla_strerror(info).decode()
        raise Error(text + ERROR_ADVICE.get(info, ""))
    return info


def get_version() -> str:
    return str(load_library().hyla_version().decode())


def get_setting(name: str) -> str:
    """A setting's value, by its name in the environment: get_setting("HYLA_NB")."""
    value = ctypes.create_string_buffer(4096)
    if load_library().hyla_get(name.encode(), value, len(value)):
        raise ValueError(f"{name} is no setting of Hyla's")
    return os.fsdecode(value.value)


def set_setting(name: str, value: object) -> None:
    """Changes a setting for later calls on all threads. None restores the default."""
    get_setting(name)
    if load_library().hyla_set(name.encode(), None if value is None else os.fsencode(str(value))):
        accepted = load_library().hyla_accepts(name.encode()).decode()
        raise ValueError(f"{name} cannot become {value!r}; it accepts {accepted}")
    is_offload_forced.cache_clear()


@functools.cache
def is_offload_forced() -> bool:
    """A program that has only small matrices, and no such setting, never loads the library."""
    is_set = "HYLA_OFFLOAD" in os.environ or load_library.cache_info().currsize > 0
    return is_set and get_setting("HYLA_OFFLOAD") == "always"


def count(counter: str) -> int:
    """A total for the process, such as "offloaded" or "uploaded_bytes"."""
    if counter not in COUNTERS:
        raise ValueError(f"the counters are {', '.join(COUNTERS)}")
    return int(load_library().hyla_count(COUNTERS.index(counter)))


def describe() -> str:
    """What `hyla info` prints."""
    text = ctypes.create_string_buffer(load_library().hyla_describe(None, 0) + 1)
    load_library().hyla_describe(text, len(text))
    return os.fsdecode(text.value)


def release() -> None:
    """Frees the device memory and pinned buffers that are kept between calls."""
    load_library().hyla_release()
