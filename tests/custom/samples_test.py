"""The samples and the model formats, against NumPy, LiteRT and TFLite Micro. INGOT names the program."""

import copy
import os
import tempfile
import unittest
from pathlib import Path
from unittest import mock

import numpy as np
import onnx
import onnx.parser
from ai_edge_litert import schema_py_generated as schema

from cases import Array, CommandTest
from writer import Model, Scale, litert_answers, micro_answers, record

SAMPLES = Path(__file__).parents[2] / "samples" / "custom"
STRICT = "-Wall -Wextra -Wconversion -Wdouble-promotion -Werror"
HEAD = '<ir_version: 10, opset_import: ["": 20, "com.example": 1]>'
TRANSPOSE_BIAS = "Convolution2DTransposeBias"

LEAKY_FUNCTION = """
<domain: "com.example", opset_import: ["": 20]>
Leak <slope: float = 0.5> (x) => (y) { y = LeakyRelu <alpha: float = @slope> (x) }"""

POINTWISE = """#include <ingot/op.h>
using namespace ingot;
INGOT_OP("Conv")
INGOT_SHAPES("x[n, c, t], w[m, c, 1]")
INGOT_WHEN("strides == [1]")
float off_by_one(In<float> x, In<float> w, At<3> at) {
  float sum = 1;
  for (Index c = 0; c < x.size(1); ++c) sum += x(at[0], c, at[2]) * w(at[1], c, 0);
  return sum;
}"""


def normal(*shape: int) -> Array:
    return np.random.default_rng(shape).standard_normal(shape, np.float32)


def fibonacci_conv(x: Array, w: Array) -> Array:
    length, padded = x.shape[2], np.pad(x, [(0, 0), (0, 0), (20, 0)])
    taps = [padded[:, :, 20 - back : 20 - back + length] for back in np.cumsum([0, 1, 1, 2, 3, 5, 8])]
    return np.asarray(np.einsum("knct,mck->nmt", np.stack(taps), w))


def pyramid_pool(x: Array) -> Array:
    def bins(size: int, grid: int) -> list[slice]:
        return [slice(k * size // grid, -(-(k + 1) * size // grid)) for k in range(grid)]

    levels = [
        np.stack([x[:, :, r, c].max((2, 3)) for r in bins(x.shape[2], g) for c in bins(x.shape[3], g)], 2)
        for g in (1, 2, 4)
    ]
    return np.concatenate([level.reshape(len(x), -1) for level in levels], 1)


def with_standard_operators(model: Model) -> Model:
    """Spells each Convolution2DTransposeBias as TRANSPOSE_CONV and ADD."""
    plain = copy.deepcopy(model)
    operators, plain.graph.operators = plain.graph.operators, []
    for op in operators:
        code = plain.file.operatorCodes[op.opcodeIndex]
        if code.customCode not in (TRANSPOSE_BIAS, TRANSPOSE_BIAS.encode()):
            plain.graph.operators.append(op)
            continue
        padding, across, down = np.frombuffer(bytes(op.customOptions), np.int32).tolist()
        shape = list(plain.graph.tensors[op.outputs[0]].shape)
        sizes, sums = plain.constant(shape), plain.tensor("float32", shape)
        spread = plain.apply(
            "TRANSPOSE_CONV", [], [sums], "TransposeConv", padding=padding - 1, strideW=across, strideH=down
        )
        spread.inputs = [sizes.index, op.inputs[1], op.inputs[0]]
        added = plain.apply("ADD", [], [], "Add")
        added.inputs, added.outputs = [sums.index, op.inputs[2]], op.outputs
    for k, code in enumerate(plain.file.operatorCodes):
        if code.customCode:
            plain.file.operatorCodes[k] = record("OperatorCode")
    return plain


class Samples(CommandTest[Path]):
    def path_of(self, model: Path) -> Path:
        return model

    def write(self, name: str, data: str | bytes) -> Path:
        (self.folder / name).write_bytes(data.encode() if isinstance(data, str) else data)
        return self.folder / name

    def onnx(self, text: str, name: str = "model.onnx") -> Path:
        return self.write(name, onnx.parser.parse_model(HEAD + text).SerializeToString())

    def verify(self, model: Path, inputs: list[Array], expected: list[Array], *flags: object) -> None:
        np.savez(self.folder / "in.npz", *inputs)
        np.savez(self.folder / "out.npz", *expected)
        stand_in = {"INGOT": os.environ["INGOT"] + "-cuda-sim"}
        with mock.patch.dict(os.environ, stand_in if "cuda" in flags else {"CXXFLAGS": STRICT}):
            self.ingot(
                "verify", model, "--inputs", self.folder / "in.npz", "--expected", self.folder / "out.npz", *flags
            )

    def audit(self, model: Path, *flags: object) -> None:
        with tempfile.TemporaryDirectory() as emitted:
            self.ingot("compile", model, "-o", emitted, *flags)
            self.ingot("audit", Path(emitted))

    def chosen(self, model: Path, *flags: object) -> list[str]:
        return [entry["implementation"] for entry in self.inspect(model, *flags)["implementations"]]

    def test_fibonacci_conv_and_snake(self) -> None:
        model = self.onnx("""m (float[2, 3, t] x, float[4, 3, 7] w) => (float[2, 4, t] y) {
            sums = com.example.FibonacciConv (x, w)
            y = com.example.Snake <alpha = 0.5> (sums) }""")
        x, w = normal(2, 3, 50), normal(4, 3, 7)
        sums = fibonacci_conv(x, w)
        flags = ["--ops", SAMPLES / "fibonacci_conv.cpp", "--ops", SAMPLES / "snake.cpp", "--dim", "t=1..64"]
        self.assertLessEqual(len((SAMPLES / "fibonacci_conv.cpp").read_text().splitlines()), 30)
        for target in ("native", "cuda"):
            self.verify(model, [x, w], [sums + 2 * np.sin(sums / 2) ** 2], *flags, "--target", target)
            self.audit(model, *flags, "--target", target)

    def test_pyramid_pool(self) -> None:
        model = self.onnx("""m (float[2, 3, h, w] a, float[1, 2, 3, 16] b) => (float[2, 63] y, float[1, 42] z) {
            y = com.example.SpatialPyramidPool (a)
            z = com.example.SpatialPyramidPool (b) }""")
        images = [normal(2, 3, 13, 10), normal(1, 2, 3, 16)]
        flags = ["--ops", SAMPLES / "pyramid_pool.ir", "--dim", "h=1..32", "--dim", "w=1..32", "--target", "portable"]
        self.verify(model, images, [pyramid_pool(image) for image in images], *flags)
        self.audit(model, *flags)

    def check_transpose_conv_bias(self, m: Model) -> None:
        model, flags = self.write("model.tflite", m.to_bytes()), ["--ops", SAMPLES / "transpose_conv_bias.cpp"]
        self.assertIn("ingot stub", self.ingot("inspect", model, status=1))
        self.verify(model, m.inputs, litert_answers(with_standard_operators(m)), "--steps", *flags)
        self.audit(model, *flags)

    def test_transpose_conv_bias(self) -> None:
        m = Model([1])
        x = m.input("float32", [1, 4, 5, 3], None)
        for options, taps, size in [
            ([1, 2, 2], [2, 2], [8, 10]),
            ([1, 3, 2], [5, 4], [8, 15]),
            ([2, 2, 1], [3, 3], [6, 11]),
        ]:
            inputs = [x, m.constant(normal(2, *taps, 3), "float32"), m.constant(normal(2), "float32")]
            m.end(TRANSPOSE_BIAS, inputs, m.tensor("float32", [1, *size, 2]))
            m.graph.operators[-1].customOptions = list(np.array(options, np.int32).tobytes())
        self.check_transpose_conv_bias(m)

    @unittest.skipUnless(Path(os.environ.get("MEDIAPIPE_MODEL", "")).is_file(), "MEDIAPIPE_MODEL names no model")
    def test_mediapipe_model(self) -> None:
        m = Model([2])
        m.file = schema.ModelT.InitFromPackedBuf(Path(os.environ["MEDIAPIPE_MODEL"]).read_bytes(), 0)
        m.graph, m.steps = m.file.subgraphs[0], 1
        # Noise alone holds no person, and would give a mask of zeros.
        rows, columns = np.mgrid[:256, :256]
        head = (rows - 100) ** 2 + (columns - 128) ** 2 < 50**2
        body = (rows - 270) ** 2 + (columns - 128) ** 2 < 115**2
        image = np.where(head[..., None], [0.85, 0.6, 0.5], np.where(body[..., None], [0.1, 0.15, 0.4], 0.9))
        m.inputs = [image.astype(np.float32)[None, None]]
        self.assertGreater(litert_answers(with_standard_operators(m))[0].max(), 0.5)
        self.check_transpose_conv_bias(m)

    def test_cortex_m_conv(self) -> None:
        m = Model([3])
        x = m.input("int8", [1, 5, 5, 8], Scale(0.05, -7))
        for taps, activation, zero in [(1, 1, -20), (3, 0, 4), (1, 0, 0)]:
            steps = m.random.uniform(0.001, 0.003, 8).astype(np.float32)
            w = m.constant(m.values("int8", [8, taps, taps, 8], (-127, 127)), "int8", Scale(steps))
            bias = m.constant(m.values("int32", [8]), "int32", Scale(steps * np.float32(0.05)))
            y = m.tensor("int8", x.shape, Scale(0.05, zero))
            x = m.step("CONV_2D", [x, w, bias], y, "Conv2D", strideW=1, strideH=1, fusedActivationFunction=activation)
        m.give(x)
        model, ops = self.write("model.tflite", m.to_bytes()), ["--ops", SAMPLES / "cortex_m_conv.cpp"]
        self.assertEqual(
            self.chosen(model, *ops, "--target", "cortex-m4"), ["pointwise_conv", "built-in", "pointwise_conv"]
        )
        self.assertEqual(self.chosen(model, *ops, "--target", "cortex-m0"), ["built-in"] * 3)
        self.verify(model, m.inputs, micro_answers(m), "--steps", *ops, "--target", "cortex-m4")
        self.audit(model, *ops, "--target", "cortex-m4")

    def test_an_onnx_function_serves_any_format(self) -> None:
        functions = self.onnx("m () => () {}" + LEAKY_FUNCTION, "functions.onnx")
        model = self.onnx("m (float[2] x) => (float[2] y) { y = com.example.Leak (x) }")
        folding = ["--ops", functions, "--pass", "fold-constants"]
        self.assertIn("const [-2, 3]", self.ingot("opt", model, *folding, "--const", "x=-4,3"))
        m = Model([4])
        m.end("com.example.Leak", [m.argument("float32", [2])], m.tensor("float32", [2]), slope=0.25)
        self.assertIn(
            "const [-1, 3]", self.ingot("opt", self.write("m.tflite", m.to_bytes()), *folding, "--const", "t0=-4,3")
        )

    def test_the_built_in_is_the_fallback(self) -> None:
        model = self.onnx("""m (float[1, 4, 6] x, float[4, 4, 1] w)
            => (float[1, 4, 6] a, float[1, 4, 3] b, float[1, 4, 7] c) {
            a = Conv <kernel_shape = [1], group = 1> (x, w)
            b = Conv <strides = [2]> (x, w)
            c = Conv <pads = [1, 0]> (x, w) }""")
        ops = ["--ops", self.write("ops.cpp", POINTWISE), "--target", "portable"]
        self.assertEqual(self.chosen(model, *ops), ["off_by_one", "built-in", "built-in"])
        x, w = normal(1, 4, 6), normal(4, 4, 1)
        sums = w[:, :, 0] @ x
        self.verify(model, [x, w], [sums + 1, sums[:, :, ::2], np.pad(sums, [(0, 0), (0, 0), (1, 0)])], *ops)

    def test_a_stated_shape_is_held_to(self) -> None:
        model = self.onnx("m (float[2, 3] x) => (float[2, 4] y) { y = com.example.Snake (x) }")
        flags = ["--ops", SAMPLES / "snake.cpp"]
        self.assert_refused(model, "it gives f32[2, 3], but the node's result is f32[2, 4]", flags=flags)
        self.assertIn("-> y[x_0, 4]", self.ingot("stub", model))

    def test_a_stub_fits_its_node(self) -> None:
        model = self.onnx("""m (float[2, 3] x, int64[4] k) => (float[2, 3] y) {
            a, b = com.example.First <gain = 0.5, pads = [1, 2], mode = "edge", default = 3> (x, , k)
            y = com.example.Second (b) }""")
        self.assertIn("ingot stub", self.ingot("inspect", model, status=1))
        stub = self.folder / "stub.cpp"
        self.ingot("stub", model, "-o", stub)
        self.assertEqual(self.chosen(model, "--ops", stub), ["run_first", "run_second"])
        self.assertIn("is there already", self.ingot("stub", model, "-o", stub, status=1))
        built_in = self.onnx("m (float[2, 3] x) => (float[2, 3] y) { y = Softmax <axis = 0> (x) }")
        self.assertIn("no unknown operator", self.ingot("stub", built_in, status=1))
        self.assertEqual(
            self.chosen(built_in, "--ops", self.write("own.cpp", self.ingot("stub", built_in, "--op", "Softmax"))),
            ["run_softmax"],
        )


if __name__ == "__main__":
    unittest.main()
