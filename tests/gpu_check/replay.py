"""Makes the recorded calls again, and compares with what the stand-in gave."""

import json
import os
import re
import struct
import sys
import time
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from programs import HEADER, Builder, CheckError, complaint, execute, output_of

SANITIZERS = ("memcheck", "racecheck", "synccheck")
# The sanitizers are slow, and later calls of a stream launch the same kernels.
SANITIZED_CALLS = 2
# A few units in the last place, which the narrow ones may differ by whatever the case's tolerance.
FLOAT_ROUNDING = {"f64": 0, "f32": 0, "f16": 2e-3, "bf16": 2e-2}
NEGLIGIBLE = 1e-7


@dataclass(frozen=True)
class Record:
    """In GROUP/CASE/PROGRAM, beside its reply and the JSON that describes that."""

    request: Path

    @property
    def group(self) -> str:
        return self.request.parts[-4]

    @property
    def described(self) -> dict[str, Any]:
        return dict(json.loads(self.request.with_suffix(".json").read_text()))

    @property
    def name(self) -> str:
        models = re.findall(r"loaded_(\w+);", (self.request.parent / "models.cpp").read_text())
        number = struct.unpack_from(HEADER, self.request.read_bytes())[0]
        return f"{self.group}/{self.request.parts[-3] if len(models) == 1 else models[number]}"


def as_floats(dtype: str, data: bytes) -> NDArray[np.float64]:
    if dtype == "bf16":
        return (np.frombuffer(data, np.uint16).astype(np.uint32) << 16).view(np.float32).astype(np.float64)
    return np.frombuffer(data, f"float{dtype[1:]}").astype(np.float64)


def compare(label: str, dtype: str, got: bytes, want: bytes, tolerance: float) -> None:
    if got == want:
        return
    if dtype not in FLOAT_ROUNDING or len(got) != len(want):
        raise CheckError(f"{label}, of {dtype}, differs")
    ours, theirs = as_floats(dtype, got), as_floats(dtype, want)
    allowed = max(tolerance, FLOAT_ROUNDING[dtype]) * np.abs(theirs[np.isfinite(theirs)]).max(initial=0) + NEGLIGIBLE
    right = np.isclose(ours, theirs, rtol=0, atol=allowed, equal_nan=True)
    if not right.all():
        at = np.argmin(right)
        raise CheckError(f"{label}: {np.sum(~right)} of {right.size} differ; at {at} got {ours[at]}, not {theirs[at]}")


def check_answers(record: Record, program: Path) -> None:
    described = record.described
    done = execute([program], record.request)
    if (done.stderr.decode(errors="replace") if done.returncode else "") != described["errors"]:
        raise CheckError(complaint(done))
    if done.returncode != 0:
        return
    tolerance = float((record.request.parents[1] / "tolerance").read_text())
    want, start = record.request.with_suffix(".reply").read_bytes(), 0
    for k, (dtype, length) in enumerate(described["buffers"]):
        compare(f"buffer {k}", dtype, done.stdout[start : start + length], want[start : start + length], tolerance)
        start += length
    if record.group != "conformance" and output_of([program], record.request) != done.stdout:
        raise CheckError("a second run gave other bits")


def check_sanitized(record: Record, program: Path) -> None:
    whole = record.request.read_bytes()
    *start, calls = struct.unpack_from(HEADER, whole)
    short = record.request.with_suffix(".short")
    short.write_bytes(struct.pack(HEADER, *start, min(calls, SANITIZED_CALLS)) + whole[struct.calcsize(HEADER) :])
    for tool in SANITIZERS:
        log = record.request.with_suffix(f".{tool}")
        done = execute(["compute-sanitizer", "--tool", tool, "--log-file", log, program], short)
        report = log.read_text(errors="replace") if log.exists() else ""
        stopped = done.returncode != 0 and not record.described["errors"]
        if stopped or not re.search(r"SUMMARY: 0 (errors|hazards)", report):
            raise CheckError(f"{tool}: {report[:1500]} {complaint(done)}")


def replay(records: Sequence[Record], check: Callable[[Record, Path], None], builder: Builder, seconds: float) -> bool:
    """Starts nothing after `seconds`. What has passed is remembered, so the same command again does the rest."""
    deadline = time.monotonic() + seconds

    def passed_mark(record: Record) -> Path:
        return record.request.with_suffix(f".{check.__name__}")

    def build(folder: Path) -> Path:
        return builder.build(folder, folder / "models.cpp")

    def attempt(record: Record) -> str:
        if not passed_mark(record).exists():
            if time.monotonic() > deadline:
                return "left"
            try:
                check(record, programs[record.request.parent].result())
            except CheckError as error:
                print(f"FAIL {record.name}: {error}", flush=True)
                return "failed"
            passed_mark(record).touch()
        return "passed"

    # A program is in the queue before its records, so no worker waits for one that has not begun.
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        folders = dict.fromkeys(record.request.parent for record in records)
        programs = {folder: pool.submit(build, folder) for folder in folders}
        tally = Counter(zip((record.group for record in records), pool.map(attempt, records), strict=True))
    print("| Group | Passed | Failed | Left |\n|---|--:|--:|--:|")
    for group in dict.fromkeys(group for group, _ in tally):
        print(f"| {group} | {' | '.join(str(tally[group, end]) for end in ('passed', 'failed', 'left'))} |")
    if any(end == "left" for _, end in tally):
        print("Time ran out. The same command again does the rest.", file=sys.stderr)
    return bool(tally) and all(end == "passed" for _, end in tally)
