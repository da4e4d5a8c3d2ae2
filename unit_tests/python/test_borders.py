import pickle

import numpy as np
import pytest

import trellis
from oracle import SCALARS, adjoint, arrow, assert_close, cut, cut_stacked, inverse, stacked, values


@pytest.mark.parametrize("dtype", SCALARS)
@pytest.mark.parametrize(
    ("batch", "rows", "width"), [((), 4, 2), ((2, 3), 3, 1), ((2,), 1, 5), ((2,), 3, 0), ((0,), 2, 1), ((2,), 0, 2)]
)
def test_every_call_takes_a_border(rng, dtype, batch, rows, width):
    A = arrow(rng, batch, [3] * rows, width, dtype)
    lower, diagonal, upper, *border = cut_stacked(A, rows, 3)
    b = values(rng, (*A.shape[:-1], 2), dtype)
    x = inverse(A) @ b
    assert_close(trellis.solve(lower, diagonal, upper, b, border=border), x)
    assert_close(trellis.solve(lower, diagonal, upper, b[..., 0], border=border), x[..., 0])
    assert_close(trellis.solve(lower, diagonal, upper, b, border=border, trans="H"), adjoint(inverse(A)) @ b)
    assert_close(trellis.multiply(lower, diagonal, upper, b, border=border), A.astype(complex) @ b)
    lu = trellis.factor(2 * lower, 2 * diagonal, 2 * upper, border=border)
    lu.refactor(lower, diagonal, upper, border=border)
    assert_close(lu.solve(b), x)
    assert_close(lu.refine(b, 0 * b).x, x)
    assert_close(lu.slogdet().logabsdet, np.linalg.slogdet(A.astype(complex))[1])
    assert np.all((lu.rcond() > 0.1) & (lu.rcond() < 1))


def test_the_border_and_the_vectors_broadcast(rng):
    A = np.stack([arrow(rng, (), [2] * 3, 2)] * 4)
    A[:, 6:, 6:] += values(rng, (4, 2, 2))
    lower, diagonal, upper, right, bottom, _ = cut_stacked(A[0], 3, 2)
    border, b = (right, bottom, A[:, 6:, 6:]), values(rng, (5, 1, 8, 3))
    assert_close(trellis.solve(lower, diagonal, upper, b, border=border), inverse(A) @ b)
    assert_close(trellis.solve(lower, diagonal, upper, b[0, 0, :, 0], border=border), inverse(A) @ b[0, 0, :, 0])
    one = trellis.factor(lower, diagonal, upper, border=(right, bottom, A[0, 6:, 6:]))
    assert_close(one.solve(b), inverse(A[0]) @ b)


def test_the_border_joins_the_promotion_and_serves_scipy(rng):
    A, b = arrow(rng, (), [2] * 3, 1, np.float32), values(rng, (7,), np.float32)
    lower, diagonal, upper, right, bottom, corner = cut_stacked(A, 3, 2)
    lu = trellis.factor(lower, diagonal, upper, border=(right, bottom, corner.astype(np.complex128)))
    assert lu.dtype == np.complex128
    assert_close(lu.as_linear_operator() @ b, inverse(A) @ b)


def test_each_system_of_a_ragged_batch_has_its_own_width(rng):
    sizes, widths = [[3, 1, 2], [], [4], [2, 0, 2]], [2, 3, 0, 1]
    systems = [arrow(rng, (), own, width) for own, width in zip(sizes, widths, strict=True)]
    parts = list(zip(*map(cut, systems, sizes), strict=True))
    bands, border = [[block for own in band for block in own] for band in parts[:3]], parts[3:]
    b = trellis.RaggedArray.from_blocks([values(rng, (len(A),)) for A in systems])
    x = np.concatenate([inverse(A) @ own for A, own in zip(systems, b, strict=True)])
    plain, structure = trellis.Structure(sizes), trellis.Structure(sizes, widths=widths)
    ragged = list(map(trellis.RaggedArray.from_blocks, border))
    assert_close(trellis.solve(*bands, b, border=border, structure=plain).values, x)
    assert_close(trellis.solve(*bands, b.values, border=ragged, structure=plain), x)
    flat = [each.values for each in ragged]
    assert_close(trellis.solve(*bands, b.values, border=flat, structure=structure), x)
    assert pickle.loads(pickle.dumps(structure)) == plain.with_widths(widths) != plain.with_widths([3, 2, 0, 1])
    with pytest.raises(ValueError, match="or the structure its widths"):
        trellis.solve(*bands, b.values, border=flat, structure=plain)
    with pytest.raises(ValueError, match="the structure has widths, but this call has no border"):
        trellis.solve(*bands, b.values, structure=structure)


def test_a_border_mends_a_singular_matrix_and_a_failure_harms_no_neighbour():
    beside, diagonal = -np.ones((2, 1, 1)), np.array([1.0, 2, 1])[:, None, None]
    border = np.ones((3, 1)), np.array([[[1, 1, 1]], [[0, 0, 0]]]), np.zeros((1, 1))
    x, outcomes = trellis.solve(beside, diagonal, beside, [-1, 0, 1, 6], border=border, return_outcomes=True)
    assert_close(x[0], [1, 2, 3, 0])
    assert np.isnan(x[1]).all()
    assert outcomes.status.tolist() == [0, trellis.Status.SINGULAR]
    with pytest.raises(np.linalg.LinAlgError, match="system 1 is singular at block row"):
        trellis.factor(beside, diagonal, beside, border=border)


def test_misuse_is_refused_by_name(rng):
    *bands, right, bottom, corner = cut_stacked(arrow(rng, (2,), [2] * 3, 1), 3, 2)
    border = right, bottom, corner
    with pytest.raises(TypeError, match=r"border must be a tuple \(right, bottom, corner\)"):
        trellis.factor(*bands, border=(bottom, corner))
    with pytest.raises(ValueError, match=r"right has shape \(2, 1, 6\).* needs \(..., 6, 1\)"):
        trellis.factor(*bands, border=(bottom, bottom, corner))
    with pytest.raises(ValueError, match=r"b has shape \(2, 6\).* needs \(..., 7\)"):
        trellis.solve(*bands, np.ones((2, 6)), border=border)
    with pytest.raises(ValueError, match="border of width 1"):
        trellis.factor(*bands, border=border).refactor(*bands)
    with pytest.raises(ValueError, match="equilibration does not combine with a border"):
        trellis.factor(*bands, border=border, equilibrate=True)
    with pytest.raises(ValueError, match="single does not combine with a border"):
        trellis.factor(*bands, border=border, precision="single")
    with pytest.raises(ValueError, match="does not combine with a periodic structure"):
        trellis.factor(*stacked(rng, (2,), 3, 2, periodic=True), border=border, periodic=True)
    with pytest.raises(ValueError, match=r"widths has shape \(3,\)"):
        trellis.Structure([[1], [2]], widths=[1, 1, 1])
