"""Times contenders in turns, so that whatever else the machine does falls on all alike."""

import ctypes
import functools
import math
import statistics
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from builds import build_library
from native import ROOT, BenchError

# Makes that many calls, and gives the seconds that they took.
Contender = Callable[[int], float]

TURN_SECONDS = 0.01
WARM_UP_SECONDS = 0.02
# What the caches held before matters little to a call that is longer than this.
LONG_CALL_SECONDS = 0.1
FEWEST_ROUNDS = 3
IDLE_SECONDS = 0.005
LONGEST_SPIN_SECONDS = 0.2


@dataclass(frozen=True)
class Patience:
    """Timing ends after so many rounds, or after so many seconds once there have been a few."""

    rounds: int
    seconds: float = math.inf


@functools.cache
def timer() -> ctypes.CDLL:
    return build_library(ROOT / "bench" / "timer.cpp")


def time_natively(loop: str, count: int, *arguments: object, library: ctypes.CDLL | None = None) -> float:
    """Run one of the loops of a library, by default timer.cpp."""
    function = getattr(library or timer(), loop)
    function.restype = ctypes.c_double
    seconds: float = function(ctypes.c_long(count), *arguments)
    if seconds < 0:
        raise BenchError(f"a call in {loop} failed")
    return seconds


def wait_until_idle() -> None:
    """A pool's threads spin for a while after a call, and would take a core from the next contender's."""
    deadline = time.monotonic() + LONGEST_SPIN_SECONDS
    while time.monotonic() < deadline:
        before = time.process_time()
        time.sleep(IDLE_SECONDS)
        if time.process_time() - before < IDLE_SECONDS / 4:
            return


class Turns:
    """One contender's."""

    def __init__(self, contender: Contender) -> None:
        self._contender = contender
        count = 1
        while (seconds := contender(count)) < WARM_UP_SECONDS:
            count *= 2
        self._count = max(1, round(count * TURN_SECONDS / seconds))
        self._is_long = seconds / count > LONG_CALL_SECONDS
        # The check of its outputs has warmed it up.
        self.microseconds = [1e6 * seconds] if self._is_long else []

    def take(self) -> None:
        if not self._is_long:
            self._contender(1)  # Wins the caches back from the one before.
        self.microseconds.append(1e6 * self._contender(self._count) / self._count)


def take_turns(contenders: Sequence[Contender], patience: Patience, pooled: bool = False) -> list[list[float]]:
    """Each one's microseconds for a call, in each round."""
    deadline = time.monotonic() + patience.seconds
    everyone = []
    for contender in contenders:
        if pooled:
            wait_until_idle()
        everyone.append(Turns(contender))
    for done in range(patience.rounds):
        if done >= FEWEST_ROUNDS and time.monotonic() > deadline:
            break
        for turns in everyone:
            if len(turns.microseconds) == done:
                if pooled:
                    wait_until_idle()
                turns.take()
    return [turns.microseconds for turns in everyone]


def median_microseconds(contenders: Sequence[Contender], rounds: int) -> list[float]:
    return [statistics.median(times) for times in take_turns(contenders, Patience(rounds))]
