"""Writes a folder for each recipe and seed: the model, its inputs at each step, and an interpreter's answers."""

import importlib
from collections.abc import Sequence
from pathlib import Path

from cases import write_answers, write_cases
from writer import RECIPES, Model


def write_case(folder: Path, name: str, seed: Sequence[int]) -> None:
    model = Model(seed)
    fill, dtype = RECIPES[name]
    fill(model, dtype)
    (folder / "model.tflite").write_bytes(model.to_bytes())
    write_answers(folder, model.inputs, model.oracle(model), model.tolerance, model.slack)


if __name__ == "__main__":
    for module in ("custom", "elementwise", "layers", "movement"):
        importlib.import_module(module)
    write_cases(RECIPES, write_case)
