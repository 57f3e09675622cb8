"""What is timed: a model with its inputs. A suite of generated models is a function that yields workloads."""

import itertools
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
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
    # The inputs of the steps on which a stateful model is checked. It is timed on the last.
    steps: Sequence[dict[str, Array]] = ()
    # The outputs that a case has stored, in the model's order.
    expected: Sequence[Array] = ()
    # What builds the emitted code, if not $CXX.
    compiler: str = ""
    # The shapes that --shape gives in place of the inputs' own, and the value of each size that they name.
    open_shapes: dict[str, str] = field(default_factory=dict)
    sizes: dict[str, int] = field(default_factory=dict)

    def is_tflite(self) -> bool:
        return self.model.suffix == ".tflite"

    def with_input_names(self, names: Sequence[str]) -> "Workload":
        """Arrays that are called `arr_0`, `arr_1` and so on get the model's names."""
        renamed = {f"arr_{position}": name for position, name in enumerate(names)}
        inputs, *steps = ({renamed.get(k, k): x for k, x in arrays.items()} for arrays in (self.inputs, *self.steps))
        return replace(self, inputs=inputs, steps=steps)

    def with_flags(self, *flags: str) -> "Workload":
        return replace(self, flags=[*self.flags, *flags])

    def values_of(self, flag: str) -> list[str]:
        return [value for name, value in itertools.pairwise(self.flags) if name == flag]

    def threads(self) -> int:
        return int(["1", *self.values_of("--threads")][-1])

    def states(self) -> dict[str, str]:
        return dict(pair.split("=", 1) for pair in self.values_of("--state"))

    def without_states(self) -> "Workload":
        pairs = itertools.pairwise(["", *self.flags])
        return replace(self, flags=[word for before, word in pairs if "--state" not in (before, word)])


def read_case(folder: Path) -> Workload:
    case = json.loads((folder / "case.json").read_text())
    inputs = dict(np.load(folder / "inputs.npz"))
    flags = [flag for flag in case["flags"] if flag != "--steps"]
    steps = []
    if "--steps" in case["flags"]:
        steps = [dict(zip(inputs, arrays, strict=True)) for arrays in zip(*inputs.values(), strict=True)]
    stored = folder / "expected.npz"
    expected = list(np.load(stored).values()) if stored.exists() else []
    model = folder / case["model"]
    return Workload(folder.name, model, steps[0] if steps else inputs, flags, case["tolerance"], steps, expected)


def find_workloads(path: Path) -> Iterator[Workload]:
    """A model file, or every case (case.json, a model and inputs.npz) in or below a folder."""
    if path.is_file():
        yield Workload(path.resolve().parent.name if path.stem == "model" else path.stem, path)
        return
    cases = sorted(path.rglob("case.json"))
    if not cases:
        raise BenchError(f"{path} is neither a model nor a folder with a case.json")
    yield from (read_case(case.parent) for case in cases)


def streamed(workload: Workload, hop: str) -> Workload:
    """With `--stream hop`, unless it has state already. Its arrays are whole signals, so they are left out."""
    return workload if workload.states() else replace(workload, inputs={}).with_flags("--stream", hop)


def constant_inputs(workload: Workload) -> dict[str, Array]:
    """What --const fixes for Ingot."""
    texts = dict(value.rsplit("=", 1) for value in workload.values_of("--const"))
    arrays: dict[str, Array] = {}
    if not texts:
        return arrays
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
