"""Batched block-tridiagonal solves, with blocks of one size or many.

    x = trellis.solve(lower, diagonal, upper, b)
    lu = trellis.factor(lower, diagonal, upper)
    ch = trellis.cholesky(lower, diagonal)

`trellis.sparse` converts from and to scipy.sparse, and `trellis.torch` has a solve with gradients. Each is loaded when
it is first used.
"""

import atexit
import importlib
import os
from types import ModuleType

from trellis import _core
from trellis._cholesky import Cholesky, cholesky
from trellis._factorization import Factorization, Refined, SlogdetResult, factor
from trellis._implicit_step import implicit_step
from trellis._outcomes import NearlySingularWarning, Outcomes, SolveError, Status
from trellis._ragged import RaggedArray
from trellis._solve import multiply, solve
from trellis._structure import Structure

__all__ = [
    "Cholesky",
    "Factorization",
    "NearlySingularWarning",
    "Outcomes",
    "RaggedArray",
    "Refined",
    "SlogdetResult",
    "SolveError",
    "Status",
    "Structure",
    "cholesky",
    "factor",
    "get_num_threads",
    "has_device",
    "implicit_step",
    "multiply",
    "set_num_threads",
    "solve",
]
__version__ = _core.version()

atexit.register(_core.begin_exit)
os.register_at_fork(after_in_child=_core.forget_other_threads)


def set_num_threads(threads: int) -> None:
    """Set the most threads that each later call uses. 0 restores the default, which is OpenMP's."""
    _core.set_num_threads(threads)


def get_num_threads() -> int:
    """Return how many threads a call would use now."""
    return _core.get_num_threads()


def has_device() -> bool:
    """Return whether this build takes tensors on a GPU."""
    return _core.has_device()


def __getattr__(name: str) -> ModuleType:
    if name not in ("sparse", "torch"):
        raise AttributeError(f"module 'trellis' has no attribute {name!r}")
    return importlib.import_module(f"trellis.{name}")
