"""Eleven ordinary jobs of NumPy, SciPy, scikit-learn and statsmodels, none of which knows of Hyla.

Each makes its data and returns the work that is timed. That returns numbers which do not depend on
the signs of eigenvectors, so that two runs can be compared.

    python3 timing/jobs.py JOB N RUNS      prints the seconds of each run, and the last one's numbers
"""

import json
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

Work = Callable[[], Any]


def random_matrix(m: int, n: int, seed: int = 1) -> Any:
    a = np.empty((m, n))

    def fill(first: int) -> None:
        rows = a[first : first + 256]
        np.random.default_rng([seed, first]).random(out=rows)
        rows -= 0.5

    with ThreadPoolExecutor() as pool:
        list(pool.map(fill, range(0, m, 256)))
    return a


def random_vector(n: int) -> Any:
    return random_matrix(n, 1, seed=2)[:, 0]


def pca(n: int) -> Work:
    from sklearn.decomposition import PCA

    x = random_matrix(2 * n, n // 3)
    return lambda: abs(PCA(10, svd_solver="full").fit_transform(x)[:100])


def ols(n: int) -> Work:
    from statsmodels.regression.linear_model import OLS

    x, y = random_matrix(2 * n, n // 4), random_vector(2 * n)
    return lambda: OLS(y, x).fit().tvalues


def lstsq(n: int) -> Work:
    x, y = random_matrix(2 * n, n // 2), random_vector(2 * n)
    return lambda: np.linalg.lstsq(x, y, rcond=None)[0]


def eigh(n: int) -> Work:
    a = random_matrix(2 * n // 3, 2 * n // 3)
    return lambda: abs(np.linalg.eigh(a)[1][0])


def svd(n: int) -> Work:
    import scipy.linalg

    a = random_matrix(n // 2, n // 2)
    return lambda: abs(scipy.linalg.svd(a)[0][0])


def solve(n: int) -> Work:
    import scipy.linalg

    a, b = random_matrix(n, n), random_vector(n)
    return lambda: scipy.linalg.solve(a, b)


def inv(n: int) -> Work:
    a = random_matrix(n, n)
    return lambda: np.linalg.inv(a)[0]


def cholesky(n: int) -> Work:
    """Samples of a normal distribution, from its covariance."""
    covariance, noise = random_matrix(n, n), random_matrix(n, n // 2, seed=3)
    np.fill_diagonal(covariance, n)
    return lambda: (np.linalg.cholesky(covariance) @ noise)[-1]


def expm(n: int) -> Work:
    import scipy.linalg

    a = random_matrix(2 * n // 3, 2 * n // 3) / np.sqrt(n)
    return lambda: scipy.linalg.expm(a)[0]


def kernel_ridge(n: int) -> Work:
    from sklearn.kernel_ridge import KernelRidge

    x, y = random_matrix(n, 20), random_vector(n)
    return lambda: KernelRidge(kernel="rbf").fit(x, y).predict(x[:100])


def gaussian_process(n: int) -> Work:
    from sklearn.gaussian_process import GaussianProcessRegressor

    x, y, new = random_matrix(n, 20), random_vector(n), random_matrix(n // 4, 20, seed=3)
    model = GaussianProcessRegressor(alpha=0.1, optimizer=None)
    return lambda: model.fit(x, y).predict(new, return_std=True)


JOBS = {
    job.__name__: job
    for job in (
        pca,
        ols,
        lstsq,
        eigh,
        svd,
        solve,
        inv,
        cholesky,
        expm,
        kernel_ridge,
        gaussian_process,
    )
}


def main() -> None:
    work, seconds = JOBS[sys.argv[1]](int(sys.argv[2])), []
    for _ in range(int(sys.argv[3])):
        start_time = time.perf_counter()
        numbers = np.ravel(work()).tolist()
        seconds.append(time.perf_counter() - start_time)
    json.dump({"seconds": seconds, "numbers": numbers}, sys.stdout)


if __name__ == "__main__":
    main()
