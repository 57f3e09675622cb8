"""What the tests of names and of outputs share. INGOT names the program."""

import os
import subprocess
import tempfile
import unittest
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import onnx
from onnx import helper

INGOT = Path(os.environ["INGOT"]).resolve()
SAMPLES = Path(__file__).resolve().parents[2] / "samples"


def port(name: str, shape: Sequence[int | str] = (2,)) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape)


def model_of(graph: onnx.GraphProto) -> onnx.ModelProto:
    opsets = [helper.make_opsetid(*pair) for pair in [("", 18), ("ai.onnx.ml", 3), ("com.example", 1)]]
    return helper.make_model(graph, opset_imports=opsets)


class FolderTest(unittest.TestCase):
    """Programs run in `folder`, and keep their temporary files in `scratch`."""

    def setUp(self) -> None:
        self.folder, self.scratch = (Path(self.enterContext(tempfile.TemporaryDirectory())) for _ in range(2))
        self.settings: dict[str, Any] = {"cwd": self.folder, "env": {**os.environ, "TMPDIR": str(self.scratch)}}

    def write(self, name: str, contents: bytes | onnx.ModelProto) -> str:
        (self.folder / name).write_bytes(contents if isinstance(contents, bytes) else contents.SerializeToString())
        return name

    def call(self, *words: object, status: int = 0, **settings: object) -> str:
        """Gives both of its outputs, which must be UTF-8."""
        command = [word if isinstance(word, bytes) else str(word) for word in words]
        done = subprocess.run(command, capture_output=True, timeout=300, check=False, **self.settings | settings)
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return str((done.stdout + done.stderr).decode())

    def ingot(self, *words: object, status: int = 0, **settings: object) -> str:
        return self.call(INGOT, *words, status=status, **settings)
