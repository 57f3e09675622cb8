"""LiteRT's interpreter with XNNPACK, as a contender.

The wheel offers the interpreter only to Python. So the time of as many calls of a model without operators is taken
off, which leaves LiteRT a little less than its due. litert_compiled.py has its other interface.
"""

import functools
import time
from importlib import metadata

import flatbuffers
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter

from native import BenchError
from peer import Peer, Task


@functools.cache
def empty_model() -> Interpreter:
    graph = schema.SubGraphT(tensors=[schema.TensorT(shape=[1])], inputs=[0], outputs=[0], operators=[])
    model = schema.ModelT(version=3, operatorCodes=[], subgraphs=[graph], buffers=[schema.BufferT()])
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    interpreter = Interpreter(model_content=bytes(builder.Output()), num_threads=1)
    interpreter.allocate_tensors()
    return interpreter


def time_invocations(interpreter: Interpreter, count: int) -> float:
    invoke = interpreter.invoke
    start = time.perf_counter()
    for _ in range(count):
        invoke()
    return time.perf_counter() - start


class LiteRtInterpreter(Peer):
    title = f"LiteRT {metadata.version('ai-edge-litert')} interpreter"
    rounds_otherwise = True

    def __init__(self, task: Task) -> None:
        super().__init__(task)
        if task.states:
            raise BenchError("it has no counterpart of --state")
        try:
            self._interpreter = Interpreter(str(task.model), num_threads=task.threads)
            for port, array in zip(self._interpreter.get_input_details(), self.inputs.values(), strict=True):
                self._interpreter.resize_tensor_input(port["index"], array.shape)
            self._interpreter.allocate_tensors()
        except (RuntimeError, ValueError) as error:
            raise BenchError(str(error)) from error

    def _time(self, count: int, first_binding: int) -> float:
        interpreter = self._interpreter
        for port, array in zip(interpreter.get_input_details(), self.inputs.values(), strict=True):
            interpreter.set_tensor(port["index"], array)
        seconds = time_invocations(interpreter, count) - time_invocations(empty_model(), count)
        for port, array in zip(interpreter.get_output_details(), self.outputs.values(), strict=True):
            array[...] = interpreter.get_tensor(port["index"])
        return seconds
