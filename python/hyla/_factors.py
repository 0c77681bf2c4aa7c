"""Factorizations that stay on the devices, for many solves."""

import contextlib
import copy
import os
import threading
from typing import Any, Self

import numpy as np

from hyla._arrays import ON_HOST, get_array_library
from hyla._graph import Declined, Graph, Operands, make_pointer
from hyla._library import Error, load_library
from hyla._matrix import Matrix
from hyla._numpy_interface import INDEFINITE, SINGULAR


def convert_input(array: Any) -> Any:
    """Converts an unsupported host array or sequence to float64 or complex128."""
    if get_array_library(array) is not ON_HOST or ON_HOST.get_type_code(array):
        return array
    array = np.asarray(array)
    return array.astype(complex if array.dtype.kind == "c" else float, casting="safe")


class Factorization:
    """The matrix may be changed or freed afterwards. A lock serializes the solves."""

    def __init__(self, a: Any) -> None:
        a = convert_input(a)
        if a.ndim != 2 or a.shape[0] != a.shape[1] or a.shape[0] == 0:
            raise np.linalg.LinAlgError(f"a square matrix is needed, not one of shape {a.shape}")
        try:
            self._operands = Operands(a, any_size=True)
        except Declined:
            raise TypeError(
                "a plain array of floats is needed: NumPy's, or CuPy's or PyTorch's on a GPU"
            ) from None
        self._lock, self._process_id = threading.Lock(), os.getpid()
        is_on_host = self._operands.owner is ON_HOST
        self._uses_devices = not is_on_host or load_library().hyla_start() > 0
        # The open graph that holds the factors on the devices. It is None if their arrays are up to
        # date, and each solve then opens a graph of its own, on the current stream and process.
        self._graph: Graph | None = None
        graph = Graph(self._operands)
        try:
            self._factors = self._factor(graph, a, len(a))
            graph.discard_matrices(kept_count=len(self._factors))
            if is_on_host and self._uses_devices:
                self._graph = graph
            else:
                for factor in self._factors:
                    graph.fetch(factor)
        finally:
            if self._graph is None:
                graph.close()

    def _factor(self, graph: Graph, a: Any, n: int) -> tuple[Matrix, ...]:
        """Returns the factors, which must be the first matrices that it adds to `graph`."""
        raise NotImplementedError

    def _solve(self, graph: Graph, x: Matrix) -> None:
        raise NotImplementedError

    def solve(self, b: Any) -> Any:
        """x such that a @ x = b, for a vector or a matrix of a's kind."""
        b, operands = convert_input(b), copy.copy(self._operands)
        type_code = operands.owner.get_type_code(b)
        if (
            not type_code
            or operands.owner.get_working_type([operands.type_code, type_code])
            != operands.type_code
        ):
            raise TypeError("b must have the matrix's kind, device and type")
        if b.ndim not in (1, 2) or b.shape[0] != operands.n:
            raise ValueError(f"b must have {operands.n} rows, but its shape is {tuple(b.shape)}")
        if self._uses_devices and self._process_id != os.getpid():
            raise Error(
                "the factors are on the devices of the parent process, which cannot be used after"
                " a fork: factor the matrix in this process, or use the spawn start method"
            )
        operands.is_single &= type_code in "sc"
        with self._get_lock():
            if not self._factors:
                raise ValueError("the factorization has been closed")
            if self._graph is None:
                with Graph(operands) as graph:
                    return self._solve_in_graph(graph, b)
            self._graph.operands = operands
            self._graph.discard_matrices(kept_count=len(self._factors))  # after an exception
            x = self._solve_in_graph(self._graph, b)
            self._graph.discard_matrices(kept_count=len(self._factors))
            return x

    def _solve_in_graph(self, graph: Graph, b: Any) -> Any:
        if 0 in b.shape:
            return graph.convert_result(b, graph.type_code)
        x = graph.load(b)
        self._solve(graph, x)
        return graph.fetch_result(x, ndim=b.ndim)

    def _get_lock(self) -> contextlib.AbstractContextManager[Any]:
        """At a fork, the lock may belong to a thread that the child lacks."""
        return self._lock if self._process_id == os.getpid() else contextlib.nullcontext()

    def close(self) -> None:
        """Frees the factors now. A `with` block or the object's end does so too."""
        with self._get_lock():
            self._factors = ()
            if self._graph is not None:
                self._graph.close()
            self._graph = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def factor_lu(graph: Graph, a: Any, n: int) -> tuple[Matrix, Matrix]:
    pivots, lu = graph.add_workspace(n, type_code="i"), graph.load(a)
    graph.call("getrf", n, n, lu, make_pointer(pivots))
    return lu, pivots


def factor_cholesky(graph: Graph, a: Any, n: int, uplo: str) -> Matrix:
    factor = graph.load(a, uplo)
    graph.call("potrf", uplo, n, factor)
    graph.require_success(INDEFINITE)
    return factor


class LU(Factorization):
    """The LU factorization of a square matrix, with partial pivoting."""

    def _factor(self, graph: Graph, a: Any, n: int) -> tuple[Matrix, ...]:
        factors = factor_lu(graph, a, n)
        graph.require_success(SINGULAR)
        return factors

    def _solve(self, graph: Graph, x: Matrix) -> None:
        lu, pivots = self._factors
        graph.call("getrs", "N", x.m, x.n, lu, make_pointer(pivots), x)
        graph.wait()


class Cholesky(Factorization):
    """The Cholesky factorization of a positive definite matrix, from its lower triangle."""

    def _factor(self, graph: Graph, a: Any, n: int) -> tuple[Matrix, ...]:
        return (factor_cholesky(graph, a, n, "L"),)

    def _solve(self, graph: Graph, x: Matrix) -> None:
        graph.call("potrs", "L", x.m, x.n, self._factors[0], x)
