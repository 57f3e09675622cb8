"""Time Ingot's emitted code beside nnabla's CPU back end, and print a Markdown table.

The two take turns on one thread, once their outputs agree. nnabla runs in a process of its own, as it needs an older
Python.
"""

import argparse
import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np

from checks import check_agreement
from emitted import Emitted
from native import ROOT, BenchError, run_main
from results import describe_setting
from timing import median_microseconds
from workloads import Workload


class Nnabla:
    def __init__(self, process: subprocess.Popen[str]) -> None:
        assert process.stdin and process.stdout
        self._requests, self._replies = process.stdin, process.stdout

    def __call__(self, count: int) -> float:
        print(count, file=self._requests, flush=True)
        for line in self._replies:  # Its log goes there too.
            if line.startswith("seconds"):
                return float(line.split()[1])
        raise BenchError("nnabla cannot run it")


def time_model(model: Path, batch: int, target: str, rounds: int) -> list[float]:
    """Microseconds for Ingot and for nnabla."""
    command = [ROOT / ".venv-nnabla/bin/python", ROOT / "tests/nnabla/serve_timings.py", model, batch]
    one_thread = os.environ | {"OMP_NUM_THREADS": "1"}
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(
            [*map(str, command), folder], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=one_thread
        ) as process,
    ):
        nnabla = Nnabla(process)
        nnabla(1)
        workload = Workload(model.name, model, dict(np.load(Path(folder) / "inputs.npz")))
        ingot = Emitted(workload, target)
        ingot(1)
        answers = np.load(Path(folder) / "expected.npz").values()
        for (name, ours), theirs in zip(ingot.outputs.items(), answers, strict=True):
            check_agreement(name, ours, theirs, workload.tolerance)
        return median_microseconds([ingot, nnabla], rounds)


def main() -> bool:
    parser = argparse.ArgumentParser(prog="./dev bench --nnabla", description=__doc__)
    parser.add_argument("paths", nargs="+", type=Path, help=".nnp files, or folders with some in or below them")
    parser.add_argument("--batch", type=int, default=1, help="default: 1")
    parser.add_argument("--target", default="native", help="as for ingot (default: native)")
    parser.add_argument("--rounds", type=int, default=51, help="turns for each contender (default: 51)")
    arguments = parser.parse_args()
    models = [model for path in arguments.paths for model in (sorted(path.rglob("*.nnp")) or [path])]
    print(f"{describe_setting(arguments.target)}; medians of {arguments.rounds} rounds.\n")
    print("| Model | Ingot, µs | nnabla, µs | Speed-up |\n|---|--:|--:|--:|", flush=True)
    for model in models:
        ours, theirs = time_model(model, arguments.batch, arguments.target, arguments.rounds)
        name = model.resolve().parent.name if model.stem == "model" else model.stem
        print(f"| `{name}` | {ours:,.1f} | {theirs:,.1f} | {theirs / ours:.1f} |", flush=True)
    return True


if __name__ == "__main__":
    run_main(main)
