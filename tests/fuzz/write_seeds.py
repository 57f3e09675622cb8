"""Gathers the fuzzers' first inputs: the project's own files, the cases that it writes, and ONNX's test data."""

import argparse
import hashlib
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import onnx

ROOT = Path(__file__).parents[2]
# Larger files are slow to read, and most of their bytes are weights.
MOST_BYTES = 12_000
PATTERNS = {
    "onnx": ["*.onnx"],
    "tflite": ["*.tflite"],
    "nnabla": ["*.nnp", "*.nntxt", "*.protobuf", "*.h5"],
    "ir": ["*.ir"],
    "npz": ["*.npz", "*.npy"],
}


def varied(folder: Path, choice: int) -> bytes:
    """Inputs that may decide a shape become weights. In turn, so do all others, or a size is left to run time."""
    model = onnx.load(folder / "model.onnx")
    for position, port in enumerate(model.graph.input):
        stored = folder / f"test_data_set_0/input_{position}.pb"
        if not port.type.HasField("tensor_type") or not stored.exists():
            continue
        tensor, sizes = onnx.load_tensor(stored), port.type.tensor_type.shape.dim
        if stored.stat().st_size < 500 and (choice % 3 == 0 or (position > 0 and len(sizes) < 2) or not sizes):
            tensor.name = port.name
            model.graph.initializer.append(tensor)
        elif choice % 3 == 1 and sizes:
            sizes[0].dim_param = "open_size"
    for port in model.graph.output:
        port.ClearField("type")
    model.ClearField("producer_name")
    model.graph.ClearField("name")
    return bytes(model.SerializeToString())


def onnx_test_data() -> Iterator[bytes]:
    for choice, path in enumerate(sorted(Path(onnx.__path__[0]).glob("backend/test/data/*/*/model.onnx"))):
        if "expanded" not in path.parent.name and path.stat().st_size < MOST_BYTES:
            yield varied(path.parent, choice)


def cases_of_passes() -> Iterator[bytes]:
    """Each as it is, and with constants for inputs, which the evaluator then folds."""
    for path in (ROOT / "tests/passes/text").glob("*.ir"):
        for case in path.read_bytes().split(b"// CASE:")[1:]:
            text = b"ingot-ir 1\n" + re.sub(rb"//.*\n", b"", b"//" + case)
            yield text
            yield re.sub(rb'input (.*\]) ".*', rb"\1 = iota 1", text)


def seeds_of(reader: str, cases: Path) -> Iterable[bytes]:
    # An .npz file of each case would be thousands that are all alike.
    folders = [ROOT / "samples", ROOT / "tests"] + ([] if reader == "npz" else [cases])
    for folder in folders:
        for pattern in PATTERNS[reader]:
            yield from (path.read_bytes() for path in folder.rglob(pattern))
    if reader == "onnx":
        yield from onnx_test_data()
    if reader == "ir":
        yield from cases_of_passes()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reader", choices=PATTERNS)
    parser.add_argument("cases", type=Path, help="a folder with more files to take")
    parser.add_argument("corpus", type=Path)
    arguments = parser.parse_args()
    arguments.corpus.mkdir(parents=True, exist_ok=True)
    for seed in seeds_of(arguments.reader, arguments.cases):
        if len(seed) <= MOST_BYTES:
            (arguments.corpus / hashlib.sha1(seed).hexdigest()).write_bytes(seed)


if __name__ == "__main__":
    main()
