"""One model per operator family and variant, each on a small and a large input."""

import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from onnx import helper, numpy_helper

from native import Array
from workloads import Workload, save_model

RANDOM = np.random.default_rng(0)


@dataclass(frozen=True)
class Operator:
    label: str
    op_type: str
    inputs: Sequence[Array]
    # They follow the inputs. None leaves an optional one out.
    constants: Sequence[Array | None] = ()
    attributes: dict[str, Any] = field(default_factory=dict)
    domain: str = ""


def floats(*shape: int, scale: float = 1) -> Array:
    return RANDOM.uniform(-scale, scale, shape).astype(np.float32)


def indices(limit: int, *shape: int) -> Array:
    return RANDOM.integers(0, limit, shape)


def reductions(large: bool) -> Iterator[Operator]:
    x = floats(64, 128, 256) if large else floats(8, 12, 20)
    for axis in range(3):
        yield Operator(f"ReduceSum axis {axis}", "ReduceSum", [x], [np.array([axis])])
        yield Operator(f"ReduceMax axis {axis}", "ReduceMax", [x], attributes={"axes": [axis]})
        yield Operator(f"ArgMax axis {axis}", "ArgMax", [x], attributes={"axis": axis})
    yield Operator("ReduceMean all axes", "ReduceMean", [np.abs(x)])
    for axis in (0, 2):
        yield Operator(f"CumSum axis {axis}", "CumSum", [x], [np.array(axis)])
    yield Operator("TopK 5", "TopK", [x], [np.array([5])])


def transposes(large: bool) -> Iterator[Operator]:
    x = floats(4, 64, 96, 80) if large else floats(1, 12, 10, 14)
    for order in ([0, 2, 3, 1], [0, 3, 1, 2], [0, 2, 1, 3], [3, 2, 1, 0]):
        yield Operator(f"Transpose {''.join(map(str, order))}", "Transpose", [x], attributes={"perm": order})
    yield Operator("Transpose matrix", "Transpose", [floats(1024, 2048) if large else floats(30, 50)])
    image = floats(1, 480, 640, 3) if large else floats(1, 24, 24, 3)
    yield Operator("Transpose image", "Transpose", [image], attributes={"perm": [0, 3, 1, 2]})


def resizes(large: bool) -> Iterator[Operator]:
    x = floats(1, 32, 96, 96) if large else floats(1, 4, 12, 12)
    for mode in ("nearest", "linear", "cubic"):
        for scale in (2, 0.7):
            scales = np.array([1, 1, scale, scale], np.float32)
            yield Operator(f"Resize {mode} x{scale}", "Resize", [x], [None, scales], {"mode": mode})


def pools(large: bool) -> Iterator[Operator]:
    x = floats(1, 64, 112, 112) if large else floats(1, 8, 14, 14)
    for op_type in ("MaxPool", "AveragePool"):
        for size, stride in ((2, 2), (3, 2), (3, 1)):
            window = {"kernel_shape": [size] * 2, "strides": [stride] * 2, "pads": [(size - 1) // 2] * 4}
            yield Operator(f"{op_type} {size}x{size}/{stride}", op_type, [x], attributes=window)
    yield Operator("GlobalAveragePool", "GlobalAveragePool", [x])


def gathers(large: bool) -> Iterator[Operator]:
    rows, columns, picks = (8192, 384, 512) if large else (100, 24, 12)
    x = floats(rows, columns)
    yield Operator("Gather rows", "Gather", [x, indices(rows, picks)])
    yield Operator("Gather columns", "Gather", [x, indices(columns, columns // 4)], attributes={"axis": 1})
    yield Operator("GatherElements", "GatherElements", [x, indices(columns, picks, columns)], attributes={"axis": 1})
    yield Operator("GatherND", "GatherND", [x, indices(columns, picks * 8, 2)])
    distinct = RANDOM.permutation(rows)[:picks, None]
    yield Operator("ScatterND", "ScatterND", [x, distinct, floats(picks, columns)])
    updates = [x, indices(columns, rows, columns // 4), floats(rows, columns // 4)]
    yield Operator("ScatterElements", "ScatterElements", updates, attributes={"axis": 1, "reduction": "add"})


def norms(large: bool) -> Iterator[Operator]:
    tokens, image = (floats(1024, 768), floats(2, 64, 80, 80)) if large else (floats(6, 40), floats(1, 8, 10, 10))
    width, channels = floats(tokens.shape[1]), np.abs(floats(image.shape[1]))
    yield Operator("LayerNormalization", "LayerNormalization", [tokens], [width, width])
    yield Operator("InstanceNormalization", "InstanceNormalization", [image], [channels] * 2)
    yield Operator("BatchNormalization", "BatchNormalization", [image], [channels] * 4)
    yield Operator("LRN", "LRN", [image], attributes={"size": 5})
    yield Operator("Softmax rows", "Softmax", [tokens])
    yield Operator("Softmax channels", "Softmax", [image], attributes={"axis": 1})
    yield Operator("LogSoftmax", "LogSoftmax", [tokens])


def recurrent(large: bool) -> Iterator[Operator]:
    steps, batch, size = (100, 8, 256) if large else (10, 1, 24)
    for op_type, gates in (("RNN", 1), ("GRU", 3), ("LSTM", 4)):
        weights = [floats(1, gates * size, size, scale=size**-0.5) for _ in range(2)] + [floats(1, 2 * gates * size)]
        yield Operator(op_type, op_type, [floats(steps, batch, size)], weights, {"hidden_size": size})


def trees(large: bool) -> Iterator[Operator]:
    count, depth, features = (200, 8, 32) if large else (10, 4, 8)
    size, inner = 2 ** (depth + 1) - 1, 2**depth - 1
    tree, node = np.divmod(np.arange(count * size), size)
    leaf = node >= inner
    forest = {
        "n_targets": 1,
        "nodes_treeids": tree.tolist(),
        "nodes_nodeids": node.tolist(),
        "nodes_modes": ["LEAF" if is_leaf else "BRANCH_LEQ" for is_leaf in leaf],
        "nodes_featureids": indices(features, node.size).tolist(),
        "nodes_values": floats(node.size).tolist(),
        "nodes_truenodeids": np.where(leaf, 0, 2 * node + 1).tolist(),
        "nodes_falsenodeids": np.where(leaf, 0, 2 * node + 2).tolist(),
        "target_treeids": tree[leaf].tolist(),
        "target_nodeids": node[leaf].tolist(),
        "target_ids": [0] * int(leaf.sum()),
        "target_weights": floats(int(leaf.sum())).tolist(),
    }
    for rows in (1, 256):
        x = floats(rows, features)
        yield Operator(f"Trees, batch {rows}", "TreeEnsembleRegressor", [x], attributes=forest, domain="ai.onnx.ml")


def as_workload(name: str, operator: Operator, folder: Path) -> Workload:
    inputs = {f"x{k}": array for k, array in enumerate(operator.inputs)}
    constants = [None if c is None else numpy_helper.from_array(c, f"c{k}") for k, c in enumerate(operator.constants)]
    outputs = ["y", "positions"] if operator.op_type == "TopK" else ["y"]
    operands = [*inputs, *("" if constant is None else constant.name for constant in constants)]
    graph = helper.make_graph(
        [helper.make_node(operator.op_type, operands, outputs, domain=operator.domain, **operator.attributes)],
        name,
        [
            helper.make_tensor_value_info(k, helper.np_dtype_to_tensor_dtype(x.dtype), x.shape)
            for k, x in inputs.items()
        ],
        [helper.make_empty_tensor_value_info(output) for output in outputs],
        [constant for constant in constants if constant is not None],
    )
    return Workload(name, save_model(graph, Path(tempfile.mkdtemp(dir=folder)) / "model.onnx"), inputs)


def operator_workloads(pattern: str, folder: Path) -> Iterator[Workload]:
    """Those whose name holds `pattern`."""
    for family in (reductions, transposes, resizes, pools, gathers, norms, recurrent, trees):
        for large in (False, True):
            for operator in family(large):
                name = f"{family.__name__}: {operator.label}, {'large' if large else 'small'}"
                if pattern in name:
                    yield as_workload(name, operator, folder)
