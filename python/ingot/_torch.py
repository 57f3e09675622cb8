"""From a PyTorch module to an ONNX file."""

import inspect
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch

from ._errors import Error
from ._options import Options, StrPath


@contextmanager
def _evaluating(module: torch.nn.Module) -> Iterator[None]:
    modes = {each: each.training for each in module.modules()}
    module.eval()
    try:
        yield
    finally:
        for each, training in modes.items():
            each.training = training


def _as_tensor(module: torch.nn.Module, value: object) -> object:
    if not isinstance(value, np.ndarray):
        return value
    tensor = torch.from_numpy(value.astype(value.dtype.newbyteorder("="), order="C"))
    # NumPy makes float64 unasked.
    has_doubles = any(parameter.dtype == torch.float64 for parameter in module.parameters())
    return tensor.float() if tensor.dtype == torch.float64 and not has_doubles else tensor


def _named_axes(arguments: Mapping[str, Any], shapes: Mapping[str, Sequence[int | str]]) -> dict[str, object]:
    """As `dynamic_shapes` wants them."""
    axes: dict[str, object] = dict.fromkeys(arguments)
    for name, shape in shapes.items():
        if not isinstance(arguments.get(name), torch.Tensor):
            raise Error(f"shape= names '{name}', which is no tensor; the examples are for {', '.join(arguments)}")
        given = list(arguments[name].shape)
        agrees = (isinstance(size, str) or size == extent for size, extent in zip(shape, given, strict=False))
        if len(shape) != len(given) or not all(agrees):
            raise Error(f"shape= has {list(shape)} for input '{name}', but its example has the shape {given}")
        axes[name] = {axis: size for axis, size in enumerate(shape) if isinstance(size, str)}
    return axes


def export_module(
    module: torch.nn.Module,
    examples: Sequence[object] | Mapping[str, object] | None,
    path: StrPath,
    options: Options,
    extra: Mapping[str, Any],
) -> Options:
    """Export it in evaluation mode, and give the options that are left for the compiler."""
    if examples is None:
        raise TypeError("a PyTorch module needs example inputs: ingot.compile(module, (x,))")
    args = () if isinstance(examples, Mapping) else tuple(_as_tensor(module, each) for each in examples)
    kwargs = {key: _as_tensor(module, each) for key, each in examples.items()} if isinstance(examples, Mapping) else {}
    # PyTorch's optimizer renames and transposes weights, and Ingot does that work anyway.
    settings: dict[str, Any] = {"dynamo": True, "verbose": False, "optimize": "grad" not in options}
    rest = options.copy()
    if shapes := rest.pop("shape", None):
        arguments = inspect.signature(module.forward).bind(*args, **kwargs).arguments
        settings["dynamic_shapes"] = _named_axes(arguments, shapes)
    with _evaluating(module):
        program = torch.onnx.export(module, args, kwargs=kwargs, **{**settings, **extra})
    if "output_names" not in extra:
        for k, output in enumerate(program.model.graph.outputs):
            output.name = f"output_{k}"
    program.save(path)
    return rest
