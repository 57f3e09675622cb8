"""What the peers share: the memory that they are bound to."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar

from native import Array, aligned_copy, aligned_zeros

Arrays = dict[str, Array]


@dataclass(frozen=True)
class Task:
    """A model with an example of each input and output. The states are among the inputs, but not the outputs."""

    model: Path
    inputs: Arrays
    outputs: Arrays
    # The output that each state input takes its next value from.
    states: dict[str, str] = field(default_factory=dict)
    threads: int = 1


class Peer(ABC):
    """Calls alternate between two bindings in which each state's two buffers change places, so none is copied."""

    title: str
    # Whether its quantized layers give other codes than the reference that Ingot follows.
    rounds_otherwise = False
    # What holds it to AVX2, if anything can.
    avx2_environment: ClassVar[dict[str, str]] = {}

    def __init__(self, task: Task) -> None:
        self.inputs = {name: aligned_copy(array) for name, array in task.inputs.items()}
        self.outputs = {name: aligned_zeros(array.shape, array.dtype) for name, array in task.outputs.items()}
        first = {name: self.inputs[name] for name in task.states}
        second = {name: aligned_copy(array) for name, array in first.items()}
        self.bindings = [
            (self.inputs | before, self.outputs | {task.states[name]: array for name, array in after.items()})
            for before, after in ([(first, second), (second, first)] if task.states else [(first, second)])
        ]
        self._calls = 0

    def __call__(self, count: int) -> float:
        first, self._calls = self._calls, self._calls + count
        return self._time(count, first % len(self.bindings))

    @classmethod  # noqa: B027
    def prepare(cls) -> None:
        """Build what it needs, if anything, so that this is done before anything is timed."""

    @abstractmethod
    def _time(self, count: int, first_binding: int) -> float:
        """The seconds that so many calls take, with the bindings in turn."""
