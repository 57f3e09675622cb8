"""Checks Ingot's CUDA on this machine's GPU. It needs nvcc, compute-sanitizer and PyTorch with NumPy, and no network.

Each command is meant to end within ten minutes on 16 cores:

    python3 check.py cases
    python3 check.py sanitize
    python3 check.py time --batch 1
    python3 check.py time --batch 64
"""

import argparse
import hashlib
import re
import sys
import tarfile
import tempfile
from pathlib import Path

import torch

from contest import PEERS, Contest
from networks import BATCHES, MODELS, ROLLS
from programs import Builder
from replay import Record, check_answers, check_sanitized, replay

ARCHIVE = Path(__file__).parent / "programs.tar.xz"
SANITIZED_CONFORMANCE_SHARE = 40


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("command", choices=["cases", "sanitize", "time"])
    parser.add_argument("--filter", default="", help="only the cases or models whose names match this expression")
    parser.add_argument("--batch", type=int, choices=BATCHES, default=1)
    parser.add_argument(
        "--minutes", type=float, default=7, help="start no case after this long; run again for the rest"
    )
    parser.add_argument("--arch", help="what to build for (default: the GPU's own, such as sm_90)")
    parser.add_argument("--eager-only", action="store_true", help="leave out torch.compile, which is slow to start")
    parser.add_argument("--rehearse", type=Path, metavar="STAND_IN_CC", help="run on the CPU, and print no times")
    return parser.parse_args()


def unpack(architecture: str) -> Path:
    """Into a folder that later commands find again, with the programs that were built in it."""
    digest = hashlib.sha256(ARCHIVE.read_bytes()).hexdigest()[:12]
    folder = Path(tempfile.gettempdir()) / f"ingot-gpu-check-{digest}-{architecture}"
    if not folder.exists():
        unfinished = Path(tempfile.mkdtemp())
        with tarfile.open(ARCHIVE) as archive:
            archive.extractall(unfinished, filter="data")
        unfinished.rename(folder)
    return folder


def find_architecture(arguments: argparse.Namespace) -> str:
    if arguments.rehearse:
        return "stand-in"
    if not torch.cuda.is_available():
        sys.exit("PyTorch finds no GPU")
    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}", flush=True)
    return str(arguments.arch or "sm_{}{}".format(*torch.cuda.get_device_capability()))


def check(arguments: argparse.Namespace) -> bool:
    architecture = find_architecture(arguments)
    folder = unpack(architecture)
    builder = Builder(folder / "harness", architecture, arguments.rehearse)
    if arguments.command == "time":
        written = [name for name in MODELS | ROLLS if (folder / f"timed/{name}-{arguments.batch}").exists()]
        names = [name for name in written if re.search(arguments.filter, name)]
        contest = Contest(folder / "timed", builder, arguments.batch, names)
        with torch.no_grad():
            return bool(names) and contest.run(list(PEERS)[: 1 if arguments.eager_only else None])
    found = map(Record, sorted(folder.glob("cases/*/*/*/*.request")))
    records = [record for record in found if re.search(arguments.filter, record.name)]
    cases = [record for record in records if record.group != "conformance"]
    conformance = [record for record in records if record.group == "conformance"]
    if arguments.command == "cases":
        return replay(cases + conformance, check_answers, builder, 60 * arguments.minutes)
    sample = conformance[:: 1 if arguments.filter else SANITIZED_CONFORMANCE_SHARE]
    return replay(cases + sample, check_sanitized, builder, 60 * arguments.minutes)


if __name__ == "__main__":
    sys.exit(0 if check(parse_arguments()) else 1)
