"""The benchmark's checks, modes and tables. Nothing here depends on how long anything takes."""

import json
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from native import ROOT
from open_sizes import at_run_time, batched
from publish import RESULTS, with_tables
from results import Row, Section, add_results, read_results
from workloads import read_case, save_model

WEIGHTS = np.arange(24, dtype=np.float32).reshape(4, 6) / 10
X = np.array([[1, -2, 3, 0.5]], np.float32)


def write_case(folder: Path, batch: str | int = "batch", error: float = 0) -> Path:
    folder.mkdir()
    x, y = (helper.make_tensor_value_info(name, TensorProto.FLOAT, [batch, n]) for name, n in (("x", 4), ("y", 6)))
    node = helper.make_node("MatMul", ["x", "w"], ["y"])
    save_model(helper.make_graph([node], "g", [x], [y], [numpy_helper.from_array(WEIGHTS, "w")]), folder / "model.onnx")
    np.savez(folder / "inputs.npz", x=X)
    np.savez(folder / "expected.npz", y=X @ WEIGHTS + error)
    (folder / "case.json").write_text(json.dumps({"model": "model.onnx", "flags": [], "tolerance": 1e-5}))
    return folder


def bench(*arguments: str | Path) -> subprocess.CompletedProcess[str]:
    command = [sys.executable, ROOT / "bench" / "main.py", "--rounds", "1", *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=False)


class BenchTest(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.results = self.folder / "results.json"

    def test_every_comparison_gives_its_row(self) -> None:
        done = bench(
            write_case(self.folder / "a case"), "--all", "--only", "a case|7x13x29, in", "--json", self.results
        )
        self.assertEqual(done.returncode, 0, done.stderr)
        rows = {key: next(iter(section.rows.values())) for key, section in read_results(self.results).items()}
        contenders = {key: (len(row.ours()), len(row.peers())) for key, row in rows.items()}
        expected = {"onnx": (1, 2), "onnx-batch": (1, 2), "avx2": (1, 2), "threads": (2, 2)}
        self.assertEqual(contenders, expected | {"sizes": (2, 0), "compilers": (2, 0), "gemm": (1, 1), "start": (1, 1)})
        self.assertEqual(
            [rows[key].multiply_adds for key in ("onnx", "onnx-batch", "gemm")], [24, 16 * 24, 7 * 13 * 29]
        )

    def test_both_interfaces_of_litert_agree_with_ingot(self) -> None:
        done = bench(ROOT / "samples" / "gestures" / "model.tflite", "--json", self.results)
        self.assertEqual(done.returncode, 0, done.stderr)
        peers = read_results(self.results)["tflite"].rows["gestures"].peers()
        self.assertEqual(sum(title.startswith("LiteRT") for title in peers), 2)

    def test_a_wrong_answer_is_not_timed(self) -> None:
        done = bench(write_case(self.folder / "wrong", error=0.01), "--json", self.results)
        self.assertEqual(done.returncode, 1)
        section = read_results(self.results)["onnx"]
        self.assertEqual(section.rows, {})
        self.assertIn("expected.npz: output y differs", section.failures["wrong"])
        self.assertIn("`wrong` was not timed", done.stdout)

    def test_only_open_sizes_change(self) -> None:
        free, fixed = read_case(write_case(self.folder / "free")), read_case(write_case(self.folder / "fixed", 1))
        np.testing.assert_array_equal(batched(free, 16).inputs["x"], np.repeat(X, 16, 0))
        self.assertEqual(
            [(each.open_shapes, each.flags) for each in at_run_time(free)], [({"x": "Nx4"}, ["--dim", "N=1..16"])]
        )
        self.assertIsNone(batched(fixed, 16))
        self.assertEqual(list(at_run_time(fixed)), [])

    def test_rows_add_up_only_in_one_setting(self) -> None:
        for setting, name in (("old", "a"), ("new", "b"), ("new", "c")):
            add_results(self.results, "onnx", Section(setting, {name: Row()}))
        add_results(self.results, "onnx", Section("new", failures={"c": "it broke"}))
        self.assertEqual(read_results(self.results), {"onnx": Section("new", {"b": Row()}, {"c": "it broke"})})

    def test_the_ratio_is_to_each_models_fastest_peer(self) -> None:
        rows = {"a": Row({"Ingot": 10, "P": 20, "Q": 50}, floor_us=5), "b|c": Row({"Ingot": 10, "P": 90, "Q": 80})}
        page = with_tables("x\n<!-- results: onnx -->\nold\n<!-- end -->\ny", {"onnx": Section("here", rows)})
        self.assertIn("| `a` | 10.00 | 20.00 | 50.00 | 2.00 | 50% |\n| `b/c` | 10.00 | 90.00 | 80.00 | 8.00 |  |", page)
        self.assertIn("**4.00**", page)
        self.assertNotIn("old", page)

    def test_the_page_shows_the_kept_results(self) -> None:
        page = RESULTS.with_suffix(".md").read_text()
        self.assertEqual(with_tables(page, read_results(RESULTS)), page)

    def test_wrong_usage(self) -> None:
        for arguments in (["--threads", "1"], ["--roll", "--gemm"], ["--gemm", "x.onnx"], ["--only", "("]):
            self.assertEqual(bench(*arguments).returncode, 2, arguments)


if __name__ == "__main__":
    unittest.main()
