"""The machine's peak as a contender, so that it is measured under the same conditions as the others."""

import ctypes
import functools
from collections.abc import Sequence

from builds import build_library
from emitted import Report
from native import ROOT
from timing import Contender, time_natively

BYTES_IN_A_LANE = 4


def library(flags: Sequence[str]) -> ctypes.CDLL:
    return build_library(ROOT / "bench" / "peak.cpp", [*flags, "-I", str(ROOT)])


def floor_of(report: Report) -> list[tuple[Contender, float]]:
    """Loops at the peak rates for floats and for bytes, each with the calls that equal a model's multiply-adds."""
    loops = library(report["compiler_flags"])
    integers = report["integer_multiply_adds"]
    counts = {"time_floats": report["multiply_adds"] - integers, "time_bytes": integers / BYTES_IN_A_LANE}
    return [
        (functools.partial(time_natively, loop, library=loops), count / loops.multiply_adds())
        for loop, count in counts.items()
        if count
    ]
