import pickle

import numpy as np
import pytest
import scipy.linalg

import trellis
from oracle import SCALARS, assert_close, dense_system, listed, values
from trellis import RaggedArray, Structure

BATCH = [[3, 5, 2], [], [4], [1, 0, 2, 2], [20, 1]]


def ragged_batch(rng, dtype=np.float64, periodic=False):
    systems = [listed(rng, sizes, dtype, periodic) for sizes in BATCH]
    bands = [RaggedArray.from_blocks(block for system in systems for block in system[k]) for k in range(3)]
    return bands, scipy.linalg.block_diag(*(dense_system(*system, periodic) for system in systems if system[1]))


@pytest.mark.parametrize("periodic", [False, True])
@pytest.mark.parametrize("sizes", [[3], [3, 5, 2], [2, 0, 4], [2, 2, 2], [1, 30]])
@pytest.mark.parametrize("columns", [(), (2,)])
def test_one_system_from_lists(rng, sizes, periodic, columns):
    bands, b = listed(rng, sizes, periodic=periodic), values(rng, (sum(sizes), *columns))
    right = np.linalg.solve(dense_system(*bands, periodic), b)
    assert_close(trellis.solve(*bands, b, periodic=periodic), right)
    assert_close(trellis.factor(*bands, periodic=periodic).solve(b), right)
    assert_close(trellis.solve(*map(RaggedArray.from_blocks, bands), b, periodic=periodic), right)


def test_lists_keep_single_precision_and_may_be_nested(rng):
    assert trellis.solve(*listed(rng, [3], np.float32), np.ones(3, np.float32)).dtype == np.float32
    twice, none = [[2, 0], [0, 2]], [[0, 0], [0, 0]]
    assert trellis.solve([none], [twice, twice], [none], [[2, 4], [6, 8]]).tolist() == [[1, 2], [3, 4]]


@pytest.mark.parametrize("dtype", SCALARS)
@pytest.mark.parametrize("periodic", [False, True])
def test_a_batch_from_flat_arrays(rng, dtype, periodic):
    bands, matrix = ragged_batch(rng, dtype, periodic)
    structure = Structure(np.array(sum(BATCH, [])), list(map(len, BATCH)), periodic=periodic)
    b = values(rng, (structure.unknowns,), dtype)
    right = np.linalg.solve(matrix, b)
    for given in bands, [band.values for band in bands], [np.repeat(band.values, 2)[::2] for band in bands]:
        assert_close(trellis.solve(*given, b, structure=structure), right)
    lu = trellis.factor(*bands, structure=structure)
    assert lu.rcond().shape == (len(BATCH),)
    for lengths in structure.sizes, list(map(sum, BATCH)):
        x = lu.solve(RaggedArray(b, lengths))
        assert x.shapes.tolist() == list(lengths)
        assert_close(x.values, right)


def test_a_structure_comes_from_any_form_of_sizes():
    structure = Structure([1, 2, 3, 4], [2, 2])
    for sizes in (
        [[1, 2], [3, 4]],
        np.array([[1, 2], [3, 4]], np.uint8),
        RaggedArray.from_offsets([1, 2, 3, 4], [0, 2, 4]),
    ):
        assert Structure(sizes) == structure
    assert Structure(BATCH).block_rows.tolist() == list(map(len, BATCH))
    assert Structure([1, 2, 3, 4]) != structure == pickle.loads(pickle.dumps(structure))
    assert structure.lengths == {"lower": 14, "diagonal": 30, "upper": 14}
    assert structure.block_shapes("lower").tolist() == [[2, 1], [4, 3]]


def test_a_ragged_array_shares_its_values():
    flat = np.arange(7.0)
    array = RaggedArray.from_offsets(flat, [1, 3, 3, 6])
    assert [block.tolist() for block in array] == [[1, 2], [], [3, 4, 5]]
    array[-1][0] = 9
    assert flat[3] == 9
    assert RaggedArray(flat, [[1, 1], [2, 3]])[1].tolist() == [[1, 2, 9], [4, 5, 6]]
    with pytest.raises(IndexError, match="block 3 of 3"):
        array[3]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Structure([3, -1]), r"sizes\[1\] is -1"),
        (lambda: Structure([2**31]), r"sizes\[0\] is 2147483648"),
        (lambda: Structure([2**31 - 1] * 3), "does not fit 64 bits"),
        (lambda: Structure([1.5]), "must hold integers"),
        (lambda: Structure([1, 2, 3], [2, 2]), "each of the 4 block rows"),
        (lambda: RaggedArray(np.ma.masked_equal([1, 2], 1), [2]), "masked entries"),
        (lambda: RaggedArray([1, 2], [3]), r"shape \(2,\), but the blocks need \(3,\)"),
        (lambda: RaggedArray.from_offsets([1, 2], [0, 2, 1]), r"offsets\[1\] is 2 and the next 1"),
        (lambda: RaggedArray.from_offsets([1, 2], [0, 3]), r"offsets\[1\] is 3"),
    ],
)
def test_bad_sizes_are_named(make, message):
    with pytest.raises((ValueError, TypeError), match=message):
        make()


def test_blocks_that_do_not_fit_are_named(rng):
    lower, diagonal, upper = listed(rng, [3, 5, 2])
    b, structure = np.ones(10), Structure([3, 5, 2])
    for given, options, message in [
        ((upper, diagonal, upper, b), {}, r"lower\[0\] has shape \(3, 5\), but needs \(5, 3\)"),
        ((lower, diagonal, upper[:1], b), {}, "upper has 1 blocks, but needs 2"),
        ((lower, upper, upper, b), {}, r"diagonal\[0\] has shape \(3, 5\), but needs \(3, 3\)"),
        ((lower, diagonal, upper, b[1:]), {}, r"b has shape \(9,\), but needs \(10,\)"),
        ((lower, diagonal, upper, RaggedArray(b, [5, 3, 2])), {}, "a vector for each block row"),
        ((np.ones(24), np.ones(38), np.ones(25), b), {"structure": structure}, r"\(24,\), but needs \(25,\)"),
        ((lower, diagonal, upper, b), {"structure": structure, "periodic": True}, "the structure is open"),
    ]:
        with pytest.raises(ValueError, match=message):
            trellis.solve(*given, **options)
