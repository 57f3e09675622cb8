"""Writes random graphs of ONNX operators, with the answers of ONNX Runtime when it does not optimize."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from onnx import helper, numpy_helper

from cases import Array, Dice, write_answers, write_cases

OPSET = 19
MOST_ELEMENTS = 4000


class Misfit(Exception):
    """A step does not fit its operand."""


def need(condition: object) -> None:
    if not condition:
        raise Misfit


class Graph(Dice):
    """Each node is run as it is added, which gives its shape."""

    def __init__(self, seed: Sequence[int]) -> None:
        super().__init__(seed)
        self.nodes: list[Any] = []
        self.constants: dict[str, Array] = {}
        self.values = {"x": self.numbers(self.shape(self.pick(2, 3, 4, 4), 7))}
        self.pool = ["x"]

    def numbers(self, shape: Sequence[int]) -> Array:
        """Quarters, which are exact in sums and products."""
        return np.asarray(self.random.integers(-8, 9, shape) / 4, np.float32)

    def model(self, nodes: Sequence[Any], inputs: Sequence[str], outputs: Sequence[str]) -> bytes:
        read = {name for node in nodes for name in node.input}
        graph = helper.make_graph(
            nodes,
            "random",
            [
                helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(value.dtype), value.shape)
                for name, value in self.values.items()
                if name in inputs
            ],
            [helper.make_empty_tensor_value_info(name) for name in outputs],
            [numpy_helper.from_array(value, name) for name, value in self.constants.items() if name in read],
        )
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", OPSET)], ir_version=9)
        return bytes(model.SerializeToString())

    def name_of(self, operand: object) -> str:
        if isinstance(operand, str):
            return operand
        name = f"c{len(self.constants)}"
        self.constants[name] = np.asarray(operand, np.float32 if isinstance(operand, float) else None)
        return name

    def add(self, op: str, *operands: object, **attributes: object) -> str:
        """An operand is a value's name, or the numbers of a constant."""
        name = f"v{len(self.values)}"
        untyped: dict[str, Any] = attributes
        node = helper.make_node(op, [self.name_of(each) for each in operands], [name], name, **untyped)
        feeds = {each: self.values[each] for each in node.input if each in self.values}
        [result] = run(self.model([node], list(feeds), [name]), feeds)
        need(result.size <= MOST_ELEMENTS and 0 < result.ndim <= 5)
        self.values[name] = result
        self.nodes.append(node)
        return name

    def dims(self, x: str) -> list[int]:
        return list(self.values[x].shape)

    def axis(self, x: str) -> int:
        return self.between(-len(self.dims(x)), len(self.dims(x)) - 1)

    def grow(self) -> None:
        while True:
            x = self.pick(self.pool[-1], self.pool[-1], self.pick(*self.pool))
            try:
                self.pool.append(self.pick(*STEPS)(self, x))
                return
            except Misfit:
                continue


def run(model: bytes, feeds: dict[str, Array]) -> list[Array]:
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    return list(onnxruntime.InferenceSession(model, options).run(None, feeds))


def unary(g: Graph, x: str) -> str:
    return g.add(g.pick("Relu", "Abs", "Neg", "Tanh", "Sigmoid", "LeakyRelu", "Elu", "HardSwish", "Softsign", "Erf"), x)


def binary(g: Graph, x: str) -> str:
    peers = [name for name in g.pool if g.dims(name) == g.dims(x)]
    numbers = g.numbers([g.pick(1, size) for size in g.dims(x)][g.between(0, 1) :])
    return g.add(g.pick("Add", "Sub", "Mul", "Min", "Max"), x, g.pick(g.pick(*peers), numbers))


def transpose(g: Graph, x: str) -> str:
    return g.add("Transpose", x, perm=g.random.permutation(len(g.dims(x))).tolist())


def reshape(g: Graph, x: str) -> str:
    if g.pick(True, False):
        return g.add("Flatten", x, axis=g.axis(x))
    return g.add("Reshape", x, g.pick([0, -1], [-1, 1, g.dims(x)[-1]], g.dims(x)[::-1]))


def slice_(g: Graph, x: str) -> str:
    axis, step = g.axis(x), g.pick(1, 1, 2, 3, -1, -2)
    size = g.dims(x)[axis]
    start, end = (g.pick(g.between(-size - 2, size + 2), far) for far in (-(2**62) * step // 3, 2**62 * step // 3))
    part = g.add("Slice", x, [start], [end], [axis], [step])
    return part if g.values[part].size else g.add("Concat", part, x, axis=axis)


def near_roll(g: Graph, x: str) -> str:
    axis = g.axis(x)
    size = g.dims(x)[axis]
    cut, slip = g.between(0, size), g.pick(0, 0, 1)
    tail = g.add("Slice", x, [g.pick(cut, cut - size)], [2**63 - 1], [axis])
    joined = g.add("Concat", tail, g.add("Slice", x, [slip], [cut + slip], [axis]), axis=axis)
    need(g.values[joined].size)
    return joined


def pad(g: Graph, x: str) -> str:
    pads = [g.between(0, min(size - 1, 2)) for size in g.dims(x) * 2]
    return g.add("Pad", x, pads, mode=g.pick("constant", "reflect", "edge"))


def gather(g: Graph, x: str) -> str:
    axis = g.axis(x)
    size = g.dims(x)[axis]
    return g.add("Gather", x, g.random.integers(-size, size, g.shape(g.pick(1, 2), 3)), axis=axis)


def tile(g: Graph, x: str) -> str:
    return g.add("Tile", x, [g.pick(1, 1, 2) for _ in g.dims(x)])


def reduce(g: Graph, x: str) -> str:
    if g.between(0, 5) == 0:
        return g.add("CumSum", x, g.axis(x), exclusive=g.pick(0, 1), reverse=g.pick(0, 1))
    op = g.pick("ReduceSum", "ReduceMean", "ReduceMax", "ReduceMin", "ReduceL2")
    return g.add(op, x, [g.axis(x)], keepdims=g.pick(0, 1))


def softmax(g: Graph, x: str) -> str:
    return g.add(g.pick("Softmax", "LogSoftmax"), g.add("Tanh", x), axis=g.axis(x))


def normalize(g: Graph, x: str) -> str:
    if len(g.dims(x)) < 2 or g.pick(True, False):
        last = g.dims(x)[-1:]
        return g.add("LayerNormalization", x, g.numbers(last), g.numbers(last), epsilon=0.5)
    scale, shift, mean, spread = (g.numbers(g.dims(x)[1:2]) for _ in range(4))
    return g.add("BatchNormalization", x, scale, shift, mean, abs(spread) + 1)


def matmul(g: Graph, x: str) -> str:
    return g.add("MatMul", x, g.numbers([g.dims(x)[-1], g.between(1, 20)]) / 4)


def window(g: Graph, x: str) -> dict[str, list[int]]:
    sizes = g.dims(x)[2:]
    need(sizes)
    taps = [g.between(1, min(size, 3)) for size in sizes]
    pads = [g.between(0, count - 1) for count in taps * 2]
    return {"kernel_shape": taps, "pads": pads, "strides": [g.pick(1, 1, 2) for _ in sizes]}


def convolve(g: Graph, x: str) -> str:
    taps = window(g, x)
    channels, each = g.dims(x)[1], g.between(1, 5)
    group = g.pick(1, channels)
    transposed = g.between(0, 3) == 0 and min(g.dims(x)[2:]) > 2
    shape = [channels, each] if transposed else [group * each, channels // group]
    weights = g.numbers(shape + taps["kernel_shape"]) / 4
    return g.add("ConvTranspose" if transposed else "Conv", x, weights, g.numbers([group * each]), group=group, **taps)


def pool(g: Graph, x: str) -> str:
    if g.pick(True, False):
        return g.add("MaxPool", x, **window(g, x))
    return g.add("AveragePool", x, count_include_pad=g.pick(0, 1), **window(g, x))


def select(g: Graph, x: str) -> str:
    return g.add("Where", g.numbers(g.dims(x)[-1:]) > 0, x, unary(g, x))


def quantize(g: Graph, x: str) -> str:
    """Near a tie, the last bits of x would decide."""
    scale, zero = g.pick(0.03713, 0.11937), g.pick(np.int8(-5), np.uint8(120))
    need(np.all(abs(g.values[x] / scale % 1 - 0.5) > 1e-3))
    return g.add("DequantizeLinear", g.add("QuantizeLinear", x, scale, zero), scale, zero)


STEPS: list[Callable[[Graph, str], str]] = [
    *(unary, binary, binary, transpose, reshape, slice_, near_roll, near_roll, pad, gather, tile),
    *(reduce, softmax, normalize, matmul, convolve, convolve, pool, select, quantize),
]


def write_case(folder: Path, _: str, seed: Sequence[int]) -> None:
    g = Graph(seed)
    for _step in range(g.between(3, 9)):
        g.grow()
    model = g.model(g.nodes, ["x"], sorted({g.pool[-1], g.pick(*g.pool[1:])}))
    (folder / "model.onnx").write_bytes(model)
    write_answers(folder, [g.values["x"][None]], [y[None] for y in run(model, {"x": g.values["x"]})], 1e-4)


if __name__ == "__main__":
    write_cases(["graph"], write_case)
