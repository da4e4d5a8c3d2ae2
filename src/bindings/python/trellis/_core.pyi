"""The compiled calls. An array is anything that DLPack or the buffer protocol describes, or a DLPack capsule."""

from typing import TypeAlias, final

import numpy as np
from numpy.typing import NDArray

_Array: TypeAlias = object
_Results: TypeAlias = NDArray[np.inexact]
_Method: TypeAlias = tuple[bool, bool, int, int]

@final
class Structure:
    def __init__(self, block_rows: NDArray[np.int64], sizes: NDArray[np.int32], periodic: bool, /) -> None: ...
    def lengths(self) -> tuple[int, int, int, int]: ...

@final
class Factors:
    def refactor(self, lower: _Array, diagonal: _Array, upper: _Array, /) -> None: ...
    def outcomes(self, is_wanted: bool, /) -> bytes | None: ...
    def solve(self, b: _Array, x: _Array, transpose: int, each: bool, /) -> None: ...
    def refine(
        self,
        lower: _Array,
        diagonal: _Array,
        upper: _Array,
        b: _Array,
        x: _Array,
        transpose: int,
        normwise: _Results,
        componentwise: _Results,
        /,
    ) -> None: ...
    def condition(self, lower: _Array, diagonal: _Array, upper: _Array, rcond: _Results, /) -> None: ...
    def determinant(self, sign: _Results, log_abs: _Results, /) -> None: ...
    def describe(self) -> str: ...

def solve(
    structure: Structure | None,
    periodic: bool,
    lower: _Array,
    diagonal: _Array,
    upper: _Array,
    b: _Array,
    x: _Array,
    method: _Method,
    transpose: int,
    wants_outcomes: bool,
    /,
) -> bytes | None: ...
def multiply(
    structure: Structure | None, periodic: bool, lower: _Array, diagonal: _Array, upper: _Array, x: _Array, b: _Array, /
) -> None: ...
def implicit_step(
    structure: Structure | None,
    periodic: bool,
    lower: _Array,
    diagonal: _Array,
    upper: _Array,
    before: _Array,
    after: _Array,
    dt: NDArray[np.float64],
    transpose: int,
    wants_outcomes: bool,
    /,
) -> bytes | None: ...
def factor(
    structure: Structure | None, periodic: bool, lower: _Array, diagonal: _Array, upper: _Array, method: _Method, /
) -> Factors: ...
def set_num_threads(threads: int, /) -> None: ...
def get_num_threads() -> int: ...
def has_device() -> bool: ...
def place() -> tuple[int, int, int]: ...
def version() -> str: ...
def begin_exit() -> None: ...
def forget_other_threads() -> None: ...
