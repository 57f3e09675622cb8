"""Copies a folder of cases that have only a model, and gives each inputs and nnabla's answers, at two batch sizes."""

import json
import shutil
import sys
from pathlib import Path

import numpy as np

from network import Network


def answer(source: Path, folder: Path, batch: int) -> None:
    case = json.loads((source / "case.json").read_text())
    folder.mkdir(parents=True)
    shutil.copyfile(source / case["model"], folder / case["model"])
    (folder / "case.json").write_text(json.dumps({"tolerance": 1e-4} | case))
    network = Network(folder / case["model"], batch)
    arrays = network.made_up_inputs(np.random.default_rng(batch))
    np.savez(folder / "inputs.npz", *arrays)
    np.savez(folder / "expected.npz", *network.answers(arrays))


if __name__ == "__main__":
    sources, target = map(Path, sys.argv[1:])
    shutil.rmtree(target, ignore_errors=True)
    for found in sorted(sources.rglob("case.json")):
        for size in (1, 3):
            answer(found.parent, target / f"{found.parent.name}-{size}", size)
