"""Builds small networks through nnabla's own interface, and has nnabla save and run them."""

import logging
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import nnabla as nn
import numpy as np
from nnabla.utils.save import save
from numpy.typing import ArrayLike

from cases import Array, Dice
from network import forward

Shape = Sequence[int]
# A variable of nnabla's, which comes without types, or several.
Variable = Any

STEPS = 2

nn.logger.setLevel(logging.WARNING)  # It reports each file that it saves.


class Model(Dice):
    def __init__(self, seed: Sequence[int]) -> None:
        super().__init__(seed)
        nn.clear_parameters()
        nn.set_auto_forward(False)
        self.inputs: list[Variable] = []
        self.signals: list[Array] = []  # Each input's values at every step.
        self.tolerance = 2e-5
        self.variable_batch = False
        # Where nnabla's CPU back end cannot run the network: other variables that must be equal, or a NumPy function.
        self.stand_in: Variable = None
        self.formula: Callable[..., Array] | None = None

    def flag(self) -> bool:
        return self.pick(False, True)

    def real(self, low: float, high: float) -> float:
        return float(self.random.uniform(low, high))

    def ints(self, count: int, low: int, high: int) -> list[int]:
        return [self.between(low, high) for _ in range(count)]

    def axis(self, rank: int) -> int:
        return self.between(-rank, rank - 1)

    def axes(self, rank: int) -> list[int]:
        return [int(axis) for axis in self.random.permutation(rank)[: self.between(1, rank)]]

    def feed(self, signal: Array) -> Variable:
        self.signals.append(signal)
        self.inputs.append(nn.Variable.from_numpy_array(signal[0]))
        return self.inputs[-1]

    def input(self, shape: Shape | None = None, low: float = -3, high: float = 3) -> Variable:
        return self.feed(self.random.uniform(low, high, [STEPS, *(shape or self.shape())]).astype(np.float32))

    def whole(self, shape: Shape, low: int, high: int, dtype: str | None = None) -> Variable:
        """Whole numbers, by default as either floats or integers."""
        return self.feed(self.random.integers(low, high + 1, [STEPS, *shape]).astype(dtype or self.pick("f4", "i4")))

    def steady(self, values: ArrayLike) -> Variable:
        """An input that is the same at each step, as one that decides a shape has to be."""
        return self.feed(np.stack([np.asarray(values, np.float32)] * STEPS))

    def stored(self, values: ArrayLike) -> Variable:
        array = np.asarray(values, np.float32)
        name = f"layer/p{len(nn.get_parameters(grad_only=False))}"
        return nn.parameter.get_parameter_or_create(name, array.shape, array)

    def weights(self, shape: Shape, low: float = -1, high: float = 1) -> Variable:
        return self.stored(self.random.uniform(low, high, shape))

    def maybe(self, shape: Shape) -> Variable:
        return self.weights(shape) if self.flag() else None

    def save(self, path: Path, results: Variable) -> None:
        names = {f"x{k}": variable for k, variable in enumerate(self.inputs)}
        outputs = {f"y{k}": variable for k, variable in enumerate(listed(results))}
        batch = self.inputs[0].shape[0] if self.variable_batch else 1
        contents = {
            "networks": [{"name": "net", "batch_size": batch, "names": names, "outputs": outputs}],
            "executors": [{"name": "run", "network": "net", "data": list(names), "output": list(outputs)}],
        }
        save(str(path), contents, include_params=path.suffix != ".nnp", variable_batch_size=self.variable_batch)

    def answers(self, results: Variable) -> list[Array]:
        outputs = listed(results if self.stand_in is None else self.stand_in)
        steps = [
            [self.formula(*arrays).astype(np.float32)] if self.formula else forward(self.inputs, outputs, arrays)
            for arrays in zip(*self.signals, strict=True)
        ]
        return [np.stack(each) for each in zip(*steps, strict=True)]


def listed(results: Variable) -> list[Variable]:
    return list(results) if isinstance(results, list | tuple) else [results]


Recipe = Callable[[Model], Variable]
# Each gives a network's outputs.
RECIPES: dict[str, Recipe] = {}


def recipe(fill: Recipe) -> Recipe:
    RECIPES[fill.__name__] = fill
    return fill


def recipes(*names: str) -> Callable[[Callable[[Model, Any], Variable]], None]:
    """One for each of these functions of nnabla's, which it is given."""

    def add(fill: Callable[[Model, Any], Variable]) -> None:
        def bound(name: str) -> Recipe:
            return lambda m: fill(m, getattr(nn.functions, name))

        RECIPES.update({name: bound(name) for name in " ".join(names).split()})

    return add
