"""Factors that are kept, and what they tell."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, NoReturn, Unpack, cast, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from trellis import _core
from trellis._arguments import (
    Band,
    Border,
    FactorOptions,
    Like,
    Method,
    Partitioning,
    Pivoting,
    Precision,
    Result,
    Trans,
    Vector,
    method_of,
    transpose_of,
)
from trellis._forms import Flat
from trellis._libraries import NUMPY, Array, DType, common_type, library_of, promoted
from trellis._matrix import Bands, Matrix, Vectors, read_matrix, read_vectors
from trellis._outcomes import Outcomes, raise_if_failed, read_outcomes, tell
from trellis._pattern import Pattern
from trellis._structure import Structure

if TYPE_CHECKING:
    from scipy.sparse.linalg import LinearOperator


class SlogdetResult(NamedTuple):
    """The determinant of each system is `sign * exp(logabsdet)`."""

    sign: NDArray[Any]
    logabsdet: NDArray[Any]


class Refined(NamedTuple):
    """A solution, and each system's backward errors: the least relative change to A and b that makes it exact."""

    x: Result
    normwise: NDArray[Any]
    componentwise: NDArray[Any]


class Factorization:
    """The LU factors of a batch, from `factor`. Several threads may solve with them at once.

    Attributes
    ----------
    dtype : numpy.dtype
        The type of the matrix. Right-hand sides are rounded to its precision and range, which solutions have.
    batch_shape : tuple
        The shape of each result that has an entry for each system.
    """

    _is_hermitian = False

    def __init__(self, matrix: Matrix, pattern: Pattern, method: Method, keep_matrix: bool) -> None:
        self._library, self._form, self._pattern = matrix.library, matrix.form, pattern
        self.dtype = common_type(matrix.library, matrix.bands)
        self.batch_shape = matrix.form.batch_shape
        bands = matrix.prepared(self.dtype, copy=keep_matrix)
        exported = list(map(self._library.export, bands))
        self._factors = _core.factor(self._form.compiled, self._form.periodic, exported, method)
        self._bands: Bands | None = bands if keep_matrix else None
        self._unheeded: Outcomes | None = None

    def _tell(self) -> None:
        """Raise or warn for the user's call. A failure is raised again by each solve."""
        table = self._factors.outcomes(False)
        self._unheeded = None if table is None else read_outcomes(table, self.batch_shape)
        tell(table, self.batch_shape, depth=3)

    def _kept(self) -> list[object]:
        if self._bands is None:
            raise ValueError("this needs the matrix, which was not kept; factor with keep_matrix=True")
        return list(map(self._library.export, self._bands))

    def _vectors(self, name: str, given: Vector, allows_lines: bool = False) -> Vectors:
        if self._unheeded is not None:
            raise_if_failed(self._unheeded)
        library = library_of(given) if self._library is NUMPY else self._library
        return read_vectors(library, self._form, name, given, allows_lines)

    def _is_too_complex(self, vectors: Vectors) -> bool:
        return common_type(vectors.library, [vectors.array]).kind == "c" and self.dtype.kind != "c"

    def _by_system(self, dtype: DType | None = None) -> NDArray[Any]:
        return np.empty(self.batch_shape, self.dtype.char.lower() if dtype is None else dtype)

    def _given_back(self, values: NDArray[Any]) -> NDArray[Any]:
        return cast("NDArray[Any]", self._library.from_host(values))

    def _applied(self, vectors: Vectors, call: Callable[[object, object], None]) -> Result:
        """Return what call(b, x) writes. Real factors take each part of a complex vector alone."""

        def once() -> Array:
            x, export = vectors.new_result(self.dtype), vectors.library.export
            call(export(vectors.prepared(self.dtype)), export(x))
            return x

        if not self._is_too_complex(vectors):
            return vectors.restored(once())
        whole, x = cast(Any, vectors.array), cast(Any, vectors.new_result(promoted([self.dtype, np.dtype("F")])))
        vectors.array = whole.real
        x.real = once()
        vectors.array = whole.imag
        x.imag = once()
        return vectors.restored(x)

    @property
    def outcomes(self) -> Outcomes:
        """What happened to each system when it was last factored."""
        return read_outcomes(self._factors.outcomes(True), self.batch_shape)

    @overload
    def solve(self, b: Like, trans: Trans = "N") -> Like: ...
    @overload
    def solve(self, b: ArrayLike, trans: Trans = "N") -> NDArray[Any]: ...
    def solve(self, b: Vector, trans: Trans = "N") -> Result:
        """Solve A x = b, or with the transpose ("T") or conjugate transpose ("H"). `b` is as for `trellis.solve`."""
        vectors, transpose = self._vectors("b", b, allows_lines=True), transpose_of(trans)
        return self._applied(vectors, lambda b, x: self._factors.solve(b, x, transpose, vectors.placement.is_lines))

    def selected_inverse(self) -> tuple[Any, ...]:
        """Return the blocks of inv(A) that lie in A's pattern, in the form that the matrix came in.

        They are (lower, diagonal, upper), and with a border (lower, diagonal, upper, right, bottom, corner), after
        `cholesky` too. Batch axes that were broadcast have their full extent. A system that failed raises as in
        `solve`. Periodic systems, and factors with `precision="single"`, raise ValueError.
        """
        if self._unheeded is not None:
            raise_if_failed(self._unheeded)
        arrays = self._pattern.new_arrays(self._library, self.dtype)
        self._factors.selected_inverse(list(map(self._library.export, arrays)))
        return self._pattern.restored(self._library, arrays)

    @overload
    def refactor(
        self,
        lower: Band,
        diagonal: Band,
        upper: Band | None = None,
        *,
        border: Border | None = None,
        return_outcomes: Literal[False] = False,
    ) -> None: ...
    @overload
    def refactor(
        self,
        lower: Band,
        diagonal: Band,
        upper: Band | None = None,
        *,
        border: Border | None = None,
        return_outcomes: Literal[True],
    ) -> Outcomes: ...
    def refactor(
        self,
        lower: Band,
        diagonal: Band,
        upper: Band | None = None,
        *,
        border: Border | None = None,
        return_outcomes: bool = False,
    ) -> Outcomes | None:
        """Factor new values of the same shapes, in the memory of the old factors. It fails as `factor` does.

        Cholesky factors need no `upper`, and read none that is given.
        """
        structure = self._form.structure if isinstance(self._form, Flat) else None
        matrix = read_matrix(lower, diagonal, upper, structure, self._form.periodic, None, border, self._is_hermitian)
        if not matrix.form.is_like(self._form):
            raise ValueError(f"the matrix has a {matrix.form}, but the factors a {self._form}")
        if promoted([dtype := common_type(matrix.library, matrix.bands), self.dtype]) != self.dtype:
            raise TypeError(f"the matrix holds {dtype}, which factors of {self.dtype} cannot")
        bands = matrix.prepared(self.dtype, copy=self._bands is not None)
        self._factors.refactor(list(map(matrix.library.export, bands)))
        self._library, self._bands, self._unheeded = matrix.library, self._bands and bands, None
        self._pattern = Pattern(self._form, (lower, diagonal, upper), border, self._is_hermitian)
        if return_outcomes:
            return self.outcomes
        self._tell()
        return None

    def refine(self, b: Vector, x: Vector, trans: Trans = "N") -> Refined:
        """Return a better solution than `x`, by iterative refinement, and its backward errors.

        It neither raises nor warns if it stalls. Compare `normwise` with the accuracy that you need.
        """
        given, guess = self._vectors("b", b), self._vectors("x", x)
        if given.placement != guess.placement:
            raise ValueError(f"b has shape {tuple(given.array.shape)}, but x has {tuple(guess.array.shape)}")
        if self._is_too_complex(given) or self._is_too_complex(guess):
            raise TypeError(f"factors of {self.dtype} refine real vectors; pass each part alone")
        better = guess.library.convert(guess.prepared(self.dtype), self.dtype, copy=True)
        normwise, componentwise = self._by_system(), self._by_system()
        vectors = given.library.export(given.prepared(self.dtype)), guess.library.export(better)
        self._factors.refine(self._kept(), *vectors, transpose_of(trans), normwise, componentwise)
        return Refined(guess.restored(better), self._given_back(normwise), self._given_back(componentwise))

    def rcond(self) -> NDArray[Any]:
        """Estimate 1 / (|A| |inv(A)|) in the 1-norm for each system. It is 0 for one that failed."""
        estimates = self._by_system()
        self._factors.condition(self._kept(), estimates)
        return self._given_back(estimates)

    def slogdet(self) -> SlogdetResult:
        """Return the sign of each system's determinant, and the logarithm of its magnitude, as NumPy's does."""
        sign, logarithm = self._by_system(self.dtype), self._by_system()
        self._factors.determinant(sign, logarithm)
        return SlogdetResult(self._given_back(sign), self._given_back(logarithm))

    def as_linear_operator(self) -> LinearOperator[Any]:
        """Return inv(A) for SciPy's iterative solvers, as their preconditioner M. Systems follow each other."""
        from scipy.sparse.linalg import LinearOperator

        blocks, unknowns = self._form.vector_shape, self._form.unknowns

        def applied(v: NDArray[Any], trans: Trans) -> NDArray[Any]:
            columns = np.asarray(v).reshape((*blocks, math.prod(v.shape[1:])))
            return self._library.to_host(self.solve(columns, trans)).reshape(v.shape)

        def inverse(v: NDArray[Any]) -> NDArray[Any]:
            return applied(v, "N")

        def adjoint(v: NDArray[Any]) -> NDArray[Any]:
            return applied(v, "H")

        return LinearOperator(
            (unknowns, unknowns), matvec=inverse, rmatvec=adjoint, matmat=inverse, rmatmat=adjoint, dtype=self.dtype
        )

    def describe(self) -> str:
        """Return a few lines, for people, on the method and kernels that ran."""
        return self._factors.describe()

    def __reduce__(self) -> NoReturn:
        raise TypeError("a Factorization cannot be pickled or copied; send the matrix, and factor it there")

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {self.dtype}, {self._form}>"


@overload
def factor(
    lower: Band,
    diagonal: Band,
    upper: Band,
    *,
    border: Border | None = None,
    precision: Precision = "full",
    keep_matrix: bool = True,
    return_outcomes: Literal[False] = False,
    **options: Unpack[FactorOptions],
) -> Factorization: ...
@overload
def factor(
    lower: Band,
    diagonal: Band,
    upper: Band,
    *,
    border: Border | None = None,
    precision: Precision = "full",
    keep_matrix: bool = True,
    return_outcomes: Literal[True],
    **options: Unpack[FactorOptions],
) -> tuple[Factorization, Outcomes]: ...
def factor(
    lower: Band,
    diagonal: Band,
    upper: Band,
    *,
    border: Border | None = None,
    structure: Structure | None = None,
    periodic: bool = False,
    pivoting: Pivoting = "when_needed",
    equilibrate: bool = False,
    partitioning: Partitioning = "automatic",
    precision: Precision = "full",
    keep_matrix: bool = True,
    return_outcomes: bool = False,
) -> Factorization | tuple[Factorization, Outcomes]:
    """Factor a batch once, to solve with it many times. The arrays may be changed afterwards.

    The arguments and errors are those of `solve`. With `keep_matrix=False` it makes no copy of the matrix, which saves
    time and memory; `rcond` and `refine` need that copy. With `precision="single"` the factors of a double-precision
    matrix take half the memory, and `solve` has single-precision accuracy, which `refine` improves.
    """
    matrix = read_matrix(lower, diagonal, upper, structure, periodic, None, border)
    pattern = Pattern(matrix.form, (lower, diagonal, upper), border, is_hermitian=False)
    lu = Factorization(matrix, pattern, method_of(pivoting, equilibrate, partitioning, precision), keep_matrix)
    if return_outcomes:
        return lu, lu.outcomes
    lu._tell()
    return lu
