"""What `ingot` makes of flags, of the ways to save a model, and of bad files. INGOT names the program."""

import io
import struct
import unittest
import zipfile
from pathlib import Path

import h5py
import nnabla.functions as F
import numpy as np
from google.protobuf import text_format  # type: ignore[import-untyped]
from nnabla.utils import nnabla_pb2

from cases import Array, CommandTest
from console import Text, sizes
from writer import Model, Variable

# A file's name and contents.
File = tuple[str, str | bytes]

W = np.array([[1, 3], [2, 4]], "f4")
X = np.array([[1, 1], [2, -3], [0, 100]], "f4")
PARAMETER = f'parameter {{ variable_name: "fc/W" {sizes([2, 2])} data: [1, 3, 2, 4] }}'


def dense(attributes: str = "affine_param { base_axis: 1 }") -> str:
    """Gives x @ W for any batch. It lacks its parameter."""
    t = Text()
    inputs = [t.input("x", [-1, 2]), t.variable("fc/W", [2, 2], kind="Parameter")]
    return t.finish(t.call("Affine", inputs, "y", [-1, 2], attributes))


def single(kind: str, attributes: str = "", shape: tuple[int, ...] = (-1, 2), inputs: int = 1) -> File:
    t = Text()
    return "net.nntxt", t.finish(t.call(kind, [t.input("x", shape)] * inputs, "y", shape, attributes))


def binary(text: str) -> bytes:
    return bytes(text_format.Merge(text, nnabla_pb2.NNablaProtoBuf()).SerializeToString())


def hdf5(array: Array = W, name: str = "fc/W", **settings: object) -> bytes:
    stream = io.BytesIO()
    with h5py.File(stream, "w") as file:
        file.create_dataset(name, data=array, **settings)
    return stream.getvalue()


def archive(*files: File, method: int = zipfile.ZIP_STORED) -> File:
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", method) as file:
        for name, contents in [("nnp_version.txt", "0.1\n"), *files]:
            file.writestr(name, contents)
    return "model.nnp", stream.getvalue()


DENSE = archive(("network.nntxt", dense()), ("parameter.h5", hdf5()))


class Commands(CommandTest[File]):
    def path_of(self, model: File) -> Path:
        name, contents = model
        (self.folder / name).write_bytes(contents.encode() if isinstance(contents, str) else contents)
        return self.folder / name

    def graph_of(self, model: File, *flags: object) -> str:
        self.ingot("inspect", model, "--dump-ir", self.folder / "ir", *flags)
        return (self.folder / "ir" / "00-read.ir").read_text()

    def saved(self, m: Model, results: Variable) -> File:
        m.save(self.folder / "saved.nnp", results)
        return "model.nnp", (self.folder / "saved.nnp").read_bytes()

    def test_custom_operators_add_and_replace_functions(self) -> None:
        ops = self.folder / "ops.cpp"
        ops.write_text("""#include <ingot/op.h>
            INGOT_OP("Shifted") float shifted(float x, float by = 0) { return x + by; }
            INGOT_OP("ELU") INGOT_WHEN("alpha > 1.5") float clipped(float x) { return x < 0 ? -2 : x; }""")
        t = Text()
        x = t.call("Shifted", [t.input("x", [-1, 2])], "a", [-1, 2], "shifted_param { by: 0.5 }")
        x = t.call("ELU", [x], "b", [-1, 2], "elu_param { alpha: 2 }")
        model = "net.nntxt", t.finish(t.call("ELU", [x], "y", [-1, 2], "elu_param { alpha: 1 }"))
        self.assert_refused(model, "Shifted", "ingot stub")
        self.assertIn("float by", self.ingot("stub", model))
        expected = np.where(X < 0, np.expm1(-2), X + 0.5)
        np.testing.assert_allclose(self.run_on(model, "--ops", ops, x=X)["y"], expected, rtol=1e-6)

    def test_a_custom_function_takes_floats_and_has_the_shape_that_the_file_states(self) -> None:
        ops = self.path_of(
            (
                "ops.cpp",
                """#include <ingot/op.h>
                using namespace ingot;
                INGOT_OP("Evens") float evens(In<float> x, At<2> at, float cap) {
                  const auto [n, k] = at;
                  return x(n, 2 * k) < cap ? x(n, 2 * k) : cap;
                }""",
            )
        )
        t = Text()
        evens = t.call("Evens", [t.input("x", [-1, 4])], "a", [-1, 2], "evens_param { cap: inf }")
        y = t.call("Affine", [evens, t.variable("fc/W", [2, 2], kind="Parameter")], "y", [-1, 2])
        model = "net.nntxt", t.finish(y) + PARAMETER
        self.assertIn("y[x_0, 2]", self.ingot("stub", model))
        outputs = self.run_on(model, "--ops", ops, "--dim", "batch=1..4", x=X.repeat(2, 1).astype("i4"))
        np.testing.assert_array_equal(outputs["y"], X @ W)

    def test_a_replacement_sees_the_stride_that_a_pool_takes(self) -> None:
        pool = single("MaxPooling", f"max_pooling_param {{ {sizes([2, 3], 'kernel')} }}", (1, 4, 6))
        self.assertIn("stride: [2, 3]", self.ingot("stub", pool, "--op", "MaxPooling"))

    def test_every_way_to_save_a_model_gives_one_graph(self) -> None:
        windows = "\ufeff" + dense().replace("\n", "\r\n")
        extras = [("Adam.h5.optimizer", b"?"), ("result.zip", b"?"), ("__MACOSX/._network.nntxt", b"?")]
        training = 'dataset { uri: "\\202\\240" shuffle: True } optimizer { solver { adam_param { alpha: -1e-3 } } }'
        models = [
            archive(("parameter.protobuf", binary(PARAMETER)), ("network.prototxt", windows), *extras),
            archive(("net.protobuf", binary(dense())), ("p.h5", hdf5()), method=zipfile.ZIP_DEFLATED),
            archive(("net.nntxt", dense() + training), ("p.h5", hdf5(W.astype(">f8"), compression="gzip"))),
            ("net.nntxt", f"# A comment\n{dense()}{PARAMETER.replace('fc/', '/fc//')}"),
            ("net.protobuf", binary(dense() + PARAMETER)),
            ("model.zip", DENSE[1]),
        ]
        expected = self.graph_of(DENSE)
        self.assertIn("[1, 3, 2, 4]", expected)
        for model in models:
            self.assertEqual(self.graph_of(model), expected)
        files: list[File] = [("p.h5", hdf5()), ("p.protobuf", binary(PARAMETER)), ("p.nntxt", PARAMETER), DENSE]
        for file in files:
            self.assertEqual(self.graph_of(("net.nntxt", windows), "--parameters", self.path_of(file)), expected)

    def test_a_parameter_file_replaces_the_model_s_own(self) -> None:
        self.assertIn("[2, 6, 4, 8]", self.graph_of(DENSE, "--parameters", self.path_of(("p.h5", hdf5(2 * W)))))

    def test_the_batch_size_is_one_unless_told_otherwise(self) -> None:
        for flags, batch in [(("--dim", "batch=3"), 3), (("--shape", "x=5x2"), 5), ((), 1)]:
            self.assertEqual(self.inspect(DENSE, *flags)["outputs"][0]["shape"], [batch, 2])
        self.assertIn("took a batch size of 1", self.notes)
        self.assert_refused(DENSE, "does not fit", flags=("--shape", "x=1x3"))
        np.testing.assert_array_equal(self.run_on(DENSE, "--dim", "batch=1..4", x_data=X)["y"], X @ W)

    def test_a_reshape_may_leave_out_the_batch(self) -> None:
        t = Text()
        y = t.call("Reshape", [t.input("x", [-1, 6])], "y", [-1, 2, 3], f"reshape_param {{ {sizes([2, 3])} }}")
        report = self.inspect(("net.nntxt", t.finish(y)), "--dim", "batch=4")
        self.assertEqual(report["outputs"][0]["shape"], [4, 2, 3])

    def test_a_slice_of_the_whole_batch_follows_its_size(self) -> None:
        m = Model([0])
        m.variable_batch = True
        rows = F.affine(m.input([2, 3]), m.weights([3, 5]))
        model = self.saved(m, [rows[:, 1:4], rows[:1], F.onnx_resize(rows, sizes=[2, 10])])
        report = self.inspect(model, "--dim", "batch=7")
        self.assertEqual([port["shape"] for port in report["outputs"]], [[7, 3], [1, 5], [7, 10]])
        self.assertEqual(self.notes.count("keeps the whole batch"), 2)
        self.inspect(model, "--dim", "batch=2")
        self.assertNotIn("keeps the whole batch", self.notes)

    def test_a_causal_network_streams(self) -> None:
        m = Model([0])
        y = F.convolution(F.pad(m.input([1, 2, 64]), (4, 0)), m.weights([3, 2, 3]), dilation=[2])
        model, hops = self.saved(m, y), np.stack(np.split(m.signals[0][0], 8, axis=2))
        streamed = self.run_on(model, "--shape", "x0=1x2xT", "--stream", "T=8", "--steps", x0=hops)["y0"]
        np.testing.assert_allclose(np.concatenate(list(streamed), axis=2), m.answers(y)[0][0], atol=1e-5)

    def test_the_executor_chooses_the_network_unless_a_flag_does(self) -> None:
        t = Text()
        t.call("SquaredError", [t.input("a", [-1, 7]), t.generated("b", [-1, 7], "Constant", 1)], "loss", [-1, 7])
        training = t.finish().replace('"net"', '"Main"').replace("executor", "monitor")
        model = "net.nntxt", training + dense() + PARAMETER
        for flags, ports in [
            ((), ["x", "y"]),
            (("--network", "run"), ["x", "y"]),
            (("--network", "Main"), ["a", "loss"]),
        ]:
            report = self.inspect(model, *flags)
            self.assertEqual([port["name"] for port in report["inputs"] + report["outputs"]], ports)
        self.assert_refused(model, "names 'other', but the model has 'Main', 'net'", flags=("--network", "other"))
        self.assert_refused(("model.onnx", "?"), "apply only to nnabla", flags=("--network", "Main"))

    def test_a_variable_that_the_executor_leaves_unset_is_zero_or_state(self) -> None:
        t = Text()
        total = t.call("Add2", [t.input("x", [1, 2]), t.variable("h", [1, 2])], "sum", [1, 2])
        model = "net.nntxt", t.finish(t.call("Identity", [total], "y", [1, 2]), total)
        self.assertEqual(len(self.inspect(model)["inputs"]), 1)
        self.assertIn("leaves 'h' unset", self.notes)
        outputs = self.run_on(model, "--steps", "--state", "h=sum", x=X[:, None])
        np.testing.assert_array_equal(outputs["y"][:, 0], X.cumsum(0))

    def test_zero_takes_the_documented_default_where_nnabla_would_fail(self) -> None:
        t = Text()
        inputs = [t.input("x", [-1, 2, 5, 5]), t.weights("W", [3, 2, 3, 3])]
        text = t.finish(t.call("Convolution", inputs, "y", [-1, 3, 3, 3], "convolution_param { }"))
        stated = f"base_axis: 1 group: 1 {sizes([0, 0], 'pad')} {sizes([1, 1], 'stride')} {sizes([1, 1], 'dilation')}"
        full = text.replace("convolution_param { }", f"convolution_param {{ {stated} }}")
        self.assertEqual(self.graph_of(("net.nntxt", text)), self.graph_of(("net.nntxt", full)))

    def test_a_default_is_noted_where_nnabla_would_give_nonsense(self) -> None:
        for kind, stated, inputs in [
            ("SoftPlus", "softplus_param { beta: 1 }", 1),
            ("KLMultinomial", "kl_multinomial_param { base_axis: 1 }", 2),
            ("VATNoise", "vat_noise_param { base_axis: 1 }", 2),
            ("QuantizeLinear", 'quantize_linear_param { round_mode: "HALF_AWAY_FROM_ZERO" dtype: 1 }', 3),
        ]:
            expected = self.graph_of(single(kind, stated, (3, 2), inputs))
            self.assertNotIn("default", self.notes)
            self.assertEqual(self.graph_of(single(kind, "", (3, 2), inputs)), expected)
            self.assertIn("takes the documented default", self.notes)

    def test_a_synchronized_batch_norm_is_a_batch_norm(self) -> None:
        """nnabla runs it only with several processes."""
        t = Text()
        inputs = [t.input("x", [-1, 2]), *(t.weights(name, [1, 2]) for name in "abcd")]
        text = t.finish(t.call("BatchNormalization", inputs, "y", [-1, 2], "batch_normalization_param { eps: 0.1 }"))
        start = 'sync_batch_normalization_param { comm {} group: "world"'
        other = text.replace("Batch", "SyncBatch").replace("batch_normalization_param {", start)
        self.assertEqual(self.graph_of(("net.protobuf", binary(other))), self.graph_of(("net.nntxt", text)))

    def test_random_functions_have_their_distributions(self) -> None:
        m, count = Model([0]), 20_000
        ramp = m.stored(np.tile(np.arange(4), (count, 1)))
        choices = F.random_choice(m.stored([10, 20]), m.stored([1, 3]), [count])
        drawn = [  # Each with its mean and variance.
            (F.rand(1, 4, [count]), 2.5, 0.75),
            (F.randint(-1, 3, [count]), 0.5, 1.25),
            (F.randn(2, 3, [count]), 2, 9),
            (F.rand_binomial(8, 0.25, [count]), 2, 1.5),
            (F.dropout(F.constant(1, [count]), 0.2), 1, 0.25),
            (choices, 17.5, 18.75),
            (F.random_crop(ramp, [2])[:, 1], 2, 2 / 3),
            (F.random_flip(ramp, [1])[:, 0], 1.5, 2.25),
        ]
        outputs = self.run_on(self.saved(m, [each[0] for each in drawn]), seed=np.array(5, np.uint64))
        for numbers, (_, mean, variance) in zip(outputs.values(), drawn, strict=True):
            np.testing.assert_allclose([numbers.mean(), numbers.var()], [mean, variance], rtol=0.05)

    def test_generators_draw_from_the_seed(self) -> None:
        t = Text()
        model = "net.nntxt", t.finish(*(t.generated(kind, [-1, 9999], kind, 3) for kind in ("Normal", "Uniform")))
        outputs = self.run_on(model, "--dim", "batch=2")
        self.assertEqual(outputs["Normal"].shape, (2, 9999))
        np.testing.assert_allclose([each.var() for each in outputs.values()], [9, 3], rtol=0.05)

    def test_all_unsupported_functions_are_named_at_once(self) -> None:
        t = Text()
        erased = t.call("RandomErase", [t.input("x", [4])], "a", [4], "random_erase_param { area_ratios: [0.1, 0.2] }")
        t.call("Unneeded", [erased], "c", [4])
        text = t.finish(t.call("Odd", [erased], "b", [4], 'odd_param: { taps { dim: -1 } mode: "x" }'))
        self.assert_refused(("net.nntxt", text), "Odd (function 'b')", "RandomErase (function 'a')")
        self.assertNotIn("Unneeded", self.notes)
        m = Model([0])
        self.assert_refused(self.saved(m, [F.rand_beta(shape=[2]), F.rand_gamma(shape=[2])]), "RandBeta", "RandGamma")

    def test_what_a_function_does_not_read_is_refused(self) -> None:
        self.assert_refused(single("ReLU", "relu_param { slope: 2 }"), "function 'y' (ReLU): attribute 'slope'")
        self.assert_refused(single("Sum", "sum_param { with_index: true }"), "attribute 'with_index'")
        self.assert_refused(single("Softmax", "stack_param { axis: 1 }"), "'stack_param'")
        self.assert_refused(single("Tanh", inputs=2), "no use for its input 'x'")
        self.assert_refused(single("Add2"), "needs more")
        self.assert_refused(single("Pad", 'pad_param { mode: "wrap" }'), "one of constant, reflect, repeat")
        _, text = single("STFT", "stft_param { window_size: 2 stride: 1 fft_size: 2 as_istft_backward: true }")
        self.assert_refused(("net.protobuf", binary(str(text))), "attribute 'number 7'")

    def test_batch_sizes_must_be_a_list(self) -> None:
        for shape in [(), (2, 2)]:
            t = Text()
            y = t.call("PadPackedSequence", [t.input("x", [8, 3]), t.weights("sizes", shape)], "y", [4, 3, 3])
            self.assert_refused(("net.nntxt", t.finish(y)), "the list of batch sizes")

    def test_missing_and_misshapen_parameters_are_named(self) -> None:
        self.assert_refused(("net.nntxt", dense()), "'fc/W' is missing", "--parameters")
        self.assert_refused(archive(("n.nntxt", dense()), ("p.h5", hdf5(name="other"))), "'fc/W' is missing")
        self.assert_refused(archive(("n.nntxt", dense()), ("p.h5", hdf5(X))), "'fc/W' is [3, 2], but must be [2, 2]")
        self.assert_refused(("net.nntxt", PARAMETER.replace("1, ", "")), "holds 3 numbers, but its shape is [2, 2]")
        self.assert_refused(("p.protobuf", binary(PARAMETER)), "holds no network", "--parameters")
        self.assert_refused(DENSE, "gone.h5: cannot read", flags=("--parameters", self.folder / "gone.h5"))

    def test_damaged_files_are_refused(self) -> None:
        whole = DENSE[1]
        assert isinstance(whole, bytes)
        for damaged in (whole[:700], whole.replace(b"Affine", b"Affina")):
            self.assert_refused(("model.nnp", damaged), "model.nnp: the archive is damaged")
        self.assert_refused(("model.nnp", dense()), "not a zip archive")
        self.assert_refused(archive(), "holds no network")
        self.assert_refused(archive(("p.h5", hdf5()[:900])), "p.h5: this is not an HDF5 file, or it is damaged")
        self.assert_refused(archive(("p.h5", hdf5(np.array(["a text"], "S99")))), "'fc/W' is damaged, or holds no")
        self.assert_refused(archive(("p.protobuf", binary(PARAMETER)[:-3])), "p.protobuf:", "damaged or truncated")
        self.assert_refused(("net.nntxt", dense().replace("64", "many")), "net.nntxt: line 2, column")
        self.assert_refused(
            ("net.nntxt", dense().replace("batch_size", "batch")), "line 2: nnabla has no field 'batch'"
        )
        self.assert_refused(("net.nntxt", dense().encode("utf-16")), "UTF-16")
        self.assert_refused(("net.nntxt", dense().replace('input: "x"', 'input: "y"')), "'y' depends on itself")
        self.assert_refused(("net.nntxt", dense().replace('input: "x"', 'input: "z"')), "no variable 'z'")

    def test_limits_are_kept(self) -> None:
        _, small = archive(("p.h5", "12345"), method=zipfile.ZIP_DEFLATED)
        assert isinstance(small, bytes)
        claims_more = small.replace(struct.pack("<IH", 5, 4), struct.pack("<IH", 3 << 30, 4))
        self.assert_refused(("model.nnp", claims_more), "more than the limit of 2 GiB")
        stream = io.BytesIO()
        with h5py.File(stream, "w") as file:
            file.create_dataset("W", (1 << 20, 1 << 20), "f4", chunks=True)
        self.assert_refused(archive(("p.h5", stream.getvalue())), "more than the limit of 2 GiB")
        t = Text(R=10**6, S=10**6)
        y = t.call("Tanh", [t.input("x", [2])], "y", [2], blocks="RS")
        self.assert_refused(("net.nntxt", t.finish(y)), "unroll to more than the limit")

    def test_parameters_in_other_files_are_not_followed(self) -> None:
        outside = [(str(self.path_of(("raw", bytes(16)))), 0, 16)]
        self.assert_refused(archive(("p.h5", hdf5(external=outside))), "kept in another file")
        other = str(self.path_of(("other.h5", hdf5())))
        layout = h5py.VirtualLayout(W.shape, W.dtype)
        layout[:] = h5py.VirtualSource(other, "fc/W", W.shape)
        linked, virtual = io.BytesIO(), io.BytesIO()
        with h5py.File(linked, "w") as file:
            file["elsewhere"], file["fc"] = h5py.ExternalLink(other, "fc"), h5py.SoftLink("elsewhere")
        with h5py.File(virtual, "w") as file:
            file.create_virtual_dataset("fc/W", layout)
        self.assert_refused(archive(("n.nntxt", dense()), ("p.h5", linked.getvalue())), "'fc/W' is missing")
        self.assert_refused(archive(("n.nntxt", dense()), ("p.h5", virtual.getvalue())), "kept in another file")

    def test_members_are_not_unpacked_to_files(self) -> None:
        model = archive((str(self.folder / "made.nntxt"), dense()), ("p.h5", hdf5()))
        self.assertEqual(self.graph_of(model), self.graph_of(DENSE))
        self.assertFalse((self.folder / "made.nntxt").exists())

    def test_a_parameter_can_take_a_gradient(self) -> None:
        self.ingot("compile", DENSE, "-o", self.folder / "out", "--name", "net", "--grad", "fc/W")
        self.assertIn("net_backward", (self.folder / "out" / "net.h").read_text())


if __name__ == "__main__":
    unittest.main()
