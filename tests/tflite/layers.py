"""Recipes for convolutions, matrix products, pools and recurrent layers."""

import math
from functools import partial
from typing import Any

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from writer import Array, Model, Scale, Shape, Tensor, litert_answers, recipe, record, size

# Besides the data's type, a kind of layer says how its weights are stored.
DATA = {"int4": "int8", "hybrid": "float32", "float16": "float32"}
KINDS = "float32 int8 int16 uint8 hybrid float16 int4"


def weights(m: Model, kind: str, shape: Shape, axis: int | None = None, reach: float = 1.0) -> Tensor:
    """With a scale for each position along `axis`, if there is one."""
    if kind.startswith("float"):
        stored = m.constant(m.values(kind, shape, (-reach, reach)), kind)
        return stored if kind == "float32" else m.step("DEQUANTIZE", [stored], m.tensor("float32", shape))
    if kind == "uint8":
        return m.constant(m.values(kind, shape), kind, m.scale(kind, reach))
    most = 7 if kind == "int4" else 127
    steps = (reach * m.random.uniform(0.4, 1.5, () if axis is None else shape[axis]) / most).astype("float32")
    codes, scale = m.values("int8", shape, (-most, most)), Scale(steps, 0, axis or 0)
    if kind != "int4":
        return m.constant(codes, "int8", scale)
    nibbles = np.append(codes, np.zeros(codes.size % 2, "int8")).view("uint8") & 15
    return m.tensor("int4", shape, scale, buffer=m.buffer(nibbles[::2] | nibbles[1::2] << 4))


def bias(m: Model, x: Tensor, w: Tensor, channels: int, short: bool = False) -> Tensor:
    if not x.scale:
        return m.constant(m.values("float32", [channels]), "float32")
    steps = np.float32(x.step) * w.step
    dtype = "int64" if x.dtype == "int16" and not short else "int32"
    return m.constant(m.random.uniform(-2, 2, channels) / steps, dtype, Scale(steps))


def dequantized_answers(m: Model) -> list[Array]:
    """LiteRT would round the data to 8 bits too, so it is given the weights as floats."""
    for tensor in m.graph.tensors:
        if tensor.type == schema.TensorType.INT8:
            shape = [-1 if axis == tensor.quantization.quantizedDimension else 1 for axis in range(len(tensor.shape))]
            codes = m.file.buffers[tensor.buffer].data.view("int8").reshape(tensor.shape)
            tensor.buffer = m.buffer((codes * np.reshape(tensor.quantization.scale, shape)).astype("float32"))
            tensor.type, tensor.quantization = schema.TensorType.FLOAT32, None
    return litert_answers(m)


def choose_oracle(m: Model, kind: str) -> None:
    m.use_litert(kind in ("uint8", "float16"))
    if kind == "hybrid":
        m.oracle = dequantized_answers


def window(m: Model, x: Tensor, dilates: bool = True) -> tuple[list[int], list[int], dict[str, Any]]:
    """Its sizes, the numbers of its positions, and its options."""
    valid = m.between(0, 1)
    options: dict[str, Any] = {"padding": valid, "fusedActivationFunction": m.between(0, 3)}
    sizes, counts = [], []
    for letter, length in zip("DHW"[5 - len(x.shape) :], x.shape[1:-1], strict=True):
        stride = options["stride" + letter] = m.between(1, 3)
        dilation = m.pick(1, 1, 2) if dilates else 1
        if dilates:
            options[f"dilation{letter}Factor"] = dilation
        sizes.append(m.between(1, min(4, (length - 1) // dilation + 1) if valid else 4))
        counts.append(math.ceil((length - valid * (sizes[-1] - 1) * dilation) / stride))
    return sizes, counts, options


def image(m: Model, kind: str) -> Tensor:
    return m.data(DATA.get(kind, kind), [m.pick(1, 1, 2), m.between(1, 9), m.between(1, 12), m.pick(1, 3, 4, 8, 19)])


def channel_axis(m: Model, axis: int) -> int | None:
    return axis if m.pick(False, True, True) else None


def convolve(m: Model, kind: str, x: Tensor) -> Tensor:
    sizes, counts, options = window(m, x)
    groups = m.pick(1, 1, 2) if x.shape[3] % 2 == 0 and kind != "uint8" else 1
    w = weights(m, kind, [groups * m.between(1, 20), *sizes, x.shape[3] // groups], channel_axis(m, 0))
    y = m.result(x.dtype, [x.shape[0], *counts, w.shape[0]], 3 * math.sqrt(size(w.shape[1:])))
    return m.step("CONV_2D", [x, w, bias(m, x, w, w.shape[0], short=m.pick(False, True))], y, "Conv2D", **options)


def convolve_depthwise(m: Model, kind: str, x: Tensor) -> Tensor:
    sizes, counts, options = window(m, x)
    multiplier = m.pick(1, 1, 1, 2, 3)
    w = weights(m, kind, [1, *sizes, x.shape[3] * multiplier], channel_axis(m, 3))
    y = m.result(x.dtype, [x.shape[0], *counts, w.shape[3]], 3 * math.sqrt(size(sizes)))
    inputs = [x, w, bias(m, x, w, w.shape[3])]
    return m.step("DEPTHWISE_CONV_2D", inputs, y, "DepthwiseConv2D", depthMultiplier=multiplier, **options)


def connect(m: Model, kind: str, x: Tensor) -> Tensor:
    keeps = m.pick(False, True)
    depth = x.shape[-1] if keeps else size(x.shape[m.between(0, len(x.shape) - 1) :])
    w = weights(m, kind, [m.between(1, 40), depth], None if kind == "int4" else channel_axis(m, 0))
    rows = x.shape[:-1] if keeps else [size(x.shape) // depth]
    inputs = [x, w, m.pick(None, bias(m, x, w, w.shape[0], short=m.pick(False, True)))]
    options = {"keepNumDims": keeps, "fusedActivationFunction": m.between(0, 3)}
    y = m.result(x.dtype, [*rows, w.shape[0]], 3 * math.sqrt(depth))
    return m.step("FULLY_CONNECTED", inputs, y, "FullyConnected", **options)


def pool(name: str, m: Model, x: Tensor) -> Tensor:
    sizes, counts, options = window(m, x, dilates=False)
    y = m.like(x, [x.shape[0], *counts, x.shape[3]])
    return m.step(name, [x], y, "Pool2D", filterHeight=sizes[0], filterWidth=sizes[1], **options)


@recipe(KINDS)
def conv_2d(m: Model, kind: str) -> None:
    choose_oracle(m, kind)
    m.give(convolve(m, kind, image(m, kind)))


@recipe(KINDS)
def depthwise_conv_2d(m: Model, kind: str) -> None:
    choose_oracle(m, kind)
    m.give(convolve_depthwise(m, kind, image(m, kind)))


@recipe(KINDS)
def fully_connected(m: Model, kind: str) -> None:
    choose_oracle(m, kind)
    m.give(connect(m, kind, m.data(DATA.get(kind, kind))))


@recipe("int8")
def fine_output(m: Model, kind: str) -> None:
    """A multiplier above 1 takes a shift to the left."""
    x = m.input(kind, [1, 3, 3, 2], Scale(0.5, 1), (-3, 4))
    w = m.constant(m.values(kind, [9, 1, 1, 2], (-3, 3)), kind, Scale(m.random.uniform(0.1, 4, 9)))
    y = m.tensor(kind, [1, 3, 3, 9], Scale(0.3, -7))
    m.end("CONV_2D", [x, w, bias(m, x, w, 9)], y, "Conv2D", strideW=1, strideH=1)


@recipe("int16")
def long_sums(m: Model, kind: str) -> None:
    """They do not fit 32 bits."""
    x = m.input(kind, [2, 1500], Scale(1e-4), (25000, 32767))
    w = m.constant(m.values("int8", [5, 1500], (60, 127)), "int8", Scale(0.01))
    m.end("FULLY_CONNECTED", [x, w, bias(m, x, w, 5)], m.tensor(kind, [2, 5], Scale(0.2)), "FullyConnected")


def pooling(name: str, m: Model, dtype: str) -> None:
    choose_oracle(m, dtype)
    m.give(pool(name, m, image(m, dtype)))


for operator in ("AVERAGE_POOL_2D", "MAX_POOL_2D"):
    recipe("float32 int8 int16 uint8", operator)(partial(pooling, operator))
recipe("float32", "L2_POOL_2D")(partial(pooling, "L2_POOL_2D"))


@recipe("float32 int8 int16")
def network(m: Model, kind: str) -> None:
    """Layers in a row, for what fusion and the memory planner make of them."""
    x = image(m, kind)
    for _ in range(m.between(2, 4)):
        margins = [[0, 0], [m.between(0, 2), m.between(0, 2)], [m.between(0, 2), m.between(0, 2)], [0, 0]]
        if m.pick(False, True):
            x = m.step("PAD", [x, m.constant(margins)], m.like(x, np.pad(np.zeros(x.shape), margins).shape))
        x = m.pick(convolve, convolve_depthwise)(m, kind, x)
        after = m.pick("ADD", "ADD", "LEAKY_RELU", "MAX_POOL_2D", "AVERAGE_POOL_2D")
        if after == "ADD":
            w = weights(m, kind, [x.shape[3], 3, 3, x.shape[3]], 0, 0.5 / math.sqrt(x.shape[3]))
            y = m.result(kind, x.shape, 10)
            m.step("CONV_2D", [x, w, bias(m, x, w, x.shape[3])], y, "Conv2D", strideW=1, strideH=1)
            x = m.step(after, m.pick([x, y], [y, x]), m.result(kind, x.shape, 20), "Add")
        elif after == "LEAKY_RELU":
            x = m.step(after, [x], m.result(kind, x.shape, 10), "LeakyRelu", alpha=0.2)
        else:
            x = pool(after, m, x)
    m.give(connect(m, kind, x))


@recipe("float32 int8 int16 uint8")
def transpose_conv(m: Model, kind: str) -> None:
    x = image(m, kind)
    valid, strides = m.between(0, 1), [m.between(1, 3), m.between(1, 3)]
    w = weights(m, kind, [m.between(1, 18), m.between(1, 4), m.between(1, 4), x.shape[3]], channel_axis(m, 0))
    lengths = [
        (count - 1) * stride + (taps if valid else 1) + m.between(0, stride - 1)
        for count, stride, taps in zip(x.shape[1:3], strides, w.shape[1:3], strict=True)
    ]
    y = m.result(kind, [x.shape[0], *lengths, w.shape[0]], 4 * math.sqrt(x.shape[3]))
    inputs = [m.constant(y.shape), w, x, bias(m, x, w, w.shape[0])][: m.between(3, 4)]
    options = {"padding": valid, "strideH": strides[0], "strideW": strides[1]}
    choose_oracle(m, kind)
    m.end("TRANSPOSE_CONV", inputs, y, "TransposeConv", fusedActivationFunction=m.between(0, 1), **options)


@recipe("float32")
def conv_3d(m: Model, kind: str) -> None:
    x = m.data(kind, m.shape(5, most=5))
    sizes, counts, options = window(m, x)
    w = weights(m, kind, [*sizes, x.shape[4], m.between(1, 9)])
    m.use_litert()
    m.end(
        "CONV_3D", [x, w, bias(m, x, w, w.shape[4])], m.like(x, [x.shape[0], *counts, w.shape[4]]), "Conv3D", **options
    )


@recipe("float32")
def conv_3d_transpose(m: Model, kind: str) -> None:
    y = m.tensor(kind, m.shape(5, most=5))
    sizes, counts, options = window(m, y)
    x = m.data(kind, [y.shape[0], *counts, m.between(1, 5)])
    w = weights(m, kind, [*sizes, y.shape[4], x.shape[4]])
    m.use_litert()
    m.end("CONV_3D_TRANSPOSE", [m.constant(y.shape), w, x, bias(m, x, w, y.shape[4])], y, "Conv3D", **options)


@recipe("float32 int8 int16")
def batch_matmul(m: Model, dtype: str) -> None:
    rows, depth, columns, batch = m.between(1, 9), m.between(1, 20), m.between(1, 20), m.between(1, 3)
    left, right = m.pick(False, True), m.pick(False, True)
    a = m.data(dtype, [batch, depth, rows] if left else [batch, rows, depth])
    b = m.data(dtype, [m.pick(1, batch), *([columns, depth] if right else [depth, columns])])
    y = m.result(dtype, [batch, rows, columns], 16 * math.sqrt(depth))
    m.end("BATCH_MATMUL", [a, b], y, "BatchMatMul", adjX=left, adjY=right)


@recipe("int8")
def batch_matmul_sums(m: Model, dtype: str) -> None:
    a, b = m.input(dtype, [2, 3, 19], Scale(0.5)), m.input(dtype, [2, 19, 5], Scale(0.25))
    m.use_litert()
    m.end("BATCH_MATMUL", [a, b], m.tensor("int32", [2, 3, 5], Scale(0.125)), "BatchMatMul")


@recipe("float32")
def densify(m: Model, dtype: str) -> None:
    rows, blocks, block = m.between(2, 6), m.between(2, 5), m.pick(1, 4)
    kept = m.values("bool", [rows, blocks])
    kept[0, 0] = True
    starts, positions = [0, *kept.sum(1).cumsum().tolist()], kept.nonzero()[1].tolist()
    compressed = record("DimensionMetadata", format=1, arraySegmentsType=1, arrayIndicesType=3)
    compressed.arraySegments = record("Int32Vector", values=starts)
    compressed.arrayIndices = record("Uint8Vector", values=positions)
    levels = [record("DimensionMetadata", denseSize=rows), compressed, record("DimensionMetadata", denseSize=block)]
    rank = 3 if block > 1 else 2
    sparsity = record(
        "SparsityParameters", traversalOrder=[0, 1, 2][:rank], blockMap=[1][: rank - 2], dimMetadata=levels[:rank]
    )
    w = m.tensor(
        dtype, [rows, blocks * block], sparsity=sparsity, buffer=m.buffer(m.values(dtype, [len(positions), block]))
    )
    m.use_litert()
    m.end("ADD", [m.data(dtype, w.shape), m.step("DENSIFY", [w], m.like(w))], m.like(w), "Add")


def lstm(m: Model, kind: str, sequence: bool, extras: bool) -> None:
    dtype = DATA.get(kind, kind)
    steps, batch, features, cells = m.between(1, 5), m.between(1, 3), m.between(1, 9), m.between(1, 20)
    coupled, peeps, projects, norms = (extras and m.pick(False, True) for _ in range(4))
    width, time_major = m.between(1, 9) if projects else cells, m.pick(False, True)
    outer = ([steps, batch] if time_major else [batch, steps]) if sequence else [batch]
    x = m.data(dtype, [*outer, features])
    gates = [not coupled, True, True, True]
    matrices = [weights(m, kind, [cells, n], reach=0.5) if has else None for n in (features, width) for has in gates]

    def vectors(wanted: bool, which: list[bool]) -> list[Tensor | None]:
        return [weights(m, "float32", [cells]) if wanted and has else None for has in which]

    biases = [bias(m, x, w, cells) if w else None for w in matrices[:4]]
    projection = [weights(m, kind, [width, cells]), weights(m, "float32", [width])] if projects else [None, None]
    hidden = m.tensor(dtype, [batch, width], m.scale(dtype, 1), isVariable=True)
    cell_scale = Scale(2.0 ** m.between(-14, -10)) if x.scale else None
    cell = m.tensor("int16" if x.scale else dtype, [batch, cells], cell_scale, isVariable=True)
    inputs = [x, *matrices, *vectors(peeps, gates[:3]), *biases, *projection, hidden, cell, *vectors(norms, gates)]
    options = {
        "fusedActivationFunction": 4,
        "cellClip": m.pick(0.0, 0.8, 10.0),
        "projClip": m.pick(0.0, 0.5) * projects,
    }
    y = m.like(hidden, [*outer, width])
    m.use_litert(extras)
    choose_oracle(m, kind)
    m.tolerance = 2e-4
    if sequence:
        m.end("UNIDIRECTIONAL_SEQUENCE_LSTM", inputs, y, "UnidirectionalSequenceLSTM", timeMajor=time_major, **options)
    else:
        m.end("LSTM", inputs, y, "LSTM", **options)


recipe("float32 int8 int16 hybrid float16", "sequence_lstm")(partial(lstm, sequence=True, extras=False))
recipe("float32 hybrid", "sequence_lstm_variants")(partial(lstm, sequence=True, extras=True))
recipe("float32", "lstm")(partial(lstm, sequence=False, extras=True))


@recipe("float32")
def rnn(m: Model, dtype: str) -> None:
    batch, features, units, steps = m.between(1, 3), m.between(1, 9), m.between(1, 20), m.pick([], [4])
    x = m.data(dtype, [batch, *steps, features])
    inputs = [x, *(weights(m, dtype, shape, reach=0.4) for shape in ([units, features], [units, units], [units]))]
    inputs.append(m.tensor(dtype, [batch, units], isVariable=True))
    name, kind = ("UNIDIRECTIONAL_SEQUENCE_RNN", "SequenceRNN") if steps else ("RNN", "RNN")
    m.use_litert()
    m.end(name, inputs, m.like(x, [batch, *steps, units]), kind, fusedActivationFunction=m.pick(1, 4))


@recipe("float32 int8 int16")
def svdf(m: Model, memory_type: str) -> None:
    m.steps = 9
    dtype = memory_type.replace("16", "8")
    batch, features, units, rank, length = (
        m.between(1, 2),
        m.between(1, 20),
        m.between(1, 20),
        m.between(1, 3),
        m.between(2, 7),
    )
    x = m.data(dtype, [batch, features])
    by_feature = weights(m, dtype, [units * rank, features])
    codes = m.values(memory_type, [units * rank, length], (-127, 127) if x.scale else None)
    by_time = m.constant(codes, memory_type, Scale(np.float32(0.01)) if x.scale else None)
    memory = m.tensor(memory_type, [batch, length * units * rank], m.scale(memory_type, 12), isVariable=True)
    inputs = [x, by_feature, by_time, bias(m, memory, by_time, units, short=True), memory]
    m.end(
        "SVDF", inputs, m.result(dtype, [batch, units], 40), "SVDF", rank=rank, fusedActivationFunction=m.between(0, 1)
    )
