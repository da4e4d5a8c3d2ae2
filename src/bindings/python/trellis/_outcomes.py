"""What happened to each system, and how a failure is told."""

from __future__ import annotations

import dataclasses
import enum
import warnings

import numpy as np
from numpy.typing import NDArray


class Status(enum.IntEnum):
    """What was found out about one system."""

    OK = 0
    SINGULAR = 1
    """A pivot was exactly zero, even with row exchanges."""
    NOT_FINITE = 2
    """The matrix holds a NaN or an infinity, or its factors or the solution overflowed."""
    NEGATIVE = 4
    """A rate, a population or a time step is below zero."""
    NOT_POSITIVE_DEFINITE = 5
    """A pivot of a Cholesky factorization was zero or negative."""


@dataclasses.dataclass(frozen=True, eq=False)
class Outcomes:
    """NumPy arrays with the batch shape of the matrix."""

    status: NDArray[np.int64]
    """A Status."""
    block_row: NDArray[np.int64]
    """Where the system failed, or -1. A border counts as the block row after the last."""
    row: NDArray[np.int64]
    """Within that block row, or -1."""
    pivoted: NDArray[np.bool_]
    """Whether it needed row exchanges."""
    nearly_singular: NDArray[np.bool_]
    """Whether it was solved, but a pivot cancelled, so that x may have no correct digit."""

    @property
    def ok(self) -> NDArray[np.bool_]:
        """Whether each system was solved."""
        return np.asarray(self.status == Status.OK)


class SolveError(np.linalg.LinAlgError):
    """A system failed. `outcomes` tells of all of them."""

    outcomes: Outcomes


class NearlySingularWarning(RuntimeWarning):
    """A pivot cancelled to rounding level, so the solution may have no correct digit."""


def read_outcomes(table: bytes | None, batch_shape: tuple[int, ...]) -> Outcomes:
    """Return the outcomes in a table from the compiled calls."""
    rows = np.frombuffer(table or b"", np.int64).reshape((*batch_shape, 5))
    return Outcomes(rows[..., 0], rows[..., 1], rows[..., 2], rows[..., 3].astype(bool), rows[..., 4].astype(bool))


def _first(chosen: NDArray[np.bool_]) -> tuple[tuple[int, ...], str, str]:
    """Return the index of the first system that is chosen, its name, and how many there are."""
    index = tuple(np.argwhere(chosen)[0].tolist())
    name = "system 0" if chosen.ndim == 0 else f"system {index[0] if chosen.ndim == 1 else index}"
    return index, name, f"{np.count_nonzero(chosen)} of {chosen.size}"


def raise_if_failed(outcomes: Outcomes) -> None:
    if outcomes.ok.all():
        return
    index, name, count = _first(np.asarray(~outcomes.ok))
    status, is_placed = Status(outcomes.status[index]), outcomes.block_row[index] >= 0
    complaint = {
        Status.SINGULAR: "is singular",
        Status.NOT_FINITE: "is not finite" if is_placed else "has a solution that is not finite",
        Status.NEGATIVE: "has a negative rate or population" if is_placed else "has a negative time step",
        Status.NOT_POSITIVE_DEFINITE: "is not positive definite",
    }[status]
    if is_placed:
        complaint += f" at block row {outcomes.block_row[index]}, row {outcomes.row[index]}"
    error = SolveError(f"{name} {complaint} ({count} failed; return_outcomes=True solves the others)")
    error.outcomes = outcomes
    raise error


def tell(table: bytes | None, batch_shape: tuple[int, ...], depth: int) -> None:
    """Raise for a system that failed, or warn of one that nearly did. The user's code is `depth` calls up."""
    if table is None:
        return
    outcomes = read_outcomes(table, batch_shape)
    raise_if_failed(outcomes)
    if outcomes.nearly_singular.any():
        _, name, count = _first(outcomes.nearly_singular)
        text = f"{name} is nearly singular, so its solution may have no correct digit ({count} are)"
        warnings.warn(text, NearlySingularWarning, stacklevel=depth + 1)
