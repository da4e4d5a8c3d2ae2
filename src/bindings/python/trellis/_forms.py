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
from trellis._structure import Structure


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
            vector = library.move_axes(vector.reshape(self.full), self.shared, self._last_axes())
        return vector.reshape(self.compiled)

    def restore(self, library: NumPy, result: Array) -> Array:
        if self.shared:
            kept = tuple(extent for axis, extent in enumerate(self.full) if axis not in self.shared)
            result = result.reshape(kept + tuple(self.full[axis] for axis in self.shared))
            result = library.move_axes(result, self._last_axes(), self.shared)
        return result.reshape(self.shape)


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

    @staticmethod
    @functools.lru_cache
    def of(lower: Shape, diagonal: Shape, upper: Shape, periodic: bool) -> Stacked:
        shape = tuple(diagonal)
        if len(shape) < 3 or shape[-1] != shape[-2]:
            scalars = "; for scalars, add two axes with [..., None, None]"
            raise ValueError(f"diagonal has shape {shape}, but needs (..., N, n, n){scalars}")
        batch_shape, (rows, size) = shape[:-3], shape[-3:-1]
        beside = (rows if periodic or rows == 0 else rows - 1, size, size)
        if not lower == upper == batch_shape + beside:
            shapes = tuple(lower), shape, tuple(upper)
            arrays = "lower has shape {}, diagonal {} and upper {}".format(*shapes)
            if not shapes[0][-3:] == shapes[2][-3:] == beside:
                wanted = ", ".join(map(str, beside))
                raise ValueError(f"{arrays}, but lower and upper need (..., {wanted}) with periodic={periodic}")
            batch_shape = broadcast_batches([each[:-3] for each in shapes], arrays)
        return Stacked(batch_shape, rows, size, periodic, shape)

    @property
    def compiled(self) -> None:
        return None

    @property
    def unknowns(self) -> int:
        return math.prod(self.batch_shape) * self.block_rows * self.size

    def is_like(self, other: Stacked | Flat) -> bool:
        sizes = operator.attrgetter("batch_shape", "block_rows", "size", "periodic")
        return isinstance(other, Stacked) and sizes(self) == sizes(other)

    def __str__(self) -> str:
        return f"diagonal of shape {(*self.batch_shape, self.block_rows, self.size, self.size)}"

    def flatten(self, library: NumPy, band: Array) -> Array:
        shape = band.shape
        if shape[:-3] != self.batch_shape:
            band = library.broadcast(band, self.batch_shape + shape[-3:])
        return band if len(self.batch_shape) == 1 else band.reshape((math.prod(self.batch_shape), *shape[-3:]))

    @functools.lru_cache  # noqa: B019 (it keeps a few integers alive)
    def place(self, name: str, shape: Shape, allows_lines: bool) -> Placement:
        has_columns = len(shape) > 2 and len(shape) != len(self.diagonal_shape) - 1
        full = shape if has_columns else (*shape, 1)
        if full[-3:-1] != (self.block_rows, self.size):
            raise ValueError(
                f"{name} has shape {shape}, but diagonal has {self.diagonal_shape}, so it needs (..., {self.block_rows}"
                f", {self.size}) with {len(self.diagonal_shape) - 1} axes, or (..., {self.block_rows}, {self.size}, k)"
                "; for one matrix and many vectors, give the matrix a batch axis, as in diagonal[None]"
            )
        systems = math.prod(self.batch_shape)
        if full[:-3] == self.batch_shape:
            return Placement(shape, full, (systems, *full[-3:]))
        batch = broadcast_batches([self.batch_shape, full[:-3]], f"{name} has shape {shape}, and the matrix a {self}")
        full = batch + full[-3:]
        shape = full if has_columns else full[:-1]
        own = (1,) * (len(batch) - len(self.batch_shape)) + self.batch_shape
        shared = tuple(axis for axis, extent in enumerate(batch) if own[axis] != extent)
        copies = math.prod(batch[axis] for axis in shared)
        if shared and systems == 1 and allows_lines:
            return Placement(shape, full, (copies, *full[-3:]), is_lines=True)
        return Placement(shape, full, (systems, self.block_rows, self.size, full[-1] * copies), shared)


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
        sizes = self.structure.sizes
        if not self.batch_shape and len(shape) in (2, 3) and len(sizes) == shape[0] and (sizes == shape[1]).all():
            full = (self.unknowns, math.prod(shape[2:]))
            return Placement(shape, full, full)
        raise ValueError(f"{name} has shape {shape}, but needs ({self.unknowns},) or ({self.unknowns}, k)")
