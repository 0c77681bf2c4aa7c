"""A script that knows nothing of Hyla, for `hyla run --numpy`."""

import copy
import inspect
import pickle
import warnings

import numpy as np
from numpy.linalg import solve

a = np.eye(20) + np.arange(400).reshape(20, 20) / 1000
assert np.allclose(a @ solve(a, np.ones(20)), 1)
assert np.allclose(np.linalg.inv(a) @ a, np.eye(20))
assert np.allclose(np.linalg.inv(a=[[2]]), 0.5)
assert pickle.loads(pickle.dumps(solve)) is solve and copy.deepcopy(solve) is solve
assert list(inspect.signature(solve).parameters) == ["a", "b"] and "Solve" in solve.__doc__


class Quantity:
    def __array_function__(self, function, types, arguments, keywords):
        assert function is getattr(np.linalg, function.__name__)
        assert pickle.loads(pickle.dumps(function)) is function
        return {np.linalg.inv: "inverse", solve: "solution"}[function]


assert (np.linalg.inv(Quantity()), solve(a, Quantity())) == ("inverse", "solution")

for name in "svd", "eigh", "qr", "slogdet":
    result, numpys_result = getattr(np.linalg, name)(a), getattr(np.linalg, name)([[1.0]])
    assert type(result) is type(numpys_result) and b"hyla" not in pickle.dumps(result)

with np.errstate(all="raise"), warnings.catch_warnings(action="error"):
    x = np.linalg.lstsq(np.ones((2, 1)), 1e200 * np.array([1, 3]))[0]
assert np.allclose(x, 2e200)


def get_outcome(function, matrix):
    try:
        return np.isnan(function(matrix)).any()
    except np.linalg.LinAlgError:
        return "raised"


# A list is never offloaded.
a[-1, -1] = np.inf
for function in np.linalg.cholesky, np.linalg.eigvalsh, np.linalg.svdvals:
    assert get_outcome(function, a) == get_outcome(function, a.tolist())
print("right")
