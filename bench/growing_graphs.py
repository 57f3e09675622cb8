"""ONNX graphs of any size: kinds that grow by their nodes, and kinds that grow by their weights."""

import math
from collections.abc import Callable

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from native import Array

Size = int | str
ROWS = "rows"
WIDTH = 16


class Graph:
    """A graph in the making. Each value has the name of its node."""

    def __init__(self, rows: Size) -> None:
        self.rows = rows
        self.proto = onnx.GraphProto(name="growing")
        self.flags: list[str] = []
        self._random = np.random.default_rng(0)

    def __len__(self) -> int:
        return len(self.proto.node)

    def __call__(self, op_type: str, *inputs: str, **attributes: object) -> str:
        name = f"/layers.{len(self)}/{op_type}"
        node = self.proto.node.add(op_type=op_type, input=inputs, output=[name], name=name)
        node.attribute.extend(helper.make_attribute(key, value) for key, value in attributes.items())
        return name

    def input(self, *shape: Size) -> str:
        name = f"x{len(self.proto.input)}"
        self.proto.input.append(helper.make_tensor_value_info(name, TensorProto.FLOAT, shape or (self.rows, WIDTH)))
        return name

    def output(self, name: str) -> None:
        self.proto.output.append(helper.make_tensor_value_info(name, TensorProto.FLOAT, None))

    def keep(self, before: str, after: str) -> None:
        self.output(after)
        self.flags += ["--state", f"{before}={after}"]

    def constant(self, array: Array) -> str:
        name = f"w{len(self.proto.initializer)}"
        self.proto.initializer.append(numpy_helper.from_array(array, name))
        return name

    def ints(self, *values: int) -> str:
        return self.constant(np.array(values, np.int64))

    def weights(self, *shape: int) -> str:
        return self.constant(self._random.random(shape, np.float32) - np.float32(0.5))

    def codes(self, *shape: int) -> str:
        return self.constant(self._random.integers(-127, 128, shape, np.int8))

    def dense(self, x: str, width: int = WIDTH) -> str:
        return self("Add", self("MatMul", x, self.weights(width, width)), self.weights(width))

    def conv(self, x: str, channels: int) -> str:
        return self("Conv", x, self.weights(channels, channels, 3, 3), self.weights(channels), pads=[1] * 4)

    def columns(self, x: str, start: int, end: int) -> str:
        return self("Slice", x, self.ints(start), self.ints(end), self.ints(1))


def repeat(g: Graph, nodes: int, x: str, block: Callable[[str], str]) -> None:
    while len(g) < nodes:
        x = block(x)
    g.output(x)


def elementwise(g: Graph, nodes: int) -> None:
    repeat(g, nodes, g.input(), lambda x: g("Tanh", g("Add", g("Mul", x, g.weights(WIDTH)), g.weights(WIDTH))))


def dense(g: Graph, nodes: int) -> None:
    repeat(g, nodes, g.input(), lambda x: g("Relu", g.dense(x)))


def residual(g: Graph, nodes: int) -> None:
    repeat(g, nodes, g.input(g.rows, 8, 8, 8), lambda x: g("Relu", g("Add", x, g.conv(g("Relu", g.conv(x, 8)), 8))))


def transformer(g: Graph, nodes: int) -> None:
    def normalized(x: str) -> str:
        return g("LayerNormalization", x, g.weights(WIDTH), g.weights(WIDTH))

    def block(x: str) -> str:
        tokens = g("Unsqueeze", g("Gather", g("Shape", x), g.constant(np.array(0))), g.ints(0))
        y, shape = normalized(x), g("Concat", tokens, g.ints(2, WIDTH // 2), axis=0)
        orders = [1, 0, 2], [1, 2, 0], [1, 0, 2]
        q, k, v = (g("Transpose", g("Reshape", g.dense(y), shape), perm=order) for order in orders)
        mixed = g("MatMul", g("Softmax", g("Mul", g("MatMul", q, k), g.weights(1))), v)
        x = g("Add", x, g.dense(g("Reshape", g("Transpose", mixed, perm=[1, 0, 2]), g("Shape", x))))
        return g("Add", x, g.dense(g("Relu", g.dense(normalized(x)))))

    repeat(g, nodes, g.input(), block)


def branches(g: Graph, nodes: int) -> list[str]:
    x = g.input()
    return [g("Relu", g.dense(x)) for _ in range(nodes // 3)]


def concat(g: Graph, nodes: int) -> None:
    g.output(g("Softmax", g("Concat", *branches(g, nodes), axis=1)))


def total(g: Graph, nodes: int) -> None:
    g.output(g("Sum", *branches(g, nodes)))


def skips(g: Graph, nodes: int) -> None:
    kept = [g.input()]
    while len(g) < nodes * 3 // 7:
        kept.append(g("Relu", g.dense(kept[-1])))
    x = kept.pop()
    for skip in reversed(kept):
        x = g("Relu", g("Add", g.dense(x), skip))
    g.output(x)


def ports(g: Graph, nodes: int) -> None:
    while len(g) < nodes:
        g.output(g("Relu", g("Add", g.input(), g.weights(WIDTH))))


def rolled(g: Graph, x: str) -> str:
    return g("Concat", g.columns(x, 3, WIDTH), g.columns(x, 0, 3), axis=1)


def rolls(g: Graph, nodes: int) -> None:
    repeat(g, nodes, g.input(), lambda x: g("Tanh", g("Add", x, rolled(g, x))))


def views(g: Graph, nodes: int) -> None:
    repeat(g, nodes, g.input(WIDTH, WIDTH), lambda x: g("Transpose", rolled(g, x)))


def quantized(g: Graph, nodes: int) -> None:
    def grid() -> tuple[str, str]:
        return g.constant(np.array(0.05, np.float32)), g.constant(np.array(0, np.int8))

    def rounded(x: str) -> str:
        steps = grid()
        return g("DequantizeLinear", g("QuantizeLinear", x, *steps), *steps)

    def layer(x: str) -> str:
        return rounded(g("Relu", g("MatMul", x, g("DequantizeLinear", g.codes(WIDTH, WIDTH), *grid()))))

    repeat(g, nodes, rounded(g.input()), layer)


def conditions(g: Graph, nodes: int) -> None:
    def arm(x: str, op_type: str) -> onnx.GraphProto:
        name = f"{x}/{op_type}"
        result = helper.make_tensor_value_info(name, TensorProto.FLOAT, None)
        return helper.make_graph([helper.make_node(op_type, [x], [name])], name, [], [result])

    def block(x: str) -> str:
        y = g.dense(x)
        test = g("Less", g("ReduceSum", y, keepdims=0), g.weights(1))
        return g("If", test, then_branch=arm(y, "Relu"), else_branch=arm(y, "Tanh"))

    repeat(g, nodes, g.input(), block)


def states(g: Graph, nodes: int) -> None:
    def cell(x: str) -> str:
        before = g.input(1, WIDTH)
        g.keep(before, after := g("Tanh", g("Add", g.dense(x), g.dense(before))))
        return after

    repeat(g, nodes, g.input(1, WIDTH), cell)


def histories(g: Graph, nodes: int) -> None:
    def layer(x: str) -> str:
        before = g.input(1, 4, 4)
        window = g("Concat", before, x, axis=2)
        g.keep(before, g("Slice", window, g.ints(1), g.ints(5), g.ints(2)))
        return g("Relu", g("Conv", window, g.weights(4, 4, 5)))

    repeat(g, nodes, g.input(1, 4, 1), layer)


def matrices(g: Graph, layers: int, width: int) -> None:
    repeat(g, 3 * layers, g.input(g.rows, width), lambda x: g("Relu", g.dense(x, width)))


def filters(g: Graph, layers: int, channels: int) -> None:
    repeat(g, 2 * layers, g.input(1, channels, 8, 8), lambda x: g("Relu", g.conv(x, channels)))


def large_matrices(g: Graph, floats: int) -> None:
    matrices(g, 4, math.isqrt(floats // 4))


def small_matrices(g: Graph, floats: int) -> None:
    matrices(g, floats // 128**2, 128)


def large_filters(g: Graph, floats: int) -> None:
    filters(g, 4, math.isqrt(floats // 36))


def small_filters(g: Graph, floats: int) -> None:
    filters(g, floats // (9 * 64**2), 64)


Kind = Callable[[Graph, int], None]
BY_NODES: list[Kind] = [elementwise, dense, residual, transformer, concat, total, skips, ports, rolls, views]
BY_NODES += [quantized, conditions, states, histories]
BY_WEIGHTS: list[Kind] = [large_matrices, small_matrices, large_filters, small_filters]
