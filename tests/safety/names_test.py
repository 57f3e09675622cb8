"""Whatever is in a model's names stays text, in each format, command and kind of output."""

import json
import re
import unicodedata
import zipfile
from pathlib import Path

import numpy as np
import onnx.parser
from ai_edge_litert import schema_py_generated as schema
from onnx import helper, numpy_helper
from onnx.external_data_helper import set_external_data

from support import SAMPLES, FolderTest, model_of, port

# Each tries to leave its place and make a compiler fail, or a shell write the file `escaped`.
AWKWARD = [
    b"a\n#error escaped\n",
    b"a\r#error escaped",
    b"*/ escaped /*",
    b"backslash\\",
    b"trigraph??/",
    b'"); escaped(); //',
    b"'$(>escaped)`>escaped`",
    b"$(>escaped) b",
    b"// A complete call",
    b"\x1b]0;title\x07\x1b[2J\x7f",
    b"\ningot: error: forged",
    "\u202e\u2066\u2028\x85\x9b\U000e0001".encode(),
    b"\xff\xc0\x80",
    b"\xfe\xc0\x80",
    b"zero\x001",
    b"../../escaped",
    b"{0} %s%n @NAME@ ${X}",
    "层".encode(),
    *b"int NULL errno size_t t __LINE__ 9 - a.b a_b A_B a_b_2 arena state run rows first trip".split(),
]
STRICT = ["-Wall", "-Wextra", "-Werror", "-trigraphs"]


def ir_text(name: bytes) -> str:
    return '"' + "".join(f"\\{byte:02X}" for byte in name) + '"'


def ir_model() -> bytes:
    """Each name is a size's, an input's, a node's, an output's and a label's."""
    names = list(enumerate(map(ir_text, AWKWARD)))
    lines = [f"size $n{k} in 1..3 {name}" for k, name in names]
    lines += [f"input %x{k}: f32[$n{k}] {name}" for k, name in names]
    lines += [f"%y{k}: f32[$n{k}] = neg %x{k} from {name}" for k, name in names]
    lines += ["%c: i64[1] = const [0]", *(f"output %y{k} {name}" for k, name in names)]
    lines.append(f'output %c "class" labels [{", ".join(name for _, name in names)}]')
    return "\n".join(["ingot-ir 1", *lines]).encode()


def with_names(model: onnx.ModelProto, names: list[bytes]) -> bytes:
    """Protocol Buffers refuses text that is not UTF-8, so the model has stand-ins of the same length."""
    data: bytes = model.SerializeToString()
    for name in names:
        data = data.replace(stand_in(name).encode(), name)
    return data


def stand_in(name: bytes) -> str:
    return name.decode() if name.isascii() else f"~{AWKWARD.index(name):x}".ljust(len(name), "~")


def onnx_model() -> bytes:
    names = list(map(stand_in, AWKWARD))
    nodes = [helper.make_node("Neg", [name], [f"{name}'"], name, doc_string=name) for name in names]
    inputs, outputs = [port(name) for name in names], [port(f"{name}'") for name in names]
    model = model_of(helper.make_graph(nodes, names[0], inputs, outputs, doc_string=names[0]))
    model.doc_string = model.producer_name = names[0]
    return with_names(model, AWKWARD)


def nnabla_model() -> bytes:
    def text(name: bytes) -> str:
        return '"' + "".join(f"\\{byte:03o}" for byte in name) + '"'

    network, executor = [], []
    for name in AWKWARD:
        x, y = text(name), text(name + b"'")
        network += [f'variable {{ name: {each} type: "Buffer" shape {{ dim: 2 }} }}' for each in (x, y)]
        network.append(f'function {{ name: {x} type: "Abs" input: {x} output: {y} }}')
        executor.append(f"data_variable {{ variable_name: {x} }} output_variable {{ variable_name: {y} }}")
    net = text(AWKWARD[0])
    return " ".join(
        [f"network {{ name: {net}", *network, f"}} executor {{ network_name: {net}", *executor, "}"]
    ).encode()


def tflite_model() -> bytes:
    """The sample, with its tensors renamed in place."""
    data = (SAMPLES / "gestures" / "model.tflite").read_bytes()
    graph = schema.Model.GetRootAs(data).Subgraphs(0)
    for k in range(graph.TensorsLength()):
        name = graph.Tensors(k).Name()
        size = len(name).to_bytes(4, "little")
        data = data.replace(size + name + b"\0", size + b"".join(AWKWARD[k:] + AWKWARD)[: len(name)] + b"\0")
    return data


def chain(sizes: list[int | str], *, source: str = "x", weight: onnx.TensorProto | None = None) -> onnx.ModelProto:
    weight = weight or numpy_helper.from_array(np.array([10, 20], "f"), "w")
    node = helper.make_node("Add", [source, "w"], ["y"])
    return model_of(helper.make_graph([node], "g", [port(source, sizes)], [port("y", sizes)], [weight]))


class Names(FolderTest):
    def setUp(self) -> None:
        super().setUp()
        self.ir = self.write("model.ir", ir_model())
        self.addCleanup(lambda: self.assertFalse((self.folder / "escaped").exists()))

    def shown(self, *words: object, status: int = 0) -> str:
        """What Ingot prints, in which a terminal must find nothing to obey."""
        text = self.ingot(*words, status=status)
        controls = {c for c in text if unicodedata.category(c) in ("Cc", "Cf", "Zl", "Zp")}
        self.assertLessEqual(controls, {"\n", "\t"}, words)
        self.assertNotRegex(text, "(?m)^ingot: error: forged")
        return text

    def expect_clean_code(self, model: str, *flags: str, build: bool = True) -> None:
        paths = [Path(line) for line in self.shown("compile", model, "-o", "out", *flags).splitlines()]
        paths = [path for path in paths if path.parts[0] == "out" and path.suffix != ".weights"]
        for path in paths:
            text = (self.folder / path).read_bytes()
            self.assertRegex(text, rb"\A[\t\n -~]*\Z", path)
            outside = re.sub(rb'"(?:[^"\\\n]|\\.)*"|//.*', b"", text)
            self.assertNotRegex(outside, rb"\bescaped\b|\?\?/", path)
            self.assertNotRegex(text, rb"(?m)^\s*//.*(\\|\?\?/)$", path)
        if build:
            self.call("c++", "-std=c++17", "-fsyntax-only", *STRICT, *[path for path in paths if path.suffix == ".cpp"])

    def test_each_format_in_each_command(self) -> None:
        files = {"model.onnx": onnx_model(), "model.nntxt": nnabla_model(), "model.tflite": tflite_model()}
        for model in [self.ir, *(self.write(*file) for file in files.items())]:
            with self.subTest(model):
                self.expect_clean_code(model, "--target=portable", "--profile")
                self.shown("inspect", model, "--dump-ir=dumps", "--dump-dot")
                self.call("dot", "-Tcanon", "dumps/00-read.dot")
                self.assertEqual(self.shown("opt", "dumps/00-read.ir"), self.shown("opt", model))
                self.shown("report", model, "-o", "page.html")
                json.loads(self.shown("inspect", model, "--json"))

    def test_each_target_and_package(self) -> None:
        self.expect_clean_code(self.ir, "--target=portable", "--self-test", "--threads=2", "--grad=int")
        fixed, state = self.write("model.onnx", onnx_model()), AWKWARD[0].decode()
        self.expect_clean_code(fixed, "--target=cortex-m4", "--io-in-arena", "--self-test", f"--state={state}={state}'")
        for flags in ["--target=cuda", "--target=avx2,portable --weights=external", "--target=neon"]:
            self.expect_clean_code(self.ir, *flags.split(), build=False)
        for package in ["cmake", "arduino", "zephyr", "esp-idf"]:
            self.expect_clean_code(self.ir, "--package", package, "--target=cortex-m4", build=False)
            (self.folder / "out" / "CMakeLists.txt").unlink(missing_ok=True)

    def test_json_holds_the_names(self) -> None:
        report = json.loads(self.shown("inspect", self.ir, "--json"))
        names = [port["name"] for port in report["inputs"]]
        self.assertEqual(names, [name.decode(errors="replace") for name in AWKWARD])

    def test_labels_keep_their_bytes_in_c(self) -> None:
        self.ingot("compile", self.ir, "-o", ".", "--target=portable")
        body = "const char* labels[] = MODEL_OUT_CLASS_LABELS;"
        body += "".join(f"fwrite(labels[{k}], 1, {len(name) + 1}, file);" for k, name in enumerate(AWKWARD))
        main = f'#include <stdio.h>\n#include "model.h"\nint main(void) {{ FILE* file = fopen("labels", "w"); {body} }}'
        self.call("cc", "-std=c99", *STRICT, self.write("main.c", main.encode()), "-o", "main")
        self.call("./main")
        self.assertEqual((self.folder / "labels").read_bytes(), b"".join(name + b"\0" for name in AWKWARD))

    def test_each_output_is_run_and_saved_under_a_name_of_its_own(self) -> None:
        arrays = [np.full(1 + k % 3, k, "f") for k in range(len(AWKWARD))]
        np.savez(self.folder / "in.npz", *arrays)
        self.shown("run", self.ir, "--target=portable", "--inputs=in.npz", "--outputs=out.npz")
        with np.load(self.folder / "out.npz") as outputs:
            self.assertEqual([outputs[name].tolist() for name in outputs][:-1], [(-x).tolist() for x in arrays])
        with zipfile.ZipFile(self.folder / "out.npz") as archive:
            self.assertNotIn("..", [part for name in archive.namelist() for part in name.split("/")])
        self.shown("verify", self.ir, "--target=portable", "--inputs=in.npz")

    def test_a_flag_that_is_suggested_can_be_pasted_into_a_shell(self) -> None:
        for name in AWKWARD:
            if b"\0" not in name:
                model = self.write("open.onnx", with_names(chain([stand_in(name), 2]), [name]))
                flag = re.findall(r"fix it with --dim (.*) or --shape", self.shown("inspect", model, status=1))[-1]
                self.call("bash", "-c", f"printf %s {flag} >word")
                self.assertEqual((self.folder / "word").read_bytes(), name + b"=N")

    def test_a_stub_builds(self) -> None:
        text, op = b"".join(AWKWARD[:11]).decode(), b"".join([b"Op", AWKWARD[0], *AWKWARD[2:9]]).decode()
        words = ["while", "NULL", "size_t", "INGOT_OP", "In", "__LINE__", "gain"]
        for names, ending in [(words, "run_op"), ([*map(stand_in, AWKWARD), "x"], "neither takes nor tests")]:
            node = helper.make_node(op, ["x"], ["y"], "node", domain="com.example")
            node.attribute.extend(helper.make_attribute(name, text) for name in names)
            graph = helper.make_graph([node], "g", [port("x")], [port("y")])
            model = self.write("custom.onnx", with_names(model_of(graph), AWKWARD))
            self.shown("inspect", model, status=1)
            self.write("stub.cpp", self.shown("stub", model).encode())
            self.assertIn(ending, self.shown("inspect", model, "--ops=stub.cpp", status=int(names != words)))

    def test_a_file_s_name(self) -> None:
        for file, name in [("-x.onnx", "x_model"), ("$(;)*\\\nint.onnx", "int"), ("9.onnx", "n9")]:
            self.write(file, chain([2]))
            self.shown("compile", "--target=portable", "-o", "out", "--", file)
            self.call("c++", "-std=c++17", "-fsyntax-only", *STRICT, "-include", "unistd.h", f"out/{name}.cpp")

    def test_a_parameter_hides_nothing_that_is_named_after_the_model(self) -> None:
        self.ingot("compile", self.write("in.onnx", chain([2], source="weight_0")), "-o", ".", "--target=portable")
        main = b'#include "in.h"\nint main() { float x[] = {1, 2}, y[2]; return in_run(0, x, y) + int(y[1]); }'
        self.call("c++", "-std=c++17", self.write("main.cpp", main), "in.cpp", "in_weights.cpp", "-o", "main")
        self.call("./main", status=22)

    def test_a_size_is_not_taken_for_a_loop_s_counter(self) -> None:
        text = """m (float[trip] x) => (float[n, 1] y) <bool yes = {1}, int64 many = {100}> {
            size = Size (x)
            y = Loop (many, yes) <body = b (int64 i, bool go) => (bool more, float[1] row) {
                more = Less (i, size)
                row = ReduceSum (x) }> }"""
        graphs = []
        for name in ["trip", "other"]:
            model = self.write("m.onnx", model_of(onnx.parser.parse_graph(text.replace("trip", name))))
            graphs.append(self.ingot("opt", model, f"--dim={name}=1..5").replace(name, "N"))
        self.assertEqual(*graphs)

    def test_make_runs_nothing_from_a_depfile(self) -> None:
        self.write("Makefile", b"out/m.h:\n\ttouch remade\n-include m.d\n")
        refused = ["a;>escaped", "a|b", "a\n>escaped", "a\\", "a\x0c"]
        for location in [*refused, "a!=>escaped", "$(shell >escaped).bin", "a b#c:d", "lr=0.1", "a&"]:
            weight = numpy_helper.from_array(np.ones(2, "f"), "w")
            set_external_data(weight, self.write(location, weight.raw_data))
            weight.ClearField("raw_data")
            model = self.write("m.onnx", chain([2], weight=weight))
            self.shown("compile", model, "-o", "out", "--depfile=m.d", status=int(location in refused))
            if location not in refused:
                self.call("make", "--question")
                self.call("make", "--question", f"--what-if={(self.folder / location).resolve()}", status=1)
