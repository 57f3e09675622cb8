"""Writes a folder for each recipe and seed: the model, its inputs at each step, and nnabla's answers."""

import importlib
from collections.abc import Sequence
from pathlib import Path

from cases import write_answers, write_cases
from console import TEXTS
from network import Network
from writer import RECIPES, Model

# The seeds take these in turn. nnabla puts HDF5 in an archive, and text or binary beside the network in the others.
FORMATS = ("nnp", "protobuf", "nntxt")


def write_case(folder: Path, name: str, seed: Sequence[int]) -> None:
    m = Model(seed)
    if name in TEXTS:
        (folder / "model.nntxt").write_text(TEXTS[name](m))
        network = Network(folder / "model.nntxt", batch=m.between(1, 3))
        inputs = network.made_up_inputs(m.random)
        write_answers(folder, (x[None] for x in inputs), (y[None] for y in network.answers(inputs)), m.tolerance)
    else:
        m.save(folder / f"model.{FORMATS[seed[-1] % len(FORMATS)]}", RECIPES[name](m))
        m = Model(seed)  # Saving sets the functions up for zeros, which spoils those whose shapes depend on data.
        write_answers(folder, m.signals, m.answers(RECIPES[name](m)), m.tolerance)


if __name__ == "__main__":
    for module in ("elementwise", "layers", "movement"):
        importlib.import_module(module)
    write_cases([*RECIPES, *TEXTS], write_case)
