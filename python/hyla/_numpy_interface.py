"""The result classes, messages and defaults of numpy.linalg that every implementation shares."""

from collections.abc import Callable
from typing import Any

# Results must have these exact classes, for pickle and for libraries that register them.
from numpy.linalg._linalg import EighResult, QRResult, SlogdetResult, SVDResult

__all__ = ["EighResult", "QRResult", "SVDResult", "SlogdetResult"]

SINGULAR = "Singular matrix"
INDEFINITE = "Matrix is not positive definite"
EIGENVALUES_DIVERGED = "Eigenvalues did not converge"
SVD_DIVERGED = "SVD did not converge"
LSTSQ_DIVERGED = "SVD did not converge in Linear Least Squares"

# The default of pinv's `rtol`, for which None has another meaning.
NOT_GIVEN: Any = object()


def get_pinv_cutoff(
    shape: tuple[int, ...], get_epsilon: Callable[[], float], rcond: Any, rtol: Any
) -> Any:
    """Returns the fraction of the largest singular value up to which pinv ignores a value."""
    if rcond is not None:
        if rtol is not NOT_GIVEN:
            raise ValueError("`rtol` and `rcond` can't be both set.")
        return rcond
    if rtol is NOT_GIVEN:
        return 1e-15
    return int(max(shape[-2:])) * get_epsilon() if rtol is None else rtol
