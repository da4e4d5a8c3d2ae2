import numpy as np
import pytest

import trellis
from oracle import assert_close, dense, dense_system, listed, stacked


def stepped(rates, dt, before):
    rates = rates * (1 - np.eye(rates.shape[-1]))
    generator = rates - rates.sum(-2)[..., None, :] * np.eye(rates.shape[-1])
    return np.linalg.solve(np.eye(rates.shape[-1]) - np.asarray(dt)[..., None, None] * generator, before[..., None])[
        ..., 0
    ]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(
    ("of_rates", "of_dt", "of_before"), [((), (), ()), ((3,), (3,), (3,)), ((3,), (2, 1), ()), ((), (), (4,))]
)
def test_rates_steps_and_populations_broadcast(rng, dtype, of_rates, of_dt, of_before):
    bands = list(map(np.abs, stacked(rng, of_rates, 4, 2, dtype)))
    dt, before = rng.random(of_dt), rng.random((*of_before, 4, 2)).astype(dtype)
    for rates, matrices in ("column_to_row", dense(*bands)), ("row_to_column", dense(*bands).swapaxes(-1, -2)):
        right = stepped(matrices, dt, before.reshape(*of_before, 8))
        after = trellis.implicit_step(*bands, dt, before, rates=rates)
        assert after.dtype == dtype
        assert_close(after, right.reshape(*right.shape[:-1], 4, 2))


def test_a_ragged_system_keeps_its_atoms_over_any_step(rng):
    bands, before = [list(map(np.abs, band)) for band in listed(rng, [3, 1, 4])], rng.random(8)
    assert_close(trellis.implicit_step(*bands, 2, before), stepped(dense_system(*bands), 2, before))
    after = trellis.implicit_step(*bands, 1e20, before)
    assert after.min() > 0
    assert after.sum() == pytest.approx(before.sum(), rel=1e-14)


def test_bad_input_is_named(rng):
    bands, before = list(map(np.abs, stacked(rng, (2,), 4, 2))), np.ones((2, 4, 2))
    with pytest.raises(ValueError, match="dt is -1"):
        trellis.implicit_step(*bands, -1, before)
    with pytest.raises(ValueError, match=r"dt has shape \(3,\)"):
        trellis.implicit_step(*bands, np.ones(3), before)
    with pytest.raises(ValueError, match="are real"):
        trellis.implicit_step(*bands, 1, before + 0j)
    with pytest.raises(ValueError, match="is periodic"):
        trellis.implicit_step([1], [1], [1], 1, [1], structure=trellis.Structure([1], periodic=True))
    before[1, 2, 1] = -1
    with pytest.raises(np.linalg.LinAlgError, match="system 1 has a negative rate or population at block row 2, row 1"):
        trellis.implicit_step(*bands, 1, before)
    assert trellis.implicit_step(*bands, 1, before, return_outcomes=True)[1].status.tolist() == [
        0,
        trellis.Status.NEGATIVE,
    ]
