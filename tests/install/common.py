"""What the checks of the packages and of the README share."""

import os
import shutil
from pathlib import Path

import numpy as np
from onnx.reference import ReferenceEvaluator

ROOT = Path(__file__).resolve().parents[2]
DIGITS = ROOT / "samples" / "digits"
APT_GET = [*(["sudo"] if os.geteuid() else []), "apt-get", "-y", "-o", "DPkg::Lock::Timeout=600"]


def write_digits(folder: Path) -> None:
    """Write model.onnx, in.npz and, with the answers of ONNX's reference, out.npz."""
    shutil.copy(DIGITS / "model.onnx", folder)
    image = np.loadtxt(DIGITS / "held_out.txt", np.float32, max_rows=1)[1:].reshape(1, 8, 8)
    (probabilities,) = ReferenceEvaluator(str(DIGITS / "model.onnx")).run(None, {"image": image})
    np.savez(folder / "in.npz", image=image)
    np.savez(folder / "out.npz", probabilities=probabilities)
