"""Recipes for elementwise operators, reductions and softmax."""

from functools import partial

import numpy as np

from writer import Model, Scale, Tensor, litert_answers, recipe

ALL = "float32 int8 int16 uint8"


def fixed_output(m: Model, x: Tensor, steps: int, zero: int) -> Tensor:
    return m.tensor(x.dtype, x.shape, Scale(1 / steps, zero) if x.scale else None)


def sweep(m: Model, dtype: str, reach: float = 6.0, positive: bool = False) -> Tensor:
    """An input with room for every 8-bit code."""
    scale = m.scale(dtype, reach * m.pick(0.3, 1, 3))
    limits = (scale.zero + 1, np.iinfo(dtype).max) if scale else (0.01, 9)
    return m.input(dtype, [m.between(20, 40), m.between(9, 20)], scale, limits if positive else None)


def unary(name: str, in_micro: str, m: Model, dtype: str) -> None:
    x = sweep(m, dtype, 1.5 if name == "EXP" else 6, positive=name in ("LOG", "SQRT", "RSQRT"))
    m.use_litert(dtype not in in_micro.split())
    m.end(name, [x], m.result(dtype, x.shape, 3))


for operator, dtypes, micro_dtypes in [
    ("ABS", "float32 int8 int16", ALL),
    ("ELU", "float32 int8", ALL),
    ("EXP", "float32 int8 int16", "float32"),
    ("HARD_SWISH", "float32 int8 uint8", "float32 int8"),
    ("LOG", "float32 int8", "float32"),
    ("RELU", ALL, "float32 int8 int16"),
    ("RELU6", ALL, "float32 int8 int16"),
    ("RELU_0_TO_1", "float32 int8", ""),
    ("RELU_N1_TO_1", "float32 int8", ""),
    ("RSQRT", "float32 int8", ALL),
    ("SIGN", "float32 int32", ""),
    *[(name, "float32", ALL) for name in ("CEIL", "COS", "FLOOR", "NEG", "ROUND", "SIN", "SQRT", "SQUARE")],
    ("LOGICAL_NOT", "bool", "bool"),
]:
    recipe(dtypes, operator)(partial(unary, operator, micro_dtypes))


def near_zero(name: str, m: Model, dtype: str) -> None:
    """Where these functions are steepest, or have no value."""
    x = sweep(m, dtype, positive=True)
    zero = x.scale.zero if x.scale else 0
    m.inputs[0][0].flat[:40] = zero + np.arange(40)
    if name == "LOG":
        m.inputs[0][1] = m.values(dtype, x.shape)
    # LiteRT takes this root in floats, whose rounding may reach the next whole step.
    m.slack = int(name == "SQRT" and dtype == "int16")
    m.use_litert()
    m.end(name, [x], m.result(dtype, x.shape, 12 if name == "LOG" else 4))


for operator in ("LOG", "SQRT"):
    recipe("int8 int16", operator + "_near_zero")(partial(near_zero, operator))


@recipe("float32 int8")
def gelu(m: Model, dtype: str) -> None:
    x = sweep(m, dtype)
    m.use_litert()
    m.end("GELU", [x], m.result(dtype, x.shape), "Gelu", approximate=m.pick(False, True))


@recipe("float32 int8 int16")
def leaky_relu(m: Model, dtype: str) -> None:
    x = sweep(m, dtype)
    m.end("LEAKY_RELU", [x], m.result(dtype, x.shape), "LeakyRelu", alpha=m.pick(0.01, 0.3, 1.7, -0.4))


def s_curve(name: str, m: Model, dtype: str, reach: float = 6.0) -> None:
    x = sweep(m, dtype, reach)
    if dtype == "int16" and m.pick(False, True):
        m.graph.tensors[x.index].quantization.scale = [2.0 ** m.between(-13, -10)]
    bytes_output = (256, -128) if name == "LOGISTIC" else (128, 0)
    steps, zero = (32768, 0) if dtype == "int16" else bytes_output
    m.use_litert(dtype == "uint8")
    m.end(name, [x], fixed_output(m, x, steps, zero + 128 * (dtype == "uint8")))


for operator in ("LOGISTIC", "TANH"):
    recipe(ALL, operator)(partial(s_curve, operator))
    recipe("int8", operator + "_coarse")(partial(s_curve, operator, reach=3000))


@recipe("float32 int8 int16 uint8 int32")
def quantize(m: Model, dtype: str) -> None:
    targets = {"int8": ("int8", "uint8", "int16", "int32"), "int16": ("int8", "int16", "int32"), "uint8": ("int8",)}
    to = m.pick(*targets.get(dtype, ("int8", "int16")))
    x = m.input(dtype, m.shape(), Scale(0.004) if dtype == "int32" else m.scale(dtype))
    scale = m.scale(to) or Scale(0.001)
    if dtype == "float32":
        m.inputs[0] = np.where(
            m.values("bool", x.shape), m.inputs[0], (m.inputs[0].round() + 0.5) * np.asarray(scale.step, dtype)
        )
    m.end("QUANTIZE", [x], m.tensor(to, x.shape, scale))


@recipe("int8 int16")
def quantize_channels(m: Model, dtype: str) -> None:
    x = m.data("float32", [3, 4, 5])
    axis = m.between(0, 2)
    scale = Scale(m.values("float32", [x.shape[axis]], (0.01, 0.1)), m.between(-9, 9) * (dtype == "int8"), axis)
    m.use_litert()
    m.end("QUANTIZE", [x], m.tensor(dtype, x.shape, scale))


@recipe("int8 int16 uint8")
def dequantize(m: Model, dtype: str) -> None:
    x = m.data(dtype)
    m.tolerance = 0
    m.end("DEQUANTIZE", [x], m.result("float32", x.shape))


@recipe("float32")
def fake_quant(m: Model, dtype: str) -> None:
    x = m.data(dtype)
    m.use_litert()
    m.end("FAKE_QUANT", [x], m.like(x), "FakeQuant", min=-m.random.uniform(0, 3), max=2.5, numBits=m.pick(4, 8))


@recipe("float32 int8 int32 bool")
def cast(m: Model, dtype: str) -> None:
    x = m.input(dtype, m.shape())
    m.end("CAST", [x], m.tensor(m.pick("float32", "int8", "int16", "int32"), x.shape))


def operands(m: Model, dtype: str) -> tuple[Tensor, Tensor, list[int]]:
    """Two inputs that broadcast, and the shape that they give."""
    shape = m.shape()
    other = [m.pick(extent, extent, 1) for extent in shape[m.between(0, len(shape) - 1) :]]
    first, second = m.pick((shape, other), (other, shape), (shape, shape))
    return m.data(dtype, first), m.data(dtype, second), shape


def binary(name: str, kind: str, reach: float, m: Model, dtype: str) -> None:
    a, b, shape = operands(m, dtype)
    options = {"fusedActivationFunction": m.between(0, 3) * (dtype != "int32")} if kind else {}
    m.use_litert(dtype == "uint8")
    m.end(name, [a, b], m.result(dtype, shape, reach), kind, **options)


recipe(ALL + " int32", "ADD")(partial(binary, "ADD", "Add", 8))
recipe(ALL + " int32", "SUB")(partial(binary, "SUB", "Sub", 8))
recipe(ALL + " int32", "MUL")(partial(binary, "MUL", "Mul", 16))
recipe("float32 int8 int16 int32", "SQUARED_DIFFERENCE")(partial(binary, "SQUARED_DIFFERENCE", "", 64))
for operator in ("LOGICAL_AND", "LOGICAL_OR"):
    recipe("bool", operator)(partial(binary, operator, "", 1))


def extreme(name: str, m: Model, dtype: str) -> None:
    a = m.data(dtype)
    m.end(name, [a, m.input(dtype, a.shape[-1:], a.scale)], m.like(a))


for operator in ("MAXIMUM", "MINIMUM"):
    recipe("float32 int8 int16 int32", operator)(partial(extreme, operator))


def comparison(name: str, m: Model, dtype: str) -> None:
    a, b, shape = operands(m, dtype)
    if dtype != "int8":
        m.inputs = [signal % 3 // 1 for signal in m.inputs]
    m.end(name, [a, b], m.tensor("bool", shape))


for operator in ("EQUAL", "NOT_EQUAL", "LESS", "LESS_EQUAL", "GREATER", "GREATER_EQUAL"):
    recipe("float32 int8 int32", operator)(partial(comparison, operator))


@recipe("int16")
def compare_neighbours(m: Model, dtype: str) -> None:
    a = m.input(dtype, [200], m.scale(dtype), (-40, 40))
    b = m.input(dtype, a.shape, a.scale, (-40, 40))
    m.use_litert()
    for name in ("EQUAL", "NOT_EQUAL", "LESS", "LESS_EQUAL", "GREATER", "GREATER_EQUAL"):
        m.end(name, [a, b], m.tensor("bool", a.shape))


def quotient(name: str, m: Model, dtype: str) -> None:
    a, b, shape = operands(m, dtype)
    zero = b.scale.zero if b.scale else 0
    m.inputs[1][m.inputs[1] == zero] = zero + 1
    if dtype == "int32":
        m.inputs[1] = m.inputs[1] % 20 * 2 - 21
    m.use_litert(name == "ATAN2" or (name != "DIV" and dtype == "int32"))
    # With a coarser output, TFLite Micro shifts by more than a word's width.
    m.end(name, [a, b], m.result(dtype, shape, 0.2), "Div" if name == "DIV" else "")


recipe("float32 int8 int32", "DIV")(partial(quotient, "DIV"))
for operator in ("FLOOR_DIV", "FLOOR_MOD"):
    recipe("float32 int32", operator)(partial(quotient, operator))


def same_shapes(name: str, m: Model, dtype: str) -> None:
    a = m.input(dtype, m.shape(), limits=(0.1, 3) if name == "POW" else None)
    m.use_litert()
    m.end(name, [a, m.input(dtype, a.shape, limits=(-3, 40) if name == "RIGHT_SHIFT" else None)], m.like(a))


for operator, dtypes in [("POW", "float32"), ("ATAN2", "float32"), ("BITWISE_XOR", "int32"), ("RIGHT_SHIFT", "int32")]:
    recipe(dtypes, operator)(partial(same_shapes, operator))


@recipe("float32")
def atan2_on_axes(m: Model, dtype: str) -> None:
    y, x = m.data(dtype, [6, 6]), m.data(dtype, [6, 6])
    numbers = [0.0, -0.0, 1.0, -1.0, np.inf, -np.inf]
    m.inputs[0][0], m.inputs[1][0] = np.meshgrid(numbers, numbers)
    m.use_litert()
    m.end("ATAN2", [y, x], m.like(x))


@recipe("float32 int8 int16")
def prelu(m: Model, dtype: str) -> None:
    x = m.data(dtype, m.shape(4))
    slope_type = "int8" if x.scale else dtype
    slopes = m.constant(m.values(slope_type, [1, 1, x.shape[3]]), slope_type, m.scale(slope_type, 0.7))
    m.end("PRELU", [x, slopes], m.result(dtype, x.shape))


@recipe("float32 int8")
def add_n(m: Model, dtype: str) -> None:
    x = m.data(dtype)
    m.end(
        "ADD_N", [x, *(m.input(dtype, x.shape, x.scale) for _ in range(m.between(1, 3)))], m.result(dtype, x.shape, 20)
    )


@recipe("float32 int8")
def select(m: Model, dtype: str) -> None:
    x = m.data(dtype)
    name, shape = m.pick(("SELECT_V2", x.shape[-1:]), ("SELECT", x.shape[:1]))
    m.use_litert(name == "SELECT")
    m.end(name, [m.input("bool", shape), x, m.input(dtype, x.shape, x.scale)], m.like(x))


def reduction(name: str, m: Model, dtype: str) -> None:
    x = m.data(dtype, m.shape(most=3) if name == "REDUCE_PROD" else None)
    axes = [m.between(-len(x.shape), len(x.shape) - 1) for _ in range(m.between(1, 2))]
    keeps = m.pick(False, True)
    shape = np.zeros(x.shape).sum(tuple({axis % len(x.shape) for axis in axes}), keepdims=keeps).shape
    y = m.result(dtype, shape, 30 if name == "SUM" else 4) if name in ("MEAN", "SUM") else m.like(x, shape)
    m.use_litert(name in ("REDUCE_PROD", "REDUCE_ANY") or dtype == "uint8")
    m.end(name, [x, m.constant(axes)], y, "Reducer", keepDims=keeps)


for operator, dtypes in [
    ("MEAN", ALL),
    ("SUM", "float32 int8 int16"),
    ("REDUCE_MAX", "float32 int8"),
    ("REDUCE_MIN", "float32 int8"),
    ("REDUCE_PROD", "float32"),
    ("REDUCE_ALL", "bool"),
    ("REDUCE_ANY", "bool"),
]:
    recipe(dtypes, operator)(partial(reduction, operator))


@recipe("int8 int16")
def reduce_prod(m: Model, dtype: str) -> None:
    x = m.input(dtype, [m.between(1, 3), m.between(2, 9), m.between(1, 3)], m.scale(dtype, 1))
    axes, keeps = m.pick((0,), (2,), (2, 0)), m.pick(False, True)
    y = m.result(dtype, np.zeros(x.shape).sum(axes, keepdims=keeps).shape, 1)
    m.use_litert()
    m.end("REDUCE_PROD", [x, m.constant(axes)], y, "Reducer", keepDims=keeps)


@recipe("float32 int8")
def arg_extreme(m: Model, dtype: str) -> None:
    x = m.data(dtype, m.shape(m.between(2, 4)))
    axis = m.between(0, len(x.shape) - 1)
    y = m.tensor("int32", x.shape[:axis] + x.shape[axis + 1 :])
    name, kind = m.pick(("ARG_MAX", "ArgMax"), ("ARG_MIN", "ArgMin"))
    m.end(name, [x, m.constant([axis])], y, kind, outputType=2)


@recipe("float32 int8")
def cumsum(m: Model, dtype: str) -> None:
    x = m.data(dtype)
    axis = m.constant(m.between(-1, len(x.shape) - 1))
    options = {"exclusive": m.pick(False, True), "reverse": m.pick(False, True)}
    m.end("CUMSUM", [x, axis], m.result(dtype, x.shape, 20), "Cumsum", **options)


@recipe("float32 int8 uint8")
def l2_normalization(m: Model, dtype: str) -> None:
    x = m.data(dtype)
    m.use_litert(dtype == "uint8")
    m.end("L2_NORMALIZATION", [x], fixed_output(m, x, 128, 128 * (dtype == "uint8")), "L2Norm")


@recipe("float32")
def local_response_normalization(m: Model, dtype: str) -> None:
    x = m.data(dtype, m.shape(4))
    # The reference kernel leaves the last channel out of each window.
    m.oracle = partial(litert_answers, kernels="BUILTIN_WITHOUT_DEFAULT_DELEGATES")
    m.tolerance = 1e-3
    options = {"radius": m.between(0, 3), "bias": 1.5, "alpha": 0.2, "beta": 0.7}
    m.end("LOCAL_RESPONSE_NORMALIZATION", [x], m.like(x), "LocalResponseNormalization", **options)


@recipe(ALL + " int8to16")
def softmax(m: Model, dtype: str) -> None:
    x = sweep(m, dtype.removesuffix("to16"), m.pick(2, 8))
    scales = {
        "int8": Scale(1 / 256, -128),
        "uint8": Scale(1 / 256),
        "int16": Scale(2**-15),
        "int8to16": Scale(2**-16, -32768),
    }
    m.use_litert(dtype == "uint8")
    y = m.tensor(dtype.replace("8to", ""), x.shape, scales.get(dtype))
    m.end("SOFTMAX", [x], y, "Softmax", beta=m.pick(1.0, 0.6))


@recipe("float32 int8")
def log_softmax(m: Model, dtype: str) -> None:
    x = sweep(m, dtype)
    m.end("LOG_SOFTMAX", [x], fixed_output(m, x, 16, 127))
