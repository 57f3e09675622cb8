"""What the tests against an oracle share. The environment of nnabla's has Python 3.10."""

import argparse
import json
import os
import re
import shutil
import subprocess
import tempfile
import unittest
import zlib
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, Generic, TypeVar

import numpy as np

Array = np.ndarray[Any, Any]
Choice = TypeVar("Choice")
Model = TypeVar("Model")


class Dice:
    """The random numbers that a case is made from."""

    def __init__(self, seed: Sequence[int]) -> None:
        self.random = np.random.default_rng(seed)

    def between(self, low: int, high: int) -> int:
        return int(self.random.integers(low, high + 1))

    def pick(self, *choices: Choice) -> Choice:
        return choices[self.between(0, len(choices) - 1)]

    def shape(self, rank: int | None = None, most: int = 6) -> list[int]:
        """The last axis is often longer than a vector."""
        return [self.between(1, most) for _ in range((rank or self.between(1, 4)) - 1)] + [
            self.between(1, self.pick(most, 37))
        ]


def write_answers(
    folder: Path, inputs: Iterable[Array], outputs: Iterable[Array], tolerance: float, slack: int = 0
) -> None:
    """Each array has a leading axis of steps. `slack` is by how much integers may differ."""
    (folder / "limits").write_text(f"{tolerance} {slack}")
    np.savez(folder / "inputs.npz", *inputs)
    np.savez(folder / "expected.npz", *outputs)


def write_cases(recipes: Iterable[str], write_case: Callable[[Path, str, Sequence[int]], None]) -> None:
    """The command that fills a folder for each recipe and seed."""
    parser = argparse.ArgumentParser(description="Writes models, their inputs at each step, and an oracle's answers.")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seeds", type=int, default=8)
    parser.add_argument("--filter", default="", help="only the recipes whose names match this regular expression")
    arguments = parser.parse_args()
    shutil.rmtree(arguments.folder, ignore_errors=True)
    for name in filter(re.compile(arguments.filter).search, recipes):
        for seed in range(arguments.seeds):
            folder = arguments.folder / f"{name}-{seed}"
            folder.mkdir(parents=True)
            try:
                write_case(folder, name, [zlib.crc32(name.encode()), seed])
            except Exception as error:
                raise RuntimeError(f"in {folder.name}") from error


class CommandTest(unittest.TestCase, Generic[Model]):
    """Runs the program that INGOT names."""

    def setUp(self) -> None:
        self.folder = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.folder)

    def path_of(self, model: Model) -> Path:
        raise NotImplementedError

    def ingot(self, command: str, model: Model, *flags: object, status: int = 0) -> str:
        words = [os.environ["INGOT"], command, self.path_of(model), *flags]
        done = subprocess.run([str(word) for word in words], capture_output=True, text=True, check=False)
        self.assertEqual(done.returncode, status, done.stderr)
        self.notes = done.stderr
        return done.stderr if status else done.stdout

    def inspect(self, model: Model, *flags: object) -> dict[str, Any]:
        return dict(json.loads(self.ingot("inspect", model, "--json", *flags)))

    def run_on(self, model: Model, *flags: object, **arrays: Array) -> dict[str, Array]:
        untyped: dict[str, Any] = arrays
        np.savez(self.folder / "in.npz", **untyped)
        self.ingot("run", model, "--inputs", self.folder / "in.npz", "--outputs", self.folder / "out.npz", *flags)
        with np.load(self.folder / "out.npz") as outputs:
            return dict(outputs)

    def assert_refused(self, model: Model, *parts: str, flags: Sequence[object] = ()) -> None:
        message = self.ingot("inspect", model, *flags, status=1)
        for part in parts:
            self.assertIn(part, message)
