"""Recipes for operators that move elements, and for control flow."""

from functools import partial
from typing import Any

import numpy as np

from writer import Model, Scale, Shape, Tensor, recipe, size

BOTH = "float32 int8"


def resized(shape: Shape, axis: int, extent: int) -> list[int]:
    return [extent if k == axis % len(shape) else old for k, old in enumerate(shape)]


def any_axis(m: Model, x: Tensor) -> int:
    return m.between(-len(x.shape), len(x.shape) - 1)


@recipe(BOTH)
def reshapes(m: Model, dtype: str) -> None:
    x = m.data(dtype, [m.between(2, 5), 1, m.between(2, 9)])
    flat = m.step("SQUEEZE", [x], m.like(x, x.shape[::2]), "Squeeze", squeezeDims=m.pick([], [-2]))
    deep = m.step("EXPAND_DIMS", [flat, m.constant([-1])], m.like(x, [*flat.shape, 1]))
    turned = m.step("TRANSPOSE", [deep, m.constant([1, 2, 0])], m.like(x, x.shape[::-1]))
    m.end("RESHAPE", [turned, m.constant([-1, 1])], m.like(x, [size(x.shape), 1]))


@recipe("float32 int8 int16 uint8")
def concatenation(m: Model, dtype: str) -> None:
    x = m.data(dtype)
    axis = any_axis(m, x)
    other = m.input(dtype, resized(x.shape, axis, 3), m.scale(dtype) if dtype == "uint8" else x.scale)
    m.use_litert(dtype == "uint8")
    m.end(
        "CONCATENATION",
        [x, other, x],
        m.like(x, resized(x.shape, axis, 2 * x.shape[axis] + 3)),
        "Concatenation",
        axis=axis,
    )


@recipe(BOTH)
def pack_and_unpack(m: Model, dtype: str) -> None:
    x = m.data(dtype, m.shape(m.between(1, 3)))
    axis = any_axis(m, x)
    shape = np.stack([np.zeros(x.shape)] * 2, axis).shape
    both = m.step("PACK", [x, m.input(dtype, x.shape, x.scale)], m.like(x, shape), "Pack", valuesCount=2, axis=axis)
    parts = [m.like(x, shape[1:]) for _ in range(shape[0])]
    m.apply("UNPACK", [both], parts, "Unpack", num=shape[0])
    m.give(*parts)


@recipe(BOTH)
def split(m: Model, dtype: str) -> None:
    shape = m.shape()
    axis = m.between(0, len(shape) - 1)
    x = m.data(dtype, resized(shape, axis, 6))
    even = m.pick(False, True)
    parts = [m.like(x, resized(shape, axis, extent)) for extent in ([2, 2, 2] if even else [1, 3, 2])]
    if even:
        m.apply("SPLIT", [m.constant(axis), x], parts, "Split", numSplits=3)
    else:
        m.apply("SPLIT_V", [x, m.constant([1, 3, 2]), m.constant(axis)], parts, "SplitV", numSplits=3)
    m.give(*parts)


@recipe(BOTH, "slice")
def plain_slice(m: Model, dtype: str) -> None:
    """The start may be data."""
    x = m.data(dtype)
    sizes = [m.between(1, extent) for extent in x.shape]
    starts = np.stack([m.values("int32", [m.steps], (0, a - b)) for a, b in zip(x.shape, sizes, strict=True)], 1)
    if m.pick(False, True):
        start = m.argument("int32", [len(sizes)])
        m.inputs.append(starts)
        m.use_litert()
    else:
        start = m.constant(starts[0])
    given = [-1 if (starts[:, k] + n == x.shape[k]).all() else n for k, n in enumerate(sizes)]
    m.end("SLICE", [x, start, m.constant(given)], m.like(x, sizes))


@recipe(BOTH + " int32")
def strided_slice(m: Model, dtype: str) -> None:
    """The ellipsis and new axes are tried with int32."""
    x = m.data(dtype, m.shape(3))
    items: list[Any] = []
    for extent in x.shape:
        step, (low, high) = m.pick(1, 1, 2, -1, -2), sorted(m.between(0, extent - 1) for _ in range(2))
        start, end = (low, high + 1) if step > 0 else (high, low - 1 - extent)
        items.append(m.pick(low - extent, *[slice(m.pick(None, start, start - extent), m.pick(None, end), step)] * 3))
    if dtype == "int32":
        items[m.between(0, 2)] = ...
        items.insert(m.between(0, 3), None)
        m.use_litert()
    slices = [item if isinstance(item, slice) else slice(item if isinstance(item, int) else 0, 0, 1) for item in items]
    masks = {
        "beginMask": [each.start is None for each in slices],
        "endMask": [each.stop is None for each in slices],
        "ellipsisMask": [item is ... for item in items],
        "newAxisMask": [item is None for item in items],
        "shrinkAxisMask": [isinstance(item, int) for item in items],
    }
    bounds = [m.constant([getattr(each, part) or 0 for each in slices]) for part in ("start", "stop", "step")]
    options = {name: sum(bit << k for k, bit in enumerate(bits)) for name, bits in masks.items()}
    m.end("STRIDED_SLICE", [x, *bounds], m.like(x, np.zeros(x.shape)[tuple(items)].shape), "StridedSlice", **options)


def padding(name: str, m: Model, dtype: str) -> None:
    x = m.data(dtype)
    symmetric = m.between(0, 1)
    margins = [[m.between(0, min(3, extent - 1 + symmetric)) for _ in range(2)] for extent in x.shape]
    inputs = [x, m.constant(margins), *([m.input(dtype, [1], x.scale)] if name == "PADV2" else [])]
    y = m.like(x, np.pad(np.zeros(x.shape), margins).shape)
    m.end(name, inputs, y, "MirrorPad" if name == "MIRROR_PAD" else "", mode=symmetric)


for operator in ("PAD", "PADV2", "MIRROR_PAD"):
    recipe(BOTH, operator)(partial(padding, operator))


@recipe(BOTH)
def space_and_batch(m: Model, dtype: str) -> None:
    block = [m.between(1, 3) for _ in range(m.between(1, 2))]
    x = m.data(dtype, m.shape(len(block) + 2))
    margins = [[1, -(extent + 1) % n] for extent, n in zip(x.shape[1:], block, strict=False)]
    counts = [(extent + sum(ends)) // n for extent, ends, n in zip(x.shape[1:], margins, block, strict=False)]
    spread = m.like(x, [x.shape[0] * size(block), *counts, x.shape[-1]])
    m.end("SPACE_TO_BATCH_ND", [x, m.constant(block), m.constant(margins)], spread)
    m.end(
        "BATCH_TO_SPACE_ND", [m.input(dtype, spread.shape, x.scale), m.constant(block), m.constant(margins)], m.like(x)
    )
    # TFLite Micro never sets the code that it pads with.
    m.use_litert(dtype == "int8")


@recipe(BOTH)
def space_and_depth(m: Model, dtype: str) -> None:
    batch, height, width, depth = m.shape(4, most=3)
    block = m.between(2, 3)
    x = m.data(dtype, [batch, height * block, width * block, depth])
    deep = m.like(x, [batch, height, width, depth * block * block])
    m.end("SPACE_TO_DEPTH", [x], deep, "SpaceToDepth", blockSize=block)
    m.end("DEPTH_TO_SPACE", [m.input(dtype, deep.shape, x.scale)], m.like(x), "DepthToSpace", blockSize=block)


@recipe(BOTH)
def shape_arithmetic(m: Model, dtype: str) -> None:
    x = m.data(dtype, [m.between(1, 4), 1, m.between(1, 5)])
    wide = [x.shape[0], 3, x.shape[2]]
    shape = m.step("SHAPE", [x], m.tensor("int32", [3]), "Shape", outType=2)
    m.end("BROADCAST_ARGS", [shape, m.constant([3, 1])], m.like(shape))
    m.end("BROADCAST_TO", [x, m.constant(wide)], m.like(x, wide))
    m.end("FILL", [m.constant(wide), m.input(dtype, [], x.scale)], m.like(x, wide))
    m.end("ZEROS_LIKE", [x], m.like(x))
    m.end("REVERSE_V2", [x, m.constant([m.between(0, 2)])], m.like(x))


@recipe("float32 int32")
def tile_and_range(m: Model, dtype: str) -> None:
    x = m.data(dtype, m.shape(2))
    m.use_litert()
    m.end("TILE", [x, m.constant([2, 3])], m.like(x, [2 * x.shape[0], 3 * x.shape[1]]))
    bounds = m.pick((2, 12, 3), (5, -4, -2))
    m.end("RANGE", [m.constant(bound, dtype) for bound in bounds], m.like(x, [len(range(*bounds))]))
    m.end("RANK", [x], m.tensor("int32", []))
    m.end("BITCAST", [x], m.tensor("uint32", x.shape))


@recipe("int8 uint8 int16")
def bitcast_sizes(m: Model, dtype: str) -> None:
    x = m.data(m.pick("float32", "int32"), m.shape(2))
    pieces = m.step("BITCAST", [x], m.tensor(dtype, [*x.shape, 4 // np.dtype(dtype).itemsize]))
    m.use_litert()
    m.give(pieces)
    m.end("BITCAST", [pieces], m.tensor("int32", x.shape))


@recipe(BOTH)
def gather(m: Model, dtype: str) -> None:
    x = m.data(dtype)
    axis = m.between(0, len(x.shape) - 1)
    batch, own = m.between(0, axis), [m.between(1, 4)]
    indices = m.input("int32", [*x.shape[:batch], *own], limits=(0, x.shape[axis] - 1))
    y = m.like(x, [*x.shape[:axis], *own, *x.shape[axis + 1 :]])
    m.end("GATHER", [x, indices], y, "Gather", axis=axis, batchDims=batch)


@recipe(BOTH)
def gather_nd(m: Model, dtype: str) -> None:
    x = m.data(dtype, [4, 4, m.between(1, 20)])
    depth = m.between(1, 2)
    m.end("GATHER_ND", [x, m.input("int32", [5, depth], limits=(0, 3))], m.like(x, [5, *x.shape[depth:]]))


@recipe("float32 int8 hybrid")
def embedding_lookup(m: Model, kind: str) -> None:
    dtype = kind.replace("hybrid", "int8")
    table = m.constant(m.values(dtype, [30, m.between(1, 20)]), dtype, m.scale(dtype.replace("8", "16")))
    y = m.tensor("float32", [4, table.shape[1]]) if kind == "hybrid" else m.like(table, [4, table.shape[1]])
    m.end("EMBEDDING_LOOKUP", [m.input("int32", [4], limits=(0, 29)), table], y)


@recipe(BOTH)
def dynamic_update_slice(m: Model, dtype: str) -> None:
    x = m.data(dtype)
    update = m.input(dtype, [m.between(1, extent) for extent in x.shape], x.scale)
    m.end("DYNAMIC_UPDATE_SLICE", [x, update, m.input("int32", [len(x.shape)], limits=(-1, 5))], m.like(x))


@recipe("float32")
def scatters(m: Model, dtype: str) -> None:
    x = m.data(dtype, [5, m.between(5, 9)])
    indices = m.input("int32", [5, 1], limits=(0, 3))
    m.use_litert()
    m.end("SCATTER_ND", [indices, x, m.constant([4, x.shape[1]])], m.like(x, [4, x.shape[1]]))
    levels = [m.constant(level, dtype) for level in (2.5, -1)]
    m.end("ONE_HOT", [indices, m.constant(3), *levels], m.like(x, [5, 3, 1]), "OneHot", axis=1)
    m.end(
        "SPARSE_TO_DENSE",
        [m.constant([[0, 1], [2, 0]]), m.constant([3, 2]), *levels],
        m.like(x, [3, 2]),
        "SparseToDense",
    )
    lengths = m.input("int32", [5], limits=(1, 5))
    m.end("REVERSE_SEQUENCE", [x, lengths], m.like(x), "ReverseSequence", seqDim=1)


@recipe(BOTH)
def selections(m: Model, dtype: str) -> None:
    m.steps = 1
    x = m.data(dtype, [3, m.between(4, 30)])
    best = [m.like(x, [3, 4]), m.tensor("int32", [3, 4])]
    m.use_litert()
    m.apply("TOPK_V2", [x, m.constant(4)], best)
    m.give(*best)
    m.end("WHERE", [m.input("bool", x.shape)], m.tensor("int64", [1, 2], shapeSignature=[-1, 2]))


def resize(name: str, kind: str, m: Model, dtype: str) -> None:
    x = m.data(dtype, m.shape(4, most=9))
    sizes = [m.pick(2 * extent, m.between(1, 20)) for extent in x.shape[1:3]]
    options = m.pick({}, {"alignCorners": True}, {"halfPixelCenters": True})
    m.use_litert(dtype == "uint8" or (dtype == "int16" and kind == "ResizeBilinear"))
    # Floats in another order may fall on the other side of a tie.
    m.slack = int(dtype == "uint8")
    m.end(name, [x, m.constant(sizes)], m.like(x, [x.shape[0], *sizes, x.shape[3]]), kind, **options)


recipe("float32 int8 int16 uint8", "resize_bilinear")(partial(resize, "RESIZE_BILINEAR", "ResizeBilinear"))
recipe("float32 int8 int16", "resize_nearest")(partial(resize, "RESIZE_NEAREST_NEIGHBOR", "ResizeNearestNeighbor"))


@recipe("float32")
def strided_slice_offset(m: Model, dtype: str) -> None:
    """The end counts from the start, once that has been wrapped and clamped."""
    x = m.data(dtype, [6])
    for start, offset, step, length in [(-2, 2, 1, 2), (-9, 3, 1, 3), (1, 5, 2, 3), (9, -2, -1, 2), (-1, -4, -1, 4)]:
        bounds = [m.constant([bound]) for bound in (start, offset, step)]
        m.end("STRIDED_SLICE", [x, *bounds], m.like(x, [length]), "StridedSlice", offset=True)
    m.use_litert()


@recipe("int8")
def scale_of_zero(m: Model, dtype: str) -> None:
    x = m.input(dtype, [3], Scale(0.0))
    m.end("CONCATENATION", [x, x], m.like(x, [6]), "Concatenation")


def handle(m: Model, name: str) -> Tensor:
    return m.step("VAR_HANDLE", [], m.tensor("resource", []), "VarHandle", container="", sharedName=name)


def start_variables(m: Model, like: Tensor, *names: str) -> None:
    m.apply("CALL_ONCE", [], [], "CallOnce", initSubgraphIndex=len(m.file.subgraphs))
    m.subgraph()
    for name in names:
        m.apply(
            "ASSIGN_VARIABLE",
            [handle(m, name), m.constant(m.values(like.dtype, like.shape), like.dtype, like.scale)],
            [],
        )
    m.graph = m.file.subgraphs[0]


def add_to_variable(m: Model, name: str, x: Tensor) -> Tensor:
    variable = handle(m, name)
    total = m.step("ADD", [m.step("READ_VARIABLE", [variable], m.like(x)), x], m.like(x), "Add")
    m.apply("ASSIGN_VARIABLE", [variable, total], [])
    return total


@recipe("float32 int8")
def variable_without_start(m: Model, dtype: str) -> None:
    m.give(add_to_variable(m, "total", m.data(dtype)))


@recipe(BOTH)
def history(m: Model, dtype: str) -> None:
    """As a streaming convolution has it. A second variable is never written."""
    m.steps = 12
    hop, length, depth = m.between(1, 3), m.between(3, 8), m.between(1, 20)
    x = m.data(dtype, [1, hop, depth])
    older = m.like(x, [1, length, depth])
    start_variables(m, older, "history", "offset")
    variable = handle(m, "history")
    parts = [m.step("READ_VARIABLE", [variable], older), x]
    joined = m.step("CONCATENATION", parts, m.like(x, [1, length + hop, depth]), "Concatenation", axis=1)
    bounds = [m.constant(bound) for bound in ([0, -length, 0], [0, 0, 0], [1, 1, 1])]
    newer = m.step("STRIDED_SLICE", [joined, *bounds], m.like(older), "StridedSlice", beginMask=5, endMask=7)
    m.apply("ASSIGN_VARIABLE", [variable, newer], [])
    m.give(joined)
    m.end("ADD", [newer, m.step("READ_VARIABLE", [handle(m, "offset")], m.like(older))], m.like(older), "Add")


@recipe(BOTH)
def branch(m: Model, dtype: str) -> None:
    """Only one side changes a variable."""
    m.steps = 8
    x = m.data(dtype)
    start_variables(m, x, "total")
    m.end("IF", [m.input("bool", [1]), x], m.like(x), "If", thenSubgraphIndex=2, elseSubgraphIndex=3)
    m.end("READ_VARIABLE", [handle(m, "total")], m.like(x))
    m.subgraph()
    m.give(add_to_variable(m, "total", m.argument(dtype, x.shape, x.scale)))
    m.subgraph()
    inner = m.argument(dtype, x.shape, x.scale)
    m.end("MUL", [inner, inner], m.like(x), "Mul")


@recipe(BOTH)
def loop(m: Model, dtype: str) -> None:
    """Sums rows into a variable and gathers the sums, for a number of trips that may be data."""
    rows, depth = m.between(2, 6), m.between(1, 20)
    x = m.data(dtype, [rows, depth])
    start_variables(m, m.like(x, [1, depth]), "total")
    trips = m.input("int32", [1], limits=(0, rows)) if m.pick(False, True) else m.constant([rows])
    carried = [m.constant([0]), trips, x, x]
    results = [m.like(each) for each in carried]
    m.apply("WHILE", carried, results, "While", condSubgraphIndex=2, bodySubgraphIndex=3)
    m.give(results[0], results[3])
    m.subgraph()
    counter, limit, *_ = [m.argument(each.dtype, each.shape, each.scale) for each in carried]
    m.end("LESS", [counter, limit], m.tensor("bool", [1]))
    m.subgraph()
    counter, limit, source, sums = [m.argument(each.dtype, each.shape, each.scale) for each in carried]
    start = m.step("CONCATENATION", [counter, m.constant([0])], m.tensor("int32", [2]), "Concatenation")
    total = add_to_variable(m, "total", m.step("SLICE", [source, start, m.constant([1, depth])], m.like(x, [1, depth])))
    m.end("ADD", [counter, m.constant([1])], m.like(counter), "Add")
    m.give(limit, source)
    m.end("DYNAMIC_UPDATE_SLICE", [sums, total, start], m.like(x))
    m.use_litert()


@recipe("float32")
def tensor_list(m: Model, dtype: str) -> None:
    """A Keras recurrent layer that is not fused: each trip joins its row between two slices of the list."""
    rows, depth = m.between(2, 6), m.between(1, 20)
    x = m.data(dtype, [rows, depth])
    carried = [m.constant(0), x, m.constant(np.zeros(x.shape), dtype)]
    results = [m.like(each) for each in carried]
    m.apply("WHILE", carried, results, "While", condSubgraphIndex=1, bodySubgraphIndex=2)
    m.give(results[2])
    m.subgraph()
    counter, *_ = [m.argument(each.dtype, each.shape) for each in carried]
    m.end("LESS", [counter, m.constant(rows)], m.tensor("bool", []))
    m.subgraph()
    counter, source, items = [m.argument(each.dtype, each.shape) for each in carried]
    following = m.step("ADD", [counter, m.constant(1)], m.like(counter), "Add")
    row = m.step("TANH", [m.step("GATHER", [source, counter], m.like(x, [depth]), "Gather")], m.like(x, [depth]))

    def rows_between(start: Tensor, count: Tensor) -> Tensor:
        pairs = [(start, m.constant(0)), (count, m.constant(-1))]
        bounds = [m.step("PACK", pair, m.tensor("int32", [2]), "Pack", valuesCount=2) for pair in pairs]
        return m.step("SLICE", [items, *bounds], m.tensor(dtype, [1, depth], shapeSignature=[-1, depth]))

    middle = m.step("EXPAND_DIMS", [row, m.constant(0)], m.like(x, [1, depth]))
    parts = [rows_between(m.constant(0), counter), middle, rows_between(following, m.constant(-1))]
    m.give(following, source)
    m.end("CONCATENATION", parts, m.tensor(dtype, [1, depth], shapeSignature=[-1, depth]), "Concatenation")
    m.use_litert()
