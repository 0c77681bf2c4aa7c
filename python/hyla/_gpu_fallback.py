"""numpy.linalg's interface on top of CuPy's and PyTorch's linalg modules.

These methods serve the calls that Hyla declines, such as those on small matrices. They have the
parameters, defaults, result classes and exceptions of hyla.linalg's functions, so that a call
behaves the same at every size.
"""

import functools
import importlib
from typing import Any

import numpy as np
from numpy.linalg import LinAlgError

from hyla._numpy_interface import (
    EIGENVALUES_DIVERGED,
    INDEFINITE,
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

# NumPy's message for each function's LinAlgError, where the library raises one with another.
FAILURE_MESSAGES = {"solve": SINGULAR, "inv": SINGULAR, "cholesky": INDEFINITE}


def _get_adjoint(a: Any) -> Any:
    return a.swapaxes(-1, -2).conj()


class GpuFallback:
    """The subclasses supply what differs between the libraries."""

    def __init__(self, module: Any) -> None:
        self.module, self.linalg = module, module.linalg

    def call_function(self, name: str, /, *arguments: Any, **keywords: Any) -> Any:
        """Calls the method `name`. Failures raise NumPy's LinAlgError."""
        raise NotImplementedError

    def make_contiguous(self, a: Any) -> Any:
        """Returns `a` in C order."""
        raise NotImplementedError

    def compute_pinv(self, a: Any, cutoff: Any) -> Any:
        raise NotImplementedError

    def can_read_values(self) -> bool:
        """Whether control flow may depend on an array's values."""
        return True

    def convert_result(self, result: Any) -> Any:
        if isinstance(result, tuple):
            return getattr(type(result), "_make", tuple)(map(self.convert_result, result))
        return result if isinstance(result, np.generic) else self.make_contiguous(result)

    def require_finite(self, a: Any, message: str) -> None:
        if self.can_read_values() and not self.module.isfinite(a).all():
            raise LinAlgError(message)

    def expand_lower_triangle(self, a: Any) -> Any:
        """Returns the Hermitian matrix that has the lower triangle of `a`."""
        lower, strictly_lower = self.module.tril(a), self.module.tril(a, -1)
        return strictly_lower + _get_adjoint(strictly_lower) + (lower - strictly_lower).real

    def validate_triangle(self, a: Any, uplo: str) -> str:
        """Returns `uplo` in upper case."""
        uplo = uplo.upper()
        if uplo not in ("L", "U"):
            raise ValueError("UPLO argument must be 'L' or 'U'")
        extract_triangle = self.module.tril if uplo == "L" else self.module.triu
        self.require_finite(extract_triangle(a), EIGENVALUES_DIVERGED)
        return uplo

    def solve(self, a: Any, b: Any) -> Any:
        return self.linalg.solve(a, b)

    def inv(self, a: Any) -> Any:
        return self.linalg.inv(a)

    def det(self, a: Any) -> Any:
        return self.linalg.det(a)

    def slogdet(self, a: Any) -> Any:
        return SlogdetResult(*self.linalg.slogdet(a))

    def matmul(self, x1: Any, x2: Any, /) -> Any:
        return self.module.matmul(x1, x2)

    def cholesky(self, a: Any, /, *, upper: bool = False) -> Any:
        if upper:
            return self.cholesky(a.swapaxes(-1, -2)).swapaxes(-1, -2)
        factor = self.linalg.cholesky(a)
        if self.can_read_values() and self.module.isnan(factor).any():
            raise LinAlgError(INDEFINITE)
        return factor

    def qr(self, a: Any, mode: str = "reduced") -> Any:
        if mode == "raw":
            return self.linalg.qr(a, mode)
        factors = QRResult(*self.linalg.qr(a, "reduced" if mode == "r" else mode))
        return factors.R if mode == "r" else factors

    def eigh(self, a: Any, UPLO: str = "L") -> Any:
        return EighResult(*self.linalg.eigh(a, self.validate_triangle(a, UPLO)))

    def eigvalsh(self, a: Any, UPLO: str = "L") -> Any:
        return self.linalg.eigvalsh(a, self.validate_triangle(a, UPLO))

    def compute_singular_values(self, a: Any) -> Any:
        raise NotImplementedError

    def svd(
        self, a: Any, full_matrices: bool = True, compute_uv: bool = True, hermitian: bool = False
    ) -> Any:
        a = self.expand_lower_triangle(a) if hermitian else a
        self.require_finite(a, SVD_DIVERGED)
        if not compute_uv:
            return self.compute_singular_values(a)
        return SVDResult(*self.linalg.svd(a, full_matrices))

    def svdvals(self, x: Any, /) -> Any:
        return self.svd(x, compute_uv=False)

    def pinv(
        self, a: Any, rcond: Any = None, hermitian: bool = False, *, rtol: Any = NOT_GIVEN
    ) -> Any:
        a = self.expand_lower_triangle(a) if hermitian else a
        self.require_finite(a, SVD_DIVERGED)
        get_epsilon = functools.partial(self.get_epsilon, a)
        return self.compute_pinv(a, get_pinv_cutoff(a.shape, get_epsilon, rcond, rtol))

    def get_epsilon(self, a: Any) -> float:
        return float(self.module.finfo(a.dtype).eps)

    def get_lstsq_cutoff(self, a: Any, epsilon: float, rcond: Any) -> float:
        """As in gelsd, an `rcond` outside (0, 1) selects the unit roundoff."""
        cutoff = int(max(a.shape[-2:])) * epsilon if rcond is None else float(rcond)
        return cutoff if 0 < cutoff < 1 else epsilon / 2

    def solve_minimum_norm(self, a: Any, b: Any, rcond: Any) -> tuple[Any, Any, Any]:
        """Returns x, the singular values, and the mask of those that are above the cutoff."""
        u, s, vh = self.linalg.svd(a, False)
        is_kept = s > self.get_lstsq_cutoff(a, self.get_epsilon(s), rcond) * s[..., :1]
        divisors = self.module.where(is_kept, s, 1)[..., None]
        return _get_adjoint(vh) @ (_get_adjoint(u) @ b * is_kept[..., None] / divisors), s, is_kept

    def lstsq(self, a: Any, b: Any, rcond: Any = None) -> Any:
        """Uses the SVD, since PyTorch's lstsq assumes full rank on a GPU.

        For a stack, or where values cannot be read, the rank is an array, and the residuals are
        returned at every rank.
        """
        is_vector = b.ndim == a.ndim - 1
        b = b[..., None] if is_vector else b
        if b.shape[-2] != a.shape[-2]:
            raise LinAlgError("Incompatible dimensions")
        self.require_finite(a, LSTSQ_DIVERGED)
        x, s, is_kept = self.solve_minimum_norm(a, b, rcond)
        m, n = a.shape[-2:]
        rank, has_residuals = is_kept.sum(-1), m > n
        if a.ndim == 2 and self.can_read_values():
            rank = np.int32(int(rank))
            has_residuals = m > n and rank == n
        residuals = (abs(b - a @ x) ** 2).sum(-2) if has_residuals else s.reshape(-1)[:0]
        return x[..., 0] if is_vector else x, residuals, rank, s


class CuPyFallback(GpuFallback):
    def call_function(self, name: str, /, *arguments: Any, **keywords: Any) -> Any:
        with importlib.import_module("cupyx").errstate(linalg="raise"):
            try:
                return self.convert_result(getattr(self, name)(*arguments, **keywords))
            except LinAlgError as error:
                if "devInfo" not in str(error):  # not a status from cuSOLVER or cuBLAS
                    raise
                raise LinAlgError(FAILURE_MESSAGES.get(name, str(error))) from None

    def make_contiguous(self, a: Any) -> Any:
        return self.module.asarray(a, order="C")

    def can_read_values(self) -> bool:
        return not self.module.cuda.get_current_stream().is_capturing()

    def compute_pinv(self, a: Any, cutoff: Any) -> Any:
        return self.linalg.pinv(a, cutoff)

    def compute_singular_values(self, a: Any) -> Any:
        return self.linalg.svd(a, compute_uv=False)


def is_torch_intercepting(torch: Any) -> bool:
    """Whether PyTorch transforms, traces or captures this thread's operations."""
    return bool(
        torch.compiler.is_compiling()
        or torch.jit.is_tracing()
        or torch._C._are_functorch_transforms_active()
        or torch._C._len_torch_dispatch_stack()
        or (torch.cuda.is_initialized() and torch.cuda.is_current_stream_capturing())
    )


def has_torch_derivative(torch: Any, tensor: Any) -> bool:
    """Whether reverse-mode or forward-mode differentiation follows `tensor`."""
    return tensor.requires_grad or torch.autograd.forward_ad.unpack_dual(tensor).tangent is not None


class PyTorchFallback(GpuFallback):
    def call_function(self, name: str, /, *arguments: Any, **keywords: Any) -> Any:
        try:
            return self.convert_result(getattr(self, name)(*arguments, **keywords))
        except self.linalg.LinAlgError as error:
            raise LinAlgError(FAILURE_MESSAGES.get(name, str(error))) from None

    def make_contiguous(self, a: Any) -> Any:
        return a.resolve_conj().contiguous()

    def can_read_values(self) -> bool:
        return not is_torch_intercepting(self.module)

    def compute_pinv(self, a: Any, cutoff: Any) -> Any:
        return self.linalg.pinv(a, rtol=cutoff)

    def compute_singular_values(self, a: Any) -> Any:
        return self.linalg.svdvals(a)

    def solve_minimum_norm(self, a: Any, b: Any, rcond: Any) -> tuple[Any, Any, Any]:
        """Unlike the singular vectors, pinv is differentiable at repeated singular values."""
        if self.can_read_values() and not has_torch_derivative(self.module, a):
            return super().solve_minimum_norm(a, b, rcond)
        cutoff, s = self.get_lstsq_cutoff(a, self.get_epsilon(a), rcond), self.linalg.svdvals(a)
        return self.compute_pinv(a, cutoff) @ b, s, s > cutoff * s[..., :1]
