"""ONNX's own runner, on a few cases of each kind. BACKEND_CASES=N adds every Nth of those that pass conformance."""

import os
import re
import unittest
from pathlib import Path

import numpy as np
import onnx.backend.test

import ingot.backend
from support import Test, normal, onnx_model

CHOSEN = {
    "test_Conv2d_groups",
    "test_cast_FLOAT_to_INT4",
    "test_castlike_FLOAT8E5M2_to_FLOAT16",
    "test_nonzero_example",
    "test_operator_addconstant",
    "test_optional_has_element_empty_optional_input",
    "test_sequence_insert_at_front",
    "test_sign_model",
    "test_split_to_sequence_2",
    "test_top_k",
}


def load_tests(loader, tests, pattern):
    failing = set(re.findall(r"`[\w-]+/(\w+)`", (Path(__file__).parents[2] / "docs" / "conformance.md").read_text()))
    groups = onnx.backend.test.BackendTest(ingot.backend.Backend, __name__).test_cases
    del groups["OnnxBackendRealModelTest"]  # Those are downloaded.
    cases = {
        name.removesuffix("_cpu"): group(name)
        for group in groups.values()
        for name in loader.getTestCaseNames(group)
        if name.endswith("_cpu")
    }
    step = int(os.environ.get("BACKEND_CASES", "0"))
    sample = sorted(cases.keys() - failing)[::step] if step else []
    return unittest.TestSuite([tests, *(cases[name] for name in sorted(CHOSEN.union(sample)))])


class Backend(Test):
    def test_it_compiles_again_for_other_shapes_and_constants(self):
        text = "m (float[n] x, int64[2] s) => (float[a, b] y) { y = Reshape (x, s) }"
        prepared = ingot.backend.prepare(onnx_model(text), target="portable")
        for shape in ([2, 3], [3, 2], [2, 3], [1, 4]):
            x = normal(shape[0] * shape[1])
            self.assert_equal(prepared.run({"x": x, "s": np.int64(shape)})["y"], x.reshape(shape))

    def test_one_node_with_string_labels(self):
        attributes = {"coefficients": [1.0, -1.0], "intercepts": [0.0, 0.0], "classlabels_strings": ["up", "down"]}
        node = onnx.helper.make_node("LinearClassifier", ["x"], ["label", "scores"], domain="ai.onnx.ml", **attributes)
        labels, _ = ingot.backend.run_node(node, [np.float32([[2], [-1]])], target="portable")
        self.assertEqual(labels.tolist(), ["up", "down"])

    def test_only_the_cpu(self):
        self.assertFalse(ingot.backend.supports_device("CUDA"))
        self.assertRaisesRegex(ingot.Error, "CUDA", ingot.backend.prepare, onnx.ModelProto(), "CUDA")
