"""Writes the folder that checks Ingot's CUDA on a machine with a GPU.

Cases are run on the stand-in and compared with their stored answers; the calls that are recorded meanwhile become the
GPU's answers. The timed models are only compiled.
"""

import argparse
import codecs
import json
import os
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
import warnings
from collections.abc import Sequence
from pathlib import Path

import onnx
import torch

from networks import BATCHES, MODELS, ROLLS, Network
from weights import follow_recipe, save_recipe

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
INGOT = ROOT / "build/ingot-cuda-sim"
LARGEST_BYTES = 30_000_000
CONFORMANCE_TOLERANCE = 1e-3
# A last-place difference in an exponential can change how it rounds to bf16.
NARROW_TOLERANCE = 5e-3


def run(command: Sequence[object], **settings: str) -> str:
    done = subprocess.run(list(map(str, command)), env=os.environ | settings, capture_output=True, text=True)
    if done.returncode != 0:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


def record(command: Sequence[object], folder: Path, tolerance: float) -> None:
    print(f"Recording {folder.parent.name}/{folder.name}", flush=True)
    folder.mkdir(parents=True)
    (folder / "tolerance").write_text(str(tolerance))
    print(run(command, INGOT_SIM_RECORD=str(folder)), end="")


def record_case(case: Path, cases: Path) -> None:
    described = json.loads((case / "case.json").read_text())
    arrays = ["--inputs", case / "inputs.npz", "--expected", case / "expected.npz"]
    command = [INGOT, "verify", case / described["model"], *described["flags"], *arrays]
    tolerance = described["tolerance"]
    record([*command, "--tolerance", tolerance], cases / case.parent.name / case.name, tolerance)


def record_conformance(sample: int, cases: Path) -> None:
    data = Path(onnx.__file__).parent / "backend/test/data"
    command = [ROOT / "build/tests/conformance_runner", data, ROOT / "docs/conformance.md", "--target=cuda", "--check"]
    record([*command, f"--sample={sample}"], cases / "conformance/all", CONFORMANCE_TOLERANCE)


def record_contractions(cases: Path) -> None:
    """No other case uses tensor cores."""
    command = [
        ROOT / "build/tests/cuda_tests",
        "--gtest_brief=1",
        "--gtest_filter=Contractions.*AsEvaluated:*.EachKind*",
    ]
    record(command, cases / "contractions/all", NARROW_TOLERANCE)


def bytes_in(source: bytes) -> bytes:
    literals = re.findall(rb'^  "(.*)";?$', source, re.MULTILINE)
    return b"".join(codecs.decode(literal, "unicode_escape").encode("latin-1") for literal in literals)


def write_timed(name: str, network: Network, batch: int, timed: Path) -> None:
    print(f"Compiling {name} at batch {batch}", flush=True)
    folder = timed / f"{name}-{batch}"
    with tempfile.TemporaryDirectory() as scratch, warnings.catch_warnings(action="ignore"):
        model = Path(scratch) / "model.onnx"
        # Tracing at batch 1 is quicker, and gives the same graph.
        options = {"input_names": ["x"], "dynamic_axes": {"x": {0: "batch"}}, "opset_version": 20, "dynamo": False}
        torch.onnx.export(network.seeded(), (network.example(1),), model, **options)
        run([INGOT, "compile", model, f"--dim=batch={batch}", "--name=model", "-o", folder / "emitted"])
    weights = folder / "emitted/model_weights.cpp"
    packed = bytes_in(weights.read_bytes())
    weights.unlink()
    save_recipe(packed, folder / "recipe.npz")
    declared = f"#define MODEL_WEIGHT_BYTES {len(packed)}\n" in (folder / "emitted/model.h").read_text()
    if not declared or follow_recipe(folder / "recipe.npz") != packed:
        sys.exit(f"the weights of {name} cannot be made again")
    shutil.copy(HERE / "table.cu", folder)


def pack(programs: Path, output: Path) -> int:
    """Gives the folder's size."""
    output.mkdir(parents=True, exist_ok=True)
    for script in set(HERE.glob("*.py")) - {HERE / "write.py"}:
        shutil.copy(script, output)
    with tarfile.open(output / "programs.tar.xz", "w:xz", preset=3) as archive:
        archive.add(programs, ".")
    return sum(file.stat().st_size for file in output.iterdir() if file.is_file())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", type=Path, help="folders of cases: case.json, a model and two .npz files")
    parser.add_argument("-o", "--output", type=Path, default=ROOT / "build/gpu-check")
    parser.add_argument("--sample", type=int, default=1, help="take one conformance case in N, or with 0 none")
    parser.add_argument("--timed", default="", help="only the timed programs, such as policy-64, that match this")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        programs = Path(scratch)
        shutil.copytree(ROOT / "driver/harness", programs / "harness", ignore=shutil.ignore_patterns("board"))
        for answers in sorted(file for root in arguments.cases for file in root.resolve().rglob("expected.npz")):
            record_case(answers.parent, programs / "cases")
        record_contractions(programs / "cases")
        if arguments.sample:
            record_conformance(arguments.sample, programs / "cases")
        for name, network in (MODELS | ROLLS).items():
            for batch in BATCHES if name in MODELS else BATCHES[-1:]:
                if re.search(arguments.timed, f"{name}-{batch}"):
                    write_timed(name, network, batch, programs / "timed")
        size = pack(programs, arguments.output)
    print(f"{arguments.output} holds {size / 1e6:.1f} MB")
    if size > LARGEST_BYTES:
        sys.exit(f"that is over {LARGEST_BYTES / 1e6:.0f} MB; name fewer cases")


if __name__ == "__main__":
    main()
