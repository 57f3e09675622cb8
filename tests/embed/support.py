"""What the tests of embedding share. INGOT_BUILD names Ingot's build folder."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

BUILD = Path(os.environ["INGOT_BUILD"]).resolve()
SAMPLES = Path(__file__).resolve().parents[2] / "samples"
PROJECTS = Path(__file__).resolve().parent / "projects"
DIGITS, GESTURES = SAMPLES / "digits" / "model.onnx", SAMPLES / "gestures" / "model.tflite"
CORTEX_M4 = ("--toolchain", PROJECTS / "firmware" / "cortex_m4.cmake")


def run(*words: object, status: int = 0, folder: Path | None = None) -> str:
    """Gives both of its outputs."""
    done = subprocess.run(
        [str(word) for word in words],
        cwd=folder,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=600,
        check=False,
    )
    assert done.returncode == status, f"{words} gave {done.returncode}:\n{done.stdout}"
    return done.stdout


def compile_model(model: Path, folder: Path, *flags: object, status: int = 0) -> str:
    return run(BUILD / "ingot", "compile", model, "-o", folder, *flags, status=status)


def build(source: Path, folder: Path, *options: object, generator: str = "Ninja") -> str:
    run("cmake", "-S", source, "-B", folder, "-G", generator, *options)
    return run("cmake", "--build", folder)


def emulate(program: Path) -> str:
    board = ["-machine", "mps2-an386", "-nodefaults", "-display", "none", "-semihosting"]
    return run("qemu-system-arm", *board, "-kernel", program)


def awkward_folder() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="modèle 模型 ")


class FolderTest(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(awkward_folder()))

    def expect_gestures(self, *options: object) -> None:
        """Builds the firmware sample in one of its ways, and runs it."""
        build(PROJECTS / "firmware", self.folder / "build", *CORTEX_M4, *options)
        self.assertIn("Those are the gestures in the recording.", emulate(self.folder / "build" / "firmware"))
