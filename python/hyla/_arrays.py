"""Adapters for the supported array libraries: types, allocation, streams and fallbacks."""

import contextlib
import functools
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any, ClassVar

import numpy as np

from hyla._gpu_fallback import (
    CuPyFallback,
    PyTorchFallback,
    has_torch_derivative,
    is_torch_intercepting,
)
from hyla._matrix import DTYPES, SIZES, Matrix, from_dlpack, from_numpy

# Captured at import, since a program may assign hyla.linalg's functions to numpy.linalg.
NUMPY_FUNCTIONS: dict[str, Any] = dict(vars(np.linalg))

TYPE_CODES = {name: type_code for type_code, name in DTYPES.items() if type_code != "i"}
DLPACK_CUDA = 2


class NumPy:
    """Arrays in host memory, and whatever NumPy makes of other objects."""

    min_element_count: ClassVar[int] = 128 * 128  # elements; below that Hyla is not even asked
    stream: int | None = None
    module: Any = np

    def is_intercepting(self) -> bool:
        """Whether the library must see each operation on its arrays, for example to trace it."""
        return False

    def overrides_matmul_dtype(self) -> bool:
        return False

    def get_type_code(self, array: Any) -> str | None:
        """Returns the LAPACK type code of `array`, or None if Hyla does not support it."""
        if type(array) is not np.ndarray or not array.flags.aligned or not array.dtype.isnative:
            return None
        type_code = TYPE_CODES.get(array.dtype.name)
        return (
            type_code
            if type_code and not any(x % SIZES[type_code] for x in array.strides)
            else None
        )

    def get_working_type(self, type_codes: list[str]) -> str | None:
        """numpy.linalg computes in double precision, whatever it is given."""
        return "z" if {"c", "z"} & set(type_codes) else "d"

    def describe_array(self, array: Any, type_code: str) -> Matrix:
        return from_numpy(array, type_code)

    def empty(self, shape: tuple[int, ...], type_code: str) -> Any:
        return self.module.empty(shape, DTYPES[type_code])

    def convert(self, value: Any, type_code: str) -> Any:
        return self.module.asarray(value, DTYPES[type_code])

    def select_device(self) -> AbstractContextManager[Any]:
        """Returns a context manager that makes the arrays' GPU the current device."""
        return contextlib.nullcontext()

    def get_fallback(self, name: str) -> Callable[..., Any]:
        """Returns the library's function `name`, with numpy.linalg's parameters."""
        function: Callable[..., Any] = NUMPY_FUNCTIONS[name]
        return function


class GpuLibrary(NumPy):
    """A GPU array library, which computes in its operands' precision."""

    min_element_count = 1024 * 1024

    def __init__(self, module: Any, array: Any) -> None:
        self.module, self.kind, self.device = module, type(array), array.device

    def get_type_code(self, array: Any) -> str | None:
        if type(array) is not self.kind or array.device != self.device:
            return None
        is_on_gpu = array.__dlpack_device__()[0] == DLPACK_CUDA
        return TYPE_CODES.get(str(array.dtype).removeprefix("torch.")) if is_on_gpu else None

    def get_working_type(self, type_codes: list[str]) -> str | None:
        return type_codes[0] if len(set(type_codes)) == 1 else None

    def describe_array(self, array: Any, type_code: str) -> Matrix:
        """The work runs on the library's current stream, so DLPack need not synchronize."""
        matrix = from_dlpack(array, type_code, stream=-1)
        if matrix.has_lapack_layout():
            return matrix
        packed = self.empty(array.shape, type_code)
        packed[...] = array
        return from_dlpack(packed, type_code, stream=-1)


class CuPy(GpuLibrary):
    @property
    def stream(self) -> int:  # type: ignore[override]
        return int(self.module.cuda.get_current_stream().ptr)

    def select_device(self) -> AbstractContextManager[Any]:
        device: AbstractContextManager[Any] = self.module.cuda.Device(self.device.id)
        return device

    def get_fallback(self, name: str) -> Callable[..., Any]:
        return functools.partial(CuPyFallback(self.module).call_function, name)


class PyTorch(GpuLibrary):
    @property
    def stream(self) -> int:  # type: ignore[override]
        return int(self.module.cuda.current_stream(self.device).cuda_stream)

    def is_intercepting(self) -> bool:
        return is_torch_intercepting(self.module)

    def overrides_matmul_dtype(self) -> bool:
        return bool(self.module.is_autocast_enabled())

    def get_type_code(self, array: Any) -> str | None:
        """Hyla propagates no derivatives, and sees no lazy conjugation or negation."""
        is_plain = (
            type(array) is self.module.Tensor
            and array.is_cuda
            and array.layout == self.module.strided
            and not (self.is_intercepting() or has_torch_derivative(self.module, array))
            and not (array.is_conj() or array.is_neg())
        )
        return super().get_type_code(array) if is_plain else None

    def empty(self, shape: tuple[int, ...], type_code: str) -> Any:
        dtype = getattr(self.module, DTYPES[type_code])
        return self.module.empty(shape, dtype=dtype, device=self.device)

    def convert(self, value: Any, type_code: str) -> Any:
        dtype = getattr(self.module, DTYPES[type_code])
        return self.module.as_tensor(value, dtype=dtype, device=self.device)

    def select_device(self) -> AbstractContextManager[Any]:
        device: AbstractContextManager[Any] = self.module.cuda.device(self.device)
        return device

    def get_fallback(self, name: str) -> Callable[..., Any]:
        return functools.partial(PyTorchFallback(self.module).call_function, name)


ON_HOST = NumPy()


def get_array_library(array: Any) -> NumPy:
    """A library that has not been imported has no arrays."""
    if type(array) is np.ndarray:
        return ON_HOST
    cupy, torch = sys.modules.get("cupy"), sys.modules.get("torch")
    if cupy and isinstance(array, cupy.ndarray):
        return CuPy(cupy, array)
    if torch and isinstance(array, torch.Tensor):
        return PyTorch(torch, array)
    return ON_HOST
