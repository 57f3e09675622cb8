"""Builds and calls the harness, as `ingot run` does."""

import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

# The numbers at the start of a request: the model, the task, the nanoseconds to measure for, and the calls.
HEADER = "<4Q"
RUN, MEASURE, MEASURE_START = 0, 1, 3
TIME_LIMIT_S = 240


class CheckError(Exception):
    """A case fell short; the message says how."""


def execute(command: Sequence[object], request: Path = Path("/dev/null")) -> subprocess.CompletedProcess[bytes]:
    try:
        with request.open("rb") as stdin:
            return subprocess.run(list(map(str, command)), stdin=stdin, capture_output=True, timeout=TIME_LIMIT_S)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise CheckError(str(error)) from error


def complaint(done: subprocess.CompletedProcess[bytes]) -> str:
    return f"exit {done.returncode}: {done.stderr.decode(errors='replace').strip()[:1500]}"


def output_of(command: Sequence[object], request: Path = Path("/dev/null")) -> bytes:
    done = execute(command, request)
    if done.returncode != 0:
        raise CheckError(complaint(done))
    return done.stdout


@dataclass(frozen=True)
class Builder:
    harness: Path  # The harness's sources.
    architecture: str
    stand_in: Path | None  # stand-in-cc, for a rehearsal.

    def build(self, folder: Path, table: Path) -> Path:
        """The program of the sources in folder/emitted. An earlier command may have built it."""
        program = folder / "harness"
        if program.exists():
            return program
        sources = [table, self.harness / "gpu/main.cpp"]
        for suffix in (".cu", ".cpp"):
            sources.append(folder / f"all{suffix}")
            files = sorted(folder.glob(f"emitted/*{suffix}"))
            sources[-1].write_text("".join(f'#include "emitted/{file.name}"\n' for file in files))
        unfinished = folder / "unfinished"
        nvcc = ["nvcc", "-std=c++17", "-O2", "-lineinfo", f"-arch={self.architecture}", "-o", unfinished, "-I"]
        output_of([*([self.stand_in, unfinished] if self.stand_in else nvcc), self.harness, *sources])
        return unfinished.rename(program)
