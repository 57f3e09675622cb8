"""Trains the cart-pole policy to imitate a linear controller, and writes model.onnx."""

from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from sklearn.neural_network import MLPRegressor

SEED = 0
# For the position, its speed, the pole's angle and its speed.
RANGES = np.array([1.5, 1.5, 0.25, 1.5])
GAINS = np.array([0.1, 0.23, 3.2, 0.8])


def to_onnx(network: MLPRegressor) -> onnx.ModelProto:
    nodes, weights, value = [], [], "observation"
    for k, pair in enumerate(zip(network.coefs_, network.intercepts_, strict=True)):
        names = [f"weight_{k}", f"bias_{k}"]
        weights += [numpy_helper.from_array(x.astype(np.float32), name) for x, name in zip(pair, names, strict=True)]
        last = k + 1 == len(network.coefs_)
        result = "action" if last else f"features_{k}"
        nodes.append(helper.make_node("Gemm", [value, *names], [f"sums_{k}"], f"layer_{k}"))
        nodes.append(helper.make_node("Tanh" if last else "Relu", [f"sums_{k}"], [result], f"activation_{k}"))
        value = result
    observation = helper.make_tensor_value_info("observation", TensorProto.FLOAT, ["carts", 4])
    action = helper.make_tensor_value_info("action", TensorProto.FLOAT, ["carts", 1])
    graph = helper.make_graph(nodes, "policy", [observation], [action], weights)
    return helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])


def main() -> None:
    observations = np.random.default_rng(SEED).uniform(-RANGES, RANGES, (20_000, 4))
    network = MLPRegressor(hidden_layer_sizes=(32, 32), tol=1e-6, random_state=SEED)
    network.fit(observations, observations @ GAINS)
    onnx.save(to_onnx(network), Path(__file__).parent / "model.onnx")


if __name__ == "__main__":
    main()
