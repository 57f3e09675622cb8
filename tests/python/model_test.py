"""`ingot.compile` and what it gives, against NumPy and ONNX's reference."""

import gc
import json
import os
import pickle
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest import mock

import numpy as np
from onnx.reference import ReferenceEvaluator

import ingot
from support import SAMPLES, Test, build, normal

PRODUCT = "m (float[n, 96] x, float[96, 96] w) => (float[n, 96] y) { t = MatMul (x, w)\n y = MatMul (t, w) }"
DAEMONS = """import ingot, numpy, sys, threading, time
model, x = ingot.load(sys.argv[1]), numpy.zeros((96, 96), "f")
def call():
    while True: model(x, x)
for _ in range(8): threading.Thread(target=call, daemon=True).start()
time.sleep(0.05)"""
TOTAL = "m (float[2] x, float[2] s) => (float[2] y, float[2] t) { t = Add (x, s)\n y = Neg (t) }"


class Compiling(Test):
    def test_a_file_is_called_saved_and_loaded(self):
        path = self.folder / "my digits.onnx"
        path.write_bytes((SAMPLES / "digits" / "model.onnx").read_bytes())
        model, image = ingot.compile(path), np.abs(normal(1, 8, 8)) * 8
        self.assertIn("my_digits(image: float32[1, 8, 8]) -> (probabilities: float32[1, 10])", repr(model))
        self.assert_close(model(image), ReferenceEvaluator(str(path)).run(None, {"image": image})[0])

        model.save(self.folder / "saved")
        program = Path(ingot.__file__).parents[1] / "bin" / "ingot"
        subprocess.run([program, "compile", path, "-o", self.folder / "cli"], check=True, capture_output=True)
        sources = {file.name: file.read_bytes() for file in (self.folder / "cli").iterdir()}
        self.assertEqual({file.name: file.read_bytes() for file in self.folder.glob("saved/*.[ch]*")}, sources)
        with mock.patch.dict(os.environ, CXX="no-compiler"):
            self.assert_equal(ingot.load(self.folder / "saved")(image), model(image))

        description = self.folder / "saved" / "my_digits.module.json"
        for change, message in [({"built_with": ["-mfuture"]}, "with future"), ({"version": "0"}, "Ingot 0,")]:
            description.write_text(json.dumps({**model.report, "module": {**model.report["module"], **change}}))
            self.assertRaisesRegex(ingot.Error, message, ingot.load, self.folder / "saved")
        model.save(self.folder / "saved")[0].unlink()
        self.assertRaisesRegex(ingot.Error, "my_digits.h is missing", ingot.load, self.folder / "saved")
        self.assertRaisesRegex(ingot.Error, "no model", ingot.load, self.folder / "cli")

    def test_refusals_name_the_cause(self):
        self.assertRaisesRegex(ingot.Error, "absent.onnx", ingot.compile, self.folder / "absent.onnx")
        self.assertRaisesRegex(ingot.Error, r"(?s)^input 'x' .*--dim n=N.*dim=\{", build, PRODUCT)
        self.assertRaisesRegex(ingot.Error, "unknown target 'z80'", build, PRODUCT, target="z80")
        self.assertRaisesRegex(TypeError, "no option 'dims'; did you mean 'dim'", build, PRODUCT, dims={"n": 1})
        self.assertRaisesRegex(TypeError, "no option 'zzz'; the options are name, ", build, PRODUCT, zzz=1)
        self.assertRaisesRegex(ingot.Error, "an x in it", build, PRODUCT, shape={"x": ["pixel", 96]})
        self.assertRaisesRegex(ingot.Error, "9216 values", build, PRODUCT, const={"w": normal(96, 96)})
        self.assertRaisesRegex(TypeError, "not int", ingot.compile, 3)
        with mock.patch.dict(os.environ, CXX="no-compiler"):
            self.assertRaisesRegex(ingot.Error, "cannot find the C.. compiler", build, TOTAL)

    def test_examples_fix_sizes_and_constants(self):
        text = "m (float[n] x, int64[2] file) => (float[a, b] y) { y = Reshape (x, file) }"
        with self.assertWarnsRegex(ingot.Note, "took --const file=3,2"):
            model = build(text, {"x": normal(6), "file": np.int64([3, 2])})
        self.assert_equal(model(normal(6)), normal(6).reshape(3, 2))
        model = build(text, shape={"x": [4]}, const={"file": [1, 4]}, optimize=False)
        self.assert_equal(model(normal(4)), normal(4).reshape(1, 4))

    def test_other_targets_are_saved(self):
        model = build(TOTAL, target="cuda", name="total")
        self.assertRaisesRegex(ingot.Error, "CUDA", model, normal(2), normal(2))
        self.assertIn(self.folder / "total.cu", model.save(self.folder))
        model = build(TOTAL, target="cortex-m4", name="total")
        self.assert_equal(model(normal(2), normal(2))[1], 2 * normal(2))
        self.assertEqual(set(model.save(self.folder)), set(self.folder.iterdir()))

    def test_a_model_leaves_nothing_behind(self):
        with mock.patch("tempfile.tempdir", str(self.folder)):
            model = build(TOTAL)
        self.assertIn(str(self.folder), Path("/proc/self/maps").read_text())
        del model
        gc.collect()
        self.assertEqual(list(self.folder.iterdir()), [])
        self.assertNotIn(str(self.folder), Path("/proc/self/maps").read_text())


class Calling(Test):
    def test_shapes_from_sizes_and_from_data(self):
        text = """m (float[n] x, int64[1] k) => (float[a] twice, int64[1, b] found, float[1] one) {
            twice = Concat <axis = 0> (x, x)
            found = NonZero (x)
            one = Gather (x, k) }"""
        for in_arena in (False, True):
            model = build(text, dim={"n": (1, 1000)}, io_in_arena=in_arena)
            for x in (np.float32([0, 2, 0, 3]), np.float32([0]), normal(1000)):
                twice, found, one = model(x, [-1])
                self.assert_equal(twice, np.tile(x, 2))
                self.assert_equal(found, np.array(np.nonzero(x)))
                self.assert_equal(one, x[-1:])
            self.assertRaisesRegex(ingot.Error, "an index is out of range", model, normal(2), [2])

    def test_inputs_and_earlier_outputs_survive(self):
        model, x = build(TOTAL, in_place={"x": "y"}), np.float32([1, 2])
        first = model(x, x)[0]
        self.assert_equal(model(x, first)[0], x)
        self.assert_equal(first, np.float32([-2, -4]))
        self.assertEqual(sys.getrefcount(first), sys.getrefcount(x))

    def test_state(self):
        model, x = build(TOTAL, state={"s": "t"}), np.float32([1, 2])
        self.assert_equal(model(x), -x)
        saved, other = model.state, model.fork()
        self.assert_equal(model(x), -2 * x)
        self.assert_equal(other(3 * x), -4 * x)
        self.assert_equal(pickle.loads(pickle.dumps(model))(x), -3 * x)
        model.state = saved
        self.assert_equal(model(x), -2 * x)
        self.assertRaises(ingot.InputError, setattr, model, "state", saved + b"1")
        model.reset()
        with ThreadPoolExecutor(4) as pool:
            totals = [-y[0] for y in pool.map(model, [x] * 2000)]
        self.assertEqual(sorted(totals), list(range(1, 2001)))

    def test_a_cache_fills(self):
        text = """m (float[n] x, float[past] s) => (float y, float[a] t) {
            t = Concat <axis = 0> (s, x)
            y = ReduceSum <keepdims = 0> (t) }"""
        model = build(text, dim={"n": (1, 3), "past": (0, 4)}, state={"s": "t"})
        self.assertEqual([model([1, 2, 3]), model([4])], [6, 10])
        self.assertRaisesRegex(ingot.Error, "the cache is full", model, [1])

    def test_a_stream(self):
        path, signal = SAMPLES / "denoise" / "model.onnx", normal(1, 1, 256) / 4
        model = ingot.compile(path, stream={"samples": 64}, target="portable")
        streamed = np.concatenate([model(hop) for hop in np.split(signal, 4, 2)], 2)
        delay = model.outputs[0].details["delay"]
        offline = ReferenceEvaluator(str(path)).run(None, {"noisy": signal})[0]
        self.assert_close(streamed[..., delay:], offline[..., :-delay])

    def test_gradients_and_trained_weights(self):
        text = """m (float[n, 2] x) => (float[a, 1] y) <float[2, 1] w = {1, 2}> {
            t = Concat <axis = 0> (x, x)
            y = MatMul (t, w) }"""
        model, x, dy = build(text, dim={"n": (1, 8)}, grad=["w", "x"]), normal(3, 2), normal(6, 1)
        gradients = model.backward(x, grad_y=dy)
        self.assert_close(gradients["w"], np.tile(x, (2, 1)).T @ dy)
        self.assert_close(gradients["x"], (dy[:3] + dy[3:]) @ np.float32([[1, 2]]))
        self.assertRaisesRegex(ingot.InputError, "'grad_y'", model.backward, x, dy[:5])
        model.weights["w"] -= 1
        model.save(self.folder)
        for wrong in (normal(3), "text"):
            model.weights["w"] = wrong
            self.assertRaisesRegex(ingot.InputError, "'w'", model.save, self.folder)
        self.assert_close(ingot.load(self.folder)(x)[:3], x[:, 1:])

    def test_threads_call_one_model_and_share_its_pool(self):
        model, w = build(PRODUCT, dim={"n": (1, 256)}, threads=2), normal(96, 96) / 16
        inputs = [normal(n, 96) for n in range(1, 257, 5)]
        with ThreadPoolExecutor(4) as pool:
            for x, y in zip(inputs, pool.map(lambda x: model(x, w), inputs), strict=True):
                self.assert_close(y, x @ w @ w)
        if (child := os.fork()) == 0:
            os._exit(0 if np.array_equal(model(x, w), y) else 1)
        self.assertEqual(os.waitpid(child, 0)[1], 0)

    def test_python_exits_while_daemon_threads_call(self):
        build(PRODUCT, dim={"n": (1, 96)}).save(self.folder)
        for _ in range(3):
            self.assertEqual(subprocess.run([sys.executable, "-c", DAEMONS, self.folder], check=False).returncode, 0)

    def test_options_reach_the_code(self):
        x, w = normal(32, 96), normal(96, 96) / 16
        exact = build(PRODUCT, dim={"n": 32}, target="avx2,portable", weights="external")(x, w)
        self.assert_close(exact, x @ w @ w)
        rounded = build(PRODUCT, dim={"n": 32}, target="native", precision="bf16", weight_type="f16")
        np.testing.assert_allclose(rounded(x, w), exact, atol=0.05)
        rounded.save(self.folder)
        self.assertRegex((self.folder / "model.h").read_text(), "Options: .*--precision bf16 .*--weight-type f16")

    def test_a_long_call_lets_other_threads_run(self):
        model = build(PRODUCT, dim={"n": 4096})
        x, w, go, ran = normal(4096, 96), normal(96, 96), threading.Event(), []
        self.addCleanup(sys.setswitchinterval, sys.getswitchinterval())
        # Now only a call that gives up the GIL lets the other thread go on.
        sys.setswitchinterval(1000)
        model(x, w)
        threading.Thread(target=lambda: ran.append(go.wait())).start()
        go.set()
        self.assertTrue(any(model(x, w) is not None and ran for _ in range(1000)))
