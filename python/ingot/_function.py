"""One function of a built library, with the checks and messages that the extension leaves to Python."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from . import _runtime
from ._errors import Error, InputError, did_you_mean
from ._ports import Array, Port, convert, is_below_a_byte

_STATUSES = {
    1: "an index is out of range",
    2: "a size is out of range, or sizes that must agree do not",
    3: "the cache is full; call reset(), or give it more room with dim=",
}


def arrange(names: list[str], given: tuple[object, ...], named: Mapping[str, object]) -> tuple[object, ...]:
    """Put arguments by position and by name into the order of `names`."""
    if not given and list(named) == names:
        return tuple(named.values())
    rest = names[len(given) :]
    if len(given) + len(named) == len(names):
        try:
            return (*given, *[named[name] for name in rest])
        except KeyError:
            pass
    known = f"the inputs are {', '.join(map(repr, names)) or 'none'}"
    if len(given) > len(names):
        raise InputError(f"{len(given)} arrays are given, but {known}")
    for name in named.keys() - set(rest):
        if name in names:
            raise InputError(f"input '{name}' is given twice")
        raise InputError(f"'{name}' is no input; {known}{did_you_mean(name, names)}")
    raise InputError(f"no array is given for input '{next(name for name in rest if name not in named)}'; {known}")


class Function:
    def __init__(self, library: Path, name: str, report: Mapping[str, Any]) -> None:
        self.inputs = tuple(map(Port._from_json, report["inputs"]))
        self.outputs = tuple(map(Port._from_json, report["outputs"]))
        self._sizes = report["sizes"]
        self._always_converts = any(map(is_below_a_byte, self.inputs))
        dtypes = tuple(port.dtype for port in self.inputs + self.outputs)
        try:
            self._native = _runtime.bind(os.fsencode(library), f"ingot_entry_{name}", dtypes)
        except OSError as error:
            raise Error(f"cannot load the built model: {error}") from None

    def call(self, state: Array, values: tuple[object, ...]) -> tuple[Array, ...]:
        result = -1 if self._always_converts else self._native(state, values)
        if isinstance(result, int) and result < 0:
            arrays = tuple(map(convert, self.inputs, values))
            result = self._native(state, arrays)
            if isinstance(result, int) and result < 0:
                raise InputError(self._explain_shape(arrays, ~result))
        if isinstance(result, int):
            raise Error(f"the model failed on these inputs: {_STATUSES[result]}")
        return result

    def _explain_shape(self, arrays: Sequence[Array], wrong: int) -> str:
        port = self.inputs[wrong]
        text = f"the array for input '{port.name}' has the shape {list(arrays[wrong].shape)}, "
        text += f"but the model takes [{', '.join(map(str, port.shape))}]"
        for size in self._sizes:
            name = size["name"]
            if name not in port.shape:
                continue
            text += f", with {name} in {size['min']}..{size['max']}"
            for other, array in zip(self.inputs[:wrong], arrays, strict=False):
                if name in other.shape and array.ndim == len(other.shape):
                    text += f" and {array.shape[other.shape.index(name)]} for '{other.name}'"
                    break
        return text
