"""Reads a matrix and its vectors in any of the forms that the public calls take."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Sequence
from typing import NoReturn, cast

import numpy as np

from trellis._arguments import Result
from trellis._forms import Flat, Placement, Stacked
from trellis._libraries import Array, DType, NumPy, Shape, library_of
from trellis._ragged import RaggedArray
from trellis._structure import Structure

Bands = Sequence[Array]


@dataclasses.dataclass(slots=True)
class Matrix:
    """Three arrays of one library, whose shapes fit each other."""

    library: NumPy
    form: Stacked | Flat
    bands: Bands

    def prepared(self, dtype: DType, copy: bool = False) -> Bands:
        """Return the bands as the compiled calls want them, but for `export`."""
        library, flatten = self.library, self.form.flatten
        return [flatten(library, library.convert(band, dtype, copy)) for band in self.bands]


def _is_list_of_blocks(band: object) -> bool:
    if not isinstance(band, (list, tuple)) or not band:
        return False
    return len(getattr(band[0], "shape", None) or np.shape(band[0])) == 2


def _refuse_blocks(name: str, shapes: Sequence[Shape], structure: Structure) -> NoReturn:
    wanted = _shapes_in(structure, name)
    if len(shapes) != len(wanted):
        raise ValueError(f"{name} has {len(shapes)} blocks, but needs {len(wanted)} with periodic={structure.periodic}")
    k = next(k for k, shape in enumerate(shapes) if shape != wanted[k])
    raise ValueError(f"{name}[{k}] has shape {tuple(shapes[k])}, but needs {wanted[k]}")


# Making either of these takes longer than solving a short system.
@functools.lru_cache(maxsize=8)
def _one_system(sizes: Shape, periodic: bool) -> Structure:
    return Structure(np.array(sizes, np.int64), periodic=periodic)


@functools.lru_cache(maxsize=24)
def _shapes_in(structure: Structure, name: str) -> list[Shape]:
    return list(map(tuple, structure.block_shapes(name).tolist()))


def _flat_band(library: NumPy, name: str, band: object, structure: Structure) -> Array:
    if isinstance(band, RaggedArray):
        wanted = structure.block_shapes(name)
        if not (len(band) == len(wanted) == 0 or np.array_equal(band.shapes, wanted)):
            _refuse_blocks(name, [block.shape for block in band], structure)
        return library.take(name, band.values)
    if isinstance(band, (list, tuple)) and (not band or _is_list_of_blocks(band)):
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


def _read_ragged(
    library: NumPy, lower: object, diagonal: object, upper: object, structure: Structure | None, periodic: bool
) -> Matrix:
    if structure is None and isinstance(diagonal, RaggedArray):
        structure = Structure(
            diagonal.shapes[:, 0] if diagonal.shapes.ndim == 2 else diagonal.shapes, periodic=periodic
        )
    elif structure is None:
        diagonal = [library.take("diagonal", block) for block in cast("Sequence[object]", diagonal)]
        structure = _one_system(tuple([block.shape[0] if block.ndim else 0 for block in diagonal]), bool(periodic))
    elif not isinstance(structure, Structure):
        raise TypeError(f"structure must be a trellis.Structure, not {type(structure).__name__}")
    elif periodic and not structure.periodic:
        raise ValueError("periodic is set, but the structure is open")
    on = _flat_band(library, "diagonal", diagonal, structure)
    bands = _flat_band(library, "lower", lower, structure), on, _flat_band(library, "upper", upper, structure)
    return Matrix(library, Flat(structure), bands)


def read_matrix(
    lower: object, diagonal: object, upper: object, structure: Structure | None, periodic: bool, vector: object = None
) -> Matrix:
    """Return the matrix, in the library that it and `vector` come in."""
    if _is_list_of_blocks(diagonal):
        firsts = (band[0] if isinstance(band, (list, tuple)) and band else band for band in (lower, upper))
        library = library_of(*cast("Sequence[object]", diagonal), *firsts, vector)
        return _read_ragged(library, lower, diagonal, upper, structure, periodic)
    library = library_of(diagonal, lower, upper, vector)
    if structure is not None or isinstance(diagonal, RaggedArray):
        return _read_ragged(library, lower, diagonal, upper, structure, periodic)
    below, on, above = library.take("lower", lower), library.take("diagonal", diagonal), library.take("upper", upper)
    return Matrix(library, Stacked.of(below.shape, on.shape, above.shape, bool(periodic)), (below, on, above))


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
        if not np.array_equal(ragged.shapes, structure.sizes):
            ends = structure.first_unknowns[np.cumsum(structure.block_rows)]
            if ragged.shapes.ndim != 1 or not np.array_equal(ragged.offsets[1:], ends):
                raise ValueError(f"{name} must have a vector for each block row, or for each system, of {form}")
    array = library.take(name, given if ragged is None else ragged.values)
    return Vectors(library, array, form.place(name, tuple(array.shape), allows_lines), ragged)
