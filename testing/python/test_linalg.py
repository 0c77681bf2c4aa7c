"""hyla.linalg gives what numpy.linalg gives."""

import inspect
import pickle

import numpy as np
import pytest
from residuals import assert_close, assert_inverse, assert_solution, get_error_factor

from hyla import linalg

pytestmark = pytest.mark.filterwarnings("error")

N = 21
SHAPES = [(N, N), (37, 10), (10, 37), (1, 5), (5, 1)]


def random(dtype, *shape):
    generator = np.random.default_rng(shape)
    x = generator.uniform(-1, 1, shape) + 1j * generator.uniform(-1, 1, shape)
    return (x if np.dtype(dtype).kind == "c" else x.real).astype(dtype)


def convert_layout(kind, x, layout):
    if layout == "C":
        return kind.make(x)
    if layout == "F":
        return kind.make(x.T).T if x.ndim == 2 else kind.make(x)
    if layout == "reversed" and kind.name != "torch":
        return kind.make(x[::-1])[::-1]
    steps = (2, 3)[: x.ndim] if layout == "strided" else (2, 1)[: x.ndim]
    indices = tuple(slice(None, None, step) for step in steps)
    larger = np.full(np.multiply(x.shape, steps), np.nan, x.dtype)
    larger[indices] = x
    return kind.make(larger)[indices]


@pytest.fixture(
    params=[
        ("float64", "C"),
        ("float64", "F"),
        ("float64", "reversed"),
        ("float32", "C"),
        ("float32", "strided"),
        ("complex128", "C"),
        ("complex128", "strided"),
        ("complex64", "padded"),
    ],
    ids="-".join,
)
def case(request, kind, offloading):
    dtype, layout = request.param

    class Case:
        @staticmethod
        def random(*shape):
            return random(dtype, *shape)

        @staticmethod
        def run(name, *arrays, **keywords):
            """Hyla's results and NumPy's, as lists."""
            given = [convert_layout(kind, x, layout) for x in arrays]
            with offloading():
                results = getattr(linalg, name)(*given, **keywords)
            assert all(np.array_equal(kind.read(x), y) for x, y in zip(given, arrays, strict=True))
            expected = getattr(np.linalg, name)(*arrays, **keywords)
            assert not isinstance(expected, tuple) or type(results) is type(expected)
            if not isinstance(expected, tuple):
                results, expected = [results], [expected]
            results = [x if isinstance(x, np.integer) else kind.read(x) for x in results]
            for x, y in zip(results, expected, strict=True):
                assert (x.shape, x.dtype) == (y.shape, y.dtype)
                assert kind.name != "numpy" or (type(x) is type(y) and x.flags.c_contiguous)
            return results, expected

        def check(self, name, *arrays, order=None, **keywords):
            order = order or max(max(x.shape) for x in arrays)
            for actual, expected in zip(*self.run(name, *arrays, **keywords), strict=True):
                if expected.dtype.kind == "i":
                    assert actual == expected
                else:
                    assert_close(actual, expected, order)

    return Case()


def test_signatures():
    for name in filter(str.islower, linalg.__all__):
        actual, expected = (
            inspect.signature(getattr(x, name)).parameters for x in (linalg, np.linalg)
        )
        assert [(p.name, p.kind) for p in actual.values()] == [
            (p.name, p.kind) for p in expected.values()
        ]


def test_other_names_are_numpys():
    assert linalg.eig is np.linalg.eig and linalg.norm is np.linalg.norm
    assert all(hasattr(linalg, name) and name in dir(linalg) for name in np.linalg.__all__)
    assert not hasattr(linalg, "expm")


@pytest.mark.parametrize("name", ["svd", "eigh", "qr", "slogdet"])
def test_results_unpickle_without_hyla(offloading, name):
    with offloading():
        assert b"hyla" not in pickle.dumps(getattr(linalg, name)(random("float64", N, N)))


@pytest.mark.parametrize("dtype", ["float64", "complex128"])
@pytest.mark.parametrize("scale", [1e200, 1e-200])
def test_lstsq_residual_out_of_range(offloading, dtype, scale):
    a, b = np.ones((2, 1), dtype), scale * np.array([1, 3], dtype)
    with np.errstate(all="raise"), offloading():
        x, residuals, _, _ = linalg.lstsq(a, b)
    assert_close(x, np.array([2 * scale], dtype), order=2)
    assert residuals.tolist() == [2 * scale * scale]


def test_square_systems(case):
    a = case.random(N, N)
    for b in case.random(N), case.random(N, 1), case.random(N, 19):
        assert_solution(*case.run("solve", a, b)[0], a, b)
    for x in a, a[::-1][:1, :1]:
        assert_inverse(*case.run("inv", x)[0], x)
        case.check("det", x)
        case.check("slogdet", x)
    case.check("slogdet", case.random(70, 70))


def test_singular(case):
    a = case.random(N, N)
    a[:, 12] = 0
    for name, arrays in (
        ("solve", (a, a)),
        ("inv", (a,)),
        ("cholesky", (a - 5 * np.eye(N, dtype=a.dtype),)),
    ):
        with pytest.raises(np.linalg.LinAlgError) as numpys:
            getattr(np.linalg, name)(*arrays)
        with pytest.raises(np.linalg.LinAlgError, match=f"^{numpys.value}$"):
            case.run(name, *arrays)
    assert case.run("det", a)[0] == [0]
    assert case.run("slogdet", a)[0] == [0, -np.inf]


def test_one_triangle_is_read(case):
    a = case.random(N, N)
    np.fill_diagonal(a, 2 * N)
    for upper, uplo in (False, "L"), (True, "u"):
        case.check("cholesky", a, upper=upper)
        case.check("eigvalsh", a, UPLO=uplo)
        (w, z), (expected_w, expected_z) = case.run("eigh", a - np.diag(a.diagonal()), UPLO=uplo)
        assert_close(w, expected_w)
        assert_close(z * w @ z.conj().T, expected_z * expected_w @ expected_z.conj().T)


@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_any_shape(case, shape):
    a, k = case.random(*shape), min(shape)
    for mode in "reduced", "complete":
        q, r = case.run("qr", a, mode=mode)[0]
        assert_close(q @ r, a)
        assert_close(q.conj().T @ q, np.eye(q.shape[1], dtype=a.dtype))
        assert not np.tril(r, -1).any()
    assert_close(*(abs(x[0]) for x in case.run("qr", a, mode="r")))
    for full in False, True:
        u, s, vh = case.run("svd", a, full_matrices=full)[0]
        assert_close(u[:, :k] * s @ vh[:k], a)
        assert_close(vh @ vh.conj().T, np.eye(len(vh), dtype=a.dtype))
    case.check("svd", a, compute_uv=False)
    case.check("svdvals", a)
    case.check("pinv", a, order=get_error_factor(a))
    case.check("lstsq", a, case.random(shape[0]), order=get_error_factor(a))
    case.check("lstsq", a, case.random(shape[0], 3), order=get_error_factor(a))
    case.check("matmul", a, case.random(shape[1], 9))


def test_low_rank(case):
    a = case.random(30, 4) @ case.random(4, 17)
    case.check("pinv", a, rcond=1e-4)
    case.check("pinv", a, rtol=None)
    case.check("pinv", 0 * a)
    case.check("lstsq", a, case.random(30), rcond=1e-4)


@pytest.mark.parametrize("name", ["svd", "svdvals", "pinv", "eigh", "eigvalsh"])
def test_nan(kind, name):
    a = random("float64", N, N)
    a[5, 3] = np.nan
    with pytest.raises(np.linalg.LinAlgError, match="did not converge"):
        getattr(linalg, name)(kind.make(a))


def test_mixed_types(offloading):
    for first, second in ("float32", "float64"), ("float64", "complex64"), ("complex64", "float32"):
        a, b = random(first, N, N), random(second, N, 2)
        with offloading():
            assert_solution(linalg.solve(a, b), a, b)
        with offloading():
            assert_close(linalg.matmul(a, b), a @ b)


def test_single_precision_is_solved_in_double():
    hilbert = (1 / np.add.outer(np.arange(1, 7), np.arange(6))).astype("float32")
    assert np.allclose(linalg.inv(hilbert), np.linalg.inv(hilbert), rtol=1e-6, atol=0)


def test_operands_that_overlap(offloading):
    x = random("float64", 2 * N, 2 * N)
    x.flags.writeable = False
    for a, b in (x, x), (x, x.T), (x[::2, ::2], x[1::2, 0]), (x, np.broadcast_to(x[0], x.shape)):
        with offloading():
            assert_solution(linalg.solve(a, b), a, b)


def test_unsupported_input_falls_back(offloading):
    a = random("float64", N, N)
    unusual = (
        a.tolist(),
        (10 * a).astype(int),
        a.astype(">f8"),
        np.stack([a, a.T]),
        np.ma.array(a),
        a[:0, :0],
    )
    with offloading(False):
        for x in unusual:
            assert np.array_equal(linalg.inv(x), np.linalg.inv(x))
        with pytest.raises(np.linalg.LinAlgError, match="must be square"):
            linalg.inv(a[1:])
        with pytest.raises(ValueError, match="mismatch"):
            linalg.solve(a, a[1:])
        with pytest.raises(ValueError, match="UPLO"):
            linalg.eigh(a, "X")
        with pytest.raises(TypeError, match="float16"):
            linalg.inv(a.astype("float16"))


def test_stacks_fall_back(kind, offloading):
    a = random("float64", 2, 4, 4) + 4 * np.eye(4)
    calls = [(name, (a,), {}) for name in ("inv", "det", "cholesky", "eigvalsh", "svdvals", "pinv")]
    calls += [("solve", (a, a), {}), ("matmul", (a, a), {}), ("svd", (a,), {"compute_uv": False})]
    calls += [("cholesky", (a,), {"upper": True}), ("qr", (a,), {"mode": "r"})]
    for name, arrays, keywords in calls:
        if name == "cholesky":
            arrays = (a @ a.swapaxes(1, 2),)
        with offloading(False):
            results = getattr(linalg, name)(*map(kind.make, arrays), **keywords)
        assert_close(abs(kind.read(results)), abs(getattr(np.linalg, name)(*arrays, **keywords)))
    with pytest.raises(np.linalg.LinAlgError):
        linalg.inv(kind.make(0 * a))
