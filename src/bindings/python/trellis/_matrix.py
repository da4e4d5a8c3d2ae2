"""Reads a matrix and its vectors in any of the forms that the public calls take."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Sequence
from typing import Any, NoReturn, cast

import numpy as np

from trellis._arguments import Result
from trellis._forms import Flat, Placement, Stacked
from trellis._libraries import Array, DType, NumPy, Shape, library_of
from trellis._ragged import RaggedArray
from trellis._structure import BORDER, Structure

Bands = Sequence[Array]


@dataclasses.dataclass(slots=True)
class Matrix:
    """Arrays of one library, whose shapes fit each other."""

    library: NumPy
    form: Stacked | Flat
    bands: Bands
    """Lower, diagonal and upper, and then any right, bottom and corner. A Hermitian one lacks upper and right."""

    def prepared(self, dtype: DType, copy: bool = False) -> Bands:
        """Return the bands as the compiled calls want them, but for `export`."""
        library, flatten = self.library, self.form.flatten
        return [flatten(library, library.convert(band, dtype, copy)) for band in self.bands]


def is_list_of_blocks(band: object) -> bool:
    if not isinstance(band, (list, tuple)) or not band:
        return False
    return len(getattr(band[0], "shape", None) or np.shape(band[0])) == 2


def _refuse_blocks(name: str, shapes: Sequence[Shape], structure: Structure) -> NoReturn:
    wanted = _shapes_in(structure, name)
    if len(shapes) != len(wanted):
        why = "(one for each system)" if name in BORDER else f"with periodic={structure.periodic}"
        raise ValueError(f"{name} has {len(shapes)} blocks, but needs {len(wanted)} {why}")
    k = next(k for k, shape in enumerate(shapes) if shape != wanted[k])
    raise ValueError(f"{name}[{k}] has shape {tuple(shapes[k])}, but needs {wanted[k]}")


# Making either of these takes longer than solving a short system.
@functools.lru_cache(maxsize=8)
def _one_system(sizes: Shape, periodic: bool) -> Structure:
    return Structure(np.array(sizes, np.int64), periodic=periodic)


@functools.lru_cache(maxsize=8)
def _with_widths(structure: Structure, batch_shape: Shape, widths: Shape) -> Structure:
    """Structures that differ in their batch shape alone are equal, so that is a part of the key."""
    return structure.with_widths(np.array(widths, np.int64))


@functools.lru_cache(maxsize=24)
def _shapes_in(structure: Structure, name: str) -> list[Shape]:
    return list(map(tuple, structure.block_shapes(name).tolist()))


def _flat_band(library: NumPy, name: str, band: object, structure: Structure) -> Array:
    if isinstance(band, RaggedArray):
        wanted = structure.block_shapes(name)
        if not (len(band) == len(wanted) == 0 or np.array_equal(band.shapes, wanted)):
            _refuse_blocks(name, [block.shape for block in band], structure)
        return library.take(name, band.values)
    if isinstance(band, (list, tuple)) and (not band or is_list_of_blocks(band)):
        blocks = [library.take(name, block) for block in band]
        if (shapes := [block.shape for block in blocks]) != _shapes_in(structure, name):
            _refuse_blocks(name, shapes, structure)
        # Single precision promotes nothing.
        return library.join(blocks) if blocks else library.empty((0,), np.dtype(np.float32))
    array = library.take(name, band)
    if array.shape != (structure.lengths[name],):
        if array.ndim == 3:
            return _flat_band(library, name, list(cast("Sequence[object]", array)), structure)
        raise ValueError(f"{name} has shape {tuple(array.shape)}, but needs ({structure.lengths[name]},)")
    return array


def _border_blocks(library: NumPy, name: str, given: object) -> object:
    """Return an array of a border as `_flat_band` takes it. A matrix alone is the block of one system."""
    if isinstance(given, RaggedArray) or is_list_of_blocks(given) or (isinstance(given, (list, tuple)) and not given):
        return given
    array = library.take(name, given)
    return [array] if array.ndim == 2 else array


def _widths_in(corner: object, systems: int) -> Shape:
    if isinstance(corner, RaggedArray):
        shapes = corner.shapes.tolist() if corner.shapes.ndim == 2 else []
    else:
        shapes = [np.shape(block) for block in cast("Sequence[Any]", corner)] if getattr(corner, "ndim", 3) == 3 else []
    if len(shapes) != systems or not all(shapes):
        raise ValueError(f"corner must have a 2-D block for each of the {systems} systems, or the structure its widths")
    return tuple(shape[0] for shape in shapes)


def _read_ragged(
    library: NumPy, bands: dict[str, object], border: dict[str, object], structure: Structure | None, periodic: bool
) -> Matrix:
    diagonal = bands["diagonal"]
    if structure is None and isinstance(diagonal, RaggedArray):
        sizes = diagonal.shapes[:, 0] if diagonal.shapes.ndim == 2 else diagonal.shapes
        structure = _one_system(tuple(sizes.tolist()), bool(periodic))
    elif structure is None:
        diagonal = [library.take("diagonal", block) for block in cast("Sequence[object]", diagonal)]
        structure = _one_system(tuple([block.shape[0] if block.ndim else 0 for block in diagonal]), bool(periodic))
    elif not isinstance(structure, Structure):
        raise TypeError(f"structure must be a trellis.Structure, not {type(structure).__name__}")
    elif periodic and not structure.periodic:
        raise ValueError("periodic is set, but the structure is open")
    border = {name: _border_blocks(library, name, given) for name, given in border.items()}
    if border and structure.widths is None:
        widths = _widths_in(border["corner"], len(structure.block_rows))
        structure = _with_widths(structure, structure.batch_shape, widths)
    elif not border and structure.widths is not None:
        raise ValueError("the structure has widths, but this call has no border")
    on = _flat_band(library, "diagonal", diagonal, structure)
    named = (bands | border).items()
    arrays = [on if name == "diagonal" else _flat_band(library, name, given, structure) for name, given in named]
    return Matrix(library, Flat(structure), arrays)


def _named_border(border: object, is_hermitian: bool) -> dict[str, object]:
    if not isinstance(border, (tuple, list)) or len(border) not in ((2, 3) if is_hermitian else (3,)):
        raise TypeError(f"border must be a tuple {'(bottom, corner)' if is_hermitian else '(right, bottom, corner)'}")
    names = BORDER[1:] if is_hermitian else BORDER
    return dict(zip(names, border[-len(names) :], strict=True))


def read_matrix(
    lower: object,
    diagonal: object,
    upper: object,
    structure: Structure | None,
    periodic: bool,
    vector: object = None,
    border: object = None,
    is_hermitian: bool = False,
) -> Matrix:
    """Return the matrix, in the library that it and `vector` come in. Of a Hermitian one, upper is not read."""
    if is_hermitian:
        upper = None
    elif upper is None:
        raise TypeError("upper is None, but only Cholesky factors do without it")
    parts = {} if border is None else _named_border(border, is_hermitian)
    is_listed = is_list_of_blocks(diagonal)
    if is_listed or structure is not None or isinstance(diagonal, RaggedArray):
        bands = {"lower": lower, "diagonal": diagonal} | ({} if is_hermitian else {"upper": upper})
        firsts = (each[0] if isinstance(each, (list, tuple)) and each else each for each in (bands | parts).values())
        library = library_of(*(cast("Sequence[object]", diagonal) if is_listed else (diagonal,)), *firsts, vector)
        return _read_ragged(library, bands, parts, structure, periodic)
    library = library_of(diagonal, lower, upper, vector, *parts.values())
    arrays = [library.take("lower", lower), library.take("diagonal", diagonal)]
    if not is_hermitian:
        arrays.append(library.take("upper", upper))
    form = Stacked.of(arrays[0].shape, arrays[1].shape, None if is_hermitian else arrays[2].shape, bool(periodic))
    if parts:
        taken = [library.take(name, given) for name, given in parts.items()]
        form = form.with_border(*(tuple(array.shape) for array in taken))
        arrays += [array.reshape(*array.shape[:-2], 1, *array.shape[-2:]) for array in taken]
    return Matrix(library, form, arrays)


@dataclasses.dataclass(slots=True)
class Vectors:
    """A right-hand side, or any vector whose result has its form."""

    library: NumPy
    array: Array
    placement: Placement
    ragged: RaggedArray | None

    def prepared(self, dtype: DType) -> Array:
        return self.placement.flatten(self.library, self.library.convert(self.array, dtype))

    def new_result(self, dtype: DType) -> Array:
        return self.library.empty(self.placement.compiled, dtype)

    def restored(self, result: Array) -> Result:
        array = self.placement.restore(self.library, result)
        if self.ragged is None:
            return cast(Result, array)
        return RaggedArray(self.library.to_host(array), self.ragged.shapes)


def read_vectors(library: NumPy, form: Stacked | Flat, name: str, given: object, allows_lines: bool = False) -> Vectors:
    ragged = given if isinstance(given, RaggedArray) else None
    if ragged is not None:
        if not isinstance(form, Flat):
            raise TypeError(f"{name} is a RaggedArray, but the matrix is not ragged")
        structure = form.structure
        is_by_block_row = structure.widths is None and np.array_equal(ragged.shapes, structure.sizes)
        if not (is_by_block_row or np.array_equal(ragged.shapes, np.diff(structure.system_offsets))):
            parts = "block row, or for each system," if structure.widths is None else "system"
            raise ValueError(f"{name} must have a vector for each {parts} of {form}")
    array = library.take(name, given if ragged is None else ragged.values)
    return Vectors(library, array, form.place(name, tuple(array.shape), allows_lines), ragged)
