"""Custom operators that are written in Python."""

from collections.abc import Iterator, Sequence
from typing import Any

import onnx

from ._errors import Error
from ._options import StrPath

_UNSTATED_DOMAIN = "this"  # What onnxscript gives a function of plain @script().


def _protos_of(function: Any) -> Iterator[onnx.FunctionProto]:  # noqa: ANN401
    """The function, and those that it calls."""
    if isinstance(function, onnx.FunctionProto):
        proto = function
    elif hasattr(function, "to_function_proto"):
        proto = function.to_function_proto()
        yield from (called.to_function_proto() for called in function.function_ir.get_called_functions().values())
    else:
        raise TypeError(f"an operator is a path, an onnxscript function or an onnx.FunctionProto, not {function!r}")
    yield proto


def _without_domain(proto: onnx.FunctionProto) -> onnx.FunctionProto:
    bare = onnx.FunctionProto()
    bare.CopyFrom(proto)
    bare.domain = ""
    return bare


def write_functions(functions: Sequence[object], path: StrPath) -> None:
    """Write a file for --ops. A function with no stated domain serves the operator of its name in any."""
    found: dict[tuple[str, str], onnx.FunctionProto] = {}
    for function in functions:
        *called, own = _protos_of(function)
        for proto in [*called, _without_domain(own) if own.domain == _UNSTATED_DOMAIN else own]:
            if found.setdefault((proto.domain, proto.name), proto) != proto:
                raise Error(f"two different functions in ops= are called '{proto.name}'")
    opsets = {opset.domain: opset for proto in found.values() for opset in proto.opset_import}
    graph = onnx.helper.make_graph([], "functions", [], [])
    onnx.save(onnx.helper.make_model(graph, functions=list(found.values()), opset_imports=list(opsets.values())), path)
