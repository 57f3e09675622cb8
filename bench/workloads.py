"""What is timed: a model with its inputs. A suite of generated models is a function that yields workloads."""

import itertools
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import onnx

from native import Array, BenchError


@dataclass(frozen=True)
class Workload:
    name: str
    model: Path
    # By name. An input that is left out gets made-up values.
    inputs: dict[str, Array] = field(default_factory=dict)
    flags: Sequence[str] = ()
    tolerance: float = 1e-4


def read_case(folder: Path) -> Workload:
    case = json.loads((folder / "case.json").read_text())
    inputs = dict(np.load(folder / "inputs.npz"))
    return Workload(folder.name, folder / case["model"], inputs, case["flags"], case["tolerance"])


def find_workloads(path: Path) -> Iterator[Workload]:
    """A model file, or every case (case.json, a model and inputs.npz) in or below a folder."""
    if path.is_file():
        yield Workload(path.resolve().parent.name if path.stem == "model" else path.stem, path)
        return
    cases = sorted(path.rglob("case.json"))
    if not cases:
        raise BenchError(f"{path} is neither a model nor a folder with a case.json")
    yield from (read_case(case.parent) for case in cases)


def constant_inputs(workload: Workload) -> dict[str, Array]:
    """What --const fixes for Ingot, and a peer must be given at every call."""
    texts = dict(value.rsplit("=", 1) for flag, value in itertools.pairwise(workload.flags) if flag == "--const")
    arrays = {}
    for declared in onnx.load(workload.model, load_external_data=False).graph.input:
        if declared.name in texts:
            tensor = declared.type.tensor_type
            values = np.array(texts[declared.name].split(","), onnx.helper.tensor_dtype_to_np_dtype(tensor.elem_type))
            arrays[declared.name] = np.resize(values, [dim.dim_value or values.size for dim in tensor.shape.dim])
    return arrays


def save_model(graph: onnx.GraphProto, path: Path) -> Path:
    opsets = [onnx.helper.make_opsetid("", 17), onnx.helper.make_opsetid("ai.onnx.ml", 3)]
    onnx.save(onnx.helper.make_model(graph, ir_version=8, opset_imports=opsets), path)
    return path


def made_up(shape: Sequence[int], dtype: np.dtype[np.generic]) -> Array:
    """Integers are zero, because they may be indices."""
    if dtype.kind != "f":
        return np.zeros(shape, dtype)
    return np.random.default_rng(0).uniform(-1, 1, shape).astype(dtype)
