"""A time step of rate equations."""

from __future__ import annotations

import dataclasses
from typing import Any, Literal, TypedDict, Unpack, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from trellis import _core
from trellis._arguments import Band, Like, Rates, Result, TensorLike, Vector, direction_of
from trellis._forms import Stacked, broadcast_batches
from trellis._libraries import Shape, common_type, library_of
from trellis._matrix import read_matrix, read_vectors
from trellis._outcomes import Outcomes, read_outcomes, tell
from trellis._structure import Structure


class StepOptions(TypedDict, total=False):
    structure: Structure | None
    rates: Rates


def _with_all_batch_axes(form: Stacked, before: Shape, dt: Shape) -> Stacked:
    """Each system is eliminated anew, so one that is shared may as well be repeated."""
    if before[-2:] != (form.block_rows, form.size):
        raise ValueError(f"before has shape {before}, but needs (..., {form.block_rows}, {form.size})")
    arrays = f"dt has shape {dt}, before {before}, and the matrix a {form}"
    batch_shape = broadcast_batches([form.batch_shape, before[:-2], dt], arrays)
    return dataclasses.replace(form, batch_shape=batch_shape, diagonal_shape=(*before, form.size))


@overload
def implicit_step(
    lower: Band,
    diagonal: Band,
    upper: Band,
    dt: ArrayLike | TensorLike,
    before: Like,
    *,
    return_outcomes: Literal[False] = False,
    **options: Unpack[StepOptions],
) -> Like: ...
@overload
def implicit_step(
    lower: Band,
    diagonal: Band,
    upper: Band,
    dt: ArrayLike | TensorLike,
    before: Like,
    *,
    return_outcomes: Literal[True],
    **options: Unpack[StepOptions],
) -> tuple[Like, Outcomes]: ...
@overload
def implicit_step(
    lower: Band,
    diagonal: Band,
    upper: Band,
    dt: ArrayLike | TensorLike,
    before: ArrayLike,
    *,
    return_outcomes: Literal[False] = False,
    **options: Unpack[StepOptions],
) -> NDArray[Any]: ...
@overload
def implicit_step(
    lower: Band,
    diagonal: Band,
    upper: Band,
    dt: ArrayLike | TensorLike,
    before: ArrayLike,
    *,
    return_outcomes: Literal[True],
    **options: Unpack[StepOptions],
) -> tuple[NDArray[Any], Outcomes]: ...
def implicit_step(
    lower: Band,
    diagonal: Band,
    upper: Band,
    dt: ArrayLike | TensorLike,
    before: Vector,
    *,
    structure: Structure | None = None,
    rates: Rates = "column_to_row",
    return_outcomes: bool = False,
) -> Result | tuple[Result, Outcomes]:
    """Take a backward Euler step of dn/dt = R n that loses no atoms: solve (I - dt R) after = before.

    For any dt no population is negative, and each has a small relative error, so their total is kept.

    Parameters
    ----------
    lower, diagonal, upper, structure, return_outcomes
        The real rates R, as for `solve`. The main diagonal is not read: it is minus the sum of the rates out.
    dt : float or array_like
        The time step, which broadcasts against the batch axes.
    before : array_like
        The populations: (..., N, n), or (unknowns,) or a RaggedArray if the matrix is ragged.
    rates : {"column_to_row", "row_to_column"}
        Entry (r, c) is the rate from state c to state r, or the other way, as in a Markov generator.

    Raises
    ------
    numpy.linalg.LinAlgError
        If a system has a rate, a population or a time step that is negative or not finite.
    """
    matrix = read_matrix(lower, diagonal, upper, structure, False, before)
    library, form, of_dt = matrix.library, matrix.form, library_of(dt)
    steps = of_dt.to_host(of_dt.convert(taken := of_dt.take("dt", dt), common_type(of_dt, [taken])))
    if steps.dtype.kind == "c":
        raise TypeError(f"dt must be real, not {steps.dtype}")
    populations: object = before
    if isinstance(form, Stacked):
        populations = array = library.take("before", before)
        form = matrix.form = _with_all_batch_axes(form, tuple(array.shape), steps.shape)
    elif steps.shape not in ((), (1,), form.batch_shape):
        raise ValueError(f"dt has shape {steps.shape}, but needs () or {form.batch_shape}")
    if steps.size != 1:
        steps = np.broadcast_to(steps, form.batch_shape)
    vectors = read_vectors(library, form, "before", populations)
    dtype = common_type(library, (*matrix.bands, vectors.array))
    after = vectors.new_result(dtype)
    *R, given, result = map(library.export, (*matrix.prepared(dtype), vectors.prepared(dtype), after))
    each, direction = np.array(steps, np.float64, order="C").ravel(), direction_of(rates)
    table = _core.implicit_step(form.compiled, form.periodic, R, given, result, each, direction, bool(return_outcomes))
    if return_outcomes:
        return vectors.restored(after), read_outcomes(table, form.batch_shape)
    tell(table, form.batch_shape, depth=2)
    return vectors.restored(after)
