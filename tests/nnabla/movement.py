"""Shapes, indexing, reductions and selection."""

import nnabla as nn
import nnabla.functions as F
import numpy as np

from writer import RECIPES, STEPS, Model, Variable, recipe, recipes

Function = Variable


@recipes("sum mean prod")
def reducing(m: Model, f: Function) -> Variable:
    x = m.input(None, 0.5, 1.5)
    return f(x, m.axes(x.ndim), m.flag())


@recipes("max min")
def extreme(m: Model, f: Function) -> Variable:
    x = m.whole(m.shape(), -9, 9, "f4")
    return f(x, m.axes(x.ndim), m.flag(), m.flag(), m.pick(False, False, True))


@recipes("cumsum cumprod")
def running(m: Model, f: Function) -> Variable:
    return f(m.input(m.shape(3), 0.5, 1.5), m.axis(3), m.flag(), m.flag())


@recipe
def top_k_data(m: Model) -> Variable:
    reduces = m.flag()
    return F.top_k_data(m.input([2, 3, 9]), 4, m.flag(), reduces, m.between(0, 2), m.flag(), reduces and m.flag())


@recipe
def searchsorted(m: Model) -> Variable:
    sequences = m.feed(np.sort(m.random.integers(0, 9, [STEPS, 3, 7])).astype(np.float32))
    return F.searchsorted(sequences, m.whole([3, 11], -1, 10), m.flag())


@recipe
def concatenate(m: Model) -> Variable:
    shape, axis = m.shape(3), m.between(0, 2)
    parts = [m.input([*shape[:axis], m.between(1, 4), *shape[axis + 1 :]]) for _ in range(m.between(2, 3))]
    return F.concatenate(*parts, axis=m.pick(axis, axis - 3))


@recipe
def slicing(m: Model) -> Variable:
    forward = [(1, 5, 2), (None, None, None), (-4, -1, 1), (2, 99, 1), (0, 3, 1)]
    bounds = [m.pick(*forward, (None, None, -1), (5, 1, -2), (-2, None, -3)) for _ in range(3)]
    return F.slice(m.input([6, 7, 8]), *[list(each) for each in zip(*bounds, strict=True)])


@recipe
def broadcast_to(m: Model) -> Variable:
    axis, shape = m.pick((-1, [4, 5]), (0, [2]), (1, [3, 4]), (2, [4]))
    return F.broadcast_to(m.input([2, 3, 4, 5]), m.input(shape), axis)


@recipe
def gather(m: Model) -> Variable:
    axis = m.between(0, 2)
    shared = m.between(0, axis)
    return F.gather(m.input([4, 4, 4]), m.whole([*[4] * shared, *m.ints(m.between(1, 2), 1, 3)], 0, 3), axis, shared)


@recipe
def scatter_nd(m: Model) -> Variable:
    updates, indices = m.input([6, 5]), m.whole([2, 6], -3, 2)
    if m.flag():
        return F.scatter_nd(updates, indices, [3, 3, 5], add=m.flag())
    return F.scatter_nd(updates, indices, out=m.input([3, 3, 5]) * 2, add=m.flag())


@recipe
def bool_scatter(m: Model) -> Variable:
    mask = m.random.random([3, 4]) < 0.6
    return F.bool_scatter(m.input([int(mask.sum()), 5]), m.steady(mask), m.input([3, 4, 5]) * 2 if m.flag() else None)


@recipe
def pack_padded_sequence(m: Model) -> Variable:
    return F.pack_padded_sequence(m.input([4, 4, 3]), m.steady([4, m.between(2, 4), 2, 1]), m.flag())


@recipe
def pad_packed_sequence(m: Model) -> Variable:
    return F.pad_packed_sequence(m.input([8, 3]), m.steady([3, 3, 1, 1]), m.flag(), m.pick(0, 1.5), m.pick(-1, 6))


@recipe
def unique(m: Model) -> Variable:
    nn.set_auto_forward(True)  # The only way in which nnabla runs it.
    x = m.steady(m.random.integers(0, 2, [7, 3]))
    return F.unique(x, m.flag(), m.axis(2), m.flag(), m.flag(), m.flag(), m.flag())


@recipe
def onnx_non_max_suppression(m: Model) -> Variable:
    boxes, scores = m.steady(m.random.random([2, 12, 4])), m.steady(m.random.random([2, 3, 12]))
    return F.onnx_non_max_suppression(boxes, scores, m.between(0, 1), m.between(2, 9), m.real(0.1, 0.4), 0.3)


RECIPES.update(
    reduce_sum=lambda m: F.reduce_sum(m.input(None, 0, 1)),
    reduce_mean=lambda m: F.reduce_mean(m.input(None, 0, 1)),
    sort=lambda m: F.sort(m.input(m.shape(3)), m.axis(3), m.flag(), m.flag(), m.pick(False, False, True)),
    nonzero=lambda m: F.nonzero(m.steady(m.random.integers(-1, 2, [3, 4, 2]))),
    nms_detection2d=lambda m: F.nms_detection2d(m.input([2, 14, 8], 0, 1), m.real(0.1, 0.3), 0.2, m.flag()),
    constant=lambda m: F.constant(m.pick(0, 2.5), [3, 4]) + m.input([3, 4]),
    arange=lambda m: [F.arange(*m.pick((0, 5, 1), (0, 1, 0.1), (3, -2, -0.7))), -m.input()],
    linspace=lambda m: [F.linspace(m.pick(0, -2), 3, m.pick(1, 2, 9)), -m.input()],
    shape=lambda m: F.shape(m.input(m.shape(4)), m.pick(0, 1, -3), m.pick(0, 3, -1, 9)),
    split=lambda m: F.split(m.input([2, 3, 4]), m.axis(3)),
    stack=lambda m: F.stack(*[m.input([3, 4]) for _ in range(m.between(1, 3))], axis=m.axis(3)),
    pad=lambda m: F.pad(
        m.input([2, 3, 4]), m.ints(2 * m.between(1, 3), 0, 5), m.pick("constant", "reflect", "repeat"), m.pick(0, 1.5)
    ),
    transpose=lambda m: F.transpose(m.input(m.shape(4)), m.random.permutation(4).tolist()),
    broadcast=lambda m: F.broadcast(m.input(m.pick([3, 1, 1], [1, 4, 5], [4, 1])), [3, 4, 5]),
    tile=lambda m: F.tile(m.input([2, 3]), m.ints(m.between(1, 3), 1, 3)),
    flip=lambda m: F.flip(m.input(m.shape(3)), m.axes(3)),
    shift=lambda m: F.shift(m.input(m.shape(3)), m.ints(m.between(1, 3), -7, 7), m.pick("nearest", "reflect")),
    reshape=lambda m: F.reshape(m.input([2, 3, 4]), m.pick([24], [4, -1], [-1, 2, 2], [1, 6, 4]), m.flag()) * 2,
    matrix_diag=lambda m: F.matrix_diag(m.input()),
    matrix_diag_part=lambda m: F.matrix_diag_part(m.input([*m.shape(2), 4, 4])),
    trilu=lambda m: F.trilu(m.input(m.shape(3)), m.between(-2, 2), m.flag()),
    eye_like=lambda m: F.eye_like(m.input(m.shape(2)), m.between(-2, 2)),
    meshgrid=lambda m: F.meshgrid(*[m.input([k + 2]) for k in range(m.between(1, 3))], ij_indexing=m.flag()),
    one_hot=lambda m: F.one_hot(m.whole([5, 2], -4, 4), [3, 4]),
    embed=lambda m: F.embed(m.whole(m.shape(2), 0, 8), m.weights([9, *m.shape(m.between(1, 2))])),
    gather_nd=lambda m: F.gather_nd(m.input([3, 4, 5]), m.whole([m.between(1, 3), *m.shape(2)], -3, 2)),
    scatter_add=lambda m: F.scatter_add(m.input([4, 5]), m.whole([3, 4], 0, 3), m.input([3, 6]), m.axis(2)),
    bool_gather=lambda m: F.bool_gather(m.input([3, 4, 2, 2]), m.steady(m.random.random([3, 4]) < 0.6)),
)
