"""Scaled residuals as in LAPACK's tests: in the 1-norm, in units of the unit roundoff."""

import numpy as np

THRESHOLD = 30


def widen(x):
    return np.asarray(x, np.complex128)


def compute_norm(x):
    """A scalar and a vector count as columns."""
    return abs(np.atleast_1d(widen(x))).sum(axis=0).max(initial=0)


def assert_small_residual(residual, scale, dtype):
    unit = scale * float(np.finfo(dtype).eps) / 2
    norm = compute_norm(residual)
    assert norm <= THRESHOLD * unit, f"the scaled residual is {norm / unit}"


def assert_close(actual, expected, order=None):
    """|actual - expected| / (order |expected| eps). The default order is the longest side."""
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
    scale = (order or max(expected.shape, default=1)) * compute_norm(expected)
    assert_small_residual(widen(actual) - expected, scale, expected.dtype)


def assert_solution(x, a, b):
    """|b - a x| / (|a| |x| eps)."""
    assert (x.shape, x.dtype) == (b.shape, np.result_type(a, b))
    assert_small_residual(b - widen(a) @ x, compute_norm(a) * compute_norm(x), x.dtype)


def assert_inverse(x, a):
    """|I - x a| / (|a| |x| eps)."""
    assert (x.shape, x.dtype) == (a.shape, a.dtype)
    scale = compute_norm(a) * compute_norm(x)
    assert_small_residual(np.eye(len(a)) - widen(x) @ a, scale, x.dtype)


def get_error_factor(a, cutoff=1e-4):
    """The `order` for results that depend on a's pseudoinverse: its size or condition number."""
    s = np.linalg.svdvals(a)
    return max(*a.shape, *(s[0] / s[s > cutoff * s[0]]))
