import numpy as np
import pytest
import scipy.linalg
import scipy.sparse
import scipy.sparse.linalg

import trellis
from oracle import assert_close, dense, stacked, values
from test_ragged import BATCH, ragged_batch


@pytest.mark.parametrize("periodic", [False, True])
def test_ragged_batches_go_there_and_back(rng, periodic):
    bands, matrix = ragged_batch(rng, np.complex128, periodic)
    structure = trellis.Structure(BATCH, periodic=periodic)
    assert_close(trellis.sparse.to_sparse(*bands, structure=structure).toarray(), matrix)
    b = values(rng, (len(matrix),))
    back = trellis.sparse.from_sparse(scipy.sparse.csc_array(matrix), structure)
    assert_close(trellis.solve(*back, b, structure=structure), np.linalg.solve(matrix, b))


@pytest.mark.parametrize("kind", [scipy.sparse.csr_matrix, scipy.sparse.bsr_array, scipy.sparse.dia_array, np.array])
def test_blocks_of_one_size_go_there_and_back(rng, kind):
    bands = stacked(rng, (2,), 4, 3)
    assert_close(trellis.sparse.to_sparse(*bands).toarray(), scipy.linalg.block_diag(*dense(*bands)))
    for back, band in zip(trellis.sparse.from_sparse(kind(dense(*bands)[1].real), 3), bands, strict=True):
        assert np.array_equal(back, band[1])


def test_repeated_entries_add_up_and_those_outside_are_named():
    matrix = scipy.sparse.coo_array(([1, 2, 0, 5], ([0, 0, 0, 2], [0, 0, 2, 0])), shape=(3, 3))
    with pytest.raises(ValueError, match=r"entry \(2, 0\) lies in block \(2, 0\)"):
        trellis.sparse.from_sparse(matrix, 1)
    assert trellis.sparse.from_sparse(matrix, 1, outside="drop")[1].ravel().tolist() == [3, 0, 0]
    assert matrix.nnz == 4
    for blocks in 2, [1, 1]:
        with pytest.raises(ValueError, match=r"shape \(3, 3\)"):
            trellis.sparse.from_sparse(matrix, blocks)


@pytest.mark.parametrize("batch", [(), (2, 3)])
def test_the_operator_is_the_inverse(rng, batch):
    bands = stacked(rng, batch, 4, 3, np.complex128)
    operator = trellis.factor(*bands).as_linear_operator()
    inverse = np.linalg.inv(scipy.linalg.block_diag(*dense(*bands).reshape(-1, 12, 12)))
    v = values(rng, (len(inverse), 2))
    assert_close(operator @ v, inverse @ v)
    assert_close(operator.H @ v[:, 0], inverse.conj().T @ v[:, 0])


def test_lines_precondition_an_anisotropic_problem():
    second = scipy.sparse.diags_array([-1.0, 2.0, -1.0], offsets=[-1, 0, 1], shape=(30, 30))
    matrix = scipy.sparse.kronsum(second, 1e-4 * second).tocsr()
    lines = trellis.factor(*trellis.sparse.from_sparse(matrix, 1, outside="drop")).as_linear_operator()
    assert scipy.sparse.linalg.cg(matrix, np.ones(900), rtol=1e-10, maxiter=8)[1] != 0
    assert scipy.sparse.linalg.cg(matrix, np.ones(900), rtol=1e-10, maxiter=8, M=lines)[1] == 0
