"""Where an array's elements are, from NumPy's interface or from DLPack."""

import ctypes
from ctypes import POINTER, c_int32, c_int64, c_uint8, c_uint16, c_uint64, c_void_p
from typing import Any, NamedTuple

from hyla._library import CMatrix, CStrided

# By LAPACK's letter.
DTYPES = {"s": "float32", "d": "float64", "c": "complex64", "z": "complex128", "i": "int32"}
SIZES = {"s": 4, "d": 8, "c": 8, "z": 16, "i": 4}


def get_real_type(type_code: str) -> str:
    return "s" if type_code in "sc" else "d"


class Matrix(NamedTuple):
    """A strided view that keeps `array` alive. A vector is a column; steps are in elements."""

    type_code: str
    m: int
    n: int
    address: int
    row_step: int
    column_step: int
    array: Any = None

    def slice_rows(self, first: int, end: int) -> "Matrix":
        address = self.address + first * self.row_step * SIZES[self.type_code]
        return self._replace(m=end - first, address=address)

    def slice_columns(self, end: int) -> "Matrix":
        return self._replace(n=end)

    def transpose(self) -> "Matrix":
        return Matrix(
            self.type_code,
            self.n,
            self.m,
            self.address,
            self.column_step,
            self.row_step,
            self.array,
        )

    @property
    def ld(self) -> int:
        return self.column_step if self.n > 1 else self.m

    def is_column_major(self) -> bool:
        return (self.row_step == 1 or self.m == 1) and self.ld >= self.m

    def has_lapack_layout(self) -> bool:
        return self.is_column_major() or self.transpose().is_column_major()

    def as_strided(self) -> CStrided:
        return CStrided(self.type_code.encode(), *self[1:6])

    def as_stored(self) -> CMatrix:
        """Returns a column-major matrix that covers this view's memory."""
        x = self if self.is_column_major() else self.transpose()
        if x.is_column_major():
            return CMatrix(x.type_code.encode(), x.m, x.n, x.address, x.ld)
        extents = ((x.m - 1) * x.row_step, (x.n - 1) * x.column_step)
        lowest = x.address + sum(min(extent, 0) for extent in extents) * SIZES[x.type_code]
        length = sum(map(abs, extents)) + 1
        return CMatrix(x.type_code.encode(), length, 1, lowest, length)


def make_matrix(array: Any, type_code: str, address: int, steps: list[int]) -> Matrix:
    m, n = (*array.shape, 1)[:2]
    return Matrix(type_code, m, n, address, steps[0], steps[1] if array.ndim > 1 else m, array)


def from_numpy(array: Any, type_code: str) -> Matrix:
    steps = [stride // array.itemsize for stride in array.strides]
    return make_matrix(array, type_code, array.ctypes.data, steps)


class DLTensor(ctypes.Structure):
    _fields_ = (
        ("data", c_void_p),
        ("device_type", c_int32),
        ("device_id", c_int32),
        ("ndim", c_int32),
        ("type_code", c_uint8),
        ("type_bits", c_uint8),
        ("type_lanes", c_uint16),
        ("shape", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),
        ("byte_offset", c_uint64),
    )


get_capsule_tensor = ctypes.PYFUNCTYPE(POINTER(DLTensor), ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def from_dlpack(array: Any, type_code: str, stream: int | None) -> Matrix:
    """The capsule is only read, so it frees its tensor itself."""
    capsule = array.__dlpack__(stream=stream)
    tensor = get_capsule_tensor(capsule, b"dltensor").contents
    compact = [array.shape[-1], 1][-array.ndim :]
    steps = tensor.strides[: array.ndim] if tensor.strides else compact
    return make_matrix(array, type_code, tensor.data + tensor.byte_offset, steps)
