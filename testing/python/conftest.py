"""Every call is offloaded, in small blocks. Each test runs on the arrays of each library that is
installed and, for CuPy and PyTorch, has a GPU."""

import contextlib
import importlib.util
import os
import sys

import numpy as np
import pytest

import hyla

assert "hyla._in_numpy" not in sys.modules, "NumPy is the reference: do not use --numpy"


@pytest.fixture(autouse=True)
def settings():
    chosen = {
        "HYLA_DEVICES": os.environ.get("TEST_DEVICES", "emu,emu"),
        "HYLA_OFFLOAD": "always",
        "HYLA_NB": 8,
    }
    for name, value in chosen.items():
        hyla.set_setting(name, value)
    yield
    hyla.set_setting("HYLA_DEVICE_MEMORY", None)
    hyla.set_setting("HYLA_EMU_FAIL", None)


class Kind:
    """Makes a library's arrays from NumPy's, and back."""

    def __init__(self, name):
        self.name, self.module = name, importlib.import_module(name)

    def make(self, x):
        if self.name == "torch":
            return self.module.tensor(x.copy(), device="cuda" if ON_GPU else "cpu")
        return self.module.array(x, order="C")

    def read(self, x):
        if self.name == "numpy":
            assert isinstance(x, np.ndarray | np.generic)
            return x
        assert type(x) is type(self.make(np.ones(1)))
        return x.cpu().numpy() if self.name == "torch" else x.get()


ON_GPU = "cuda" in os.environ.get("TEST_DEVICES", "")
KINDS = ["numpy"] + [x for x in ("cupy", "torch") if ON_GPU and importlib.util.find_spec(x)]


@pytest.fixture(params=KINDS)
def kind(request):
    return Kind(request.param)


@pytest.fixture
def offloading():
    @contextlib.contextmanager
    def check(expected=True):
        before = hyla.count("offloaded")
        yield
        assert (hyla.count("offloaded") > before) == expected

    return check
