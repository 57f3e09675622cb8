"""Writes a folder for each recipe and seed: the model, its inputs at each step, and an interpreter's answers."""

import argparse
import importlib
import re
import shutil
import zlib
from pathlib import Path

import numpy as np

from writer import RECIPES, Model


def write_case(folder: Path, name: str, seed: int) -> None:
    model = Model([zlib.crc32(name.encode()), seed])
    fill, dtype = RECIPES[name]
    fill(model, dtype)
    folder.mkdir(parents=True)
    (folder / "model.tflite").write_bytes(model.to_bytes())
    (folder / "limits").write_text(f"{model.tolerance} {model.slack}")
    np.savez(folder / "inputs.npz", *model.inputs)
    np.savez(folder / "expected.npz", *model.oracle(model))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seeds", type=int, default=8)
    parser.add_argument("--filter", default="", help="only the recipes whose names match this regular expression")
    arguments = parser.parse_args()
    for module in ("custom", "elementwise", "layers", "movement"):
        importlib.import_module(module)
    shutil.rmtree(arguments.folder, ignore_errors=True)
    for name in filter(re.compile(arguments.filter).search, RECIPES):
        for seed in range(arguments.seeds):
            try:
                write_case(arguments.folder / f"{name}-{seed}", name, seed)
            except Exception as error:
                error.add_note(f"in {name}-{seed}")
                raise


if __name__ == "__main__":
    main()
