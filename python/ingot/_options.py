"""The options of `ingot.compile`, and the flags that they stand for."""

import os
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal, TypedDict

import numpy as np
from numpy.typing import ArrayLike

from ._errors import Error, did_you_mean

StrPath = str | os.PathLike[str]
_LONGEST_CONSTANT = 100_000  # Linux takes 128 KiB in one argument.


class Options(TypedDict, total=False):
    """Each is the flag of its name: `max_ram=65536` is `--max-ram 65536`."""

    name: str
    target: str
    threads: int
    precision: Literal["f32", "tf32", "f16", "bf16", "int8"]
    weight_type: Literal["f32", "f16", "bf16"]
    weights: Literal["embedded", "external"]
    dim: Mapping[str, int | tuple[int, int]]
    """A size, or the least and the most that it may be at run time."""
    shape: Mapping[str, Sequence[int | str]]
    const: Mapping[str, ArrayLike]
    items: Mapping[str, int | None]
    state: Mapping[str, str]
    stream: Mapping[str, int]
    in_place: Mapping[str, str]
    grad: str | Sequence[str]
    signature: str
    network: str
    parameters: StrPath
    max_trips: int
    max_ram: int
    io_in_arena: bool
    disable_pass: str | Sequence[str]
    dump_ir: StrPath
    cxx: str
    cxxflags: str
    optimize: bool
    """False is `-O0`."""
    flags: Sequence[str]
    """Further words for the command line."""


def _value_text(option: str, value: Any) -> str:  # noqa: ANN401
    if option == "dim" and isinstance(value, Sequence) and not isinstance(value, str):
        return "..".join(map(str, value))
    if option == "shape" and not isinstance(value, str):
        if any("x" in str(size) for size in value):
            raise Error(f"shape= has {list(value)}, but the name of a size cannot have an x in it")
        return "x".join(map(str, value))
    if option == "const":
        text = ",".join(str(element).lower() for element in np.ravel(value).tolist())
        if len(text) > _LONGEST_CONSTANT:
            raise Error(f"const= cannot take {np.size(value)} values; make them a weight of the model")
        return text
    return "none" if value is None else str(value)


def _flags_of(option: str, value: object) -> Iterator[str]:
    flag = "--" + option.replace("_", "-")
    if option == "optimize":
        yield from [] if value else ["-O0"]
    elif isinstance(value, bool):
        yield from [flag] if value else []
    elif isinstance(value, Mapping):
        yield from (f"{flag}={name}={_value_text(option, each)}" for name, each in value.items())
    else:
        for each in value if isinstance(value, list | tuple) else [value]:
            yield str(each) if option == "flags" else f"{flag}={each}"


def require_known(options: Options) -> None:
    known = [*Options.__annotations__, "example_inputs", "ops", "export"]
    for option in options.keys() - Options.__annotations__.keys():
        hint = did_you_mean(option, known) or f"; the options are {', '.join(known)}"
        raise TypeError(f"there is no option '{option}'{hint}")


def to_flags(options: Options) -> list[str]:
    return [flag for option, value in options.items() if value is not None for flag in _flags_of(option, value)]
