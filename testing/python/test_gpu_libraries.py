"""CuPy's and PyTorch's arrays get one behavior, whether Hyla or their library does the call.

Without a GPU, these tests use PyTorch's host tensors if PyTorch is installed.
"""

import importlib.util

import numpy as np
import pytest
from conftest import KINDS, ON_GPU, Kind
from residuals import assert_close, get_error_factor
from test_linalg import random

import hyla
from hyla import linalg

N = 12
HAS_TORCH = importlib.util.find_spec("torch") is not None
PATHS = [(name, path) for name in KINDS[1:] for path in ("hyla", "library")]
PATHS += [("torch", "library")] if HAS_TORCH and not ON_GPU else []


@pytest.fixture(params=PATHS, ids="-".join)
def call(request, offloading):
    """Calls a function of hyla.linalg by the chosen path, on copies of NumPy's arrays."""
    kind, uses_hyla = Kind(request.param[0]), request.param[1] == "hyla"
    hyla.set_setting("HYLA_OFFLOAD", "always" if uses_hyla else "auto")

    def convert_argument(x):
        return kind.make(x) if isinstance(x, np.ndarray) else x

    def convert_result(x):
        if isinstance(x, tuple):
            return getattr(type(x), "_make", tuple)(map(convert_result, x))
        if isinstance(x, np.integer):
            return x
        assert x.is_contiguous() if kind.name == "torch" else x.flags.c_contiguous
        return kind.read(x)

    def call_function(name, *arguments, **keywords):
        keywords = {key: convert_argument(x) for key, x in keywords.items()}
        with offloading(uses_hyla and not keywords.get("hermitian")):
            result = getattr(linalg, name)(*map(convert_argument, arguments), **keywords)
        return convert_result(result)

    return call_function


def assert_matches_numpy(call, name, *arguments, order=N, **keywords):
    """Vectors are compared by modulus, since their phases are arbitrary."""
    actual = call(name, *arguments, **keywords)
    expected = getattr(np.linalg, name)(*arguments, **keywords)
    if isinstance(expected, tuple):
        assert type(actual) is type(expected)
    else:
        actual, expected = [actual], [expected]
    for x, y in zip(actual, expected, strict=True):
        if y.dtype.kind == "i":
            assert type(x) is type(y) and x == y
        elif name in ("qr", "eigh", "svd"):
            assert_close(abs(x), abs(y), order)
        else:
            assert_close(x, y, order)


@pytest.mark.parametrize("dtype", ["float64", "complex64"])
def test_keywords_and_results(call, dtype):
    a, b = random(dtype, N, N), random(dtype, N)
    np.fill_diagonal(a, N * np.arange(1, N + 1))
    for name in "inv", "det", "slogdet", "qr", "eigh", "eigvalsh", "svd", "pinv":
        assert_matches_numpy(call, name, a=a)
    for name, arguments, keywords in (
        ("solve", (a,), {"b": b}),
        ("cholesky", (a,), {}),
        ("cholesky", (a,), {"upper": True}),
        ("qr", (a[:, :5],), {"mode": "r"}),
        ("eigh", (a,), {"UPLO": "u"}),
        ("svd", (a[:5],), {"full_matrices": False, "hermitian": False}),
        ("svd", (a,), {"compute_uv": False, "hermitian": True}),
        ("svdvals", (a,), {}),
        ("pinv", (a,), {"hermitian": True}),
        ("matmul", (a, a), {}),
    ):
        assert_matches_numpy(call, name, *arguments, **keywords)


@pytest.mark.parametrize(
    ("keywords", "rank"),
    [({}, 3), ({"rtol": None}, 2), ({"rtol": 1e-3}, 1), ({"rcond": 1e-3}, 1)],
)
def test_pinv_cutoff(call, keywords, rank):
    """The third value lies between NumPy's default cutoff, 1e-15, and PyTorch's, n eps."""
    s = np.array([1, 1e-6, 2e-15] + [0] * (N - 3))
    expected = np.diag(np.pad(1 / s[:rank], (0, N - rank)))
    assert_close(call("pinv", np.diag(s), **keywords), expected)


@pytest.mark.parametrize("dtype", ["float64", "complex64"])
@pytest.mark.parametrize("shape", [(N, 5), (5, N), (N, N)], ids=str)
def test_lstsq_at_any_rank(call, dtype, shape):
    m, n = shape
    for a in random(dtype, m, n), random(dtype, m, 3) @ random(dtype, 3, n):
        for b in random(dtype, m), random(dtype, m, 2):
            assert_matches_numpy(call, "lstsq", a, b, rcond=1e-4, order=get_error_factor(a))
    assert call("lstsq", np.ones(shape), np.ones(m))[2] == 1


def test_failures(call):
    a = np.eye(N)
    a[5, 5] = 0
    for name, arguments in ("inv", (a,)), ("solve", (a, a)), ("cholesky", (a,)):
        with pytest.raises(np.linalg.LinAlgError) as expected:
            getattr(np.linalg, name)(*arguments)
        with pytest.raises(np.linalg.LinAlgError, match=f"^{expected.value}$"):
            call(name, *arguments)
    assert call("det", a) == 0 and call("slogdet", a) == (0, -np.inf)
    for value in np.nan, np.inf:
        a[5, 3] = value
        for name in "svd", "svdvals", "pinv", "eigh", "eigvalsh", "cholesky":
            with pytest.raises(np.linalg.LinAlgError):
                call(name, a)
        with pytest.raises(np.linalg.LinAlgError):
            call("lstsq", a, np.ones(N))


@pytest.mark.skipif(not HAS_TORCH, reason="PyTorch is not installed")
@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning")
@pytest.mark.filterwarnings("ignore:Converting a tensor")
class TestPyTorchTransforms:
    """HYLA_OFFLOAD is `always`, so on a GPU Hyla would accept the plain tensors."""

    A, B = random("float64", N, N) + N * np.eye(N), random("float64", N, N)

    @pytest.fixture
    def kind(self):
        return Kind("torch")

    @pytest.fixture(params=["solve", "lstsq"])
    def solve(self, request, offloading):
        with offloading(False):
            yield linalg.solve if request.param == "solve" else lambda a, b: linalg.lstsq(a, b)[0]

    def test_forward_mode(self, kind, solve):
        forward_ad, identity = kind.module.autograd.forward_ad, kind.make(np.eye(N))
        with forward_ad.dual_level():
            x = solve(forward_ad.make_dual(identity, kind.make(self.A)), identity)
            assert_close(kind.read(forward_ad.unpack_dual(x).tangent), -self.A)
            x = solve(identity, forward_ad.make_dual(kind.make(self.A), kind.make(self.B)))
            assert_close(kind.read(forward_ad.unpack_dual(x).tangent), self.B)

    def test_reverse_mode(self, kind, solve):
        a = kind.make(np.eye(N)).requires_grad_()
        solve(a, kind.make(self.B)).trace().backward()
        assert_close(kind.read(a.grad), -self.B.T)

    def test_vmap(self, kind, solve):
        a, stack = kind.make(self.A), np.stack([self.A, self.A.T])
        for x, expected in (
            (kind.module.vmap(solve, (0, None))(kind.make(stack), a), (stack, self.A)),
            (kind.module.vmap(solve, (None, 0))(a, kind.make(stack)), (self.A, stack)),
        ):
            assert_close(kind.read(x), np.linalg.solve(*expected))

    def test_jit_trace(self, kind, solve):
        a, b = kind.make(self.A), kind.make(self.B)
        traced = kind.module.jit.trace(lambda a, b: solve(a, b), (a, a), check_trace=False)
        assert_close(kind.read(traced(2 * a, b)), np.linalg.solve(2 * self.A, self.B))

    def test_autocast(self, kind):
        a = kind.make(self.A.astype("float32"))
        with kind.module.autocast(a.device.type):
            assert linalg.matmul(a, a).dtype == (a @ a).dtype != a.dtype
