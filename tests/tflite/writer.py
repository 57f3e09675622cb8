"""Writes small TFLite models through LiteRT's own schema, and asks the two interpreters for their answers."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import flatbuffers
import numpy as np
from ai_edge_litert import interpreter as litert
from ai_edge_litert import schema_py_generated as schema
from flatbuffers import flexbuffers
from numpy.typing import ArrayLike
from tflite_micro.python.tflite_micro import runtime as micro

from cases import Dice

Array = np.ndarray[Any, Any]
Shape = Sequence[int]
# A table of the schema, which comes without types.
Record = Any
# For each input or output, its values at every step.
Signals = list[Array]

STEPS = 3


@dataclass(frozen=True)
class Scale:
    """One step and zero point, or one step for each position along an axis."""

    step: ArrayLike
    zero: int = 0
    axis: int = 0


@dataclass(frozen=True)
class Tensor:
    index: int
    dtype: str
    shape: tuple[int, ...]
    scale: Scale | None

    @property
    def step(self) -> float | Array:
        return np.asarray(self.scale.step) if self.scale else 1.0


def record(kind: str, **fields: object) -> Record:
    made = getattr(schema, kind + "T")()
    for name, value in fields.items():
        if not hasattr(made, name):
            raise AttributeError(f"{kind} has no field {name}")
        setattr(made, name, value)
    return made


class Model(Dice):
    """A model under construction, with the random numbers that it is made from."""

    def __init__(self, seed: Sequence[int]) -> None:
        super().__init__(seed)
        self.file = record("Model", version=3, operatorCodes=[], subgraphs=[], buffers=[record("Buffer")])
        self.graph = self.subgraph()
        self.inputs: Signals = []
        self.steps = STEPS
        self.tolerance = 2e-5
        self.slack = 0  # By how much integers may differ.
        self.oracle: Callable[[Model], Signals] = micro_answers

    def subgraph(self) -> Record:
        """Starts another subgraph. Later tensors and operators go there."""
        self.graph = record("SubGraph", tensors=[], inputs=[], outputs=[], operators=[])
        self.file.subgraphs.append(self.graph)
        return self.graph

    def scale(self, dtype: str, reach: float = 4.0) -> Scale | None:
        """For numbers of about that magnitude."""
        if dtype not in ("int8", "uint8", "int16"):
            return None
        limits = np.iinfo(dtype)
        step = float(np.float32(2 * reach * self.random.uniform(0.6, 1.6) / (limits.max - limits.min)))
        middle = (limits.min + limits.max) // 2
        return Scale(step, 0 if dtype == "int16" else self.pick(limits.min, middle + self.between(-60, 60)))

    def values(self, dtype: str, shape: Shape, limits: tuple[float, float] | None = None) -> Array:
        if dtype == "bool":
            return np.asarray(self.random.random(shape) < 0.5)
        if dtype.startswith("float"):
            low, high = limits or (-4, 4)
            return np.asarray(self.random.uniform(low, high, shape), dtype)
        whole = (np.iinfo(dtype).min, np.iinfo(dtype).max) if np.dtype(dtype).itemsize <= 2 else (-1000, 1000)
        low, high = limits or whole
        return np.asarray(self.random.integers(int(low), int(high) + 1, shape), dtype)

    def tensor(self, dtype: str, shape: Shape, scale: Scale | None = None, **fields: object) -> Tensor:
        index = len(self.graph.tensors)
        made = record("Tensor", shape=list(shape), type=getattr(schema.TensorType, dtype.upper()), **fields)
        made.name = made.name or f"t{index}"
        if scale:
            steps = np.atleast_1d(scale.step).tolist()
            made.quantization = record(
                "QuantizationParameters",
                scale=steps,
                zeroPoint=[scale.zero] * len(steps),
                quantizedDimension=scale.axis,
            )
        self.graph.tensors.append(made)
        return Tensor(index, dtype, tuple(shape), scale)

    def buffer(self, data: Array) -> int:
        self.file.buffers.append(record("Buffer", data=np.frombuffer(data.tobytes(), np.uint8)))
        return len(self.file.buffers) - 1

    def constant(self, data: ArrayLike, dtype: str = "int32", scale: Scale | None = None) -> Tensor:
        array = np.asarray(data, dtype)
        return self.tensor(dtype, array.shape, scale, buffer=self.buffer(array))

    def argument(self, dtype: str, shape: Shape, scale: Scale | None = None) -> Tensor:
        made = self.tensor(dtype, shape, scale)
        self.graph.inputs.append(made.index)
        return made

    def input(
        self, dtype: str, shape: Shape, scale: Scale | None = None, limits: tuple[float, float] | None = None
    ) -> Tensor:
        self.inputs.append(self.values(dtype, [self.steps, *shape], limits))
        return self.argument(dtype, shape, scale)

    def data(self, dtype: str, shape: Shape | None = None) -> Tensor:
        """An input, quantized if its type usually is."""
        return self.input(dtype, self.shape() if shape is None else shape, self.scale(dtype))

    def like(self, other: Tensor, shape: Shape | None = None) -> Tensor:
        return self.tensor(other.dtype, other.shape if shape is None else shape, other.scale)

    def result(self, dtype: str, shape: Shape, reach: float = 4.0) -> Tensor:
        return self.tensor(dtype, shape, self.scale(dtype, reach))

    def apply(
        self, name: str, inputs: Sequence[Tensor | None], outputs: Sequence[Tensor], kind: str = "", **options: object
    ) -> Record:
        """Adds a builtin operator whose options are of that kind, or else a custom one."""
        number = getattr(schema.BuiltinOperator, name, schema.BuiltinOperator.CUSTOM)
        code = record("OperatorCode", builtinCode=number, deprecatedBuiltinCode=min(number, 127))
        operator = record("Operator", opcodeIndex=len(self.file.operatorCodes), outputs=[y.index for y in outputs])
        operator.inputs = [x.index if x else -1 for x in inputs]
        if number == schema.BuiltinOperator.CUSTOM:
            code.customCode = name
            operator.customOptions = list(flexbuffers.Dumps(options))
        elif kind:
            operator.builtinOptionsType = getattr(schema.BuiltinOptions, kind + "Options")
            operator.builtinOptions = record(kind + "Options", **options)
        self.file.operatorCodes.append(code)
        self.graph.operators.append(operator)
        return operator

    def step(
        self, name: str, inputs: Sequence[Tensor | None], output: Tensor, kind: str = "", **options: object
    ) -> Tensor:
        self.apply(name, inputs, [output], kind, **options)
        return output

    def give(self, *outputs: Tensor) -> None:
        self.graph.outputs += [y.index for y in outputs]

    def end(
        self, name: str, inputs: Sequence[Tensor | None], output: Tensor, kind: str = "", **options: object
    ) -> None:
        self.give(self.step(name, inputs, output, kind, **options))

    def use_litert(self, wanted: bool = True) -> None:
        """For what TFLite Micro lacks."""
        if wanted:
            self.oracle = litert_answers

    def to_bytes(self) -> bytes:
        builder = flatbuffers.Builder()
        builder.Finish(self.file.Pack(builder), file_identifier=b"TFL3")
        return bytes(builder.Output())


def stacked(steps: Sequence[Sequence[Array]]) -> Signals:
    return [np.stack(output) for output in zip(*steps, strict=True)]


def micro_answers(model: Model) -> Signals:
    interpreter = micro.Interpreter.from_bytes(model.to_bytes(), arena_size=1 << 22)
    steps = []
    for step in range(model.steps):
        for position, signal in enumerate(model.inputs):
            interpreter.set_input(np.array(signal[step]), position)
        interpreter.invoke()
        steps.append([np.array(interpreter.get_output(k)) for k in range(len(model.file.subgraphs[0].outputs))])
    return stacked(steps)


def litert_answers(model: Model, kernels: str = "BUILTIN_REF") -> Signals:
    interpreter = litert.Interpreter(
        model_content=model.to_bytes(), experimental_op_resolver_type=litert.OpResolverType[kernels]
    )
    interpreter.allocate_tensors()
    main = model.file.subgraphs[0]
    steps = []
    for step in range(model.steps):
        for index, signal in zip(main.inputs, model.inputs, strict=True):
            interpreter.set_tensor(index, np.array(signal[step]))
        interpreter.invoke()
        steps.append([interpreter.get_tensor(index) for index in main.outputs])
    return stacked(steps)


def size(shape: Shape) -> int:
    return math.prod(shape)


Recipe = Callable[[Model, str], None]
RECIPES: dict[str, tuple[Recipe, str]] = {}


def recipe(dtypes: str, name: str = "") -> Callable[[Recipe], Recipe]:
    """Registers a function that fills a model, once for each of the words in `dtypes`."""

    def register(fill: Recipe) -> Recipe:
        for dtype in dtypes.split():
            RECIPES[f"{(name or fill.__name__).lower()}-{dtype}"] = (fill, dtype)
        return fill

    return register
