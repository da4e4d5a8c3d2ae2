import itertools

import numpy as np
import pytest

import trellis
from oracle import SCALARS, assert_close, dense, solution, stacked, values


def expected(bands, b, periodic=False):
    return solution(dense(*bands, periodic), b[..., None])[..., 0]


@pytest.mark.parametrize("dtype", SCALARS)
@pytest.mark.parametrize("periodic", [False, True])
@pytest.mark.parametrize(("rows", "n"), [(1, 1), (2, 3), (33, 1), (5, 4), (3, 17), (2, 70)])
def test_solves_as_dense_arithmetic_does_and_changes_nothing(rng, dtype, periodic, rows, n):
    bands, b = stacked(rng, (2, 5), rows, n, dtype, periodic), values(rng, (2, 5, rows, n), dtype)
    copies = [array.copy() for array in (*bands, b)]
    x = trellis.solve(*bands, b, periodic=periodic)
    assert x.dtype == dtype
    assert_close(x, expected(bands, b, periodic))
    assert_close(trellis.multiply(*bands, x, periodic=periodic), b)
    assert all(map(np.array_equal, copies, (*bands, b)))


@pytest.mark.parametrize("trans", ["T", "H"])
def test_transposes(rng, trans):
    bands, b = stacked(rng, (3,), 4, 2, np.complex128), values(rng, (3, 4, 2, 5), np.complex128)
    transposed = dense(*bands).swapaxes(-1, -2)
    assert_close(trellis.solve(*bands, b, trans=trans), solution(transposed.conj() if trans == "H" else transposed, b))


BATCHES = [(), (1,), (3,), (2, 1), (2, 3), (4, 1, 1), (0, 1)]


@pytest.mark.parametrize(("of_matrix", "of_b"), list(itertools.product(BATCHES, repeat=2)))
def test_batch_axes_broadcast(rng, of_matrix, of_b):
    try:
        np.broadcast_shapes(of_matrix, of_b)
    except ValueError:
        with pytest.raises(ValueError, match="do not broadcast"):
            trellis.solve(*stacked(rng, of_matrix, 4, 2), np.ones((1,) * 3 + of_b + (4, 2, 3)))
        return
    bands = stacked(rng, of_matrix, 4, 2)
    lu, matrices = trellis.factor(*bands), dense(*bands)
    if len(of_b) + 3 != bands[1].ndim - 1:
        b = values(rng, (*of_b, 4, 2, 3))
        for x in trellis.solve(*bands, b), lu.solve(b):
            assert_close(x, solution(matrices, b))
            assert_close(trellis.multiply(*bands, x), np.broadcast_to(b, x.shape))
    if len(of_b) in (0, len(of_matrix)):
        b = values(rng, (*of_b, 4, 2))
        for x in trellis.solve(*bands, b), lu.solve(b):
            assert_close(x, expected(bands, b))


def test_the_three_bands_broadcast_against_each_other(rng):
    bands = stacked(rng, (3,), 4, 2)[0], stacked(rng, (2, 1), 4, 2)[1], stacked(rng, (), 4, 2)[2]
    b = values(rng, (2, 3, 4, 2))
    assert_close(trellis.solve(*bands, b), expected(bands, b))


def in_a_record(array):
    records = np.zeros(array.shape, [("pad", np.uint8), ("value", array.dtype)])
    records["value"] = array
    return records["value"]


def off_by(offset):
    def moved(array):
        memory = np.zeros(array.nbytes + offset, np.uint8)[offset:].view(array.dtype).reshape(array.shape)
        memory[...] = array
        return memory

    return moved


LAYOUTS = {
    "fortran": np.asfortranarray,
    "reversed": lambda array: np.flip(np.flip(array).copy()),
    "gaps": lambda array: np.repeat(array, 3, axis=-1)[..., ::3],
    "block row first": lambda array: array.swapaxes(0, 1).copy().swapaxes(0, 1),
    "read-only": lambda array: np.broadcast_to(array, array.shape),
    "other byte order": lambda array: array.astype(array.dtype.newbyteorder()),
    "record": in_a_record,
    "unaligned": off_by(1),
    "half aligned": off_by(8),
    "nested lists": lambda array: array.tolist(),
}


@pytest.mark.parametrize("dtype", [np.float64, np.complex128])
@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("n", [1, 3, 20])
def test_any_strides(rng, dtype, layout, n):
    bands, b = stacked(rng, (9,), 4, n, dtype), values(rng, (9, 4, n), dtype)
    assert_close(trellis.solve(*map(LAYOUTS[layout], (*bands, b))), expected(bands, b))


@pytest.mark.parametrize(("of_matrix", "of_b"), list(itertools.product([np.int8, np.int64, bool, *SCALARS], repeat=2)))
def test_types_are_promoted_as_in_numpy_linalg(of_matrix, of_b):
    beside, diagonal = np.zeros((1, 1, 1), of_matrix), np.ones((2, 1, 1), of_matrix)
    x = trellis.solve(beside, diagonal, beside, np.ones((2, 1), of_b))
    assert x.dtype == np.linalg.solve(np.eye(2, dtype=of_matrix), np.ones(2, of_b)).dtype
    assert x.tolist() == [[1], [1]]


@pytest.mark.parametrize("dtype", [np.float16, object, str])
def test_other_types_are_refused(rng, dtype):
    with pytest.raises(TypeError, match="not supported"):
        trellis.solve(*stacked(rng, (), 2, 2), np.ones((2, 2)).astype(dtype))


@pytest.mark.parametrize(("systems", "rows", "n", "k"), [(0, 3, 2, 1), (2, 0, 2, 1), (2, 3, 0, 1), (2, 3, 2, 0)])
def test_empty_input_gives_empty_output(rng, systems, rows, n, k):
    bands, b = stacked(rng, (systems,), rows, n), np.ones((systems, rows, n, k))
    assert trellis.solve(*bands, b).shape == trellis.factor(*bands).solve(b).shape == b.shape


@pytest.mark.parametrize(
    ("shapes", "message"),
    [
        ([(3,), (4,), (3,), (4,)], r"diagonal has shape \(4,\).*for scalars"),
        ([(3, 2, 2), (4, 2, 3), (3, 2, 2), (4, 2)], r"diagonal has shape \(4, 2, 3\)"),
        ([(4, 2, 2), (4, 2, 2), (3, 2, 2), (4, 2)], r"lower has shape \(4, 2, 2\).*need \(\.\.\., 3, 2, 2\)"),
        ([(2, 3, 2, 2), (5, 4, 2, 2), (3, 2, 2), (5, 4, 2)], r"do not broadcast: lower has shape \(2, 3, 2, 2\)"),
        ([(3, 2, 2), (4, 2, 2), (3, 2, 2), (8,)], r"b has shape \(8,\), but diagonal has \(4, 2, 2\)"),
        ([(3, 2, 2), (4, 2, 2), (3, 2, 2), ()], r"b has shape \(\)"),
    ],
)
def test_errors_name_the_shapes(shapes, message):
    with pytest.raises(ValueError, match=message):
        trellis.solve(*map(np.ones, shapes))


def test_unknown_options_and_masked_entries_are_refused(rng):
    bands, b = stacked(rng, (), 2, 2), np.ones((2, 2))
    for option in "trans", "pivoting", "partitioning":
        with pytest.raises(ValueError, match=f"{option} is 'sometimes'"):
            trellis.solve(*bands, b, **{option: "sometimes"})
    with pytest.raises(ValueError, match="b has masked entries"):
        trellis.solve(*bands, np.ma.masked_equal(b, 1))


def test_a_failed_system_is_named_and_harms_no_other(rng):
    bands, b = stacked(rng, (2, 3), 4, 2), values(rng, (2, 3, 4, 2))
    right = expected(bands, b)
    bands[0][1, 2, 2, 1] = bands[1][1, 2, 3, 1] = 0
    with pytest.raises(np.linalg.LinAlgError, match=r"system \(1, 2\) is singular at block row 3, row 1 \(1 of 6"):
        trellis.solve(*bands, b)
    bands[1][0, 1, 2, 0, 1] = np.nan
    x, outcomes = trellis.solve(*bands, b, return_outcomes=True)
    assert outcomes.status.tolist() == [[0, trellis.Status.NOT_FINITE, 0], [0, 0, trellis.Status.SINGULAR]]
    assert outcomes.block_row.tolist() == [[-1, 2, -1], [-1, -1, 3]]
    assert np.isnan(x[~outcomes.ok]).all()
    assert_close(x[outcomes.ok], right[outcomes.ok])


def test_a_zero_pivot_is_exchanged_and_a_cancelled_one_is_told():
    none = np.zeros((0, 2, 2))
    x, outcomes = trellis.solve(none, np.array([[[0, 1], [1, 0]]]), none, [[2, 3]], return_outcomes=True)
    assert x.tolist() == [[3, 2]]
    assert outcomes.pivoted
    with pytest.warns(trellis.NearlySingularWarning) as caught:
        trellis.solve(none, np.array([[[1, 1], [1, 1 + 2e-16]]]), none, [[2, 3]])
    assert caught[0].filename == __file__


def test_takes_whatever_has_dlpack(rng):
    class Foreign:
        def __init__(self, array):
            self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__

    bands, b = stacked(rng, (2,), 4, 2), values(rng, (2, 4, 2))
    assert_close(trellis.solve(*map(Foreign, (*bands, b))), expected(bands, b))


def test_a_matrix_that_serves_many_vectors_reports_an_overflow_too():
    none, tiny = np.zeros((0, 1, 1)), np.full((1, 1, 1, 1), 1e-300)
    with pytest.raises(trellis.SolveError, match="has a solution that is not finite"):
        trellis.solve(none, tiny, none, np.full((2, 1, 1), 1e300))
    assert np.isnan(trellis.solve(none, tiny, none, [[[np.nan]], [[0.0]]])).ravel().tolist() == [True, False]
