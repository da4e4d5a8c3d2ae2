"""How the arrays of a call are shaped, and how they become what the compiled calls take."""

from __future__ import annotations

import dataclasses
import functools
import math
import operator
from collections.abc import Sequence

import numpy as np

from trellis import _core
from trellis._libraries import Array, NumPy, Shape
from trellis._structure import BORDER, Structure


@dataclasses.dataclass(slots=True)
class Placement:
    """Where a vector's elements go for the compiled calls, and how the result comes back."""

    shape: Shape
    """Of the result."""
    full: Shape
    """The same, with an axis for the columns even if there is one."""
    compiled: Shape
    shared: Shape = ()
    """Axes along which the matrix is the same, and which have become further columns."""
    is_lines: bool = False
    """Whether the compiled systems are all lines of one matrix."""

    def _last_axes(self) -> Shape:
        return tuple(range(-len(self.shared), 0))

    def flatten(self, library: NumPy, vector: Array) -> Array:
        if vector.shape != self.shape:
            vector = library.broadcast(vector, self.shape)
        if self.shared:
            vector = library.move_axes(vector.reshape(*self.full), self.shared, self._last_axes())
        return vector.reshape(*self.compiled)

    def restore(self, library: NumPy, result: Array) -> Array:
        if self.shared:
            kept = tuple(extent for axis, extent in enumerate(self.full) if axis not in self.shared)
            result = result.reshape(*kept, *(self.full[axis] for axis in self.shared))
            result = library.move_axes(result, self._last_axes(), self.shared)
        return result.reshape(*self.shape)


def broadcast_batches(shapes: Sequence[Shape], arrays: str) -> Shape:
    try:
        return np.broadcast_shapes(*shapes)
    except ValueError:
        raise ValueError(f"the batch axes do not broadcast: {arrays}") from None


@dataclasses.dataclass(slots=True, frozen=True, eq=False)
class Stacked:
    """Blocks of one size, in arrays of (..., block row, row, column).

    What follows from shapes alone is remembered, since working it out takes longer than a small solve.
    """

    batch_shape: Shape
    block_rows: int
    size: int
    periodic: bool
    diagonal_shape: Shape
    width: int | None = None
    """That of the border, whose arrays have been given an axis of one block row."""

    @staticmethod
    @functools.lru_cache
    def of(lower: Shape, diagonal: Shape, upper: Shape | None, periodic: bool) -> Stacked:
        shape = tuple(diagonal)
        if len(shape) < 3 or shape[-1] != shape[-2]:
            scalars = "; for scalars, add two axes with [..., None, None]"
            raise ValueError(f"diagonal has shape {shape}, but needs (..., N, n, n){scalars}")
        batch_shape, (rows, size) = shape[:-3], shape[-3:-1]
        beside = (rows if periodic or rows == 0 else rows - 1, size, size)
        above = lower if upper is None else upper
        if not lower == above == batch_shape + beside:
            shapes = tuple(lower), shape, tuple(above)
            arrays = "lower has shape {}, diagonal {} and upper {}".format(*shapes)
            needs = "lower and upper need"
            if upper is None:
                arrays, needs = "lower has shape {} and diagonal {}".format(*shapes[:2]), "lower needs"
            if not shapes[0][-3:] == shapes[2][-3:] == beside:
                wanted = ", ".join(map(str, beside))
                raise ValueError(f"{arrays}, but {needs} (..., {wanted}) with periodic={periodic}")
            batch_shape = broadcast_batches([each[:-3] for each in shapes], arrays)
        return Stacked(batch_shape, rows, size, periodic, shape)

    @functools.lru_cache  # noqa: B019 (it keeps a few integers alive)
    def with_border(self, *shapes: Shape) -> Stacked:
        """Return the form with a border of (right, bottom, corner), or of the last two."""
        length, corner = self.block_rows * self.size, shapes[-1]
        if len(corner) < 2 or corner[-1] != corner[-2]:
            raise ValueError(f"corner has shape {corner}, but needs (..., w, w)")
        width, named = corner[-1], dict(zip(BORDER[-len(shapes) :], shapes, strict=True))
        for name, wanted in ("right", (length, width)), ("bottom", (width, length)):
            if name in named and named[name][-2:] != wanted:
                raise ValueError(
                    f"{name} has shape {named[name]}, but diagonal has {self.diagonal_shape} and corner {corner}, so "
                    f"it needs (..., {wanted[0]}, {wanted[1]})"
                )
        arrays = "".join(f"{name} has shape {shape}, " for name, shape in named.items()) + f"and the matrix a {self}"
        batch_shape = broadcast_batches([self.batch_shape, *(shape[:-2] for shape in shapes)], arrays)
        return dataclasses.replace(self, batch_shape=batch_shape, width=width)

    @property
    def compiled(self) -> None:
        return None

    @property
    def unknowns(self) -> int:
        return math.prod(self.vector_shape)

    @property
    def vector_shape(self) -> Shape:
        if self.width is None:
            return (*self.batch_shape, self.block_rows, self.size)
        return (*self.batch_shape, self.block_rows * self.size + self.width)

    def is_like(self, other: Stacked | Flat) -> bool:
        sizes = operator.attrgetter("batch_shape", "block_rows", "size", "periodic", "width")
        return isinstance(other, Stacked) and sizes(self) == sizes(other)

    def __str__(self) -> str:
        border = "" if self.width is None else f" and a border of width {self.width}"
        return f"diagonal of shape {(*self.batch_shape, self.block_rows, self.size, self.size)}{border}"

    def flatten(self, library: NumPy, band: Array) -> Array:
        shape = tuple(band.shape)
        if shape[:-3] != self.batch_shape:
            band = library.broadcast(band, self.batch_shape + shape[-3:])
        return band if len(self.batch_shape) == 1 else band.reshape(math.prod(self.batch_shape), *shape[-3:])

    def _with_columns(self, name: str, shape: Shape) -> Shape:
        """Return the shape of a vector with an axis for its columns, if it fits."""
        if self.width is not None:
            axes, length = len(self.vector_shape), self.vector_shape[-1]
            full = shape if len(shape) > 1 and len(shape) != axes else (*shape, 1)
            if full[-2:-1] != (length,):
                raise ValueError(
                    f"{name} has shape {shape}, but the matrix has a {self}, so it needs (..., {length}) with {axes} "
                    f"axes, or (..., {length}, k)"
                )
            return full
        full = shape if len(shape) > 2 and len(shape) != len(self.diagonal_shape) - 1 else (*shape, 1)
        if full[-3:-1] != (self.block_rows, self.size):
            raise ValueError(
                f"{name} has shape {shape}, but diagonal has {self.diagonal_shape}, so it needs (..., {self.block_rows}"
                f", {self.size}) with {len(self.diagonal_shape) - 1} axes, or (..., {self.block_rows}, {self.size}, k)"
                "; for one matrix and many vectors, give the matrix a batch axis, as in diagonal[None]"
            )
        return full

    @functools.lru_cache  # noqa: B019 (it keeps a few integers alive)
    def place(self, name: str, shape: Shape, allows_lines: bool) -> Placement:
        given, systems = self._with_columns(name, shape), math.prod(self.batch_shape)
        inner = given[-3:] if self.width is None else given[-2:]
        rows = (systems, self.block_rows, self.size) if self.width is None else (self.unknowns,)
        if (batch := given[: -len(inner)]) == self.batch_shape:
            return Placement(shape, given, (*rows, inner[-1]))
        batch = broadcast_batches([self.batch_shape, batch], f"{name} has shape {shape}, and the matrix a {self}")
        full = batch + inner
        shape = full if given == shape else full[:-1]
        own = (1,) * (len(batch) - len(self.batch_shape)) + self.batch_shape
        shared = tuple(axis for axis, extent in enumerate(batch) if own[axis] != extent)
        copies = math.prod(batch[axis] for axis in shared)
        if shared and systems == 1 and allows_lines and self.width is None:
            return Placement(shape, full, (copies, *inner), is_lines=True)
        return Placement(shape, full, (*rows, inner[-1] * copies), shared)


@dataclasses.dataclass(slots=True)
class Flat:
    """Blocks one after another, in arrays of one axis."""

    structure: Structure

    @property
    def batch_shape(self) -> Shape:
        return self.structure.batch_shape

    @property
    def periodic(self) -> bool:
        return self.structure.periodic

    @property
    def compiled(self) -> _core.Structure:
        return self.structure._compiled

    @property
    def unknowns(self) -> int:
        return self.structure.unknowns

    @property
    def vector_shape(self) -> Shape:
        return (self.unknowns,)

    def is_like(self, other: Stacked | Flat) -> bool:
        return self == other

    def __str__(self) -> str:
        return repr(self.structure)

    def flatten(self, library: NumPy, band: Array) -> Array:
        return band

    def place(self, name: str, shape: Shape, allows_lines: bool) -> Placement:
        if len(shape) in (1, 2) and shape[0] == self.unknowns:
            full = (self.unknowns, math.prod(shape[1:]))
            return Placement(shape, full, full)
        # Nested lists look like a list of blocks, and may come with a vector of (block row, row).
        sizes, is_plain = self.structure.sizes, not self.batch_shape and self.structure.widths is None
        if is_plain and len(shape) in (2, 3) and len(sizes) == shape[0] and (sizes == shape[1]).all():
            full = (self.unknowns, math.prod(shape[2:]))
            return Placement(shape, full, full)
        raise ValueError(f"{name} has shape {shape}, but needs ({self.unknowns},) or ({self.unknowns}, k)")
