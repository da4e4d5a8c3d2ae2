"""Blocks of different shapes in one flat array."""

from __future__ import annotations

import operator
from collections.abc import Iterable, Iterator
from typing import Any, SupportsIndex

import numpy as np
from numpy.typing import ArrayLike, NDArray

Indices = NDArray[np.int64]
LARGEST_SIZE = 2**31 - 1


def integers(name: str, given: ArrayLike, most: int) -> Indices:
    """Return a read-only copy of whole numbers, which must run from 0 to `most`."""
    array = np.asarray(given)
    if array.size and array.dtype.kind not in "iu":
        raise TypeError(f"{name} must hold integers, not {array.dtype}")
    if array.size and (array.min() < 0 or array.max() > most):
        place = np.argwhere((array < 0) | (array > most))[0].tolist()
        raise ValueError(f"{name}{place} is {array[tuple(place)]}; it runs from 0 to {most}")
    return read_only(array.astype(np.int64, order="C"))


def unmasked(name: str, given: object) -> NDArray[Any]:
    """Return an array, which must not lose a mask in becoming one."""
    if np.ma.is_masked(given):
        raise ValueError(f"{name} has masked entries, which a solve would not heed")
    try:
        return np.asarray(given)
    except ValueError:
        raise ValueError(f"{name} is not an array of one shape; RaggedArray.from_blocks takes a ragged list") from None


def read_only(array: Indices) -> Indices:
    array.flags.writeable = False
    return array


def starts(counts: Indices) -> Indices:
    """Return where each run of `counts` begins, and then their end."""
    return np.concatenate(([0], np.cumsum(counts, dtype=np.int64)))


class RaggedArray:
    """Vectors or matrices of different shapes, one after another in a flat array.

    `array[k]` is block k, as a view: writing to it changes `values`.

    Parameters
    ----------
    values : (total,) array_like
        The blocks' elements. Matrices are row-major. It is not copied.
    shapes : (blocks,) or (blocks, 2) array_like of int
        The length of each vector, or the rows and columns of each matrix.

    Attributes
    ----------
    offsets : (blocks + 1,) ndarray
        Block k is `values[offsets[k]:offsets[k + 1]]`.
    """

    def __init__(self, values: ArrayLike, shapes: ArrayLike) -> None:
        self.values: NDArray[Any] = unmasked("values", values)
        self.shapes = integers("shapes", shapes, LARGEST_SIZE)
        if self.shapes.ndim == 0 or self.shapes.shape[1:] not in ((), (2,)):
            raise ValueError(f"shapes has shape {self.shapes.shape}, but needs (blocks,) or (blocks, 2)")
        counts = self.shapes if self.shapes.ndim == 1 else self.shapes[:, 0] * self.shapes[:, 1]
        # In floating point, a sum that is far too large cannot wrap around to the right one.
        if self.values.shape != (total := counts.sum(dtype=np.float64),):
            raise ValueError(f"values has shape {self.values.shape}, but the blocks need ({total:.0f},)")
        self.offsets = read_only(starts(counts))

    @classmethod
    def from_offsets(cls, values: ArrayLike, offsets: ArrayLike) -> RaggedArray:
        """Make vectors, of which number k is `values[offsets[k]:offsets[k + 1]]`. Nothing is copied."""
        flat = unmasked("values", values)
        if flat.ndim != 1:
            raise ValueError(f"values has shape {flat.shape}, but needs one axis")
        ends = integers("offsets", offsets, len(flat))
        if ends.ndim != 1 or len(ends) == 0:
            raise ValueError(f"offsets has shape {ends.shape}, but needs (blocks + 1,)")
        lengths = np.diff(ends)
        if (lengths < 0).any():
            k = int(np.argmax(lengths < 0))
            raise ValueError(f"offsets must not decrease, but offsets[{k}] is {ends[k]} and the next {ends[k + 1]}")
        return cls(flat[ends[0] : ends[-1]], lengths)

    @classmethod
    def from_blocks(cls, blocks: Iterable[ArrayLike]) -> RaggedArray:
        """Copy vectors, or matrices, into one array."""
        arrays = [unmasked("a block", block) for block in blocks]
        for k, array in enumerate(arrays):
            if array.ndim != arrays[0].ndim or array.ndim not in (1, 2):
                raise ValueError(f"block {k} has shape {array.shape}, but all must have one axis, or all two")
        # An empty list would make integers floating.
        filled = [array.ravel() for array in arrays if array.size]
        shapes = [array.shape if array.ndim == 2 else len(array) for array in arrays]
        return cls(np.concatenate(filled) if filled else np.empty(0), np.array(shapes, dtype=np.int64))

    @property
    def dtype(self) -> np.dtype[Any]:
        """The type of the elements."""
        return self.values.dtype

    def __len__(self) -> int:
        return len(self.shapes)

    def __getitem__(self, block: SupportsIndex) -> NDArray[Any]:
        k = operator.index(block)
        if not -len(self) <= k < len(self):
            raise IndexError(f"asked for block {k} of {len(self)}")
        k %= len(self)
        return self.values[self.offsets[k] : self.offsets[k + 1]].reshape(self.shapes[k])

    def __iter__(self) -> Iterator[NDArray[Any]]:
        return (self[k] for k in range(len(self)))

    def __repr__(self) -> str:
        return f"<RaggedArray of {len(self)} blocks, {self.values.size} {self.dtype} in all>"
