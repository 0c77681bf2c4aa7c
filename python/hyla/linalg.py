"""numpy.linalg's functions on the GPUs, for arrays of NumPy, CuPy and PyTorch.

The arguments, results and exceptions are NumPy's, and its manual describes them. No input is
changed. What is small, stacked or unusual goes to the array's own library. The other names of
numpy.linalg, such as eig and norm, are NumPy's own functions.
"""

import numbers
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

import numpy as np
from numpy.linalg import LinAlgError

from hyla._arrays import ON_HOST, get_array_library
from hyla._factors import LU, Cholesky, factor_cholesky, factor_lu
from hyla._graph import (
    DUMMY_VECTOR,
    Declined,
    Graph,
    Operands,
    add_fallback,
    make_dummy_matrix,
    make_pointer,
    make_scalar,
)
from hyla._matrix import DTYPES, Matrix, get_real_type
from hyla._numpy_interface import (
    EIGENVALUES_DIVERGED,
    LSTSQ_DIVERGED,
    NOT_GIVEN,
    SINGULAR,
    SVD_DIVERGED,
    EighResult,
    QRResult,
    SlogdetResult,
    SVDResult,
    get_pinv_cutoff,
)

__all__ = [
    "LU",
    "Cholesky",
    "LinAlgError",
    "cholesky",
    "det",
    "eigh",
    "eigvalsh",
    "inv",
    "lstsq",
    "matmul",
    "pinv",
    "qr",
    "slogdet",
    "solve",
    "svd",
    "svdvals",
]

Array = Any
P = ParamSpec("P")
R = TypeVar("R")


def __getattr__(name: str) -> Any:
    if name in np.linalg.__all__:
        return getattr(np.linalg, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*__all__, *np.linalg.__all__})


def _with_fallback(function: Callable[P, R]) -> Callable[P, R]:
    return add_fallback(
        function, lambda array: get_array_library(array).get_fallback(function.__name__)
    )


def _get_epsilon(type_code: str) -> float:
    return float(np.finfo(DTYPES[type_code]).eps)


@_with_fallback
def solve(a: Array, b: Array) -> Array:
    """x such that a @ x = b."""
    operands = Operands(a, b)
    n = operands.require_square()
    count = operands.count_rhs_columns(b, n)
    operands.require_speedup(
        "gesv", n, count, make_dummy_matrix(n), DUMMY_VECTOR, make_dummy_matrix(n)
    )
    with Graph(operands) as graph:
        lu, x, pivots = graph.load(a), graph.load(b), graph.add_workspace(n, type_code="i")
        graph.call("gesv", n, count, lu, make_pointer(pivots), x)
        graph.require_success(SINGULAR)
        return graph.fetch_result(x, ndim=b.ndim)


@_with_fallback
def inv(a: Array) -> Array:
    """The inverse of a square matrix."""
    operands = Operands(a)
    n = operands.require_square()
    operands.require_speedup("gesv", n, n, make_dummy_matrix(n), DUMMY_VECTOR, make_dummy_matrix(n))
    with Graph(operands) as graph:
        lu, pivots = factor_lu(graph, a, n)
        graph.require_success(SINGULAR)
        graph.call("getri", n, lu, make_pointer(pivots))
        graph.require_success(SINGULAR)
        return graph.fetch_result(lu)


def _compute_determinant(a: Array) -> tuple[Graph, complex | float, float]:
    operands = Operands(a)
    n = operands.require_square()
    operands.require_speedup("getrf", n, n, make_dummy_matrix(n), DUMMY_VECTOR)
    with Graph(operands) as graph:
        factors = factor_lu(graph, a, n)
        sign, logarithm = (0.0, -np.inf) if graph.wait() else graph.compute_determinant(*factors)
        return graph, sign, logarithm


@_with_fallback
def slogdet(a: Array) -> SlogdetResult:
    """The sign of the determinant, and the logarithm of its modulus."""
    graph, sign, logarithm = _compute_determinant(a)
    return SlogdetResult(
        graph.convert_result(sign, graph.type_code)[()],
        graph.convert_result(logarithm, graph.real)[()],
    )


@_with_fallback
def det(a: Array) -> Array:
    """The determinant."""
    graph, sign, logarithm = _compute_determinant(a)
    # NumPy reports a determinant's overflow and underflow. CuPy and PyTorch do not.
    with np.errstate(all=None if graph.owner is ON_HOST else "ignore"):
        return graph.convert_result(sign * np.exp(logarithm), graph.type_code)[()]


@_with_fallback
def cholesky(a: Array, /, *, upper: bool = False) -> Array:
    """The Cholesky factor, from that triangle of a."""
    operands, uplo = Operands(a), "U" if upper else "L"
    n = operands.require_square()
    # With its copies, NumPy's takes at least as long as an LU factorization without any.
    operands.require_speedup("getrf", n, n, make_dummy_matrix(n), DUMMY_VECTOR)
    with Graph(operands) as graph:
        return graph.fetch_result(factor_cholesky(graph, a, n, uplo))


@_with_fallback
def qr(a: Array, mode: str = "reduced") -> Any:
    """Q and R, or with mode "r" R alone."""
    operands = Operands(a)
    if mode not in ("reduced", "complete", "r"):
        raise Declined
    m, n = operands.m, operands.n
    k = min(m, n)
    inner = m if mode == "complete" else k
    operands.require_speedup("geqrf", m, n, make_dummy_matrix(m), DUMMY_VECTOR)
    with Graph(operands) as graph:
        factors, tau = graph.load(a, columns=inner), graph.add_workspace(k)
        graph.call("geqrf", m, n, factors, make_pointer(tau))
        r = graph.fetch_result(factors.slice_columns(n).slice_rows(0, inner), "U")
        if mode == "r":
            return r
        graph.call("orgqr", m, inner, k, factors, make_pointer(tau))
        return QRResult(graph.fetch_result(factors.slice_columns(inner)), r)


def _solve_eigenproblem(a: Array, job: str, uplo: str) -> tuple[Array, Array]:
    operands = Operands(a)
    if uplo not in ("L", "U", "l", "u"):
        raise Declined
    n = operands.require_square()
    operands.require_speedup("syevd", job, uplo, n, make_dummy_matrix(n), DUMMY_VECTOR)
    with Graph(operands) as graph:
        z, w = graph.load(a, uplo), graph.add_workspace(n, type_code=graph.real)
        graph.call("syevd", job, uplo, n, z, make_pointer(w))
        graph.require_success(EIGENVALUES_DIVERGED)
        return graph.fetch_result(w, ndim=1), graph.fetch_result(z) if job == "V" else None


@_with_fallback
def eigh(a: Array, UPLO: str = "L") -> EighResult:
    """The eigenvalues and eigenvectors of a Hermitian matrix, from one triangle."""
    return EighResult(*_solve_eigenproblem(a, "V", UPLO))


@_with_fallback
def eigvalsh(a: Array, UPLO: str = "L") -> Array:
    """The eigenvalues of a Hermitian matrix, from the triangle UPLO."""
    return _solve_eigenproblem(a, "N", UPLO)[0]


def _open_for_svd(a: Array, job: str) -> Graph:
    operands = Operands(a)
    m, n = operands.m, operands.n
    operands.require_speedup(
        "gesdd",
        job,
        m,
        n,
        make_dummy_matrix(m),
        DUMMY_VECTOR,
        make_dummy_matrix(m),
        make_dummy_matrix(n),
    )
    return Graph(operands)


def _compute_svd(graph: Graph, a: Array, job: str) -> tuple[Matrix, Matrix, Matrix]:
    m, n = a.shape
    k = min(m, n)
    left, right = {"A": (m, n), "S": (k, k), "N": (1, 1)}[job]
    u, vt = graph.add_workspace(m, left), graph.add_workspace(right, n)
    s = graph.add_workspace(k, type_code=graph.real)
    graph.call("gesdd", job, m, n, graph.load(a), make_pointer(s), u, vt)
    graph.require_success(SVD_DIVERGED)
    return u, s, vt


def _compute_singular_values(a: Array) -> Array:
    with _open_for_svd(a, "N") as graph:
        return graph.fetch_result(_compute_svd(graph, a, "N")[1], ndim=1)


@_with_fallback
def svd(
    a: Array, full_matrices: bool = True, compute_uv: bool = True, hermitian: bool = False
) -> Any:
    """U, S and Vh such that a = U @ diag(S) @ Vh, or S alone."""
    if hermitian:
        raise Declined
    if not compute_uv:
        return _compute_singular_values(a)
    job = "A" if full_matrices else "S"
    with _open_for_svd(a, job) as graph:
        u, s, vt = _compute_svd(graph, a, job)
        return SVDResult(
            graph.fetch_result(u), graph.fetch_result(s, ndim=1), graph.fetch_result(vt)
        )


@_with_fallback
def svdvals(x: Array, /) -> Array:
    """The singular values, in descending order."""
    return _compute_singular_values(x)


@_with_fallback
def pinv(a: Array, rcond: Any = None, hermitian: bool = False, *, rtol: Any = NOT_GIVEN) -> Array:
    """The pseudoinverse, without the singular values up to rcond or rtol times the largest."""
    given = [x for x in (rcond, rtol) if x is not None and x is not NOT_GIVEN]
    both = rcond is not None and rtol is not NOT_GIVEN
    if hermitian or both or not all(isinstance(x, numbers.Real) and float(x) >= 0 for x in given):
        raise Declined
    with _open_for_svd(a, "S") as graph:
        m, n = a.shape
        type_code = graph.operands.get_result_type(graph.type_code)
        cutoff = get_pinv_cutoff(a.shape, lambda: _get_epsilon(type_code), rcond, rtol)
        u, s, vt = _compute_svd(graph, a, "S")
        values = graph.fetch_result(s, ndim=1)
        rank = int((values > cutoff * values[0]).sum())
        one, zero, x = (
            make_scalar(graph.type_code, 1),
            make_scalar(graph.type_code, 0),
            graph.add_workspace(n, m),
        )
        if rank > 0:
            with graph.owner.select_device():
                diagonal = graph.owner.module.diag(
                    graph.owner.convert(values[:rank], graph.type_code)
                )
            graph.call("trsm", "L", "U", "N", "N", rank, n, one, graph.load(diagonal, "U"), vt)
        graph.call("gemm", "C", "C", n, m, rank, one, vt, u, zero, x)
        return graph.fetch_result(x)


@_with_fallback
def lstsq(a: Array, b: Array, rcond: Any = None) -> tuple[Array, Array, Any, Array]:
    """The x of least norm that minimizes |a @ x - b|, its squared residuals, the rank, and S."""
    operands = Operands(a, b)
    if rcond is not None and not isinstance(rcond, numbers.Real):
        raise Declined
    m, n = operands.m, operands.n
    count, rows = operands.count_rhs_columns(b, m), max(m, n)
    default_cutoff = rows * _get_epsilon(operands.type_code)
    cutoff = make_scalar(
        get_real_type(operands.type_code), default_cutoff if rcond is None else float(rcond)
    )
    dummy = make_dummy_matrix(rows)
    operands.require_speedup("gelsd", m, n, count, dummy, dummy, DUMMY_VECTOR, cutoff, DUMMY_VECTOR)
    with Graph(operands) as graph:
        x, s = graph.load(b, rows=rows), graph.add_workspace(min(m, n), type_code=graph.real)
        output = graph.register_array(np.empty(1, np.int32), "i", ON_HOST)
        graph.call(
            "gelsd", m, n, count, graph.load(a), x, make_pointer(s), cutoff, make_pointer(output)
        )
        graph.require_success(LSTSQ_DIVERGED)
        rank = graph.fetch(output)[0]
        residuals: Any = []
        if m > n and rank == n:
            with np.errstate(all="ignore"):  # as in NumPy, the sum overflows to Inf silently
                residuals = (abs(graph.copy_out(x.slice_rows(n, m))) ** 2).sum(0)
        residuals = graph.convert_result(residuals, graph.real)
        return (
            graph.fetch_result(x.slice_rows(0, n), ndim=b.ndim),
            residuals,
            rank,
            graph.fetch_result(s, ndim=1),
        )


def _prepare_gemm_operand(graph: Graph, array: Array) -> tuple[str, Matrix]:
    """Returns the trans option and the matrix that give gemm the transpose of `array`."""
    x = graph.register_array(array)
    if x.type_code != graph.type_code or not x.has_lapack_layout():
        x = graph.load(array)
    return ("T", x) if x.is_column_major() else ("N", x.transpose())


@_with_fallback
def matmul(x1: Array, x2: Array, /) -> Array:
    """The product of two matrices."""
    operands = Operands(x1, x2)
    if x2.ndim != 2 or operands.owner.overrides_matmul_dtype():
        raise Declined
    operands.type_code = operands.get_result_type(operands.type_code)
    m, k = operands.m, operands.n
    n = operands.count_rhs_columns(x2, k)
    one, zero = make_scalar(operands.type_code, 1), make_scalar(operands.type_code, 0)
    operands.require_speedup(
        "gemm",
        "N",
        "N",
        n,
        m,
        k,
        one,
        make_dummy_matrix(n),
        make_dummy_matrix(k),
        zero,
        make_dummy_matrix(n),
    )
    with Graph(operands) as graph:
        (first, a), (second, b) = _prepare_gemm_operand(graph, x2), _prepare_gemm_operand(graph, x1)
        c = graph.add_matrix((m, n), graph.type_code)
        graph.call("gemm", first, second, n, m, k, one, a, b, zero, c.transpose())
        return graph.fetch(c)
