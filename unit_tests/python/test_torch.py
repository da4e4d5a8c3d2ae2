"""Skipped without PyTorch. The tests on a GPU are skipped unless both it and Trellis were built for one."""

import numpy as np
import pytest

import trellis
from oracle import SCALARS, arrow, assert_all_close, assert_close, cut, cut_stacked, inverse, listed, stacked, values

torch = pytest.importorskip("torch")
needs_gpu = pytest.mark.skipif(not (trellis.has_device() and torch.cuda.is_available()), reason="needs a GPU")


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=needs_gpu)])
def device(request):
    return request.param


def tensors(device, *arrays, requires_grad=False):
    return [torch.tensor(array, device=device, requires_grad=requires_grad) for array in arrays]


@pytest.mark.parametrize("dtype", SCALARS)
@pytest.mark.parametrize("of_b", [(3, 4, 2), (5, 3, 4, 2, 2)])
def test_tensors_give_tensors(rng, device, dtype, of_b):
    bands, b = stacked(rng, (3,), 4, 2, dtype), values(rng, of_b, dtype)
    *given, given_b = tensors(device, *bands, b)
    lu, right = trellis.factor(*given), trellis.solve(*bands, b)
    for x in trellis.solve(*given, given_b), lu.solve(given_b), lu.refine(given_b, 0 * given_b).x:
        assert x.device == given_b.device
        assert_close(x.cpu().numpy(), right)
    assert_close(trellis.solve(*(each.conj() for each in (*given, given_b))).cpu().numpy(), right.conj())
    assert_close(lu.slogdet().logabsdet.cpu().numpy(), trellis.factor(*bands).slogdet().logabsdet)
    assert lu.rcond().device == given_b.device


def test_single_precision_factors_of_tensors_refine_to_double(rng, device):
    bands, exact = stacked(rng, (5,), 20, 3), rng.random((5, 20, 3))
    *given, b = tensors(device, *bands, trellis.multiply(*bands, exact))
    lu = trellis.factor(*given, precision="single")
    x = lu.solve(b)
    assert 1e-10 < np.abs(x.cpu().numpy() - exact).max() < 1e-5
    assert np.abs(lu.refine(b, x).x.cpu().numpy() - exact).max() < 1e-14


def test_an_implicit_step_of_tensors(rng, device):
    rates, dt, before = list(map(np.abs, stacked(rng, (3,), 4, 2))), np.array([0.5, 3, 1e18]), rng.random((3, 4, 2))
    after = trellis.implicit_step(*tensors(device, *rates, dt, before))
    assert after.device.type == device
    assert_close(after.cpu().numpy(), trellis.implicit_step(*rates, dt, before))


def test_lists_of_tensors(rng, device):
    bands, b = listed(rng, [3, 5, 2]), values(rng, (10,))
    x = trellis.solve(*(tensors(device, *band) for band in bands), b)
    assert_close(x.cpu().numpy(), trellis.solve(*bands, b))


@pytest.mark.parametrize("dtype", SCALARS)
@pytest.mark.parametrize("hermitian", [False, True])
@pytest.mark.parametrize(("width", "count"), [(0, 3), (2, 6)])
def test_cholesky_inverses_and_borders_of_tensors(rng, device, dtype, hermitian, width, count):
    A = arrow(rng, (3,), [2] * 4, width, dtype, hermitian)
    b = values(rng, (*A.shape[:-1], 2), dtype)
    *parts, given_b = tensors(device, *cut_stacked(A, 4, 2)[:count], b if width else b.reshape(3, 4, 2, 2))
    options = {"border": parts[3:] or None, "partitioning": "never"}
    lu = trellis.cholesky(*parts[:2], **options) if hermitian else trellis.factor(*parts[:3], **options)
    blocks = lu.selected_inverse()
    assert all(each.device == given_b.device for each in blocks)
    assert_all_close([each.cpu().numpy() for each in blocks], cut_stacked(inverse(A), 4, 2)[:count])
    for x in lu.solve(given_b), trellis.solve(*parts[:3], given_b, **options):
        assert_close(x.cpu().numpy().reshape(b.shape), inverse(A) @ b)
    if hermitian:
        root = inverse(np.linalg.cholesky(A.astype(complex))).conj().swapaxes(-1, -2)
        assert_close(lu.solve_factor(given_b).cpu().numpy().reshape(b.shape), root @ b)


def test_lists_of_tensors_with_a_border_give_their_like(rng, device):
    A = arrow(rng, (), [3, 0, 5, 2], 2)
    lower, diagonal, upper, *border = cut(torch.tensor(A, device=device), [3, 0, 5, 2])
    *bands, right, bottom, corner = trellis.factor(lower, diagonal, upper, border=border).selected_inverse()
    on_host = [[block.cpu().numpy() for block in each] for each in (*bands, (right, bottom, corner))]
    assert_all_close((*on_host[:3], *on_host[3]), cut(inverse(A), [3, 0, 5, 2]))
    with pytest.raises(TypeError, match="takes no border"):
        trellis.torch.solve(lower, diagonal, upper, corner, border=border)


def test_nothing_is_copied(rng, device):
    bands = [
        band.transpose(0, 1).contiguous().transpose(0, 1).mT for band in tensors(device, *stacked(rng, (30,), 40, 8))
    ]
    b = torch.ones((30, 40, 8), dtype=torch.float64, device=device)
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CPU]) as profile:
        trellis.solve(*bands, b)
    calls = {event.name for event in profile.events()}
    assert "aten::empty" in calls
    assert not calls & {"aten::copy_", "aten::clone"}


@needs_gpu
def test_waits_for_the_current_stream(rng):
    bands, b = stacked(rng, (64,), 16, 4), values(rng, (64, 16, 4))
    *given, ready = tensors("cuda", *bands, b)
    late = torch.zeros_like(ready)
    lu = trellis.factor(*given)
    lu.solve(late)
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(10**9)
        late.copy_(ready)
        x = lu.solve(late).cpu()
    assert_close(x.numpy(), trellis.solve(*bands, b))


def test_a_sparse_tensor_is_refused_by_name(rng):
    lower, diagonal, upper, b = tensors("cpu", *stacked(rng, (2,), 3, 2), np.ones((2, 3, 2)))
    with pytest.raises(TypeError, match="diagonal has the layout torch.sparse_coo"):
        trellis.solve(lower, diagonal.to_sparse(), upper, b)


def test_a_solve_that_would_drop_gradients_is_refused(rng, device):
    with pytest.raises(ValueError, match="trellis.torch.solve"):
        trellis.solve(*tensors(device, *stacked(rng, (), 2, 2), np.ones((2, 2)), requires_grad=True))


@pytest.mark.parametrize("dtype", [np.float64, np.complex128])
@pytest.mark.parametrize("periodic", [False, True])
@pytest.mark.parametrize(("batch", "of_b"), [((), (3, 2)), ((2,), (3, 2)), ((), (2, 3, 2, 2)), ((2,), (2, 3, 2))])
def test_gradients_match_differences(rng, device, dtype, periodic, batch, of_b):
    lower, diagonal, upper = stacked(rng, batch, 3, 2, dtype, periodic)
    given = tensors(device, lower[(0,) * len(batch)], diagonal, upper, values(rng, of_b, dtype), requires_grad=True)

    def solve(*arguments):
        return trellis.torch.solve(*arguments, periodic=periodic)

    assert torch.autograd.gradcheck(solve, given)
    assert torch.autograd.gradgradcheck(solve, given, fast_mode=True)


def test_gradients_of_a_ragged_batch(rng, device):
    structure = trellis.Structure([[2, 1, 3], [2]])
    systems = listed(rng, [2, 1, 3]), listed(rng, [2])
    flat = [trellis.RaggedArray.from_blocks(systems[0][k] + systems[1][k]).values for k in range(3)]
    given = tensors(device, *flat, values(rng, (8,)), requires_grad=True)
    assert torch.autograd.gradcheck(lambda *arguments: trellis.torch.solve(*arguments, structure=structure), given)


def test_gradients_of_stacked_blocks_with_a_structure(rng, device):
    given = tensors(device, *stacked(rng, (), 3, 2), values(rng, (6,)), requires_grad=True)
    assert torch.autograd.gradcheck(
        lambda *each: trellis.torch.solve(*each, structure=trellis.Structure([2] * 3)), given
    )


def test_factors_of_tensors_give_tensors_and_serve_scipy(rng, device):
    bands, b = stacked(rng, (), 3, 2), values(rng, (3, 2))
    lu = trellis.factor(*tensors(device, *bands), keep_matrix=False)
    assert_close(lu.solve(b).cpu().numpy(), trellis.solve(*bands, b))
    assert_close(lu.as_linear_operator() @ b.ravel(), trellis.solve(*bands, b).ravel())
    with torch.autograd.forward_ad.dual_level(), pytest.raises(ValueError, match="tangent"):
        lu.solve(torch.autograd.forward_ad.make_dual(*tensors(device, b, b)))
