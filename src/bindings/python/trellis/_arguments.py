"""The types of the public calls' arguments, and their options as the compiled calls take them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Literal, Protocol, TypeAlias, TypedDict, TypeVar

from numpy.typing import ArrayLike, NDArray

from trellis._ragged import RaggedArray
from trellis._structure import Structure


class TensorLike(Protocol):
    """A torch.Tensor, for programs that may lack PyTorch."""

    requires_grad: bool


Like = TypeVar("Like", bound=TensorLike | RaggedArray)
Band: TypeAlias = ArrayLike | Sequence[ArrayLike] | RaggedArray | TensorLike
Border: TypeAlias = Sequence[Band]
Vector: TypeAlias = ArrayLike | RaggedArray | TensorLike
Result: TypeAlias = NDArray[Any] | RaggedArray | TensorLike
Trans: TypeAlias = Literal["N", "T", "H"]
Pivoting: TypeAlias = Literal["when_needed", "always"]
Partitioning: TypeAlias = Literal["automatic", "always", "never"]
Rates: TypeAlias = Literal["column_to_row", "row_to_column"]
Precision: TypeAlias = Literal["full", "single"]
Method: TypeAlias = tuple[bool, bool, int, int]


class FormOptions(TypedDict, total=False):
    structure: Structure | None
    periodic: bool


class FactorOptions(FormOptions, total=False):
    pivoting: Pivoting
    equilibrate: bool
    partitioning: Partitioning


class SolveOptions(FactorOptions, total=False):
    border: Border | None
    trans: Trans


_TRANSPOSES = {"N": 0, "T": 1, "H": 2}
_PIVOTINGS = {"when_needed": 0, "always": 1}
_PARTITIONINGS = {"automatic": 0, "always": 1, "never": 2}
_PRECISIONS = {"full": 0, "single": 1}


def _chosen(name: str, value: str, choices: Mapping[str, int]) -> int:
    if value not in choices:
        raise ValueError(f"{name} is {value!r}, but must be one of {', '.join(map(repr, choices))}")
    return choices[value]


def direction_of(rates: Rates) -> int:
    return _chosen("rates", rates, {"column_to_row": 0, "row_to_column": 1})


def transpose_of(trans: Trans) -> int:
    return _chosen("trans", trans, _TRANSPOSES)


def method_of(
    pivoting: Pivoting, equilibrate: bool, partitioning: Partitioning, precision: Precision = "full"
) -> Method:
    always_pivots = bool(_chosen("pivoting", pivoting, _PIVOTINGS))
    cuts = _chosen("partitioning", partitioning, _PARTITIONINGS)
    return always_pivots, bool(equilibrate), cuts, _chosen("precision", precision, _PRECISIONS)
