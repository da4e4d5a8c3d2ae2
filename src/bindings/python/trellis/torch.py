"""A solve that PyTorch can differentiate.

For x = inv(A) b and a gradient g of x, that of b is y = inv(A)^H g, from the same factors, and that of A is -y x^H
within its blocks.
"""

from __future__ import annotations

from typing import Any, Unpack, cast

import torch

from trellis._arguments import FactorOptions
from trellis._factorization import Factorization, factor
from trellis._forms import Flat
from trellis._libraries import common_type, library_of
from trellis._structure import SIDES

__all__ = ["solve"]


def _band_gradient(lu: Factorization, band: str, shape: torch.Size, y: torch.Tensor, x: torch.Tensor) -> torch.Tensor:
    """Return -y x^H within one band. Both have an axis for the columns."""
    form, side = lu._form, SIDES[band]
    if isinstance(form, Flat):
        rows, columns = (torch.as_tensor(each, device=x.device) for each in form.structure.coordinates(band))
        return -(y[rows] * x[columns].conj()).sum(-1).reshape(shape)
    if form.periodic or side == 0:
        return -y @ x.roll(-side, -3).mH
    later, earlier = slice(1, None), slice(None, -1)
    return -y[..., later if side < 0 else earlier, :, :] @ x[..., earlier if side < 0 else later, :, :].mH


class _Solve(torch.autograd.Function):
    """x = inv(A) b, or with `is_adjoint` inv(A)^H b. Each is the other's derivative, so there are all orders."""

    @staticmethod
    def forward(ctx: Any, lu: Factorization, is_adjoint: bool, b: torch.Tensor, *bands: torch.Tensor) -> torch.Tensor:
        x = lu.solve(b, "H" if is_adjoint else "N")
        ctx.lu, ctx.is_adjoint, ctx.shape_of_b = lu, is_adjoint, b.shape
        ctx.save_for_backward(x, *bands)
        return x

    @staticmethod
    def backward(ctx: Any, *gradients: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        x, *bands = ctx.saved_tensors
        y = _apply(ctx.lu, not ctx.is_adjoint, gradients[0], *bands)
        left, right = (x, y) if ctx.is_adjoint else (y, x)
        of_bands = (
            _band_gradient(ctx.lu, name, band.shape, left, right).sum_to_size(band.shape) if is_needed else None
            for name, band, is_needed in zip(SIDES, bands, ctx.needs_input_grad[3:], strict=True)
        )
        return None, None, y.sum_to_size(ctx.shape_of_b), *of_bands


def _apply(lu: Factorization, is_adjoint: bool, b: torch.Tensor, *bands: torch.Tensor) -> torch.Tensor:
    return cast(torch.Tensor, cast(Any, _Solve).apply(lu, is_adjoint, b, *bands))


def solve(
    lower: torch.Tensor, diagonal: torch.Tensor, upper: torch.Tensor, b: torch.Tensor, **options: Unpack[FactorOptions]
) -> torch.Tensor:
    """Solve as `trellis.solve` does, with gradients for all four tensors.

    The matrix is three tensors of blocks, or three flat ones with a `structure`. The backward pass takes one
    transposed solve, and factors nothing.
    """
    if "border" in options:
        raise TypeError("trellis.torch.solve takes no border; trellis.solve does, without gradients")
    given = lower, diagonal, upper, b
    for name, tensor in zip((*SIDES, "b"), given, strict=True):
        if not isinstance(tensor, torch.Tensor):
            raise TypeError(f"{name} must be a tensor, not {type(tensor).__name__}")
    dtype = getattr(torch, common_type(library_of(b), given).name)
    *bands, b = (tensor.to(dtype) for tensor in given)
    lu = factor(bands[0].detach(), bands[1].detach(), bands[2].detach(), keep_matrix=False, **options)
    placement = lu._form.place("b", tuple(b.shape), allows_lines=False)
    return _apply(lu, False, b.expand(placement.shape).reshape(placement.full), *bands).reshape(placement.shape)
