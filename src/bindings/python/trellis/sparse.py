"""Converts block-tridiagonal matrices from and to those of scipy.sparse."""

from __future__ import annotations

import math
from typing import Any, Literal, TypeAlias, cast, overload

import numpy as np
import scipy.sparse
from numpy.typing import ArrayLike, NDArray

from trellis._arguments import Band
from trellis._forms import Flat
from trellis._libraries import common_type
from trellis._matrix import read_matrix
from trellis._ragged import RaggedArray, starts
from trellis._structure import SIDES, Structure

__all__ = ["from_sparse", "to_sparse"]

_Sparse: TypeAlias = "scipy.sparse.sparray[Any] | scipy.sparse.spmatrix[Any] | NDArray[Any]"
_Outside: TypeAlias = Literal["raise", "drop"]
_Dense: TypeAlias = tuple[NDArray[Any], NDArray[Any], NDArray[Any]]
_Ragged: TypeAlias = tuple[RaggedArray, RaggedArray, RaggedArray]


def to_sparse(
    lower: Band, diagonal: Band, upper: Band, *, structure: Structure | None = None, periodic: bool = False
) -> scipy.sparse.csr_array[Any]:
    """Return the matrix, with the systems of a batch along its diagonal. The arguments are those of `trellis.solve`."""
    matrix = read_matrix(lower, diagonal, upper, structure, periodic)
    form = matrix.form
    if isinstance(form, Flat):
        structure = form.structure
    else:
        structure = Structure(np.full((math.prod(form.batch_shape), form.block_rows), form.size), periodic=periodic)
    values = np.concatenate(
        [matrix.library.to_host(band).ravel() for band in matrix.prepared(common_type(matrix.library, matrix.bands))]
    )
    rows, columns = np.concatenate([structure.coordinates(name) for name in SIDES], axis=1)
    return scipy.sparse.csr_array((values, (rows, columns)), shape=(structure.unknowns, structure.unknowns))


def _structure_for(shape: tuple[int, ...], blocks: int | ArrayLike | Structure, periodic: bool) -> Structure:
    if isinstance(blocks, int | np.integer):
        blocks = int(blocks)
        if blocks < 1 or shape[0] % blocks:
            raise ValueError(f"the matrix has shape {shape}, which blocks of size {blocks} do not divide")
        blocks = np.full(shape[0] // blocks, blocks)
    structure = blocks if isinstance(blocks, Structure) else Structure(blocks, periodic=periodic)
    if periodic and not structure.periodic:
        raise ValueError("periodic is set, but the structure is open")
    if structure.widths is not None:
        raise ValueError("the structure has widths, but from_sparse gives no border")
    if shape != (structure.unknowns, structure.unknowns):
        raise ValueError(f"the matrix has shape {shape}, but the blocks have {structure.unknowns} rows and columns")
    return structure


@overload
def from_sparse(matrix: _Sparse, blocks: int, *, periodic: bool = False, outside: _Outside = "raise") -> _Dense: ...
@overload
def from_sparse(
    matrix: _Sparse, blocks: ArrayLike | Structure, *, periodic: bool = False, outside: _Outside = "raise"
) -> _Ragged: ...
def from_sparse(
    matrix: _Sparse, blocks: int | ArrayLike | Structure, *, periodic: bool = False, outside: _Outside = "raise"
) -> _Dense | _Ragged:
    """Return the lower, diagonal and upper blocks of a square matrix, as `trellis.solve` takes them.

    Parameters
    ----------
    matrix : sparse array or matrix, in any format
    blocks : int, array_like of int, or Structure
        One size for all blocks, which gives arrays of (block row, row, column). The size of each, or the structure of
        a batch whose systems lie along the diagonal, gives RaggedArrays.
    periodic : bool
        Whether the corner blocks belong to the matrix.
    outside : {"raise", "drop"}
        What to do with an entry outside the blocks that is not zero. Dropping them makes a preconditioner.
    """
    if outside not in ("raise", "drop"):
        raise ValueError(f"outside is {outside!r}, but must be 'raise' or 'drop'")
    entries = scipy.sparse.coo_array(cast(Any, matrix), copy=True)
    structure = _structure_for(entries.shape, blocks, periodic)
    entries.sum_duplicates()
    sizes, first = structure.sizes, structure.first_unknowns
    block_of = np.repeat(np.arange(len(sizes)), sizes)
    i, j = block_of[entries.row], block_of[entries.col]
    within = (entries.row - first[i]) * sizes[j] + entries.col - first[j]
    is_left = entries.data != 0
    bands = {}
    # In a ring of one or two block rows, several bands have the same place. The first takes the entry.
    for name in ("diagonal", "lower", "upper"):
        neighbours = structure.neighbours(name)
        offsets = starts(np.where(neighbours >= 0, sizes * sizes[neighbours], 0))
        is_taken = is_left & (neighbours[i] == j)
        is_left &= ~is_taken
        bands[name] = np.zeros(offsets[-1], entries.dtype)
        bands[name][offsets[i[is_taken]] + within[is_taken]] = entries.data[is_taken]
    if outside == "raise" and is_left.any():
        k = int(np.argmax(is_left))
        raise ValueError(
            f"entry ({entries.row[k]}, {entries.col[k]}) lies in block ({i[k]}, {j[k]}), outside the three diagonals, "
            f"and so do {np.count_nonzero(is_left) - 1} more; outside='drop' leaves them out"
        )
    if isinstance(blocks, int | np.integer):
        shape = (-1, int(blocks), int(blocks))
        return bands["lower"].reshape(shape), bands["diagonal"].reshape(shape), bands["upper"].reshape(shape)
    lower, diagonal, upper = (RaggedArray(bands[name], structure.block_shapes(name)) for name in SIDES)
    return lower, diagonal, upper
