"""Times a call from Python beside `ingot bench`, which times the emitted code alone. It needs the package installed."""

import json
import statistics
import subprocess
import sys
import timeit
from pathlib import Path
from typing import Any

import numpy as np

import ingot

ROOT = Path(__file__).resolve().parent.parent
MODELS: list[tuple[str, dict[str, Any], list[str]]] = [
    ("digits/model.onnx", {}, []),
    ("policy/model.onnx", {"dim": {"carts": (1, 2)}}, ["--dim", "carts=1..2"]),
    ("gestures/model.tflite", {}, []),
    ("denoise/model.onnx", {"stream": {"samples": 64}}, ["--stream", "samples=64"]),
]


def microseconds(statement: str, names: dict[str, object]) -> float:
    return statistics.median(timeit.repeat(statement, number=500, repeat=41, globals=names)) / 500 * 1e6


def main() -> None:
    print("| Model | Emitted code, µs | From Python, µs | With inputs by name, µs |\n|---|--:|--:|--:|")
    for name, options, flags in MODELS:
        path = ROOT / "samples" / name
        model = ingot.compile(path, **options)
        named = {port.name: np.ones(port.details.get("max_shape", port.shape), port.dtype) for port in model.inputs}
        command = [str(ROOT / "build" / "ingot"), "bench", str(path), *flags, "--json", "--seconds", "0.2"]
        alone = json.loads(subprocess.check_output(command, stderr=sys.stderr))["median_us"]
        names = {"model": model, "named": named, "inputs": tuple(named.values())}
        times = alone, microseconds("model(*inputs)", names), microseconds("model(**named)", names)
        print(f"| `{name}` |", *(f"{time:.2f} |" for time in times))


if __name__ == "__main__":
    main()
