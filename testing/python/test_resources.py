"""What the functions move, hold and survive; kept factorizations; settings."""

import gc
import mmap
import multiprocessing
import re
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from conftest import ON_GPU
from residuals import assert_close, assert_inverse, assert_solution, get_error_factor
from test_linalg import random

import hyla
from hyla import _arrays, _library, _matrix, linalg

N = 48


def get_transfer_bytes():
    return np.array([hyla.count("uploaded_bytes"), hyla.count("downloaded_bytes")])


@pytest.fixture
def one_device():
    hyla.set_setting("HYLA_DEVICES", hyla.get_setting("HYLA_DEVICES").split(",")[0])


def test_each_array_is_transferred_once(one_device):
    a, b = random("float64", N, N), random("float64", N)
    for x in a, a.T, a[::-1]:
        before = get_transfer_bytes()
        linalg.solve(x, b)
        assert list(get_transfer_bytes() - before) == [a.nbytes + b.nbytes, b.nbytes]
        before = get_transfer_bytes()
        linalg.inv(x)
        assert list(get_transfer_bytes() - before) == [a.nbytes, a.nbytes]


def test_workspaces_take_no_host_memory(monkeypatch):
    """They are mappings that cannot be written, but for vectors."""
    a, b = random("float64", N, N), random("float64", N)

    def allocate_read_only(self, shape, type_code):
        if len(shape) == 1 or shape[0] == 1:
            return np.empty(shape, _matrix.DTYPES[type_code])
        size = int(np.prod(shape)) * _matrix.SIZES[type_code]
        return np.ndarray(
            shape, _matrix.DTYPES[type_code], mmap.mmap(-1, size, prot=mmap.PROT_READ)
        )

    monkeypatch.setattr(_arrays.NumPy, "empty", allocate_read_only)
    for x in a, a.T, a[::-1]:
        assert_solution(linalg.solve(x, b), x, b)
        assert_close(linalg.svdvals(x), np.linalg.svdvals(x))


def test_out_of_core(offloading):
    a = random("float64", N, N)
    hyla.set_setting("HYLA_DEVICE_MEMORY", a.nbytes // 3)
    for x in a, a[::-1]:
        with offloading():
            assert_inverse(linalg.inv(x), x)
            assert_close(linalg.pinv(x), np.linalg.pinv(x), get_error_factor(x))
            assert_close(linalg.det(x), np.linalg.det(x), N)


@pytest.mark.skipif(ON_GPU, reason="only emu fails on demand")
@pytest.mark.parametrize("operation", [1, 9, 30])
def test_lost_device(operation):
    a = random("float64", N, N)
    hyla.set_setting("HYLA_EMU_FAIL", operation)
    with pytest.warns(RuntimeWarning, match="inv runs without Hyla"):
        assert_inverse(linalg.inv(a), a)


def test_no_offload_without_speedup(offloading):
    a = random("float64", 130, 130)
    for name, value in (
        ("HYLA_OFFLOAD", "auto"),
        ("HYLA_OFFLOAD", "never"),
        ("HYLA_DEVICES", "none"),
    ):
        hyla.set_setting("HYLA_OFFLOAD", "always")
        hyla.set_setting(name, value)
        with offloading(False):
            assert np.array_equal(linalg.inv(a), np.linalg.inv(a))


def test_gil_is_released():
    a = random("float64", 300, 300)
    hyla.set_setting("HYLA_NB", 64)
    with ThreadPoolExecutor(1) as pool:
        work, seen = pool.submit(linalg.eigh, a), set()
        while not work.done():
            seen.add(hyla.count("device_tasks"))
            time.sleep(0)
    assert len(seen) > 20  # under the GIL, it could change once for each call of the library


def test_many_threads():
    matrices = [random("float64", n, n) for n in range(20, 36)]
    with ThreadPoolExecutor(4) as pool:
        for a, inverse in zip(matrices, pool.map(linalg.inv, matrices), strict=True):
            assert_inverse(inverse, a)


@pytest.mark.parametrize("factor", [linalg.LU, linalg.Cholesky])
@pytest.mark.parametrize("dtype", ["float64", "complex64"])
def test_kept_factors(kind, one_device, offloading, factor, dtype):
    a = random(dtype, N, N)
    a = a @ a.conj().T + N * np.eye(N, dtype=dtype)
    given = kind.make(a)
    with factor(given) as factors:
        given[...] = 0
        for b in random(dtype, N), random(dtype, N, 3), random(dtype, N):
            before = get_transfer_bytes()
            with offloading():
                assert_solution(kind.read(factors.solve(kind.make(b))), a, b)
            assert max(get_transfer_bytes() - before) <= 16 * b.size
        with pytest.raises(ValueError, match="48 rows"):
            factors.solve(kind.make(b[1:]))
    with pytest.raises(ValueError, match="closed"):
        factors.solve(kind.make(b))


def test_kept_factors_validate_and_convert():
    with pytest.raises(linalg.LinAlgError, match="Singular"):
        linalg.LU(np.ones((9, 9)))
    with pytest.raises(linalg.LinAlgError, match="positive definite"):
        linalg.Cholesky(-np.eye(9))
    with pytest.raises(linalg.LinAlgError, match="square"):
        linalg.LU(np.ones((9, 8)))
    factors = linalg.LU([[0, 2], [4, 0]])
    assert factors.solve([2, 2]).tolist() == [0.5, 1]
    assert linalg.LU(np.eye(2, dtype="float32")).solve([0.1, 0]).tolist() == [0.1, 0]
    with pytest.raises(TypeError, match="type"):
        factors.solve([1j, 0])


def test_kept_factors_are_freed():
    hyla.release()
    factors = linalg.LU(random("float64", N, N))
    hyla.release()
    assert hyla.count("device_bytes") >= 8 * N * N
    del factors
    gc.collect()
    hyla.release()
    assert hyla.count("device_bytes") == 0


def call_in_forked_child(function):
    """Returns the function's result, or the hyla.Error that it raised."""
    receiver, sender = multiprocessing.Pipe()

    def send_result():
        try:
            sender.send(function())
        except hyla.Error as error:
            sender.send(error)

    child = multiprocessing.get_context("fork").Process(target=send_result, daemon=True)
    child.start()
    child.join(60)
    assert child.exitcode == 0
    return receiver.recv()


@pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")
@pytest.mark.parametrize("factor", [linalg.LU, linalg.Cholesky])
def test_kept_factors_after_fork(factor):
    a, b = random("float64", N, N), random("float64", N)
    a = a @ a.T + N * np.eye(N)
    with factor(a) as factors:
        error = call_in_forked_child(lambda: factors.solve(b))
        assert isinstance(error, hyla.Error) and "fork" in str(error)
        assert_solution(factors.solve(b), a, b)
    assert_solution(call_in_forked_child(lambda: factor(a).solve(b)), a, b)
    hyla.set_setting("HYLA_DEVICES", "none")
    with factor(a) as factors:
        assert_solution(call_in_forked_child(lambda: factors.solve(b)), a, b)
        assert_solution(factors.solve(b), a, b)


def test_constants_match_the_header():
    header = (Path(__file__).parents[2] / "include/hyla/control.h").read_text()
    counters = [name.lower() for name in re.findall(r"^ +HYLA_COUNT_(\w+)", header, re.MULTILINE)]
    assert counters == list(_library.COUNTERS)
    assert hyla.count("emulated") == hyla.count("messages") == hyla.count("received_bytes") == 0
    assert f'#define HYLA_VERSION "{hyla.__version__}"' in header
    assert f"HYLA_ERROR_INTERNAL = {_library.INTERNAL}" in header


def test_dlpack_and_numpy_agree():
    a = random("complex64", 6, 8)
    for x in a, a.T, a[1::2, 2::3], a[2], a[:, 3]:
        assert _matrix.from_dlpack(x, "c", None)[:6] == _matrix.from_numpy(x, "c")[:6]


def test_own_stream(kind, offloading):
    """The matrix is right only once the stream's long work is done."""
    if kind.name == "numpy":
        pytest.skip("host memory has no stream")
    cuda, a = kind.module.cuda, random("float64", N, N)
    slow, given = kind.make(np.ones((4096, 4096))), kind.make(a)
    is_torch = kind.name == "torch"
    (cuda.synchronize if is_torch else cuda.Device().synchronize)()
    with cuda.stream(cuda.Stream()) if is_torch else cuda.Stream(non_blocking=True), offloading():
        for _ in range(20):
            slow = slow @ slow / 4096
        given *= 2 * slow[0, 0]
        assert_inverse(kind.read(linalg.inv(given)), 2 * a)


def test_settings():
    hyla.set_setting("HYLA_NB", 24)
    assert hyla.get_setting("HYLA_NB") == "24"
    with pytest.raises(ValueError, match="it accepts"):
        hyla.set_setting("HYLA_NB", "wide")
    with pytest.raises(ValueError, match="no setting"):
        hyla.get_setting("NB")
    assert hyla.get_setting("HYLA_DEVICES").split(",")[0] in hyla.describe()
