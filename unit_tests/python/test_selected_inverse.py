import numpy as np
import pytest

import trellis
from oracle import SCALARS, arrow, assert_all_close, assert_close, cut, cut_stacked, inverse, stacked

either_kind = pytest.mark.parametrize("hermitian", [False, True])


def factors(parts, hermitian, **options):
    if len(parts) > 3:
        options["border"] = parts[4 if hermitian else 3 :]
    return trellis.cholesky(*parts[:2], **options) if hermitian else trellis.factor(*parts[:3], **options)


@either_kind
@pytest.mark.parametrize("dtype", SCALARS)
@pytest.mark.parametrize(("batch", "rows"), [((), 4), ((2, 3), 3), ((2,), 1), ((0,), 2)])
@pytest.mark.parametrize(("width", "count"), [(0, 3), (0, 6), (2, 6)])
def test_arrays_give_arrays(rng, hermitian, dtype, batch, rows, width, count):
    A = arrow(rng, batch, [3] * rows, width, dtype, hermitian)
    blocks = factors(cut_stacked(A, rows, 3)[:count], hermitian, keep_matrix=False).selected_inverse()
    assert all(each.dtype == dtype for each in blocks)
    assert_all_close(blocks, cut_stacked(inverse(A), rows, 3)[:count])


@either_kind
@pytest.mark.parametrize("sizes", [[3, 1, 0, 4, 2], [2]])
@pytest.mark.parametrize(("width", "count"), [(0, 3), (2, 6)])
def test_lists_give_lists(rng, hermitian, sizes, width, count):
    A = arrow(rng, (), sizes, width, np.complex128, hermitian)
    blocks = factors(cut(A, sizes)[:count], hermitian).selected_inverse()
    assert [type(each) for each in blocks] == ([list] * 3 + [np.ndarray] * 3)[:count]
    assert_all_close(blocks, cut(inverse(A), sizes)[:count])


@either_kind
@pytest.mark.parametrize("widths", [None, [2, 3, 0, 1]])
def test_flat_arrays_and_ragged_ones_give_their_like(rng, hermitian, widths):
    sizes = [[3, 1, 2], [], [4], [2, 0, 2]]
    structure = trellis.Structure(sizes, widths=widths)
    A = np.zeros((structure.unknowns,) * 2)
    for s, (first, end) in enumerate(zip(structure.system_offsets, structure.system_offsets[1:], strict=False)):
        A[first:end, first:end] = arrow(rng, (), sizes[s], widths[s] if widths else 0, hermitian=hermitian)
    flat = [A[structure.coordinates(name)] for name in structure.lengths]
    expected = [inverse(A)[structure.coordinates(name)] for name in structure.lengths]
    assert_all_close(factors(flat, hermitian, structure=structure).selected_inverse(), expected)
    ragged = list(map(trellis.RaggedArray, flat, map(structure.block_shapes, structure.lengths)))
    blocks = factors(ragged, hermitian, structure=structure).selected_inverse()
    assert_all_close([each.values for each in blocks], expected)
    assert all(np.array_equal(mine.shapes, given.shapes) for mine, given in zip(blocks, ragged, strict=True))


def test_pivoted_factors_and_bands_that_broadcast(rng):
    A = arrow(rng, (), [1] * 4, 0)
    A[0, :2] = A[:2, 0] = 0, 9
    lower, diagonal, upper = cut_stacked(A, 4, 1)[:3]
    lu = trellis.factor(lower, np.stack([diagonal] * 2), upper)
    lower, diagonal, upper = lu.selected_inverse()
    assert lu.outcomes.pivoted.all()
    assert_all_close((lower, diagonal, upper), cut_stacked(inverse(np.stack([A] * 2)), 4, 1)[:3])


def test_a_failed_system_raises_or_gets_nan(rng):
    A = arrow(rng, (2,), [2] * 3, 0)
    lu = trellis.factor(*cut_stacked(A, 3, 2)[:3])
    A[0, 3] = 0
    with pytest.raises(np.linalg.LinAlgError):
        lu.refactor(*cut_stacked(A, 3, 2)[:3])
    with pytest.raises(np.linalg.LinAlgError, match="system 0 is singular"):
        lu.selected_inverse()
    lu.refactor(*cut_stacked(A, 3, 2)[:3], return_outcomes=True)
    diagonal = lu.selected_inverse()[1]
    assert np.isnan(diagonal[0]).all()
    assert_close(diagonal[1], cut_stacked(inverse(A[1]), 3, 2)[1])


def test_rings_and_single_precision_factors_are_refused(rng):
    with pytest.raises(ValueError, match="selected_inverse: the matrix is periodic"):
        trellis.factor(*stacked(rng, (), 4, 2, periodic=True), periodic=True).selected_inverse()
    with pytest.raises(ValueError, match="Precision::single"):
        trellis.factor(*stacked(rng, (), 4, 2), precision="single").selected_inverse()


def test_empty_stacks_keep_the_block_size():
    none = np.empty((0, 3, 3))
    lower, diagonal, upper = trellis.factor(none, [2 * np.eye(3)], none).selected_inverse()
    assert lower.shape == upper.shape == none.shape
    np.testing.assert_array_equal(diagonal[0], np.eye(3) / 2)
