"""A saved network, as nnabla loads and runs it."""

from collections.abc import Sequence
from pathlib import Path

import nnabla as nn
import numpy as np
from nnabla import initializer

from cases import Array


class Network:
    """The one that the first executor runs."""

    def __init__(self, path: Path, batch: int) -> None:
        self._graph = nn.graph_def.load(str(path), batch_size=batch)
        self._graph.expand_loop_control()
        executor = next(iter(self._graph.executors.values())).proto
        network = self._graph.networks[executor.network_name]
        network(batch_size=batch)
        variables = {name: each.variable_instance for name, each in network.variables.items()}
        self.inputs = {port.variable_name: variables[port.variable_name] for port in executor.data_variable}
        self.outputs = {port.variable_name: variables[port.variable_name] for port in executor.output_variable}
        for each in executor.generator_variable:
            fill = {
                "Constant": initializer.ConstantInitializer(each.multiplier),
                "Range": initializer.RangeInitializer(0, each.multiplier),
            }[each.type]
            variables[each.variable_name].d = fill(variables[each.variable_name].shape)

    def made_up_inputs(self, random: np.random.Generator) -> list[Array]:
        return [random.uniform(-1, 1, each.shape).astype(np.float32) for each in self.inputs.values()]

    def answers(self, arrays: Sequence[Array]) -> list[Array]:
        return forward(list(self.inputs.values()), list(self.outputs.values()), arrays)


def forward(inputs: Sequence[nn.Variable], outputs: Sequence[nn.Variable], arrays: Sequence[Array]) -> list[Array]:
    for variable, array in zip(inputs, arrays, strict=True):
        variable.data.cast(array.dtype)[...] = array
    nn.forward_all(outputs)
    return [np.array(variable.data.get_data("r"), np.float32) for variable in outputs]
