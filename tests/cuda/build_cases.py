"""Builds the CUDA of acceptance cases with nvcc, and fails on any warning or spill."""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

INGOT = Path(__file__).resolve().parents[2] / "build/ingot"
ARCHITECTURES = (75, 80, 86, 89, 90)


def build(case: Path, architectures: list[int]) -> bool:
    described = json.loads((case / "case.json").read_text())
    flags = described["flags"]
    fixed = {flag.split("=")[0] for flag in flags}
    arrays = np.load(case / "inputs.npz")
    shapes = [f"--shape={name}={'x'.join(map(str, x.shape))}" for name, x in arrays.items() if name not in fixed]
    targets = [f"-gencode=arch=compute_{sm},code=sm_{sm}" for sm in architectures]
    with tempfile.TemporaryDirectory() as folder:
        emit = [
            INGOT,
            "compile",
            case / described["model"],
            *flags,
            *shapes,
            "--target=cuda",
            "--name=model",
            "-o",
            ".",
        ]
        nvcc = ["nvcc", "-std=c++17", "--Werror=all-warnings", "--ptxas-options=--warn-on-spills", *targets, "-c"]
        commands = (list(map(str, emit)), [*nvcc, "model.cu", "model_weights.cpp"])
        built = all(subprocess.run(each, cwd=folder, stdout=subprocess.DEVNULL).returncode == 0 for each in commands)
    print("ok  " if built else "FAIL", case.name, flush=True)
    return built


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--sm", type=int, action="append", help=f"repeatable (default: all of {ARCHITECTURES})")
    arguments = parser.parse_args()
    cases = sorted(file.parent for root in arguments.folders for file in root.resolve().rglob("case.json"))
    results = [build(case, arguments.sm or list(ARCHITECTURES)) for case in cases]
    return 0 if results and all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
