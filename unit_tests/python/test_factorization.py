import numpy as np
import pytest

import trellis
from oracle import SCALARS, assert_close, dense, solution, stacked, values


@pytest.mark.parametrize("dtype", SCALARS)
@pytest.mark.parametrize("batch", [(), (2, 3)])
def test_tells_what_dense_arithmetic_does_after_the_arrays_have_changed(rng, dtype, batch):
    bands, b = stacked(rng, batch, 4, 3, dtype), values(rng, (*batch, 4, 3, 2), dtype)
    bands[1][..., 0, 0, :] *= -1
    matrices, lu = dense(*bands), trellis.factor(*bands)
    for band in bands:
        band[...] = np.nan
    assert_close(lu.solve(b), solution(matrices, b))
    assert_close(lu.solve(b, "H"), solution(matrices.conj().swapaxes(-1, -2), b))
    for ours, theirs in zip(lu.slogdet(), np.linalg.slogdet(matrices), strict=True):
        assert_close(ours, theirs)
    ratio = lu.rcond() * np.linalg.cond(matrices, 1).real
    assert ratio.shape == batch
    assert np.all((ratio > 0.999) & (ratio < 3))
    guess = np.zeros_like(b)
    refined = lu.refine(b, guess)
    assert_close(refined.x, solution(matrices, b))
    assert np.all(refined.componentwise < 4 * np.finfo(dtype).eps)
    assert not guess.any()


def test_real_factors_solve_for_a_complex_vector(rng):
    bands, b = stacked(rng, (2,), 4, 3), values(rng, (2, 4, 3, 2), np.complex128)
    assert_close(trellis.factor(*bands).solve(b), solution(dense(*bands), b))


def test_refactor_takes_new_values_of_the_same_kind(rng):
    lu, bands, b = trellis.factor(*stacked(rng, (2,), 4, 3)), stacked(rng, (2,), 4, 3), values(rng, (2, 4, 3, 1))
    lu.refactor(*bands)
    with pytest.raises(ValueError, match=r"\(2, 5, 3, 3\), but the factors .*\(2, 4, 3, 3\)"):
        lu.refactor(*stacked(rng, (2,), 5, 3))
    with pytest.raises(TypeError, match="complex128"):
        lu.refactor(*stacked(rng, (2,), 4, 3, np.complex128))
    assert_close(lu.solve(b), solution(dense(*bands), b))
    assert np.array_equal(lu.rcond(), trellis.factor(*bands).rcond())


def test_a_failure_is_raised_until_it_is_asked_for_or_mended(rng):
    bands, b = stacked(rng, (2,), 4, 3), values(rng, (2, 4, 3))
    singular = [band * np.array([1, 0])[:, None, None, None] for band in bands]
    with pytest.raises(trellis.SolveError, match="system 1 is singular") as raised:
        trellis.factor(*singular)
    assert raised.value.outcomes.ok.tolist() == [True, False]

    lu, outcomes = trellis.factor(*singular, return_outcomes=True)
    assert np.isnan(lu.solve(b)).all(axis=(1, 2)).tolist() == (~outcomes.ok).tolist() == [False, True]
    assert (lu.slogdet().sign[1], lu.slogdet().logabsdet[1], lu.rcond()[1]) == (0, -np.inf, 0)
    for call in lambda: lu.refactor(*singular), lambda: lu.solve(b):
        with pytest.raises(np.linalg.LinAlgError):
            call()
    lu.refactor(*bands)
    assert np.isfinite(lu.solve(b)).all()


def test_without_the_matrix_it_says_what_is_missing(rng):
    with pytest.raises(ValueError, match="keep_matrix=True"):
        trellis.factor(*stacked(rng, (), 4, 3), keep_matrix=False).rcond()


def test_options_reach_the_solver(rng):
    bands = stacked(rng, (), 300, 2)
    assert trellis.factor(*bands, pivoting="always").outcomes.pivoted
    assert not trellis.factor(*bands).outcomes.pivoted
    descriptions = {
        trellis.factor(*bands, **options).describe()
        for options in (
            {"partitioning": "never"},
            {"partitioning": "always"},
            {"partitioning": "never", "equilibrate": True},
        )
    }
    assert len(descriptions) == 3


def test_single_precision_factors_refine_to_double(rng):
    bands = stacked(rng, (5,), 20, 3)
    exact = rng.random((5, 20, 3))
    b = trellis.multiply(*bands, exact)
    lu = trellis.factor(*bands, precision="single")
    x = lu.solve(b)
    assert x.dtype == np.float64
    assert 1e-10 < np.abs(x - exact).max() < 1e-5
    assert np.abs(lu.refine(b, x).x - exact).max() < 1e-14
    with pytest.raises(ValueError, match="precision is 'half'"):
        trellis.factor(*bands, precision="half")
