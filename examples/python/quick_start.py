"""Solves uniform, ragged, preconditioned, positive definite and bordered problems, and checks each."""

import numpy as np
import scipy.sparse
import scipy.sparse.linalg

import trellis
import trellis.sparse

rng = np.random.default_rng(0)

# 1000 systems of 50 block rows, with blocks of 3 x 3.
lower = rng.random((1000, 49, 3, 3))
diagonal = rng.random((1000, 50, 3, 3)) + 9 * np.eye(3)
upper = rng.random((1000, 49, 3, 3))
b = rng.random((1000, 50, 3))

x = trellis.solve(lower, diagonal, upper, b)
np.testing.assert_allclose(trellis.sparse.to_sparse(lower, diagonal, upper) @ x.ravel(), b.ravel(), atol=1e-13)

lu = trellis.factor(lower, diagonal, upper)
x = lu.solve(b, trans="T")
sign, logabsdet = lu.slogdet()
first = trellis.sparse.to_sparse(lower[0], diagonal[0], upper[0]).toarray()
np.testing.assert_allclose(first.T @ x[0].ravel(), b[0].ravel(), atol=1e-13)
np.testing.assert_allclose((sign[0], logabsdet[0]), np.linalg.slogdet(first))

# One system with blocks of 2 and 1 rows.
x = trellis.solve([[[1, 3]]], [[[4, 1], [0, 4]], [[8]]], [[[1], [2]]], [9, 14, 31])
np.testing.assert_allclose(x, [1, 2, 3])

# 10,000 systems, each with its own length and block sizes.
block_rows = rng.integers(5, 20, size=10_000)
structure = trellis.Structure(rng.integers(1, 7, size=block_rows.sum()), block_rows)
lower, diagonal, upper = (rng.random(length) for length in structure.lengths.values())
rows, columns = structure.coordinates("diagonal")
diagonal[rows == columns] += 20
b = rng.random(structure.unknowns)

x = trellis.solve(lower, diagonal, upper, b, structure=structure)
by_block_row = trellis.RaggedArray(x, structure.sizes)
np.testing.assert_allclose(trellis.sparse.to_sparse(lower, diagonal, upper, structure=structure) @ x, b, atol=1e-13)
print("The first block row of the solution is", by_block_row[0])

# Diffusion that is much faster along one axis. The lines along it make a good preconditioner.
second = 2 * scipy.sparse.eye_array(100) - scipy.sparse.eye_array(100, k=1) - scipy.sparse.eye_array(100, k=-1)
A = scipy.sparse.kronsum(second, 1e-4 * second, format="csr")
b = np.ones(100 * 100)

lines = trellis.factor(*trellis.sparse.from_sparse(A, 1, outside="drop"))
x, info = scipy.sparse.linalg.cg(A, b, M=lines.as_linear_operator(), rtol=1e-10, maxiter=20)
np.testing.assert_equal(info, 0)
np.testing.assert_allclose(A @ x, b, atol=1e-7)

# The precision matrix of a random walk of 50 steps, whose variance grows by 1 with each.
lower = np.full((49, 1, 1), -1.0)
diagonal = np.full((50, 1, 1), 2.0)
diagonal[-1] = 1

ch = trellis.cholesky(lower, diagonal)
samples = ch.solve_factor(rng.standard_normal((50, 1, 10_000)))
_, variances, _ = ch.selected_inverse()
np.testing.assert_allclose(variances.ravel(), np.arange(1, 51))
np.testing.assert_allclose(samples.var(axis=-1).ravel(), variances.ravel(), rtol=0.1)

# An insulated rod is singular. A border asks for a mean of zero.
diagonal[0] = 1
b = np.zeros(51)
b[0], b[49] = -1, 1

right, bottom, corner = np.ones((50, 1)), np.ones((1, 50)), np.zeros((1, 1))
x = trellis.solve(lower, diagonal, lower, b, border=(right, bottom, corner))
np.testing.assert_allclose(x[:50], np.arange(50) - 24.5)
