"""One function's calls as a graph of Hyla's.

Inputs are copied into workspaces, and results out of them. The copies are made on the devices, and
a workspace's host memory is touched only if they run out of room.
"""

import ctypes
import functools
import operator
import warnings
from collections.abc import Callable
from typing import Any, ParamSpec, Self, TypeVar, cast

import numpy as np

from hyla._arrays import ON_HOST, NumPy, get_array_library
from hyla._library import CGraph, Error, check_info, is_offload_forced, load_library
from hyla._matrix import Matrix, get_real_type

# A workspace's leading dimension is a multiple of this, for the sake of aligned kernels.
ALIGNMENT = 16

P = ParamSpec("P")
R = TypeVar("R")


class Declined(Exception):
    """Raised when a call must fall back to the arrays' library."""


def add_fallback(
    function: Callable[P, R], get_fallback: Callable[[Any], Callable[..., Any]]
) -> Callable[P, R]:
    """Wraps `function`, so that a call that it declines goes to get_fallback(first_argument).

    So does a call that fails with Error, after a warning: the inputs are never modified.
    """

    @functools.wraps(function)
    def call_with_fallback(*arguments: P.args, **keywords: P.kwargs) -> R:
        try:
            return function(*arguments, **keywords)
        except Declined:
            pass
        except Error as error:
            warnings.warn(f"{function.__name__} runs without Hyla: {error}", RuntimeWarning, 2)
        fallback = get_fallback(arguments[0] if arguments else keywords["a"])
        return cast(R, fallback(*arguments, **keywords))

    return call_with_fallback


class Complex64(ctypes.Structure):
    """Passed by value as C's complex types are, on x86-64 and on Arm."""

    _fields_ = (("re", ctypes.c_float), ("im", ctypes.c_float))


class Complex128(ctypes.Structure):
    _fields_ = (("re", ctypes.c_double), ("im", ctypes.c_double))


SCALARS: dict[str, Any] = {
    "s": ctypes.c_float,
    "d": ctypes.c_double,
    "c": Complex64,
    "z": Complex128,
}


def make_scalar(type_code: str, value: float) -> Any:
    return SCALARS[type_code](value)


def make_pointer(x: Matrix) -> ctypes.c_void_p:
    """Returns the address of `x`, for an argument that has no leading dimension."""
    return ctypes.c_void_p(x.address)


def call_routine(graph_handle: int | None, type_code: str, name: str, *arguments: Any) -> int:
    """Records a routine in a graph, or makes a dry run of it if `graph_handle` is None.

    A string is passed as a character, an integer as a size, and a matrix as its address and
    leading dimension.
    """
    c_arguments: list[Any] = [ctypes.c_void_p(graph_handle)]
    for x in arguments:
        if isinstance(x, Matrix):
            c_arguments += [make_pointer(x), ctypes.c_int64(x.ld)]
        elif isinstance(x, str):
            c_arguments.append(ctypes.c_char(x.encode()))
        else:
            c_arguments.append(ctypes.c_int64(x) if isinstance(x, int) else x)
    return check_info(getattr(load_library(), f"hyla_python_h{type_code}{name}")(*c_arguments))


def make_dummy_matrix(m: int) -> Matrix:
    """Returns an m x m placeholder for a dry run, which reads no element."""
    return Matrix("d", m, m, ALIGNMENT, 1, m)


DUMMY_VECTOR = make_pointer(make_dummy_matrix(1))


class Operands:
    """The matrices and vectors of a call that Hyla can take. The first is a matrix."""

    def __init__(self, *arrays: Any, any_size: bool = False) -> None:
        self.owner: NumPy = get_array_library(arrays[0])
        shape: tuple[int, ...] = getattr(arrays[0], "shape", ())
        if len(shape) != 2 or self.owner.is_intercepting():
            raise Declined
        self.m: int = shape[0]
        self.n: int = shape[1]
        if not (any_size or self.m * self.n >= self.owner.min_element_count or is_offload_forced()):
            raise Declined
        type_codes = [self.owner.get_type_code(x) or "" for x in arrays]
        working = all(type_codes) and self.owner.get_working_type(type_codes)
        if not working or any(x.ndim not in (1, 2) or 0 in x.shape for x in arrays):
            raise Declined
        self.type_code: str = working
        self.is_single = set(type_codes) <= set("sc")

    def require_square(self) -> int:
        if self.m != self.n:
            raise Declined
        return self.n

    def count_rhs_columns(self, b: Any, rows: int) -> int:
        """Returns the column count of `b`. Raises Declined unless it has `rows` rows."""
        if b.shape[0] != rows:
            raise Declined
        return int(b.shape[1]) if b.ndim == 2 else 1

    def get_result_type(self, type_code: str) -> str:
        return {"d": "s", "z": "c"}.get(type_code, type_code) if self.is_single else type_code

    def require_speedup(self, name: str, *arguments: Any) -> None:
        """Raises Declined for host arrays if Hyla would not offload the routine `name`."""
        if self.owner is ON_HOST and not call_routine(None, self.type_code, name, *arguments):
            raise Declined


class Graph:
    """A C graph, and the arrays that its steps use, which it keeps alive until they are discarded.

    A signal handler can raise an exception on entry to any Python function, so the methods that
    close the graph are not written in Python: they evaluate to hyla_python_close_graph.
    """

    __exit__: Any = property(operator.attrgetter("_exit"))
    __del__: Any = property(operator.attrgetter("close"))

    def __init__(self, operands: Operands) -> None:
        self.library, self._state = load_library(), CGraph()
        self._exit = functools.partial(self.library.hyla_python_close_graph, self._state)
        self.close = functools.partial(self._exit, None, None, None)
        self._arrays: dict[int, Any] = {}  # by index in _state.matrices
        self.operands, self.owner, self.type_code = operands, operands.owner, operands.type_code
        self.real = get_real_type(self.type_code)
        with self.owner.select_device():
            stream = self.owner.stream
            self.library.hyla_python_open_graph(self._state, stream is not None, stream)
        if not self.handle:
            raise Error("no graph can be opened for these arrays")

    def __enter__(self) -> Self:
        return self

    @property
    def handle(self) -> int | None:
        """None once the graph is closed."""
        return cast(int | None, self._state.handle)

    def discard_matrices(self, kept_count: int) -> None:
        """Discards all matrices except the first `kept_count`, without any transfer."""
        self.library.hyla_python_discard_matrices(self._state, kept_count)
        self._arrays = {i: array for i, array in self._arrays.items() if i < kept_count}

    def call(self, name: str, *arguments: Any) -> None:
        with self.owner.select_device():
            call_routine(self.handle, self.type_code, name, *arguments)

    def require_success(self, failure: str) -> None:
        """Waits, and raises if a step had a positive info."""
        if self.wait():
            raise np.linalg.LinAlgError(failure)

    def wait(self) -> int:
        return check_info(self.library.hyla_graph_wait(self.handle))

    def _register_matrix(self, x: Matrix) -> Matrix:
        """The count changes last, so an interruption leaves no entry without its array."""
        index = self._state.matrix_count
        self._arrays[index] = x.array
        self._state.matrices[index] = x.as_stored()
        self._state.matrix_count = index + 1
        return x

    def register_array(
        self, array: Any, type_code: str | None = None, owner: NumPy | None = None
    ) -> Matrix:
        owner = owner or self.owner
        with owner.select_device():
            return self._register_matrix(
                owner.describe_array(array, type_code or owner.get_type_code(array) or "")
            )

    def _allocate_matrix(self, shape: tuple[int, ...], type_code: str) -> Matrix:
        with self.owner.select_device():
            return self.owner.describe_array(self.owner.empty(shape, type_code), type_code)

    def add_matrix(self, shape: tuple[int, ...], type_code: str) -> Matrix:
        return self._register_matrix(self._allocate_matrix(shape, type_code))

    def add_workspace(self, m: int, n: int = 1, type_code: str | None = None) -> Matrix:
        stored = self._allocate_matrix(
            (n, -(-m // ALIGNMENT) * ALIGNMENT), type_code or self.type_code
        )
        return self._register_matrix(stored.transpose().slice_rows(0, m))

    def copy(self, part: str, source: Matrix, target: Matrix) -> None:
        with self.owner.select_device():
            check_info(
                self.library.hyla_graph_copy(
                    self.handle, part.encode(), source.as_strided(), target.as_strided()
                )
            )

    def load(self, array: Any, part: str = "A", rows: int = 0, columns: int = 0) -> Matrix:
        """Copies `part` of `array` to a zero-padded workspace of at least rows x columns."""
        m, n = (*array.shape, 1)[:2]
        target = self.add_workspace(max(m, rows), max(n, columns))
        self.copy(part, self.register_array(array), target)
        return target

    def fetch(self, x: Matrix) -> Any:
        """Writes `x` back, releases it from the graph, and returns its array."""
        check_info(self.library.hyla_graph_release(self.handle, x.as_stored()))
        return x.array

    def copy_out(self, x: Matrix, part: str = "A", ndim: int = 2) -> Any:
        """Returns a copy of x in C order, in the working precision."""
        target = self.add_matrix((x.m, x.n)[:ndim], x.type_code)
        self.copy(part, x, target)
        return self.fetch(target)

    def fetch_result(self, x: Matrix, part: str = "A", ndim: int = 2) -> Any:
        """A new array in C's order, in the operands' precision."""
        return self.convert_result(self.copy_out(x, part, ndim), x.type_code)

    def convert_result(self, value: Any, type_code: str) -> Any:
        with self.owner.select_device():
            return self.owner.convert(value, self.operands.get_result_type(type_code))

    def compute_determinant(self, lu: Matrix, pivots: Matrix) -> tuple[complex | float, float]:
        """Returns the determinant's sign and the logarithm of its modulus."""
        output = self.register_array(np.empty(3), "d", ON_HOST)
        with self.owner.select_device():
            check_info(
                self.library.hyla_graph_determinant(
                    self.handle, lu.as_stored(), pivots.address, output.address
                )
            )
        logarithm, real, imaginary = self.fetch(output)
        return (real if self.type_code == self.real else complex(real, imaginary)), logarithm
