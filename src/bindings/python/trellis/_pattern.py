"""Makes new arrays with the pattern of a matrix, and returns them in the form that it came in."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, Literal, TypeAlias, cast

import numpy as np

from trellis._forms import Flat, Stacked
from trellis._libraries import Array, DType, NumPy, Shape
from trellis._matrix import Bands, is_list_of_blocks
from trellis._ragged import RaggedArray, starts
from trellis._structure import SIDES, Structure

Style: TypeAlias = Literal["list", "ragged", "flat", "block", "stack"]


def _style_of(given: object) -> Style:
    if isinstance(given, RaggedArray):
        return "ragged"
    if isinstance(given, (list, tuple)) and (not given or is_list_of_blocks(given)):
        return "list"
    axes = len(getattr(given, "shape", None) or np.shape(cast(Any, given)))
    return "flat" if axes == 1 else "block" if axes == 2 else "stack"


def _in_style(library: NumPy, flat: Array, style: Style, structure: Structure, name: str) -> object:
    if style == "flat":
        return flat
    shapes = structure.block_shapes(name)
    if style == "ragged":
        return RaggedArray(library.to_host(flat), shapes)
    if style == "list":
        first = starts(shapes[:, 0] * shapes[:, 1]).tolist()
        return [cast(Any, flat)[first[k] : first[k + 1]].reshape(shape) for k, shape in enumerate(shapes.tolist())]
    # Beside a single block row, an empty stack still has that row's size.
    block = tuple(shapes[0].tolist()) if len(shapes) else (int(structure.sizes.max(initial=0)),) * 2
    return flat.reshape(*block) if style == "block" else flat.reshape(len(shapes), *block)


class Pattern:
    """The shapes of all arrays of a matrix, those above the diagonal too. It keeps none of them alive."""

    def __init__(
        self, form: Stacked | Flat, bands: Sequence[object], border: Sequence[object] | None, is_hermitian: bool
    ) -> None:
        """Take the arrays as the user gave them. Those above a Hermitian matrix's diagonal follow those below."""
        self._form = form
        self._styles: dict[str, Style] = {}
        if isinstance(form, Flat):
            given = [bands[0], bands[1], bands[0 if is_hermitian else 2]]
            if border is not None:
                given += [border[-2 if is_hermitian else -3], *border[-2:]]
            self._styles = dict(zip(form.structure.lengths, map(_style_of, given), strict=True))

    def new_arrays(self, library: NumPy, dtype: DType) -> Bands:
        """Return them as the compiled calls want them, but for `export`."""
        form = self._form
        if isinstance(form, Flat):
            return [library.empty((length,), dtype) for length in form.structure.lengths.values()]
        rows, n, width = form.block_rows, form.size, form.width
        beside = (rows if form.periodic else max(rows - 1, 0), n, n)
        shapes: list[Shape] = [beside, (rows, n, n), beside]
        if width is not None:
            shapes += [(1, rows * n, width), (1, width, rows * n), (1, width, width)]
        return [library.empty((math.prod(form.batch_shape), *shape), dtype) for shape in shapes]

    def restored(self, library: NumPy, arrays: Bands) -> tuple[Any, ...]:
        form = self._form
        if isinstance(form, Flat):
            return tuple(
                _in_style(library, array, style, form.structure, name)
                for (name, style), array in zip(self._styles.items(), arrays, strict=True)
            )
        own = (array.shape[1 if k < len(SIDES) else 2 :] for k, array in enumerate(arrays))
        return tuple(array.reshape(*form.batch_shape, *shape) for array, shape in zip(arrays, own, strict=True))
