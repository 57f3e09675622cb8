"""Seeded weights, and a way to make Ingot's packed copy of them again without carrying it.

The sign and mantissa of the k-th weight are a one-to-one scramble of k. So each word of the packed array says which
weight it is, and as packing only moves weights about, the steps from one to the next repeat and compress well. A word
that is no weight is kept all the same, only less cheaply.
"""

import functools
import math
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray

Words = NDArray[np.uint32]

BITS = 24
MASK = (1 << BITS) - 1
MANTISSA = (1 << 23) - 1
ONE = 127  # The exponent of 1.0.
MEAN_SQUARE = 7 / 3  # Of a number between 1 and 2.


def scramble(numbers: Words) -> Words:
    for odd in (0x9E3779, 0x85EBCB, 0xC2B2AF):
        numbers = (numbers * np.uint32(odd) + np.uint32(1)) & np.uint32(MASK)
        numbers ^= numbers >> np.uint32(BITS // 2)
    return numbers


@functools.cache
def unscrambled() -> Words:
    numbers = np.arange(1 << BITS, dtype=np.uint32)
    table = np.empty_like(numbers)
    table[scramble(numbers)] = numbers
    return table


def words_of(numbers: Words, exponents: Words) -> Words:
    bits = scramble(numbers)
    return ((bits >> 23 << 31) | (exponents << 23) | (bits & MANTISSA)).astype(np.uint32)


def seed(network: torch.nn.Module) -> torch.nn.Module:
    """Each matrix is scaled by the power of two that best keeps the size of its input."""
    first = 0
    for parameter in network.requires_grad_(False).parameters():
        count = parameter.numel()
        scale = math.sqrt(1.5 * len(parameter) / count / MEAN_SQUARE) if parameter.ndim > 1 else 1 / 4
        exponent = np.array([ONE + round(math.log2(scale))], np.uint32)
        values = words_of(np.arange(first, first + count, dtype=np.uint32), exponent).view(np.float32)
        parameter.copy_(torch.from_numpy(values).view_as(parameter))
        first += count
    return network.eval()


def save_recipe(packed: bytes, path: Path) -> None:
    words = np.frombuffer(packed, np.uint32)
    numbers = unscrambled()[(words >> 31 << 23) | (words & MANTISSA)]
    steps = np.diff(numbers, prepend=np.uint32(0))
    np.savez_compressed(path, steps=steps, exponents=(words >> 23).astype(np.uint8))


def follow_recipe(path: Path) -> bytes:
    recipe = np.load(path)
    return words_of(np.cumsum(recipe["steps"], dtype=np.uint32), recipe["exponents"].astype(np.uint32)).tobytes()
