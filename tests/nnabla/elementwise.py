"""Arithmetic, activations, losses and quantization."""

import nnabla.functions as F
import numpy as np

from writer import RECIPES, STEPS, Model, Shape, Variable, recipe, recipes

Function = Variable


def halves(m: Model, shape: Shape | None = None) -> Variable:
    """Numbers with many ties and zeros."""
    return m.feed((m.random.integers(-5, 6, [STEPS, *(shape or m.shape())]) / 2).astype(np.float32))


def stretching(m: Model, shape: Shape) -> list[int]:
    return [m.pick(size, size, 1) for size in shape]


@recipes(
    "abs exp identity sin cos sinh cosh atan asinh erf sigmoid swish tanh relu gelu mish relu6 hard_sigmoid hard_tanh",
    "log_sigmoid softsign tanh_shrink unlink",
)
def smooth(m: Model, f: Function) -> Variable:
    return f(m.input(None, -7, 7))


@recipes("tan asin acos atanh")
def within_one(m: Model, f: Function) -> Variable:
    return f(m.input(None, -0.95, 0.95))


@recipes("log acosh")
def above_one(m: Model, f: Function) -> Variable:
    return f(m.input(None, 1.1, 9))


@recipes("round ceil floor sinc logical_not binary_sigmoid binary_tanh")
def stepped(m: Model, f: Function) -> Variable:
    return [f(halves(m)), f(m.input())]


@recipes("isnan isinf reset_nan reset_inf")
def not_finite(m: Model, f: Function) -> Variable:
    x = m.feed(m.random.choice([np.nan, np.inf, -np.inf, 0, 1.5], [STEPS, 3, 19]).astype(np.float32))
    return f(x, m.pick(0, 2.5)) if "reset" in f.__name__ else f(x)


@recipes("leaky_relu elu sign")
def with_alpha(m: Model, f: Function) -> Variable:
    return f(halves(m), alpha=m.pick(0, m.real(0.1, 2)))


@recipes("softmax log_softmax crelu")
def along_axis(m: Model, f: Function) -> Variable:
    x = m.input()
    return f(x, m.axis(x.ndim))


@recipes("add2 sub2 mul2 div2 minimum2 maximum2 atan2 mod2 squared_error absolute_error")
def of_two(m: Model, f: Function) -> Variable:
    shape = m.shape()
    return f(m.input(stretching(m, shape)), m.input(stretching(m, shape)))


@recipes("logical_and logical_or logical_xor equal not_equal greater_equal greater less_equal less")
def compared(m: Model, f: Function) -> Variable:
    shape = m.shape()
    return f(halves(m, shape), halves(m, stretching(m, shape)))


@recipes("add_n mul_n")
def of_several(m: Model, f: Function) -> Variable:
    shape = m.shape()
    return f(*[m.input(shape) for _ in range(m.between(2, 4))])


@recipes(
    "add_scalar mul_scalar r_sub_scalar minimum_scalar maximum_scalar equal_scalar not_equal_scalar greater_scalar",
    "greater_equal_scalar less_equal_scalar less_scalar",
)
def with_scalar(m: Model, f: Function) -> Variable:
    return f(halves(m), m.pick(0, -1.5, 2))


@recipes("logical_and_scalar logical_or_scalar logical_xor_scalar")
def with_truth(m: Model, f: Function) -> Variable:
    x = halves(m)
    return [f(x, False), f(x, True)]


@recipes("pow_scalar r_div_scalar r_pow_scalar")
def positive_with_scalar(m: Model, f: Function) -> Variable:
    return f(m.input(None, 0.2, 3), m.pick(0, 0.5, 2, 1.7))


RECIPES.update(
    selu=lambda m: F.selu(m.input(), m.real(0.5, 2), m.real(0.5, 2)),
    celu=lambda m: F.celu(m.input(m.shape(3)), m.real(0.5, 2), m.axis(3)),
    softplus=lambda m: F.softplus(m.input(), m.pick(1, 0.3, 4)),
    pow2=lambda m: F.pow2(m.input([3, 20], 0.2, 3), m.input([1, 20])),
    bc_add2=lambda m: F.bc_add2(m.input([3, 1, 20]), m.input([1, 2, 20])),
    mod2_of_integers=lambda m: F.mod2(m.whole([40], -20, 20, "i4"), m.whole([40], -7, -1, "i4"), m.flag()),
    bit_shift=lambda m: F.bit_shift(m.whole([40], 0, 255, "u1"), m.whole([40], 0, 9, "u1"), m.pick("LEFT", "RIGHT")),
    where=lambda m: F.where(halves(m, [3, 4, 5][: m.between(1, 3)]), m.input([3, 4, 5]), m.input([3, 4, 5])),
    bool_fill=lambda m: F.bool_fill(m.input([3, 4, 5]), halves(m, [3, 4, 5][m.between(0, 2) :]), m.pick(0, -9)),
    clip_grad_by_value=lambda m: F.clip_grad_by_value(m.input([9]), m.weights([9]), m.weights([9])),
    clip_grad_by_norm=lambda m: F.clip_grad_by_norm(m.input([3, 9]), 2, [1]),
    top_k_grad=lambda m: F.top_k_grad(m.input([3, 9]), 2, m.flag()),
    dropout=lambda m: F.dropout(m.input(), 0.0, m.pick(-1, 5)),
    huber_loss=lambda m: F.huber_loss(m.input([3, 19]), m.input([3, 19]), m.real(0.5, 2)),
    epsilon_insensitive_loss=lambda m: F.epsilon_insensitive_loss(m.input([3, 19]), m.input([3, 19]), m.real(0, 2)),
    sigmoid_cross_entropy=lambda m: F.sigmoid_cross_entropy(m.input([3, 19], -9, 9), m.input([3, 19], 0, 1.99)),
    binary_cross_entropy=lambda m: F.binary_cross_entropy(m.whole([40], 0, 4, "f4") / 4, m.input([40], 0, 1)),
    binary_error=lambda m: F.binary_error(halves(m, [40]), halves(m, [40])),
    kl_multinomial=lambda m: F.kl_multinomial(m.input([2, 3, 9], 0, 1), m.input([2, 3, 9], 0, 1), m.between(1, 2)),
    prune=lambda m: F.prune(m.input(), m.pick(0, 0.3, 0.9, 1)),
    dequantize_linear=lambda m: F.dequantize_linear(m.whole([3, 9], -99, 99), m.weights([3, 1]), m.stored([[3]])),
)


@recipe
def prelu(m: Model) -> Variable:
    shape, axis = m.shape(3), m.between(0, 2)
    return F.prelu(m.input(shape), m.weights(m.pick([], [1], [shape[axis]], [shape[axis]])), axis)


@recipe
def assign(m: Model) -> Variable:
    total = m.weights([3, 5])
    return F.assign(total, total * 0.5 + m.input([3, 5])) * 2


@recipes("softmax_cross_entropy categorical_cross_entropy top_n_error confusion_matrix")
def labelled(m: Model, f: Function) -> Variable:
    shape, axis = m.ints(m.between(2, 3), 3, 7), m.between(1, 2) - 2
    x, classes = m.input(shape, 0.01, 1), shape[axis]
    shape[axis] = 1
    labels = m.whole(shape, -1 if "entropy" in f.__name__ else 0, classes - 1)
    return f(x, labels, axis, m.between(1, 2)) if f is F.top_n_error else f(x, labels, axis)


@recipe
def fixed_point_quantize(m: Model) -> Variable:
    settings = m.flag(), m.between(2, 8), m.pick(1, 2**-4, 0.3)
    return [F.fixed_point_quantize(x, *settings) for x in (m.input([4, 33]), halves(m, [33]))]


@recipe
def pow2_quantize(m: Model) -> Variable:
    settings = m.flag(), m.flag(), m.pick(3, 4, 5, 8), m.between(-1, 2)
    return [F.pow2_quantize(x, *settings) for x in (m.input([4, 33]), halves(m, [33]))]


@recipe
def min_max_quantize(m: Model) -> Variable:
    shape = m.pick([1, 1], [4, 1])
    ranges = m.weights(shape, -2, 0.5), m.weights(shape, 0, 2)
    levels = m.stored(np.zeros(shape)), m.stored(np.full(shape, m.pick(15, 255)))
    return F.min_max_quantize(m.input([4, 33]), *ranges, *levels, m.real(0.5, 0.9), m.flag(), m.flag(), eps=0.3)


@recipe
def quantize_linear(m: Model) -> Variable:
    scale, zero = m.stored([[1.0], [0.01], [0.3]]), m.stored([[m.pick(0, 2.5, -200, 100)]])
    rounding = m.pick("HALF_AWAY_FROM_ZERO", "HALF_TO_EVEN")
    return F.quantize_linear(halves(m, [3, 33]), scale, zero, rounding, m.flag(), m.pick(np.int8, np.uint8))
