"""The sizes of a ragged batch, and where each block and entry of its flat arrays belongs."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from trellis import _core
from trellis._ragged import LARGEST_SIZE, Indices, RaggedArray, integers, read_only, starts

SIDES = {"lower": -1, "diagonal": 0, "upper": 1}
BORDER = ("right", "bottom", "corner")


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
    widths : int or (systems,) array_like of int, optional
        Gives each system a border of so many more unknowns, which come last in it. The border is three more flat
        arrays, "right", "bottom" and "corner", each with a row-major block for each system.

    Attributes
    ----------
    batch_shape : tuple
        () for one system, and otherwise (systems,).
    unknowns : int
        Of all systems, with their borders: the length of a vector.
    lengths : dict
        The length of each flat array, by its name: "lower", "diagonal" and "upper", and then those of any border.
    """

    def __init__(
        self,
        sizes: ArrayLike | RaggedArray,
        block_rows: ArrayLike | None = None,
        *,
        periodic: bool = False,
        widths: ArrayLike | None = None,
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
        self.widths: Indices | None = None
        if widths is not None:
            each = integers("widths", widths, LARGEST_SIZE)
            if each.shape not in ((), self.block_rows.shape):
                raise ValueError(f"widths has shape {each.shape}, but needs () or {self.block_rows.shape}")
            self.widths = np.broadcast_to(each, self.block_rows.shape)
            self._compiled = self._compiled.with_border(self.widths.astype(np.int32))
        self.unknowns, *lengths = self._compiled.lengths()
        self.lengths = dict(zip(SIDES if widths is None else (*SIDES, *BORDER), lengths, strict=False))
        self._block_shapes: dict[str, Indices] = {}

    @functools.cached_property
    def first_unknowns(self) -> Indices:
        """Where each block row begins in a vector, and then the vector's length."""
        if self.widths is None:
            return read_only(starts(self.sizes))
        return read_only(starts(self.sizes) + np.repeat(starts(self.widths), np.append(self.block_rows, 1)))

    @functools.cached_property
    def system_offsets(self) -> Indices:
        """Where each system begins in a vector, and then the vector's length."""
        offsets = starts(self.sizes)[starts(self.block_rows)]
        return read_only(offsets if self.widths is None else offsets + starts(self.widths))

    def with_widths(self, widths: ArrayLike | None) -> Structure:
        """Return the same systems with borders of these widths, or with none."""
        block_rows = self.block_rows if self.batch_shape else None
        return Structure(self.sizes, block_rows, periodic=self.periodic, widths=widths)

    def neighbours(self, band: str) -> Indices:
        """Return the block row that each couples to in "lower", "diagonal" or "upper", or -1, through the batch."""
        first = np.repeat(starts(self.block_rows)[:-1], self.block_rows)
        length = np.repeat(self.block_rows, self.block_rows)
        beside = np.arange(len(self.sizes)) - first + SIDES[band]
        if self.periodic:
            beside %= length
        return np.where((beside >= 0) & (beside < length), first + beside, -1)

    def _blocks(self, band: str) -> tuple[Indices, Indices]:
        """Return the (blocks, 2) places of the first entries in a flat array, as indices of a vector, and shapes."""
        if band in BORDER and self.widths is not None:
            first = np.stack([self.system_offsets[:-1], self.system_offsets[1:] - self.widths], axis=1)
            extents = np.stack([first[:, 1] - first[:, 0], self.widths], axis=1)
            chosen = [int(band != "right"), int(band != "bottom")]
            return first[:, chosen], extents[:, chosen]
        neighbours = self.neighbours(band)
        rows = np.flatnonzero(neighbours >= 0)
        pairs = np.stack([rows, neighbours[rows]], axis=1)
        return self.first_unknowns[pairs], self.sizes[pairs]

    def block_shapes(self, band: str) -> Indices:
        """Return the (blocks, 2) shapes in one of the arrays that `lengths` names, as RaggedArray takes them."""
        if band not in self._block_shapes:
            self._block_shapes[band] = read_only(self._blocks(band)[1])
        return self._block_shapes[band]

    def coordinates(self, band: str) -> tuple[Indices, Indices]:
        """Return the row and column of each entry of a flat array, as indices of a vector."""
        first, shapes = self._blocks(band)
        counts = shapes[:, 0] * shapes[:, 1]
        block = np.repeat(np.arange(len(counts)), counts)
        down, across = np.divmod(np.arange(len(block)) - starts(counts)[block], shapes[block, 1])
        return first[block, 0] + down, first[block, 1] + across

    def __eq__(self, other: object) -> bool:
        return self is other or (
            isinstance(other, Structure)
            and self.periodic == other.periodic
            and np.array_equal(self.block_rows, other.block_rows)
            and np.array_equal(self.sizes, other.sizes)
            and (self.widths is None) == (other.widths is None)
            and np.array_equal(self.system_offsets, other.system_offsets)
        )

    def __hash__(self) -> int:
        return hash((self.periodic, self.unknowns, len(self.sizes)))

    def __reduce__(self) -> tuple[Callable[..., Structure], tuple[Indices, Indices | None]]:
        make = functools.partial(Structure, periodic=self.periodic, widths=self.widths)
        return make, (self.sizes, self.block_rows if self.batch_shape else None)

    def __repr__(self) -> str:
        kind = "periodic systems" if self.periodic else "systems" if self.widths is None else "bordered systems"
        return f"<Structure of {len(self.block_rows)} {kind}, {len(self.sizes)} block rows, {self.unknowns} unknowns>"
