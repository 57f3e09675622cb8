"""Custom operators from Python."""

import numpy as np
import onnxscript
from onnxscript import opset21 as op

from support import SAMPLES, Test, build, normal


@onnxscript.script()
def square(x):
    return op.Mul(x, x)


@onnxscript.script()
def Snake(x, alpha: float = 1.0):
    return x + square(op.Sin(alpha * x)) / alpha


@onnxscript.script(onnxscript.values.Opset("com.example", 1))
def Scale(x, by: float):
    return op.Mul(x, by)


@onnxscript.script()
def Relu(x):
    return op.Relu(x) + 1.0


SNAKE = "m (float[5] x) => (float[5] y) { y = com.example.Snake <alpha = 0.5> (x) }"
X = normal(5)


class Operators(Test):
    def test_a_function_without_a_domain_that_calls_another(self):
        model = build(SNAKE, ops=Snake, grad="x")
        self.assert_close(model(X), X + 2 * np.sin(X / 2) ** 2)
        self.assert_close(model.backward(X, np.ones_like(X))["x"], 1 + np.sin(X))

    def test_functions_beside_cpp_and_in_place_of_a_built_in(self):
        text = """m (float[5] x) => (float[5] y) {
            a = com.example.Snake (x)
            b = com.example.Scale <by = 3.0> (a)
            y = Relu (b) }"""
        model = build(text, ops=[Scale.to_function_proto(), SAMPLES / "custom" / "snake.cpp", Relu])
        self.assert_close(model(X), np.maximum(3 * (X + np.sin(X) ** 2), 0) + 1)

    def test_a_plain_function_is_refused(self):
        self.assertRaisesRegex(TypeError, "onnxscript function", build, SNAKE, ops=[np.sin])
