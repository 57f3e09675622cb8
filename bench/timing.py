"""Times contenders in turns, so that whatever else the machine does falls on all alike."""

import ctypes
import functools
import statistics
from collections.abc import Callable, Sequence

from native import ROOT, BenchError, build_library

# Makes that many calls, and gives the seconds that they took.
Contender = Callable[[int], float]

TURN_SECONDS = 0.01
WARM_UP_SECONDS = 0.05


@functools.cache
def timer() -> ctypes.CDLL:
    return build_library([ROOT / "bench" / "timer.cpp"])


def time_natively(loop: str, count: int, *arguments: object, library: ctypes.CDLL | None = None) -> float:
    """Run one of the loops of a library, by default timer.cpp."""
    function = getattr(library or timer(), loop)
    function.restype = ctypes.c_double
    seconds: float = function(ctypes.c_long(count), *arguments)
    if seconds < 0:
        raise BenchError(f"a call in {loop} failed")
    return seconds


def calls_per_turn(contender: Contender) -> int:
    count = 1
    while (seconds := contender(count)) < WARM_UP_SECONDS:
        count *= 2
    return max(1, round(count * TURN_SECONDS / seconds))


def median_microseconds(contenders: Sequence[Contender], rounds: int) -> list[float]:
    counts = [calls_per_turn(contender) for contender in contenders]
    samples: list[list[float]] = [[] for _ in contenders]
    for _ in range(rounds):
        for contender, count, times in zip(contenders, counts, samples, strict=True):
            contender(1)  # Wins the caches back from the one before.
            times.append(1e6 * contender(count) / count)
    return [statistics.median(times) for times in samples]
