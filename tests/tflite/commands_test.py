"""What `ingot` makes of flags and of bad files. INGOT names the program."""

import unittest
from pathlib import Path

import numpy as np

import layers
import movement
from cases import CommandTest
from writer import Model, Scale, record


def dense(scale: Scale | None = None, weight_scale: Scale | None = None) -> Model:
    """Gives [x0 + 2 * x1, 3 * x0 + 4 * x1] in codes, for any batch."""
    m = Model([0])
    x = m.argument("int8", [1, 2], scale or Scale(0.5))
    m.graph.tensors[x.index].shapeSignature = [-1, 2]
    w = m.constant([[1, 2], [3, 4]], "int8", weight_scale or Scale(1))
    m.end("FULLY_CONNECTED", [x, w], m.tensor("int8", [1, 2], Scale(0.5)), "FullyConnected")
    return m


def add_signature(m: Model, name: str, argument: str, result: str) -> None:
    signature = record("SignatureDef", signatureKey=name, subgraphIndex=len(m.file.subgraphs) - 1)
    signature.inputs = [record("TensorMap", name=argument, tensorIndex=m.graph.inputs[0])]
    signature.outputs = [record("TensorMap", name=result, tensorIndex=m.graph.outputs[0])]
    m.file.signatureDefs = [*(m.file.signatureDefs or []), signature]


class Commands(CommandTest[Model | bytes]):
    def path_of(self, model: Model | bytes) -> Path:
        path = self.folder / "model.tflite"
        path.write_bytes(model if isinstance(model, bytes) else model.to_bytes())
        return path

    def test_an_open_size_has_its_stored_value_unless_told_otherwise(self) -> None:
        for flags, batch in [((), 1), (("--dim", "batch=3"), 3), (("--shape", "t0=5x2"), 5)]:
            self.assertEqual(self.inspect(dense(), *flags)["outputs"][0]["shape"], [batch, 2])
        self.assert_refused(dense(), "does not fit", flags=("--shape", "t0=1x3"))
        x = np.array([[1, 1], [2, -3], [0, 100]], "int8")
        for flags in [(), ("--dim", "batch=1..4")]:
            self.assertEqual(self.run_on(dense(), *flags, t0=x)["t2"].tolist(), [[3, 7], [-4, -6], [127, 127]])

    def test_a_weight_goes_by_its_tensors_name_for_gradients(self) -> None:
        m = Model([0])
        operands = [m.argument("float32", [1, 2]), m.constant([[1, 2], [3, 4]], "float32")]
        m.end("FULLY_CONNECTED", operands, m.tensor("float32", [1, 2]), "FullyConnected")
        outputs = self.run_on(m, "--grad=t0", "--grad=t1", t0=np.array([[5, 7]], "f"), grad_t2=np.array([[1, 10]], "f"))
        self.assertEqual(outputs["grad_t0"].tolist(), [[31, 42]])
        self.assertEqual(outputs["grad_t1"].tolist(), [[5, 7], [50, 70]])
        self.assert_refused(dense(), "only floats have gradients", flags=("--grad=t1",))

    def test_signatures_name_the_ports_and_choose_the_subgraph(self) -> None:
        m = dense()
        add_signature(m, "mix", "pair", "mixed")
        m.subgraph()
        x = m.argument("float32", [2])
        m.end("NEG", [x], m.like(x))
        add_signature(m, "negate", "number", "opposite")
        self.assertEqual(self.run_on(m, t0=np.array([[1, 0]], "int8"))["mixed"].tolist(), [[1, 3]])
        self.assertEqual(self.run_on(m, "--signature=negate", number=np.ones(2, "f"))["opposite"].tolist(), [-1, -1])
        self.assert_refused(m, "'mix', 'negate'", flags=("--signature", "other"))

    def test_an_output_may_have_the_name_of_an_input(self) -> None:
        m = dense(Scale(1, 1))
        add_signature(m, "step", "state", "state")
        self.assertEqual(self.run_on(m, state=np.array([[2, 1]], "int8"))["state"].tolist(), [[2, 6]])
        report = self.inspect(m)
        self.assertEqual([report[side][0]["scale"] for side in ("inputs", "outputs")], [1, 0.5])
        m = Model([0])
        m.end("DEQUANTIZE", [m.argument("int8", [2], Scale(0.5))], m.tensor("float32", [2]))
        add_signature(m, "step", "x", "x")
        self.assertNotIn("scale", self.inspect(m)["outputs"][0])

    def test_a_tensor_may_be_two_outputs(self) -> None:
        m = dense()
        add_signature(m, "step", "x", "a")
        m.graph.outputs *= 2
        m.file.signatureDefs[0].outputs.append(record("TensorMap", name="b", tensorIndex=m.graph.outputs[0]))
        self.assertEqual([port["name"] for port in self.inspect(m)["outputs"]], ["a", "b"])

    def test_a_function_that_jumps_is_not_interpolated(self) -> None:
        m = Model([0])
        x = m.data("int16")
        m.end("FLOOR", [x], m.like(x))
        self.assert_refused(m, "FLOOR", "16-bit")

    def test_the_header_gives_the_quantization(self) -> None:
        self.ingot("compile", dense(Scale(0.25, -9)), "-o", self.folder)
        header = (self.folder / "model.h").read_text()
        self.assertRegex(header, r"T0_SCALE \(?0\.25")
        self.assertRegex(header, r"T0_ZERO_POINT \(?-9")

    def test_ports_can_be_state_or_constants(self) -> None:
        m = Model([0])
        x, total = m.argument("float32", [2]), m.argument("float32", [2])
        m.end("ADD", [x, total], m.like(x), "Add")
        m.end("NEG", [total], m.like(x))
        steps = self.run_on(m, "--state", "t1=t2", "--steps", t0=np.ones([3, 2], "f"))
        self.assertEqual(steps["t3"][:, 0].tolist(), [0, -1, -2])
        self.assertEqual(self.run_on(m, "--const", "t1=5", t0=np.ones(2, "f"))["t2"].tolist(), [6, 6])

    def test_an_input_that_decides_a_shape_asks_for_a_constant(self) -> None:
        m = Model([0])
        x = m.argument("float32", [2, 3])
        m.end("TRANSPOSE", [x, m.argument("int32", [2])], m.like(x, [3, 2]))
        self.assert_refused(m, "--const t1=VALUE")
        self.assertEqual(self.inspect(m, "--const", "t1=1,0")["outputs"][0]["shape"], [3, 2])

    def test_weights_may_lie_past_the_flatbuffer(self) -> None:
        m = dense()
        stored = m.file.buffers[1]
        weights, stored.data, stored.offset, stored.size = stored.data.tobytes(), None, 4096, 4
        whole = m.to_bytes().ljust(4096) + weights
        self.assertEqual(self.run_on(whole, t0=np.array([[0, 1]], "int8"))["t2"].tolist(), [[2, 4]])
        self.assert_refused(whole[:-1], "cut short")

    def test_a_quantized_layer_is_one_kernel_and_a_history_is_a_ring(self) -> None:
        m = Model([0])
        x = layers.convolve(m, "int8", m.data("int8", [1, 9, 9, 4]))
        m.end("ADD", [m.data("int8", x.shape), x], m.like(x), "Add")
        report = self.inspect(m)
        self.assertEqual((len(report["kernels"]), report["arena_bytes"]), (1, 0))
        m = Model([0])
        movement.history(m, "int8")
        self.assertIn("ring", self.ingot("inspect", m))

    def test_all_unsupported_operators_are_named_at_once(self) -> None:
        m = dense()
        x = m.tensor("string", [1])
        for name in ("FlexErf", "MyLayer", "SKIP_GRAM", "ethos-u"):
            m.apply(name, [x], [x])
        m.apply("CALL_ONCE", [], [], "CallOnce", initSubgraphIndex=1)
        m.subgraph()
        m.apply("HASHTABLE", [], [])
        self.assert_refused(m, "FlexErf (a Flex", "MyLayer (a custom", "SKIP_GRAM", "accelerator", "HASHTABLE")

    def test_an_option_s_name_ends_with_the_options(self) -> None:
        m = Model([0])
        x = m.argument("float32", [2])
        y = m.like(x)
        # A FlexBuffers map of one integer. No byte is zero, so its key is all of them.
        m.apply("MyLayer", [x], [y]).customOptions = list(b"knob\x01\x05\x01\x01\x01z\x04\x02$\x01")
        m.give(y)
        self.assertIn(r'attribute "knob\01\05\01\01\01z\04\02$\01".', self.ingot("stub", m))

    def test_impossible_quantization(self) -> None:
        for scale in (0.0, -1.0, np.nan, np.inf):
            self.assert_refused(dense(Scale(scale)), "tensor 't0'", "a scale must be positive")
        self.assert_refused(dense(Scale(1, 128)), "zero point 128")
        self.assert_refused(dense(Scale([1, 2], axis=1)), "may have only one")
        self.assert_refused(dense(Scale(1e20)), "too small")
        self.assert_refused(dense(weight_scale=Scale([1, 2, 3])), "3 scales along axis 0")
        self.assert_refused(dense(weight_scale=Scale([1, 2], axis=1)), "their channels are axis 0")
        m = dense()
        m.graph.tensors[1].quantization = None
        self.assert_refused(m, "FULLY_CONNECTED", "without a scale")

    def test_damaged_files(self) -> None:
        whole = dense().to_bytes()
        for bad in (whole[:9], whole[: len(whole) // 2], b"\xff" * 4 + whole[4:], b"not a model"):
            self.assert_refused(bad, "damaged or cut short")
        m = dense()
        m.graph.operators[0].inputs[1] = 7
        self.assert_refused(m, "tensor 7 of 3")
        m = dense()
        m.file.buffers[1].data = m.file.buffers[1].data[:3]
        self.assert_refused(m, "tensor 't1'", "3 bytes")
        m = dense()
        m.graph.tensors[1].buffer = 0
        self.assert_refused(m, "nothing computes tensor 't1'")
        m = dense()
        m.apply("CALL_ONCE", [], [], "CallOnce", initSubgraphIndex=0)
        self.assert_refused(m, "runs itself")


if __name__ == "__main__":
    unittest.main()
