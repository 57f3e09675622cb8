"""Ingot as an ONNX backend. Hand this module, or `Backend`, to `onnx.backend.test.BackendTest`."""

import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import onnx
import onnx.backend.base

from ._compile import compile
from ._errors import Error, InputError, Note
from ._function import arrange
from ._model import Model
from ._ports import Array, Port

__all__ = ["Backend", "BackendRep", "is_compatible", "prepare", "run_model", "run_node", "supports_device"]


def _content_type(kind: onnx.TypeProto) -> onnx.TypeProto:
    return kind.optional_type.elem_type if kind.HasField("optional_type") else kind


def _flatten(port: onnx.ValueInfoProto, value: Any) -> Iterator[tuple[str, Array]]:  # noqa: ANN401
    """The tensors of an input, under the compiler's names for them."""
    if value is None:
        return
    if _content_type(port.type).HasField("sequence_type"):
        yield from ((f"{port.name}[{k}]", np.asarray(item)) for k, item in enumerate(value))
    else:
        yield port.name, np.asarray(value)


def _as_declared(port: Port, array: Array, kind: onnx.TypeProto) -> object:
    """Undo what the compiler does to labels, maps and integers of less than a byte."""
    if "columns" in port.details:
        key = str if kind.sequence_type.elem_type.map_type.key_type == onnx.TensorProto.STRING else int
        return [dict(zip(map(key, port.details["columns"]), row, strict=True)) for row in np.atleast_2d(array).tolist()]
    if "labels" in port.details:
        return np.array(port.details["labels"], object)[array]
    if kind.HasField("sequence_type"):
        return list(array)
    if port.dtype.kind in "iu" and kind.tensor_type.elem_type:
        return array.astype(onnx.helper.tensor_dtype_to_np_dtype(kind.tensor_type.elem_type), copy=False)
    return array


def _gather(output: onnx.ValueInfoProto, ports: Mapping[str, Port], arrays: Mapping[str, Array]) -> object:
    name, kind = output.name, _content_type(output.type)
    if name in arrays:
        return _as_declared(ports[name], arrays[name], kind)
    items: list[object] = []
    while (item := f"{name}[{len(items)}]") in arrays:
        items.append(_as_declared(ports[item], arrays[item], kind.sequence_type.elem_type))
    return None if not items and output.type.HasField("optional_type") else items


class BackendRep(onnx.backend.base.BackendRep):
    """It compiles when it first runs, and again for other shapes or other values of an input that decides a shape."""

    def __init__(self, model: onnx.ModelProto, options: Mapping[str, Any]) -> None:
        self._model = model
        self._options = options
        weights = {weight.name for weight in model.graph.initializer}
        self._inputs = [port for port in model.graph.input if port.name not in weights]
        self._result: Callable[..., tuple[Any, ...]] = onnx.backend.base.namedtupledict(
            "Outputs", [port.name for port in model.graph.output]
        )
        # By the inputs' shapes: each build, with the values that became constants in it.
        self._builds: dict[object, list[tuple[Model, dict[str, bytes]]]] = {}

    def _build_for(self, arrays: Mapping[str, Array]) -> Model:
        builds = self._builds.setdefault(tuple((name, array.shape, array.dtype) for name, array in arrays.items()), [])
        for model, constants in builds:
            if all(arrays[name].tobytes() == value for name, value in constants.items()):
                return model
        with warnings.catch_warnings(action="ignore", category=Note):
            model = compile(self._model, arrays, **self._options)
        taken = {port.name for port in model.inputs}
        builds.append((model, {name: array.tobytes() for name, array in arrays.items() if name not in taken}))
        return model

    def run(self, inputs: Any, **kwargs: Any) -> tuple[Any, ...]:  # noqa: ANN401
        """Take a list in the model's order, a mapping by name, or one array. The result is indexed either way too."""
        if kwargs:
            raise InputError(f"run() takes no option '{next(iter(kwargs))}'; give options to prepare()")
        names = [port.name for port in self._inputs]
        if isinstance(inputs, Mapping):
            values = arrange(names, (), inputs)
        else:
            values = arrange(names, tuple(inputs) if isinstance(inputs, Sequence) else (inputs,), {})
        arrays = dict(pair for port, value in zip(self._inputs, values, strict=True) for pair in _flatten(port, value))
        for name, array in arrays.items():
            if array.dtype.kind in "OSU":
                raise InputError(f"input '{name}' holds strings, which Ingot does not compute on")
        model = self._build_for(arrays)
        # The one input that the compiler may add is the seed of a model that draws random numbers.
        outputs = model.run({port.name: arrays.get(port.name, np.uint64(0)) for port in model.inputs})
        ports = {port.name: port for port in model.outputs}
        return self._result(*(_gather(output, ports, outputs) for output in self._model.graph.output))


def _model_of(node: onnx.NodeProto, arrays: Mapping[str, Array], opset: int) -> onnx.ModelProto:
    helper = onnx.helper
    inputs = [
        helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(array.dtype), array.shape)
        for name, array in arrays.items()
    ]
    outputs = [helper.make_empty_tensor_value_info(name) for name in node.output if name]
    graph = helper.make_graph([node], "node", inputs, outputs)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid(node.domain, opset)])


class Backend(onnx.backend.base.Backend):
    """Keyword arguments are those of `ingot.compile`."""

    @classmethod
    def supports_device(cls, device: str) -> bool:
        return device.partition(":")[0] == "CPU"

    @classmethod
    def prepare(cls, model: onnx.ModelProto, device: str = "CPU", **kwargs: Any) -> BackendRep:  # noqa: ANN401
        if not cls.supports_device(device):
            raise Error(f"the backend runs on the CPU, not on {device}")
        # ONNX's runner passes a case's tolerances here too.
        return BackendRep(model, {key: value for key, value in kwargs.items() if key not in ("rtol", "atol")})

    @classmethod
    def run_node(
        cls,
        node: onnx.NodeProto,
        inputs: Any,  # noqa: ANN401
        device: str = "CPU",
        outputs_info: object = None,
        **kwargs: Any,  # noqa: ANN401
    ) -> tuple[Any, ...]:
        """The compiler works out the outputs' types, so `outputs_info` is not needed."""
        names = [name for name in node.input if name]
        arrays = dict(zip(names, map(np.asarray, arrange(names, tuple(inputs), {})), strict=True))
        latest = {"": onnx.defs.onnx_opset_version(), "ai.onnx.ml": onnx.defs.onnx_ml_opset_version()}
        opset = kwargs.pop("opset_version", latest.get(node.domain, 1))
        return cls.run_model(_model_of(node, arrays, opset), arrays, device, **kwargs)


is_compatible = Backend.is_compatible
prepare = Backend.prepare
run_model = Backend.run_model
run_node = Backend.run_node
supports_device = Backend.supports_device
