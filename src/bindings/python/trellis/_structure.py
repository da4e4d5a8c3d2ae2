"""The sizes of a ragged batch, and where each block and entry of its flat arrays belongs."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from trellis import _core
from trellis._ragged import LARGEST_SIZE, Indices, RaggedArray, integers, read_only, starts

SIDES = {"lower": -1, "diagonal": 0, "upper": 1}


class Structure:
    """The sizes of a batch in which each system has its own length, and each block row its own size.

    Its matrix is three flat arrays, of the lower, diagonal and upper blocks. Each holds row-major blocks one after
    another, system after system. A system of N block rows has N - 1 lower and upper blocks, or N if it is periodic.

    Parameters
    ----------
    sizes : array_like of int, list of lists, or RaggedArray
        The size of each block row. With one axis and no `block_rows` it is one system; otherwise a system is a row.
    block_rows : (systems,) array_like of int, optional
        How many of the flat `sizes` belong to each system.
    periodic : bool
        Whether the first lower block of each system couples to its last block row, and the last upper to its first.

    Attributes
    ----------
    batch_shape : tuple
        () for one system, and otherwise (systems,).
    unknowns : int
        Of all systems: the length of a vector.
    lengths : dict
        The length of each flat array, by its name: "lower", "diagonal" and "upper".
    """

    def __init__(
        self, sizes: ArrayLike | RaggedArray, block_rows: ArrayLike | None = None, *, periodic: bool = False
    ) -> None:
        if block_rows is None and isinstance(sizes, Sequence) and len(sizes) and np.ndim(sizes[0]) == 1:
            sizes = RaggedArray.from_blocks(sizes)
        if isinstance(sizes, RaggedArray):
            if block_rows is not None or sizes.shapes.ndim != 1:
                raise ValueError("a RaggedArray of sizes must hold a vector for each system, and takes no block_rows")
            block_rows = sizes.shapes
        given = integers("sizes", sizes.values if isinstance(sizes, RaggedArray) else sizes, LARGEST_SIZE)
        if given.ndim == 2 and block_rows is None:
            given, block_rows = given.ravel(), np.full(len(given), given.shape[-1])
        self.sizes = given
        self.block_rows = integers("block_rows", [given.size] if block_rows is None else block_rows, LARGEST_SIZE)
        if self.block_rows.ndim != 1 or given.shape != (self.block_rows.sum(),):
            raise ValueError(
                f"sizes has shape {given.shape} and block_rows {self.block_rows.shape}, but each needs one axis, and "
                f"there must be a size for each of the {self.block_rows.sum()} block rows"
            )
        self.batch_shape: tuple[int, ...] = () if block_rows is None else self.block_rows.shape
        self.periodic = bool(periodic)
        self._compiled = _core.Structure(self.block_rows, given.astype(np.int32), self.periodic)
        self.unknowns, *lengths = self._compiled.lengths()
        self.lengths = dict(zip(SIDES, lengths, strict=True))
        self._block_shapes: dict[str, Indices] = {}

    @functools.cached_property
    def first_unknowns(self) -> Indices:
        """Where each block row begins in a vector, and then the vector's length."""
        return read_only(starts(self.sizes))

    def neighbours(self, band: str) -> Indices:
        """Return the block row that each couples to in "lower", "diagonal" or "upper", or -1, through the batch."""
        first = np.repeat(starts(self.block_rows)[:-1], self.block_rows)
        length = np.repeat(self.block_rows, self.block_rows)
        beside = np.arange(len(self.sizes)) - first + SIDES[band]
        if self.periodic:
            beside %= length
        return np.where((beside >= 0) & (beside < length), first + beside, -1)

    def _pairs(self, band: str) -> tuple[Indices, Indices]:
        neighbours = self.neighbours(band)
        rows = np.flatnonzero(neighbours >= 0)
        return rows, neighbours[rows]

    def block_shapes(self, band: str) -> Indices:
        """Return the (blocks, 2) shapes in "lower", "diagonal" or "upper", as RaggedArray takes them."""
        if band not in self._block_shapes:
            self._block_shapes[band] = read_only(self.sizes[np.stack(self._pairs(band), axis=1)])
        return self._block_shapes[band]

    def coordinates(self, band: str) -> tuple[Indices, Indices]:
        """Return the row and column of each entry of a flat array, as indices of a vector."""
        rows, columns = self._pairs(band)
        counts = self.sizes[rows] * self.sizes[columns]
        block = np.repeat(np.arange(len(rows)), counts)
        down, across = np.divmod(np.arange(len(block)) - starts(counts)[block], self.sizes[columns][block])
        return self.first_unknowns[rows][block] + down, self.first_unknowns[columns][block] + across

    def __eq__(self, other: object) -> bool:
        return self is other or (
            isinstance(other, Structure)
            and self.periodic == other.periodic
            and np.array_equal(self.block_rows, other.block_rows)
            and np.array_equal(self.sizes, other.sizes)
        )

    def __hash__(self) -> int:
        return hash((self.periodic, self.unknowns, len(self.sizes)))

    def __reduce__(self) -> tuple[Callable[..., Structure], tuple[Indices, Indices | None]]:
        make = functools.partial(Structure, periodic=self.periodic)
        return make, (self.sizes, self.block_rows if self.batch_shape else None)

    def __repr__(self) -> str:
        kind = "periodic systems" if self.periodic else "systems"
        return f"<Structure of {len(self.block_rows)} {kind}, {len(self.sizes)} block rows, {self.unknowns} unknowns>"
