"""What the solver needs of an array library. NumPy takes anything array-like, and PyTorch its tensors on any device."""

from __future__ import annotations

import functools
import sys
from collections.abc import Sequence
from types import ModuleType
from typing import Any, Protocol, Self, cast

import numpy as np
from numpy.typing import NDArray

from trellis import _core
from trellis._ragged import unmasked

Shape = tuple[int, ...]
DType = np.dtype[np.inexact]

_SOLVER_TYPES = frozenset(np.dtype(name) for name in ("float32", "float64", "complex64", "complex128"))
_DLPACK_HOST_MEMORY = (1, 3, 11)
_DLPACK_CUDA = 2


class Array(Protocol):
    """An array of either library."""

    @property
    def shape(self) -> Shape: ...
    @property
    def ndim(self) -> int: ...
    def reshape(self, extent: int, /, *extents: int) -> Self: ...


def promoted(dtypes: Sequence[np.dtype[Any]]) -> DType:
    """Return the type that numpy.linalg would compute in."""
    is_complex, is_double = False, False
    for dtype in dtypes:
        if dtype.kind not in "biu" and dtype.newbyteorder("=") not in _SOLVER_TYPES:
            raise TypeError(f"arrays of {dtype} are not supported; use float32, float64, complex64 or complex128")
        is_complex |= dtype.kind == "c"
        is_double |= dtype.char not in "fF"
    return np.dtype(("D" if is_double else "F") if is_complex else ("d" if is_double else "f"))


class NumPy:
    """Arrays on the host."""

    def __str__(self) -> str:
        return "NumPy arrays"

    def take(self, name: str, given: object) -> Array:
        """Return an array of this library, without a copy if it can."""
        if type(given) is np.ndarray:
            return given
        if hasattr(given, "__dlpack_device__"):
            if given.__dlpack_device__()[0] not in _DLPACK_HOST_MEMORY:
                raise TypeError(f"{name} is on a GPU; pass all arrays as tensors, which torch.from_dlpack makes")
            if not hasattr(given, "__array__"):
                return np.from_dlpack(cast(Any, given))
        return unmasked(name, given)

    def dtype(self, array: Array) -> np.dtype[Any]:
        return cast("NDArray[Any]", array).dtype

    def convert(self, array: Array, dtype: DType, copy: bool = False) -> Array:
        own = cast("NDArray[Any]", array)
        # DLPack counts strides in elements, which those of a record's field need not be.
        fits = own.dtype == dtype and (own.flags.forc or not any(stride % own.itemsize for stride in own.strides))
        return own if fits and not copy else own.astype(dtype, order="C")

    def empty(self, shape: Shape, dtype: DType) -> Array:
        return np.empty(shape, dtype)

    def broadcast(self, array: Array, shape: Shape) -> Array:
        return np.broadcast_to(cast("NDArray[Any]", array), shape)

    def move_axes(self, array: Array, source: Shape, destination: Shape) -> Array:
        return np.moveaxis(cast("NDArray[Any]", array), source, destination)

    def join(self, arrays: Sequence[Array]) -> Array:
        """Return their elements one after another, in their common type."""
        return np.concatenate(cast("Sequence[NDArray[Any]]", arrays), axis=None, dtype=common_type(self, arrays))

    def is_finite(self, array: Array) -> bool:
        return bool(np.isfinite(cast("NDArray[Any]", array)).all())

    def to_host(self, array: object) -> NDArray[Any]:
        return np.asarray(array)

    def export(self, array: Array) -> object:
        """Return what the compiled calls take."""
        return array

    def from_host(self, values: NDArray[Any]) -> Array:
        """Return results by system. Those of a single system are scalars."""
        return cast(Array, values[()])


# Both go by the type's name, and spelling those of a call's arrays takes longer than a small solve.
@functools.cache
def _numpy_type(tensor_type: object) -> np.dtype[Any]:
    name = str(tensor_type).removeprefix("torch.")
    if name not in np.sctypeDict:
        raise TypeError(f"tensors of {name} are not supported; use float32, float64, complex64 or complex128")
    return np.dtype(name)


@functools.cache
def _tensor_type(torch: ModuleType, dtype: DType) -> object:
    return getattr(torch, dtype.name)


class Torch(NumPy):
    """Tensors on one device. NumPy arrays among them are taken there."""

    def __init__(self, torch: ModuleType, device: object) -> None:
        self._torch = torch
        self._device = device

    def __str__(self) -> str:
        return f"tensors on {self._device}"

    def take(self, name: str, given: object) -> Array:
        torch = self._torch
        tensor: Any = given
        if not isinstance(given, torch.Tensor):
            tensor = torch.as_tensor(np.array(super().take(name, given)), device=self._device)
        if tensor.layout is not torch.strided:
            raise TypeError(f"{name} has the layout {tensor.layout}, but must be dense")
        if tensor.device != self._device:
            raise ValueError(f"{name} is on {tensor.device}, but the others are {self}")
        if tensor.requires_grad and torch.is_grad_enabled():
            raise ValueError(f"{name} needs gradients, which only trellis.torch.solve gives; or pass its detach()")
        if torch.autograd.forward_ad.unpack_dual(tensor).tangent is not None:
            raise ValueError(f"{name} has a tangent, and forward-mode derivatives are not supported")
        return cast(Array, tensor.detach().resolve_conj().resolve_neg())

    def dtype(self, array: Array) -> np.dtype[Any]:
        return _numpy_type(cast(Any, array).dtype)

    def convert(self, array: Array, dtype: DType, copy: bool = False) -> Array:
        tensor, wanted = cast(Any, array), _tensor_type(self._torch, dtype)
        return array if tensor.dtype is wanted and not copy else cast(Array, tensor.to(wanted, copy=copy))

    def empty(self, shape: Shape, dtype: DType) -> Array:
        return cast(Array, self._torch.empty(size=shape, dtype=_tensor_type(self._torch, dtype), device=self._device))

    def broadcast(self, array: Array, shape: Shape) -> Array:
        return cast(Array, self._torch.broadcast_to(array, shape))

    def move_axes(self, array: Array, source: Shape, destination: Shape) -> Array:
        return cast(Array, self._torch.movedim(array, source, destination))

    def join(self, arrays: Sequence[Array]) -> Array:
        dtype = common_type(self, arrays)
        return cast(Array, self._torch.cat([self.convert(array, dtype).reshape(-1) for array in arrays]))

    def is_finite(self, array: Array) -> bool:
        return bool(self._torch.isfinite(array).all())

    def to_host(self, array: object) -> NDArray[Any]:
        return np.asarray(cast(Any, array).cpu())

    def export(self, array: Array) -> object:
        tensor = cast(Any, array)
        if tensor.is_cpu:
            return self._torch.utils.dlpack.to_dlpack(tensor)
        kind, number = tensor.__dlpack_device__()
        own_kind, own_number, stream = _core.place()
        if (kind, number) != (own_kind, own_number):
            where = f"runs on GPU {own_number}; set KOKKOS_DEVICE_ID" if kind == own_kind else "was not built for that"
            raise ValueError(f"the arrays are {self}, but this Trellis {where}")
        # PyTorch makes that stream wait for its current one. The call is complete when it returns.
        return tensor.__dlpack__(stream=stream or int(kind == _DLPACK_CUDA))

    def from_host(self, values: NDArray[Any]) -> Array:
        return cast(Array, self._torch.as_tensor(values, device=self._device))


NUMPY = NumPy()


def library_of(*arrays: object) -> NumPy:
    """Return PyTorch's if any is a tensor, and otherwise NumPy's."""
    if torch := sys.modules.get("torch"):
        for array in arrays:
            if type(array) is not np.ndarray and isinstance(array, torch.Tensor):
                return Torch(torch, array.device)
    return NUMPY


def common_type(library: NumPy, arrays: Sequence[Array]) -> DType:
    """Return the type in which to compute with `arrays`."""
    dtypes = list(map(library.dtype, arrays))
    return dtypes[0] if dtypes.count(dtypes[0]) == len(dtypes) and dtypes[0] in _SOLVER_TYPES else promoted(dtypes)
