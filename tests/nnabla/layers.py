"""Linear layers, pools, norms, recurrent layers and resampling."""

from collections.abc import Callable
from typing import Any

import nnabla.functions as F
import nnabla.parametric_functions as PF
import numpy as np
from nnabla import function_bases

from writer import RECIPES, STEPS, Model, Shape, Variable, recipe, recipes

Function = Variable


def window(m: Model, axes: int) -> dict[str, Any]:
    return {"pad": m.ints(axes, 0, 2), "stride": m.ints(axes, 1, 2), "dilation": m.ints(axes, 1, 2)}


def images(m: Model, channels: int, axes: int) -> tuple[Variable, int]:
    """With their base axis."""
    batch = m.ints(m.pick(1, 1, 0, 2), 1, 2)
    return m.input([*batch, channels, *m.ints(axes, 5, 8)]), len(batch)


def moved(x: Variable, source: int, target: int) -> Variable:
    order = list(range(x.ndim))
    order.insert(target % x.ndim, order.pop(source))
    return F.transpose(x, order)


def either_layout(m: Model, apply: Callable[..., Variable], axes: int, *operands: Variable) -> Variable:
    """nnabla's CPU back end takes channels only first, so that gives the answer for both layouts."""
    first = apply(*operands, channel_last=False)
    if m.flag():
        return first
    m.stand_in = moved(first, -axes - 1, -1)
    return apply(*[moved(x, -axes - 1, -1) for x in operands], channel_last=True)


def special(m: Model, f: Function, x: Variable, shape: Shape, outputs: Shape, **settings: object) -> Variable:
    """A layer whose weights are binary or powers of two. `shape` is theirs."""
    weights, bias = m.stored(m.random.uniform(-1, 1, shape) * (m.random.random(shape) < 0.8)), m.maybe(outputs)
    if "inq" in f.__name__:
        fixed = m.stored(m.random.integers(0, 2, shape))
        return f(x, weights, fixed, bias, num_bits=m.between(2, 5), inq_iterations=m.pick([], [0], [50]), **settings)
    scales = [m.weights(outputs)] if "weight" in f.__name__ else []
    return f(x, weights, m.weights(shape), *scales, bias, quantize_zero_to=m.pick(1, 0, -1), **settings)


@recipes("affine binary_connect_affine binary_weight_affine inq_affine")
def dense(m: Model, f: Function) -> Variable:
    x, outputs = m.input(m.shape(m.between(2, 4))), m.shape(m.between(1, 2))
    base = m.between(0, x.ndim - 1)
    shape = [int(np.prod(x.shape[base:])), *outputs]
    if f is F.affine:
        return f(x, m.weights(shape), m.maybe(outputs), base)
    return special(m, f, x, shape, outputs, base_axis=base)


@recipes("convolution binary_connect_convolution binary_weight_convolution inq_convolution")
def convolving(m: Model, f: Function) -> Variable:
    axes, groups, inputs = m.pick(1, 2, 2, 3), m.between(1, 2), m.between(1, 3)
    x, base = images(m, groups * inputs, axes)
    shape = [groups * m.between(1, 9), inputs, *m.ints(axes, 1, 3)]
    settings = {"base_axis": base, "group": groups, **window(m, axes)}
    if f is not F.convolution:
        return special(m, f, x, shape, shape[:1], **settings)
    bias = m.maybe(shape[:1])
    return either_layout(m, lambda x, w, **layout: f(x, w, bias, **settings, **layout), axes, x, m.weights(shape))


@recipe
def deconvolution(m: Model) -> Variable:
    axes, groups, outputs = m.pick(1, 2, 2, 3), m.between(1, 2), m.between(1, 4)
    x, base = images(m, 2 * groups, axes)
    weights, bias = m.weights([2 * groups, outputs, *m.ints(axes, 1, 3)]), m.maybe([groups * outputs])
    settings = {"base_axis": base, "group": groups, **window(m, axes)}
    settings["output_padding"] = [m.between(0, stride - 1) for stride in settings["stride"]]
    return either_layout(m, lambda x, w, **layout: F.deconvolution(x, w, bias, **settings, **layout), axes, x, weights)


@recipes("depthwise_convolution depthwise_deconvolution")
def depthwise(m: Model, f: Function) -> Variable:
    axes, factor, few = m.between(1, 2), m.between(1, 3), m.between(1, 4)
    inputs, outputs = (few, few * factor) if f is F.depthwise_convolution else (few * factor, few)
    x, base = images(m, inputs, axes)
    weights = m.weights([few * factor, *m.ints(axes, 1, 3)])
    return f(x, weights, m.maybe([outputs]), base, *window(m, axes).values(), factor)


@recipe
def deformable_convolution(m: Model) -> Variable:
    groups, parts = m.between(1, 2), m.between(1, 2)
    x, weights, offsets = m.input([2, 4, 5, 6]), m.weights([6, 4 // groups, 3, 3]), m.input([2, 18 * parts, 5, 6])
    mask = m.input([2, 9 * parts, 5, 6], 0, 1) if m.flag() else None
    return F.deformable_convolution(x, weights, offsets, mask, m.maybe([6]), 1, [1, 1], None, None, groups, parts)


@recipe
def fused_convolution(m: Model) -> Variable:
    x, weights = m.input([2, 3, 6, 7]), m.weights([5, 3, 3, 3])
    norm = [m.weights([1, 5, 1, 1], 0.5, 2) for _ in range(4)] if m.flag() else [None] * 4
    bias, residual = m.maybe([5]) if norm[0] is None else None, m.input([2, 5, 6, 7]) if m.flag() else None
    kind = m.pick("identity", "relu", "sigmoid", "tanh", "leaky_relu", "elu", "relu6")
    padding = {"pad": m.pick([1, 1], [0, 2, 2, 0]), "pad_mode": m.pick("constant", "reflect", "repeat")}
    settings = {"batch_stat": m.flag(), "nonlinearity_args": [0.3], "constant_value": m.pick(0, 1.5), **padding}
    return F.fused_convolution(x, weights, bias, *norm, residual, nonlinearity=kind, **settings)


def pool_settings(m: Model, axes: int) -> dict[str, Any]:
    kernel = m.ints(axes, 1, 3)
    padding = [m.between(0, size // 2) for size in kernel]
    return {"kernel": kernel, "stride": m.ints(axes, 1, 3), "ignore_border": m.flag(), "pad": padding}


@recipes("max_pooling sum_pooling average_pooling")
def pooling(m: Model, f: Function) -> Variable:
    axes = m.pick(2, 2, 3)
    settings = pool_settings(m, axes) | ({"including_pad": m.flag()} if f is F.average_pooling else {})
    return either_layout(m, lambda x, **layout: f(x, **settings, **layout), axes, images(m, 3, axes)[0])


@recipe
def max_pooling_backward(m: Model) -> Variable:
    x, settings = m.input([2, 3, 6, 7]), pool_settings(m, 2)
    return F.max_pooling_backward(m.input(F.max_pooling(x, **settings).shape), x, **settings)


@recipe
def unpooling(m: Model) -> Variable:
    kernel = m.ints(m.between(1, 3), 1, 3)
    return either_layout(m, lambda x, **layout: F.unpooling(x, kernel, **layout), len(kernel), m.input(m.shape(4)))


@recipe
def batch_matmul(m: Model) -> Variable:
    (rows, depth, columns), first, second = m.shape(3), m.flag(), m.flag()
    a = m.input([m.pick(1, 2), 3, *([depth, rows] if first else [rows, depth])])
    return F.batch_matmul(
        a, m.input([2, m.pick(1, 3), *([columns, depth] if second else [depth, columns])]), first, second
    )


@recipes("batch_det batch_inv batch_logdet batch_cholesky")
def square_matrices(m: Model, f: Function) -> Variable:
    order = m.between(1, 5)
    roots = m.random.uniform(-1, 1, [STEPS, 3, order, order])
    definite = (roots @ roots.swapaxes(2, 3) + np.eye(order)).astype(np.float32)
    if f is F.batch_cholesky:
        return f(m.feed(definite), m.flag())
    return f(m.feed(definite[:, :, m.random.permutation(order)]))


@recipe
def patch_correlation(m: Model) -> Variable:
    settings = m.ints(2, 1, 3), m.ints(2, 0, 2), m.ints(2, 1, 2), m.ints(2, 1, 2), m.ints(4, 0, 1)
    return F.patch_correlation(m.input([2, 5, 6, 3]), m.input([2, 5, 6, 3]), *settings, channel_last=True)


@recipes("batch_normalization fused_batch_normalization")
def batch_norm(m: Model, f: Function) -> Variable:
    shape, axis, own = m.ints(m.between(2, 4), 4, 7), m.between(0, 1), m.flag()
    along = [size if k == axis else 1 for k, size in enumerate(shape)]
    x, running = m.input(shape), [m.weights(along), m.weights(along, 0.5, 2)]
    settings: dict[str, Any] = {
        "axes": [axis],
        "eps": m.pick(1e-5, 0.1),
        "batch_stat": own,
        "output_stat": own and m.flag(),
    }
    if f is F.batch_normalization:
        return f(x, m.maybe(along), m.maybe(along), *running, **settings)
    return f(x, m.weights(along), m.weights(along), *running, m.input(shape) if m.flag() else None, **settings)


@recipes("group_normalization instance_normalization layer_normalization tensor_normalization")
def norm_of_parts(m: Model, f: Function) -> Variable:
    x, axis = m.input([2, 6, 6, 6]), m.between(1, 3)
    along = [1, 6, 6, 6] if f is F.layer_normalization else [6 if k == axis else 1 for k in range(4)]
    beta, gamma, eps = m.maybe(along), m.maybe(along), m.pick(1e-5, 0.1)
    if f is F.tensor_normalization:  # That is built of other functions.
        return function_bases.tensor_normalization(x, beta, gamma, [axis], eps, gamma is None, beta is None)
    settings = {} if f is F.layer_normalization else {"channel_axis": axis}
    if f is F.group_normalization:
        settings["num_groups"] = m.pick(1, 2, 3)
    return f(x, beta=beta, gamma=gamma, eps=eps, output_stat=m.flag(), **settings)


@recipe
def spectral_norm(m: Model) -> Variable:
    shape, axis = m.ints(m.between(2, 4), 2, 5), m.between(0, 1)
    return F.spectral_norm(m.input(shape), m.weights([shape[axis]]), axis, m.between(1, 3), test=m.flag())


@recipe
def mean_subtraction(m: Model) -> Variable:
    shape, base = m.shape(3), m.between(1, 2)
    return F.mean_subtraction(m.input(shape), m.weights(shape[base:]), m.stored([3]), base, m.flag())


@recipes("rnn lstm gru")
def recurrent(m: Model, f: Function) -> Variable:
    (steps, batch, features, hidden), layers, directions = m.shape(4, 4), m.between(1, 3), m.between(1, 2)
    gates = {F.rnn: [], F.lstm: [4], F.gru: [3]}[f]
    x = m.input([steps, batch, features])
    states = [m.input([layers, directions, batch, hidden], -1, 1) for _ in range(2 if f is F.lstm else 1)]
    first = m.weights([directions, *gates, hidden, features + hidden], -0.5, 0.5)
    shape = [layers - 1, directions, *gates, hidden, (directions + 1) * hidden]
    others = m.weights(shape, -0.3, 0.3) if layers > 1 else None
    bias = m.maybe([layers, directions, *[4] * len(gates), hidden])
    settings = {"nonlinearity": m.pick("tanh", "relu")} if f is F.rnn else {}
    return f(x, *states, first, others, bias, layers, bidirectional=directions == 2, training=m.flag(), **settings)


def resizing(m: Model, mode: str) -> Variable:
    axes, rule = m.between(1, 3), m.pick("align_corners", "half_pixel", "half_pixel_for_nn", "")
    x = m.input([2, 3, *m.ints(axes, 1, 7)])
    sizes = [m.pick(m.between(1, 14), size * m.between(1, 3)) for size in x.shape[2:]]
    settings = {name: name == rule for name in ("align_corners", "half_pixel", "half_pixel_for_nn")}
    return either_layout(m, lambda x, **layout: F.interpolate(x, None, sizes, mode, **settings, **layout), axes, x)


@recipe
def onnx_resize(m: Model) -> Variable:
    rule = m.pick("half_pixel", "pytorch_half_pixel", "align_corners", "asymmetric", "tf_crop_and_resize")
    amounts: Any = m.pick({"scales": [1, 1, 2, m.pick(0.5, 1.5)]}, {"sizes": [2, 3, 8, m.pick(4, 16)]})
    return F.onnx_resize(
        m.input([2, 3, 4, 8]),
        roi=[0, 0, 0.13, -0.21, 1, 1, 0.9, 0.77],
        mode=m.pick("nearest", "linear", "cubic"),
        coordinate_transformation_mode=rule,
        cubic_coeff_a=m.pick(-0.75, -0.5),
        exclude_outside=m.between(0, 1),
        extrapolation_value=7,
        nearest_mode=m.pick("round_prefer_floor", "round_prefer_ceil", "floor", "ceil"),
        **amounts,
    )


@recipe
def warp_by_grid(m: Model) -> Variable:
    axes, mode, corners = m.between(2, 3), m.pick("linear", "nearest"), m.flag()
    x, border = m.input([2, 3, *[4] * axes]), m.pick("zero", "repeat", "reflect")
    grid = m.whole([2, *m.ints(axes, 2, 5), axes], -12, 12, "f4") / 8
    return either_layout(m, lambda x, **layout: F.warp_by_grid(x, grid, mode, border, corners, **layout), axes, x)


@recipe
def affine_grid(m: Model) -> Variable:
    axes = m.between(2, 3)
    return F.affine_grid(m.input([2, axes, axes + 1]), m.ints(axes, 2, 6), m.flag())


@recipe
def roi_align(m: Model) -> Variable:
    x, boxes = m.input([2, 3, 8, 9]), m.steady([[1, 0.3, 1.2, 6.1, 7.7], [0, 2.2, -1, 11, 4.4], [1, 3, 3, 4.1, 3.9]])
    settings = m.ints(2, 1, 3), (m.pick(1, 0.5), m.pick(1, 0.8)), m.pick(-1, 0, 2)
    return either_layout(m, lambda x, **layout: F.roi_align(x, boxes, *settings, **layout), 2, x)


@recipe
def image_augmentation(m: Model) -> Variable:
    scale, padding = m.pick(1, 0.5, 1.5), m.pick(0, 1)
    shape = [3, int(scale * (6 + 2 * padding)), int(scale * (8 + 2 * padding))]
    return F.image_augmentation(m.input([2, 3, 6, 8]), shape, [padding] * 2, scale, scale, contrast_center=0.5)


@recipes("fft ifft")
def fourier(m: Model, f: Function) -> Variable:
    """nnabla has these only for CUDA."""
    axes, normalized = m.between(1, 3), m.flag()
    transform = np.fft.fftn if f is F.fft else np.fft.ifftn
    settings: dict[str, Any] = {"axes": range(-axes, 0), "norm": "ortho" if normalized else None}
    m.formula = lambda x: transform(x[..., 0] + 1j * x[..., 1], **settings)[..., None].copy().view(np.float64)
    return f(m.input([2, *m.ints(axes, 2, 9), 2]), axes, normalized)


@recipe
def stft(m: Model) -> Variable:
    size, kind = m.pick(8, 15, 16), m.pick("hanning", "hamming", "rectangular")
    settings = size - m.between(0, 3), m.between(1, 5), size, kind, m.flag(), m.pick("constant", "reflect")
    return F.stft(m.input([2, 40]), *settings)


@recipe
def istft(m: Model) -> Variable:
    (size, stride), kind = m.pick((16, 4), (15, 3), (8, 2)), m.pick("hanning", "hamming", "rectangular")
    parts = [m.input([2, size // 2 + 1, 7]) for _ in range(2)]
    return F.istft(*parts, size, stride, size, kind, kind == "hanning" or m.flag(), "constant")


@recipe
def classifier(m: Model) -> Variable:
    """Its batch size is saved as -1."""
    m.variable_batch, rng = True, np.random.RandomState(m.between(0, 99))
    x = F.relu(PF.batch_normalization(PF.convolution(m.input([3, 2, 8, 8]), 5, (3, 3), rng=rng), batch_stat=False))
    pooled = F.reshape(F.max_pooling(x, (2, 2)), [3, 5, 9]) + F.broadcast(F.constant(1, [3, 1, 1]), [3, 5, 9])
    return F.softmax(PF.affine(pooled, 4, rng=rng))


RECIPES.update(
    adaptive_separable_convolution=lambda m: F.adaptive_separable_convolution(
        m.input([2, 3, 6, 7]), m.input([2, 3, m.between(4, 6), 6]), m.input([2, 2, 4, m.between(6, 7)])
    ),
    global_average_pooling=lambda m: F.global_average_pooling(m.input(m.shape(m.between(2, 4)))),
    einsum=lambda m: F.einsum(m.input([2, 3, 4]), m.input([2, 4, 5]), equation=m.pick("bij,bjk->bik", "...ij,...jk")),
    norm=lambda m: F.norm(m.input(m.shape(3)), m.pick(1, 2, 3.5), m.axes(3), m.flag()),
    norm_normalization=lambda m: F.norm_normalization(m.input(m.shape(3)), m.pick(1, 2, 3.5), m.axes(3)),
    weight_normalization=lambda m: F.weight_normalization(m.input([4, 4, 4]), m.weights([4]), m.axis(3), 0.1),
    weight_standardization=lambda m: F.weight_standardization(m.input([4, 5, 6]), m.between(0, 2), 0.1, m.flag()),
    vat_noise=lambda m: F.vat_noise(m.input([2, 3, 9]), m.weights([2, 3, 9]), m.between(1, 2), 0.7),
    interpolate_nearest=lambda m: resizing(m, "nearest"),
    interpolate_linear=lambda m: resizing(m, "linear"),
    warp_by_flow=lambda m: F.warp_by_flow(m.input([2, 3, 5, 6]), m.input([2, 2, 5, 6])),
)
