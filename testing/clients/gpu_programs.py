"""Programs that share a GPU with Hyla. gpu.sh runs them, under `hyla run`."""

import ctypes
import subprocess
import sys
from typing import Any

import numpy as np


def load_driver() -> Any:
    cuda = ctypes.CDLL("libcuda.so.1")
    cuda.cuInit(0)
    return cuda


def print_contexts() -> None:
    """Multiplies, then prints the visible GPUs on which the process has a context."""
    assert (np.ones((512, 512)) @ np.ones((512, 512)) == 512).all()
    cuda = load_driver()
    count, flags, active = ctypes.c_int(0), ctypes.c_uint(0), ctypes.c_int(0)
    cuda.cuDeviceGetCount(ctypes.byref(count))
    used = []
    for device in range(count.value):
        assert (
            cuda.cuDevicePrimaryCtxGetState(device, ctypes.byref(flags), ctypes.byref(active)) == 0
        )
        used += [device] * active.value
    print(used)


def run_with_free_memory(mebibytes: str, *command: str) -> None:
    """Runs a command while the first GPU has only so much memory left."""
    cuda = load_driver()
    context, memory = ctypes.c_void_p(), ctypes.c_uint64()
    free, total = ctypes.c_size_t(), ctypes.c_size_t()
    assert cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0) == 0
    assert cuda.cuCtxSetCurrent(context) == 0
    assert cuda.cuMemGetInfo_v2(ctypes.byref(free), ctypes.byref(total)) == 0
    size = ctypes.c_size_t(free.value - (int(mebibytes) << 20))
    assert cuda.cuMemAlloc_v2(ctypes.byref(memory), size) == 0
    sys.exit(subprocess.call(command))


def pytorch(first: str) -> None:
    """PyTorch's work on the GPU goes on around offloaded calls, whichever of the two starts first."""
    import torch

    n = 1024
    a = np.random.default_rng(1).random((n, n)) + n * np.eye(n)
    if first == "hyla":
        assert np.allclose(a @ np.linalg.solve(a, a), a)
    stream = torch.cuda.Stream()
    with torch.cuda.stream(stream):
        ones = torch.ones(n, n, dtype=torch.float64, device="cuda")
        for _ in range(3):
            pending = ones @ ones
            assert np.allclose(a @ np.linalg.solve(a, a), a)
            assert torch.cuda.current_device() == 0 and torch.cuda.current_stream() == stream
            assert bool((pending == n).all())
    on_host = torch.from_numpy(a)  # PyTorch has a BLAS of its own
    assert torch.allclose(on_host @ torch.linalg.solve(on_host, on_host), on_host)
    print("right")


if __name__ == "__main__":
    programs: dict[str, Any] = {
        "contexts": print_contexts,
        "fill": run_with_free_memory,
        "pytorch": pytorch,
    }
    programs[sys.argv[1]](*sys.argv[2:])
