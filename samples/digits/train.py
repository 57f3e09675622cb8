"""Train the sample model, and write model.onnx and held_out.txt beside this file.

The data is scikit-learn's copy of "Optical Recognition of Handwritten Digits" by E. Alpaydin and C. Kaynak, from the
UCI Machine Learning Repository: 1,797 images of 8 by 8 pixels, each pixel from 0 to 16.
"""

from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier

HERE = Path(__file__).parent
SEED = 0
FULL_INK = 16
HELD_OUT = 200


def to_onnx(network: MLPClassifier) -> onnx.ModelProto:
    weights = {
        "full_ink": FULL_INK,
        "hidden_weight": network.coefs_[0],
        "hidden_bias": network.intercepts_[0],
        "output_weight": network.coefs_[1],
        "output_bias": network.intercepts_[1],
    }
    nodes = [
        helper.make_node("Flatten", ["image"], ["pixels"], "flatten"),
        helper.make_node("Div", ["pixels", "full_ink"], ["ink"], "normalize"),
        helper.make_node("Gemm", ["ink", "hidden_weight", "hidden_bias"], ["sums"], "hidden"),
        helper.make_node("Relu", ["sums"], ["features"], "relu"),
        helper.make_node("Gemm", ["features", "output_weight", "output_bias"], ["scores"], "output"),
        helper.make_node("Softmax", ["scores"], ["probabilities"], "softmax"),
    ]
    graph = helper.make_graph(
        nodes,
        "digits",
        [helper.make_tensor_value_info("image", TensorProto.FLOAT, [1, 8, 8])],
        [helper.make_tensor_value_info("probabilities", TensorProto.FLOAT, [1, 10])],
        [numpy_helper.from_array(np.asarray(value, np.float32), name) for name, value in weights.items()],
    )
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
    onnx.checker.check_model(model, full_check=True)
    return model


def main() -> None:
    images, labels = load_digits(return_X_y=True)
    train_images, test_images, train_labels, test_labels = train_test_split(
        images, labels, test_size=HELD_OUT, stratify=labels, random_state=SEED
    )
    network = MLPClassifier(hidden_layer_sizes=(48,), alpha=0.01, max_iter=1000, random_state=SEED)
    network.fit(train_images / FULL_INK, train_labels)
    print(f"held-out accuracy: {network.score(test_images / FULL_INK, test_labels):.1%}")
    onnx.save(to_onnx(network), HERE / "model.onnx")
    np.savetxt(HERE / "held_out.txt", np.column_stack([test_labels, test_images]), fmt="%d")


if __name__ == "__main__":
    main()
