"""The factors A = L L^H of positive definite matrices."""

from __future__ import annotations

from typing import Any, Literal, overload

from numpy.typing import ArrayLike, NDArray

from trellis._arguments import Band, Border, Like, Partitioning, Result, Vector, method_of
from trellis._factorization import Factorization
from trellis._matrix import read_matrix
from trellis._outcomes import Outcomes
from trellis._pattern import Pattern
from trellis._structure import Structure


class Cholesky(Factorization):
    """The factors A = L L^H of a batch, from `cholesky`. It has every method of a Factorization."""

    _is_hermitian = True

    @overload
    def solve_factor(self, z: Like) -> Like: ...
    @overload
    def solve_factor(self, z: ArrayLike) -> NDArray[Any]: ...
    def solve_factor(self, z: Vector) -> Result:
        """Return inv(L^H) z, which for a standard normal z is a sample with covariance inv(A).

        `z` is like the `b` of `solve`. L is the factor in the order of elimination, which `partitioning="never"` makes
        the natural one.
        """
        return self._applied(self._vectors("z", z), self._factors.solve_factor)


@overload
def cholesky(
    lower: Band,
    diagonal: Band,
    *,
    border: Border | None = None,
    structure: Structure | None = None,
    partitioning: Partitioning = "automatic",
    keep_matrix: bool = True,
    return_outcomes: Literal[False] = False,
) -> Cholesky: ...
@overload
def cholesky(
    lower: Band,
    diagonal: Band,
    *,
    border: Border | None = None,
    structure: Structure | None = None,
    partitioning: Partitioning = "automatic",
    keep_matrix: bool = True,
    return_outcomes: Literal[True],
) -> tuple[Cholesky, Outcomes]: ...
def cholesky(
    lower: Band,
    diagonal: Band,
    *,
    border: Border | None = None,
    structure: Structure | None = None,
    partitioning: Partitioning = "automatic",
    keep_matrix: bool = True,
    return_outcomes: bool = False,
) -> Cholesky | tuple[Cholesky, Outcomes]:
    """Factor a batch of symmetric or Hermitian positive definite matrices. The arrays may be changed afterwards.

    As in numpy.linalg.cholesky, only the lower triangle is read, and of the main diagonal only the real part.

    Parameters
    ----------
    lower, diagonal, structure, partitioning, keep_matrix, return_outcomes
        As for `factor`. The structure must not be periodic.
    border : (bottom, corner), optional
        As for `solve`, with the conjugate transpose of `bottom` on the right. If `right` is given too, it is not read.

    Raises
    ------
    numpy.linalg.LinAlgError
        If a system is not positive definite, or not finite. It names the system and the row.
    """
    matrix = read_matrix(lower, diagonal, None, structure, False, None, border, is_hermitian=True)
    pattern = Pattern(matrix.form, (lower, diagonal), border, is_hermitian=True)
    factors = Cholesky(matrix, pattern, method_of("when_needed", False, partitioning), keep_matrix)
    if return_outcomes:
        return factors, factors.outcomes
    factors._tell()
    return factors
