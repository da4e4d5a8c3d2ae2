"""Times trellis.solve beside scipy.linalg.solve_banded and, if it is installed, a JAX scan.

Each starts from the same NumPy arrays of blocks and ends with a NumPy solution, so its conversions count. JAX's
compilation does not. Each figure is the median of alternating runs.
"""

import argparse
import importlib.util
import statistics
import timeit
from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.linalg
from numpy.typing import NDArray

import trellis

Array = NDArray[np.float64]
Solver = Callable[[Array, Array, Array, Array], Array]

# Systems, block rows and block size.
CASES = [
    (10_000, 64, 1),
    (2000, 64, 3),
    (2000, 64, 5),
    (500, 64, 8),
    (100, 64, 16),
    (1, 2, 1),
    (1, 100, 1),
    (1, 3000, 1),
    (1, 1_000_000, 1),
    (1, 10, 3),
    (1, 10_000, 3),
    (1, 1000, 16),
    (1, 100, 64),
    (1, 10, 512),
]


def banded(lower: Array, diagonal: Array, upper: Array, b: Array) -> Array:
    """The whole batch is one band matrix, which spares a Python loop."""
    systems, rows, n = b.shape
    width = 2 * n - 1
    # Column-major, as LAPACK wants it, unless it is tridiagonal: SciPy then passes the three rows.
    band = np.zeros((2 * width + 1, b.size), order="C" if n == 1 else "F")
    by_column = band.T.reshape(systems, rows, n, 2 * width + 1)
    for c in range(n):
        by_column[:, 1:, c, n - 1 - c : width - c] = upper[..., c]
        by_column[:, :, c, width - c : width - c + n] = diagonal[..., c]
        by_column[:, :-1, c, width - c + n : width - c + 2 * n] = lower[..., c]
    x = scipy.linalg.solve_banded((width, width), band, b.ravel(), overwrite_ab=True, check_finite=False)
    return np.asarray(x, np.float64).reshape(b.shape)


def make_scan() -> Solver:
    """Block Thomas elimination, with divisions for scalars."""
    jax = importlib.import_module("jax")
    jax.config.update("jax_enable_x64", True)
    jnp = jax.numpy

    def forward(last: tuple[Any, Any], row: tuple[Any, Any, Any, Any]) -> tuple[tuple[Any, Any], tuple[Any, Any]]:
        below, on, above, b = row
        pivot, rest = on - below @ last[0], jnp.column_stack((above, b - below @ last[1]))
        solved = rest / pivot if len(b) == 1 else jnp.linalg.solve(pivot, rest)
        step = solved[:, :-1], solved[:, -1]
        return step, step

    def backward(later: Any, step: tuple[Any, Any]) -> tuple[Any, Any]:
        x = step[1] - step[0] @ later
        return x, x

    def one(lower: Any, diagonal: Any, upper: Any, b: Any) -> Any:
        none = jnp.zeros_like(diagonal[:1])
        rows = jnp.concatenate((none, lower)), diagonal, jnp.concatenate((upper, none)), b
        steps = jax.lax.scan(forward, (none[0], none[0, 0]), rows)[1]
        return jax.lax.scan(backward, none[0, 0], steps, reverse=True)[1]

    compiled = jax.jit(jax.vmap(one))
    return lambda *arrays: np.asarray(compiled(*arrays))


def problem(systems: int, rows: int, n: int) -> tuple[tuple[Array, Array, Array, Array], Array]:
    rng = np.random.default_rng(1)
    lower, upper = rng.uniform(-1, 1, (2, systems, rows - 1, n, n))
    diagonal, x = rng.uniform(-1, 1, (systems, rows, n, n)) + 4 * n * np.eye(n), rng.uniform(-1, 1, (systems, rows, n))
    b = np.matvec(diagonal, x)
    b[:, 1:] += np.matvec(lower, x[:, :-1])
    b[:, :-1] += np.matvec(upper, x[:, 1:])
    return (lower, diagonal, upper, b), x


def measure(solvers: dict[str, Solver], case: tuple[int, int, int], rounds: int) -> dict[str, float]:
    arrays, x = problem(*case)
    timers = {}
    for name, solver in solvers.items():
        np.testing.assert_allclose(solver(*arrays), x, rtol=0, atol=1e-12, err_msg=name)
        timer = timeit.Timer("solver(*arrays)", globals={"solver": solver, "arrays": arrays})
        timers[name] = timer, max(1, int(0.1 / timer.timeit(1)))
    runs = [{name: timer.timeit(count) / count for name, (timer, count) in timers.items()} for _ in range(rounds)]
    return {name: statistics.median(run[name] for run in runs) for name in solvers}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    rounds = parser.parse_args().rounds
    solvers: dict[str, Solver] = {"Trellis": trellis.solve, "solve_banded": banded}
    if importlib.util.find_spec("jax"):
        solvers["lax.scan"] = make_scan()
    else:
        print("lax.scan is skipped: JAX is not installed")
    print(f"| Systems × rows × n | {' | '.join(f'{name}, ms' for name in solvers)} | Best peer over Trellis |")
    print("|---" + "|--:" * (len(solvers) + 1) + "|")
    for case in CASES:
        ours, *peers = measure(solvers, case, rounds).values()
        times = " | ".join(f"{1e3 * seconds:.3g}" for seconds in (ours, *peers))
        print(f"| {' × '.join(map(str, case))} | {times} | {min(peers) / ours:.1f} |", flush=True)


if __name__ == "__main__":
    main()
