"""The sizes that a model leaves open, and workloads that use them: a larger batch, or a size given at run time."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import onnx
from ai_edge_litert import schema_py_generated as schema

from peer import Arrays
from workloads import Workload

# For each axis of each input, the name of its size, or None if that is fixed.
Labels = dict[str, list[str | None]]


def declared_names(workload: Workload) -> Labels:
    """An open size without a name has an empty one."""
    if workload.is_tflite():
        graph = schema.Model.GetRootAs(workload.model.read_bytes()).Subgraphs(0)
        tensors = [graph.Tensors(index) for index in graph.InputsAsNumpy()]
        return {
            name: ["" if tensor.ShapeSignature(k) < 0 else None for k in range(array.ndim)]
            for (name, array), tensor in zip(workload.inputs.items(), tensors, strict=False)
        }
    return {
        declared.name: [None if dim.dim_value > 0 else dim.dim_param for dim in declared.type.tensor_type.shape.dim]
        for declared in onnx.load(workload.model, load_external_data=False).graph.input
        if declared.name in workload.inputs
    }


def labels_of(workload: Workload) -> Labels:
    """Sizes without names are taken to be one if the inputs have them equal."""
    return {
        name: [
            f"size{size}" if label == "" else label
            for label, size in zip(labels, workload.inputs[name].shape, strict=False)
        ]
        for name, labels in declared_names(workload).items()
    }


def sizes_of(workload: Workload) -> dict[str, int]:
    return {
        label: workload.inputs[name].shape[axis]
        for name, labels in labels_of(workload).items()
        for axis, label in enumerate(labels)
        if label
    }


def batched(workload: Workload, batch: int) -> Workload | None:
    """With the first axis of the first input that long, if it is open. A batch of 1 is repeated."""
    labels = labels_of(workload)
    label = next(iter(next(iter(labels.values()), [])), None)
    if label is None or sizes_of(workload)[label] not in (1, batch):
        return None
    if sizes_of(workload)[label] == batch:
        return workload

    def repeated(arrays: Arrays) -> Arrays:
        return {
            name: np.tile(x, [batch if each == label else 1 for each in labels[name]]) for name, x in arrays.items()
        }

    return replace(workload, inputs=repeated(workload.inputs), steps=list(map(repeated, workload.steps)), expected=())


def at_run_time(workload: Workload) -> Iterator[Workload]:
    """For each open size, with that one left to run time: from half of what the inputs have to well above it."""
    for label, size in sizes_of(workload).items():
        low, high = max(size // 2, 1), max(2 * size, 16)
        shapes = {
            name: "x".join(
                "N" if each == label else str(n) for each, n in zip(labels, workload.inputs[name].shape, strict=True)
            )
            for name, labels in labels_of(workload).items()
            if label in labels
        }
        name = f"{workload.name}, {label} = {size:,} of {low:,}..{high:,}"
        yield replace(workload, name=name, open_shapes=shapes, sizes={"N": size}).with_flags(
            "--dim", f"N={low}..{high}"
        )
