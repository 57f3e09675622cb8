"""A model's inputs and outputs, and how other arrays are made to fit them."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NoReturn, Self

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

from ._errors import InputError, note

Array = NDArray[Any]

_NARROW_FLOATS: dict[str, type[np.generic]] = {
    "bf16": ml_dtypes.bfloat16,
    "f8e4m3fn": ml_dtypes.float8_e4m3fn,
    "f8e4m3fnuz": ml_dtypes.float8_e4m3fnuz,
    "f8e5m2": ml_dtypes.float8_e5m2,
    "f8e5m2fnuz": ml_dtypes.float8_e5m2fnuz,
    "f8e8m0": ml_dtypes.float8_e8m0fnu,
    "f4e2m1": ml_dtypes.float4_e2m1fn,
}


def _dtype_of(name: str) -> np.dtype[Any]:
    if name in _NARROW_FLOATS:
        return np.dtype(_NARROW_FLOATS[name])
    return np.dtype(name if name == "bool" else f"{name[0]}{max(int(name[1:]) // 8, 1)}")


def _is_narrow(array: Array) -> bool:
    return array.dtype.type.__module__ == ml_dtypes.__name__


def to_storage(array: Array) -> Array:
    """As an .npz file holds it: a narrow float as its bits, and a narrow integer as a byte."""
    if array.dtype.type in _NARROW_FLOATS.values():
        return array.view(f"u{array.itemsize}")
    return array.astype(np.uint8 if array.dtype.name.startswith("u") else np.int8) if _is_narrow(array) else array


@dataclass(frozen=True)
class Port:
    """An input or output."""

    name: str
    dtype: np.dtype[Any]
    shape: tuple[int | str, ...]
    """An axis that is not fixed is the name of a run-time size, or a formula."""
    details: Mapping[str, Any] = field(repr=False, compare=False)
    """All that `ingot inspect --json` says of it, such as `scale`, `zero_point`, `labels` and `delay`."""

    @classmethod
    def _from_json(cls, details: Mapping[str, Any]) -> Self:
        return cls(details["name"], _dtype_of(details["type"]), tuple(details["shape"]), details)

    def __str__(self) -> str:
        return f"{self.name}: {self.dtype}[{', '.join(map(str, self.shape))}]"


def is_below_a_byte(port: Port) -> bool:
    """Then an array of its very dtype may still hold values that are out of range."""
    return port.details["type"] in ("i4", "u4", "i2", "u2")


def _refuse(port: Port, given: np.dtype[Any], reason: str) -> NoReturn:
    wanted = port.details["type"] if is_below_a_byte(port) else port.dtype
    raise InputError(f"the array for input '{port.name}' is {given.name}, but the model takes {wanted}{reason}")


def _to_integers(port: Port, array: Array, given: np.dtype[Any]) -> Array:
    bits = 1 if port.dtype.kind == "b" else int(port.details["type"][1:])
    least = -(2 ** (bits - 1)) if port.dtype.kind == "i" else 0
    most = least + 2**bits - 1
    for value in (array.min().item(), array.max().item()):
        if not least <= value <= most:
            _refuse(port, given, f", and {value} is outside {least}..{most}")
    if array.dtype.kind == "f" and (fractions := array[array != np.trunc(array)]).size:
        _refuse(port, given, f", and {fractions[0]} is not a whole number")
    return array.astype(port.dtype, order="C")


def _require_no_overflow(port: Port, array: Array, rounded: Array, given: np.dtype[Any]) -> None:
    lost = (np.isfinite(array) != np.isfinite(rounded)) | (np.isnan(array) != np.isnan(rounded))
    if port.dtype.itemsize == 1:  # It may saturate, with no infinity or NaN to show for it.
        lost |= np.isfinite(array) & (np.abs(array) > float(ml_dtypes.finfo(port.dtype).max))  # type: ignore[no-untyped-call]
    if lost.any():
        _refuse(port, given, f", and {array[lost][0]} overflows that")


@functools.cache
def _rounding_note(name: str, given: np.dtype[Any], wanted: np.dtype[Any]) -> str:
    """NumPy takes longer to name a type than a small model takes to run."""
    return f"the array for input '{name}' is {given.name}; rounded it to {wanted}"


def _to_floats(port: Port, array: Array, given: np.dtype[Any]) -> Array:
    with np.errstate(all="ignore"):
        rounded = array.astype(port.dtype, order="C")
        if port.dtype.itemsize == 1 or not np.isfinite(rounded).all():
            _require_no_overflow(port, array, rounded, given)
        is_float = array.dtype.kind == "f"
        is_exact = np.can_cast(given, port.dtype) if is_float else np.array_equal(rounded.astype(array.dtype), array)
    if not is_exact:
        note(_rounding_note(port.name, given, port.dtype))
    return rounded


def convert(port: Port, value: object) -> Array:
    """Give the same numbers in the port's dtype, dense and row-major. Only floats may be rounded on the way."""
    if isinstance(value, Mapping):
        raise InputError(f"the value for input '{port.name}' is a mapping; give arrays by name to model.run()")
    try:
        array = np.asarray(value)
    except (ValueError, TypeError, RuntimeError) as error:
        raise InputError(f"the value for input '{port.name}' is no array: {error}") from None
    given = array.dtype.newbyteorder("=")
    if given == port.dtype and not is_below_a_byte(port):
        return array.astype(port.dtype, order="C", copy=not array.flags.aligned)
    if _is_narrow(array):
        array = array.astype(np.float32)
    if array.dtype.kind not in "biuf":
        _refuse(port, given, "")
    if array.size == 0:
        return np.empty(array.shape, port.dtype)
    return (_to_integers if port.dtype.kind in "biu" else _to_floats)(port, array, given)
