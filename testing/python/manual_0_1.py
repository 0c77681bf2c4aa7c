"""A script that follows the user manual of version 0.1.0."""

import numpy as np

import hyla
from hyla import linalg

hyla.set_setting("HYLA_DEVICES", "emu")
hyla.set_setting("HYLA_OFFLOAD", "always")
assert hyla.get_setting("HYLA_OFFLOAD") == "always" and "emu" in hyla.describe()

a = np.diag([4.0, 1.0, 16.0])
assert linalg.solve(a, np.ones(3)).tolist() == [0.25, 1, 0.0625]
assert hyla.count("offloaded") == 1 and hyla.count("uploaded_bytes") >= a.nbytes

for factorize in linalg.LU, linalg.Cholesky:
    with factorize(a) as factors:
        assert np.array_equal([factors.solve(b) for b in np.eye(3)], linalg.inv(a))
    factorize(a).close()

assert np.allclose(linalg.matmul(a, linalg.pinv(a)), np.eye(3))
assert np.allclose(linalg.det(a), 64) and linalg.slogdet(a).sign == 1
assert np.allclose(linalg.cholesky(a) ** 2, a) and np.allclose(abs(linalg.qr(a).R), a)
assert np.allclose([linalg.eigh(a).eigenvalues, linalg.eigvalsh(a)], [1, 4, 16])
assert np.allclose([linalg.svd(a).S, linalg.svdvals(a), linalg.lstsq(a, a)[3]], [16, 4, 1])

try:
    linalg.LU(np.zeros((3, 3)))
except (linalg.LinAlgError, hyla.Error) as error:
    assert isinstance(error, np.linalg.LinAlgError)
else:
    raise AssertionError("LU accepted a singular matrix")

hyla.release()
assert hyla.count("device_bytes") == 0
print("passed")
