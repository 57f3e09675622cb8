"""Networks as text, in the ways of Neural Network Console and of early versions. nnabla loads them to answer."""

from collections.abc import Callable, Sequence

from writer import Model, Shape


def field(name: str, values: Sequence[object]) -> str:
    return " ".join(f'{name}: "{value}"' if isinstance(value, str) else f"{name}: {value}" for value in values)


def sizes(shape: Shape, name: str = "shape") -> str:
    return f"{name}: {{ {field('dim', shape)} }}"


class Text:
    """A network named `net`, and its executor."""

    def __init__(self, m: Model | None = None, **repeats: int) -> None:
        self.m = m or Model([0])
        self.lines = [f'repeat_info {{ id: "{name}" times: {times} }}' for name, times in repeats.items()]
        self.ports: list[str] = []
        self.parameters: list[str] = []

    def variable(self, name: str, shape: Shape, blocks: str = "", kind: str = "Buffer") -> str:
        self.lines.append(f'variable {{ name: "{name}" type: "{kind}" {field("repeat_id", blocks)} {sizes(shape)} }}')
        return name

    def input(self, name: str, shape: Shape) -> str:
        self.ports.append(f'data_variable {{ variable_name: "{name}" data_name: "{name}_data" }}')
        return self.variable(name, shape)

    def generated(self, name: str, shape: Shape, kind: str, multiplier: float) -> str:
        self.ports.append(f'generator_variable {{ variable_name: "{name}" type: "{kind}" multiplier: {multiplier} }}')
        return self.variable(name, shape)

    def weights(self, name: str, shape: Shape, blocks: str = "", copies: Sequence[str] = ()) -> str:
        """`copies` are its names in each turn."""
        for copy in copies or [name]:
            data = self.m.random.uniform(0.1, 0.6, shape).round(3).ravel().tolist()
            self.parameters.append(f'parameter {{ variable_name: "{copy}" {sizes(shape)} data: {data} }}')
        return self.variable(name, shape, blocks, "Parameter")

    def call(
        self, kind: str, inputs: Sequence[str], output: str, shape: Shape, more: str = "", blocks: str = ""
    ) -> str:
        """Each letter of `blocks` names one that it is in."""
        ends = f'{field("input", inputs)} output: "{output}" {field("repeat_id", blocks)}'
        self.lines.append(f'function {{ name: "{output}" type: "{kind}" {ends} {more} }}')
        return self.variable(output, shape, blocks)

    def finish(self, *outputs: str) -> str:
        ports = self.ports + [f'output_variable {{ variable_name: "{name}" }}' for name in outputs]
        network = ["network {", 'name: "net" batch_size: 64', *self.lines, "}"]
        executor = ["executor {", 'name: "run" network_name: "net"', *ports, "}"]
        return "\n".join([*network, *executor, *self.parameters, ""])


def repeated(m: Model) -> str:
    """A block with weights for each turn, around one whose turns share theirs."""
    outer, inner, row = m.between(1, 3), m.between(1, 3), [-1, 4]
    t = Text(m, R=outer, S=inner)
    first, second = 'repeat_param { repeat_id: "R" times: 9 }', 'repeat_param { repeat_id: "S" }'
    t.call("RepeatStart", [t.input("x", row), "inner_end"], "start", row, first, "R")
    own = t.weights("dense{R}/W", [4, 4], "R", [f"dense[{turn}]/W" for turn in range(outer)])
    bias = t.weights("dense/b", [4], "R", [f"dense/b_R[{turn}]" for turn in range(outer)])
    t.call("Affine", ["start", own, bias], "dense", row, "affine_param { base_axis: 1 }", "R")
    t.call("RepeatStart", ["dense", "squashed"], "inner_start", row, second, "RS")
    t.call("Affine", ["inner_start", t.weights("W", [4, 4])], "shared", row, "affine_param { base_axis: 1 }", "RS")
    t.call("Tanh", ["shared"], "squashed", row, "", "RS")
    t.call("RepeatEnd", ["squashed"], "inner_end", row, second, "R")
    return t.finish(t.call("RepeatEnd", ["inner_end"], "y", row, first))


def recurrent(m: Model) -> str:
    """An Elman network, whose first state is generated."""
    steps, axis = m.between(2, 5), m.between(1, 2)
    t, row, whole = Text(m, T=steps), [-1, 3], [-1, steps, 3] if axis == 1 else [-1, 3, steps]
    block = f'recurrent_param {{ repeat_id: "T" length: {steps} axis: {axis} }}'
    t.call("RecurrentInput", [t.input("x", whole)], "step", row, block, "T")
    t.call("Delay", ["state", t.generated("start", row, m.pick("Constant", "Range"), 0.25)], "last", row, block, "T")
    t.call("Concatenate", ["step", "last"], "both", [-1, 6], "concatenate_param { axis: 1 }", "T")
    t.call("Affine", ["both", t.weights("W", [6, 3])], "sum", row, "affine_param { base_axis: 1 }", "T")
    t.call("Tanh", ["sum"], "state", row, "", "T")
    return t.finish(t.call("RecurrentOutput", ["state"], "y", whole, block))


def absent_attributes(m: Model) -> str:
    t, image = Text(m), [-1, 2, 5, 6]
    x, kernel = t.input("x", image), f"{sizes([3, 3], 'kernel')} {sizes([1, 1], 'pad')}"
    bare = "LeakyReLU ELU SELU Softmax AddScalar MulScalar Sum Flip CumSum Sort Trilu CReLU"
    outputs = [t.call(kind, [x], kind, image) for kind in bare.split()]
    outputs.append(t.call("AveragePooling", [x], "pool", image, f"average_pooling_param {{ {kernel} }}"))
    outputs.append(t.call("Slice", [x], "part", image, "slice_param { start: 1 stop: 5 step: 2 }"))
    outputs.append(t.call("TopKData", [x], "top", image, "top_k_data_param { k: 3 }"))
    return t.finish(*outputs)


TEXTS: dict[str, Callable[[Model], str]] = {each.__name__: each for each in (repeated, recurrent, absent_attributes)}
