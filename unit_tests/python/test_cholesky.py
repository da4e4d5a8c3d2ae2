import numpy as np
import pytest

import trellis
from oracle import SCALARS, adjoint, arrow, assert_close, cut, cut_stacked, inverse, values


@pytest.mark.parametrize("dtype", SCALARS)
@pytest.mark.parametrize(("batch", "rows"), [((), 4), ((2, 3), 4), ((2,), 1), ((0,), 3)])
def test_has_the_methods_of_lu_and_reads_the_lower_triangle(rng, dtype, batch, rows):
    A, b = arrow(rng, batch, [3] * rows, 0, dtype, hermitian=True), values(rng, (*batch, rows, 3), dtype)
    lower, diagonal = cut_stacked(np.where(np.tri(3 * rows), A, np.nan).astype(dtype), rows, 3)[:2]
    ch = trellis.cholesky(lower, diagonal)
    x = (inverse(A) @ b.reshape((*batch, 3 * rows, 1))).reshape(b.shape)
    assert isinstance(ch, trellis.Factorization)
    assert ch.solve(b).dtype == dtype
    assert_close(ch.solve(b), x)
    assert_close(ch.solve(b.conj(), "T"), x.conj())
    assert_close(ch.refine(b, 0 * b).x, x)
    assert_close(ch.slogdet().logabsdet, np.linalg.slogdet(A.astype(complex))[1])
    assert np.all((ch.rcond() > 0.1) & (ch.rcond() < 1))
    ch.refactor(2 * lower, 2 * diagonal)
    assert_close(ch.solve(b), x / 2)
    ch.refactor(4 * lower, 4 * diagonal, "not read")
    assert_close(ch.solve(b), x / 4)


@pytest.mark.parametrize("dtype", SCALARS)
@pytest.mark.parametrize("width", [None, 0, 2])
def test_solve_factor_inverts_the_adjoint_of_numpys_factor(rng, dtype, width):
    A = arrow(rng, (), [3, 0, 1, 4], width or 0, dtype, hermitian=True)
    lower, diagonal, _, _, bottom, corner = cut(A, [3, 0, 1, 4])
    ch = trellis.cholesky(lower, diagonal, border=None if width is None else (bottom, corner), partitioning="never")
    z = values(rng, (len(A), 2), np.result_type(dtype, np.complex64))
    assert_close(ch.solve_factor(z), inverse(adjoint(np.linalg.cholesky(A.astype(complex)))) @ z)


def test_one_matrix_serves_many_vectors(rng):
    A, z = arrow(rng, (), [2] * 5, 0, hermitian=True), values(rng, (7, 5, 2))
    lower, diagonal = cut_stacked(A, 5, 2)[:2]
    ch = trellis.cholesky(lower, diagonal[None], partitioning="never")
    assert_close(ch.solve(z), (z.reshape(7, 10) @ inverse(A)).reshape(z.shape))
    assert_close(ch.solve_factor(z), (z.reshape(7, 10) @ inverse(np.linalg.cholesky(A))).reshape(z.shape))


def test_an_indefinite_system_is_named_and_harms_no_other(rng):
    A, b = arrow(rng, (3,), [2] * 4, 0, hermitian=True), values(rng, (3, 4, 2))
    A[1, 5, 5] = -1
    lower, diagonal = cut_stacked(A, 4, 2)[:2]
    with pytest.raises(np.linalg.LinAlgError, match="system 1 is not positive definite at block row 2, row 1"):
        trellis.cholesky(lower, diagonal)
    ch, outcomes = trellis.cholesky(lower, diagonal, return_outcomes=True)
    assert outcomes.status.tolist() == [0, trellis.Status.NOT_POSITIVE_DEFINITE, 0]
    assert np.isnan(ch.solve(b)[1]).all()
    assert_close(ch.solve(b)[2].ravel(), inverse(A[2]) @ b[2].ravel())


def test_misuse_is_refused_by_name():
    with pytest.raises(ValueError, match=r"trellis\.cholesky: the matrix is periodic"):
        trellis.cholesky(np.zeros(3), np.ones(3), structure=trellis.Structure([1, 1, 1], periodic=True))
    with pytest.raises(ValueError, match=r"and diagonal \(3, 1, 1\), but lower needs \(..., 2, 1, 1\)"):
        trellis.cholesky(np.zeros((3, 1, 1)), np.ones((3, 1, 1)))
    with pytest.raises(TypeError, match="upper is None"):
        trellis.factor([], [[[1]]], []).refactor([], [[[1]]])
