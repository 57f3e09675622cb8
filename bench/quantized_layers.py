"""Write dense layers, quantized as exporters do it, as cases for `./dev bench`."""

import argparse
import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import onnx
from onnx import NodeProto, TensorProto, helper, numpy_helper

from native import Array
from operators import RANDOM, floats

SIZE = 1024
BLOCK = 32
# ONNX Runtime rounds the floats that meet dequantized weights to 8 bits.
ROUNDED, EXACT = 0.02, 1e-4

# A name, the nodes from the inputs to `y`, their constants, and the tolerance.
Layer = tuple[str, list[NodeProto], list[TensorProto], float]


def codes(*shape: int) -> Array:
    return RANDOM.integers(0, 256, shape, np.uint8)


def scales(*shape: int) -> Array:
    return RANDOM.uniform(0.005, 0.01, shape).astype(np.float32)


def constants(**arrays: Array) -> list[TensorProto]:
    return [numpy_helper.from_array(array, name) for name, array in arrays.items()]


def weighted_layers() -> Iterator[Layer]:
    product = helper.make_node("MatMul", ["x", "real"], ["y"])
    signed = codes(SIZE, SIZE).view(np.int8)
    by_column = helper.make_node("DequantizeLinear", ["w", "s"], ["real"], axis=1)
    yield "dequantized_int8", [by_column, product], constants(w=signed, s=scales(SIZE)), ROUNDED
    by_block = helper.make_node("DequantizeLinear", ["w", "s"], ["real"], axis=0, block_size=BLOCK)
    nibbles = helper.make_tensor("w", TensorProto.INT4, [SIZE, SIZE], RANDOM.bytes(SIZE * SIZE // 2), raw=True)
    yield "dequantized_int4", [by_block, product], [nibbles, *constants(s=scales(SIZE // BLOCK, SIZE))], ROUNDED
    for bits in (4, 8):
        node = helper.make_node(
            "MatMulNBits", ["x", "w", "s"], ["y"], domain="com.microsoft", K=SIZE, N=SIZE, bits=bits, block_size=BLOCK
        )
        packed = constants(w=codes(SIZE, SIZE // BLOCK, BLOCK * bits // 8), s=scales(SIZE * SIZE // BLOCK))
        yield f"matmul_{bits}_bits", [node], packed, EXACT
    dynamic = [
        helper.make_node("DynamicQuantizeLinear", ["x"], ["q", "step", "zero"]),
        helper.make_node("MatMulInteger", ["q", "w", "zero"], ["sums"]),
        helper.make_node("Cast", ["sums"], ["real"], to=TensorProto.FLOAT),
        helper.make_node("Mul", ["step", "s"], ["scale"]),
        helper.make_node("Mul", ["real", "scale"], ["y"]),
    ]
    yield "dynamic", dynamic, constants(w=signed, s=scales()), EXACT


def write_case(folder: Path, layer: Layer, inputs: dict[str, Array]) -> None:
    name, nodes, initializers, tolerance = layer
    ports = [
        helper.make_tensor_value_info(k, helper.np_dtype_to_tensor_dtype(x.dtype), x.shape) for k, x in inputs.items()
    ]
    graph = helper.make_graph(nodes, name, ports, [helper.make_empty_tensor_value_info("y")], initializers)
    opsets = [helper.make_opsetid("", 21), helper.make_opsetid("com.microsoft", 1)]
    case = folder / f"{name}_{len(inputs['x'])}"
    case.mkdir(parents=True, exist_ok=True)
    onnx.save(helper.make_model(graph, ir_version=10, opset_imports=opsets), case / "model.onnx")
    np.savez(case / "inputs.npz", allow_pickle=False, **inputs)
    (case / "case.json").write_text(json.dumps({"model": "model.onnx", "flags": [], "tolerance": tolerance}))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    for layer in weighted_layers():
        for rows in (1, 64):
            write_case(folder, layer, {"x": floats(rows, SIZE)})
    product = helper.make_node("MatMulInteger", ["x", "other", "a", "b"], ["y"])
    zeros = constants(a=codes(), b=codes())
    write_case(folder, ("two_activations", [product], zeros, 0), {"x": codes(256, 256), "other": codes(256, 256)})


if __name__ == "__main__":
    main()
