"""Runs programs, and holds the memory that native code works on."""

import ctypes
import subprocess
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
from numpy.typing import DTypeLike, NDArray

ROOT = Path(__file__).resolve().parent.parent
ALIGNMENT = 64

Array = NDArray[Any]


class BenchError(Exception):
    """A workload cannot be timed; the message says why."""


def run_main(main: Callable[[], bool]) -> NoReturn:
    """Exits with 0 if `main` measured everything, and without a traceback if it could not."""
    try:
        sys.exit(0 if main() else 1)
    except (BenchError, OSError) as error:
        sys.exit(f"bench: {error}")


def output_of(*command: object) -> str:
    words = [str(word) for word in command]
    done = subprocess.run(words, capture_output=True, text=True, errors="replace", check=False)
    if done.returncode != 0:
        raise BenchError(done.stderr.strip() or f"{words[0]} ended with status {done.returncode}")
    return done.stdout


def aligned_zeros(shape: Sequence[int], dtype: DTypeLike) -> Array:
    """NumPy's own large arrays ask for huge pages, which memory that a peer allocates would not have."""
    count = int(np.prod(shape))
    # XNNPACK reads a little past the end.
    memory = ctypes.create_string_buffer(count * np.dtype(dtype).itemsize + 2 * ALIGNMENT)
    return np.frombuffer(memoryview(memory), dtype, count, -ctypes.addressof(memory) % ALIGNMENT).reshape(shape)


def aligned_copy(array: Array) -> Array:
    copy = aligned_zeros(array.shape, array.dtype)
    copy[...] = array
    return copy


def address(array: Array) -> ctypes.c_void_p:
    return ctypes.c_void_p(array.ctypes.data)
