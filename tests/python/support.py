"""What the package's tests share."""

import tempfile
import unittest
import warnings
from pathlib import Path

import numpy as np
import onnx.parser

import ingot

SAMPLES = Path(__file__).parents[2] / "samples"


def onnx_model(text):
    return onnx.parser.parse_model('<ir_version: 10, opset_import: ["": 21, "com.example": 1]>' + text)


def build(text, *examples, **options):
    """The portable target builds quickest."""
    return ingot.compile(onnx_model(text), *examples, **{"target": "portable", **options})


def normal(*shape):
    return np.random.default_rng(shape).standard_normal(shape, np.float32)


class Test(unittest.TestCase):
    """A note that is not expected fails the test."""

    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(suffix=" é")))
        self.enterContext(warnings.catch_warnings(action="error", category=ingot.Note))

    def assert_close(self, got, expected):
        np.testing.assert_allclose(got, expected, rtol=1e-4, atol=1e-5, strict=True)

    def assert_equal(self, got, expected):
        np.testing.assert_array_equal(got, expected, strict=True)
