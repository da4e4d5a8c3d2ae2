"""The calls that keep nothing."""

from __future__ import annotations

from typing import Any, Literal, Unpack, overload

from numpy.typing import ArrayLike, NDArray

from trellis import _core
from trellis._arguments import (
    Band,
    Border,
    FormOptions,
    Like,
    Partitioning,
    Pivoting,
    Result,
    SolveOptions,
    Trans,
    Vector,
    method_of,
    transpose_of,
)
from trellis._libraries import common_type
from trellis._matrix import read_matrix, read_vectors
from trellis._outcomes import Outcomes, read_outcomes, tell
from trellis._structure import Structure


@overload
def solve(
    lower: Band,
    diagonal: Band,
    upper: Band,
    b: Like,
    *,
    return_outcomes: Literal[False] = False,
    **options: Unpack[SolveOptions],
) -> Like: ...
@overload
def solve(
    lower: Band,
    diagonal: Band,
    upper: Band,
    b: Like,
    *,
    return_outcomes: Literal[True],
    **options: Unpack[SolveOptions],
) -> tuple[Like, Outcomes]: ...
@overload
def solve(
    lower: Band,
    diagonal: Band,
    upper: Band,
    b: ArrayLike,
    *,
    return_outcomes: Literal[False] = False,
    **options: Unpack[SolveOptions],
) -> NDArray[Any]: ...
@overload
def solve(
    lower: Band,
    diagonal: Band,
    upper: Band,
    b: ArrayLike,
    *,
    return_outcomes: Literal[True],
    **options: Unpack[SolveOptions],
) -> tuple[NDArray[Any], Outcomes]: ...
def solve(
    lower: Band,
    diagonal: Band,
    upper: Band,
    b: Vector,
    *,
    border: Border | None = None,
    structure: Structure | None = None,
    periodic: bool = False,
    trans: Trans = "N",
    pivoting: Pivoting = "when_needed",
    equilibrate: bool = False,
    partitioning: Partitioning = "automatic",
    return_outcomes: bool = False,
) -> Result | tuple[Result, Outcomes]:
    """Solve A x = b for a batch of block-tridiagonal matrices. No argument is changed.

    Block row i of a system is `lower[i - 1] @ x[i - 1] + diagonal[i] @ x[i] + upper[i] @ x[i + 1] = b[i]`.

    Parameters
    ----------
    lower, diagonal, upper : array_like
        In one of three forms:

        - arrays of shape (..., N - 1, n, n), (..., N, n, n) and (..., N - 1, n, n), whose batch axes broadcast;
        - lists of 2-D blocks, or RaggedArrays, for one system whose blocks may differ in size;
        - flat arrays or RaggedArrays, for the ragged batch that `structure` describes.
    b : array_like
        In the first form, (..., N, n) if it has one axis fewer than `diagonal` or only two, and otherwise
        (..., N, n, k). In the others (unknowns,), (unknowns, k) or a RaggedArray.
    border : (right, bottom, corner), optional
        Makes each system [[A, right], [bottom, corner]], with w more unknowns after the m of A, which may be singular.
        In the first form they are (..., m, w), (..., w, m) and (..., w, w), and `b` is (..., m + w) if it has one axis
        more than the matrix has batch axes or only one, and otherwise (..., m + w, k). In the others each is a matrix
        for one system, a list or RaggedArray with one for each system, or flat if the structure has widths.
    structure : Structure, optional
        The sizes of a ragged batch.
    periodic : bool
        Whether the first and last block rows are coupled. `lower` and `upper` then have N blocks: `lower[i]` belongs
        to block row i, and `lower[0]` and `upper[-1]` are the corners.
    trans : {"N", "T", "H"}
        Solve with A, its transpose, or its conjugate transpose. With the last two an x that overflows is not reported.
    pivoting : {"when_needed", "always"}
        The second skips the attempt without row exchanges. Both are equally accurate.
    equilibrate : bool
        Scale rows and columns by powers of two first.
    partitioning : {"automatic", "always", "never"}
        Whether long systems are cut into segments that are eliminated in parallel.
    return_outcomes : bool
        Return what happened to each system, and neither raise nor warn of it. A system that failed gets NaN.

    Returns
    -------
    x : ndarray
        In the form of `b`, with the common type of all arrays, in which integers count as float64. It is a tensor
        if any of them is.
    outcomes : Outcomes
        If `return_outcomes` is set.

    Raises
    ------
    numpy.linalg.LinAlgError
        If a system is singular or not finite. It names the system and the row.
    """
    matrix = read_matrix(lower, diagonal, upper, structure, periodic, b, border)
    library, form = matrix.library, matrix.form
    vectors = read_vectors(library, form, "b", b, allows_lines=True)
    dtype = common_type(library, (*matrix.bands, vectors.array))
    method, transpose = method_of(pivoting, equilibrate, partitioning), transpose_of(trans)
    bands, table = matrix.prepared(dtype), None
    x, export = vectors.new_result(dtype), library.export
    if vectors.placement.is_lines:
        factors = _core.factor(form.compiled, form.periodic, list(map(export, bands)), method)
        factors.solve(export(vectors.prepared(dtype)), export(x), transpose, True)
        table = factors.outcomes(bool(return_outcomes))
        # Only the one-shot call mends or reports an overflow. It takes the lines as columns.
        if not library.is_finite(x):
            vectors = read_vectors(library, form, "b", b)
            x = vectors.new_result(dtype)
    if not vectors.placement.is_lines:
        *A, given, result = map(export, (*bands, vectors.prepared(dtype), x))
        table = _core.solve(form.compiled, form.periodic, A, given, result, method, transpose, bool(return_outcomes))
    if return_outcomes:
        return vectors.restored(x), read_outcomes(table, form.batch_shape)
    tell(table, form.batch_shape, depth=2)
    return vectors.restored(x)


@overload
def multiply(
    lower: Band, diagonal: Band, upper: Band, x: Like, *, border: Border | None = None, **options: Unpack[FormOptions]
) -> Like: ...
@overload
def multiply(
    lower: Band,
    diagonal: Band,
    upper: Band,
    x: ArrayLike,
    *,
    border: Border | None = None,
    **options: Unpack[FormOptions],
) -> NDArray[Any]: ...
def multiply(
    lower: Band,
    diagonal: Band,
    upper: Band,
    x: Vector,
    *,
    border: Border | None = None,
    structure: Structure | None = None,
    periodic: bool = False,
) -> Result:
    """Return A x. The arguments are those of `solve`."""
    matrix = read_matrix(lower, diagonal, upper, structure, periodic, x, border)
    library, form = matrix.library, matrix.form
    vectors = read_vectors(library, form, "x", x)
    dtype = common_type(library, (*matrix.bands, vectors.array))
    b = vectors.new_result(dtype)
    *A, given, result = map(library.export, (*matrix.prepared(dtype), vectors.prepared(dtype), b))
    _core.multiply(form.compiled, form.periodic, A, given, result)
    return vectors.restored(b)
