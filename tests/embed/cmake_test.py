"""find_package(Ingot) and ingot_add_model, from a copy of Ingot that was installed and then moved."""

import json
import shutil
import subprocess
import unittest
from pathlib import Path

import numpy as np
import onnx
import onnx.parser

from support import BUILD, DIGITS, PROJECTS, SAMPLES, FolderTest, awkward_folder, build, compile_model, run

OPERATOR = '#include <ingot/op.h>\n{}\nINGOT_OP("Shift") float shift(float x) {{ return x + kAmount; }}\n'


def save_model(path: Path, operator: str, weights: list[float]) -> None:
    model = onnx.parser.parse_model(
        '<ir_version: 10, opset_import: ["": 20, "com.example": 1]>'
        f"g (float[2] x) => (float[2] y) {{ p = {operator}(x, w)  y = com.example.Shift(p) }}"
    )
    model.graph.initializer.append(onnx.numpy_helper.from_array(np.float32(weights), "w"))
    path.with_name("the weights (1).bin").unlink(missing_ok=True)
    onnx.save(model, path, save_as_external_data=True, location="the weights (1).bin", size_threshold=0)


class AddModel(FolderTest):
    @classmethod
    def setUpClass(cls) -> None:
        root = Path(cls.enterClassContext(awkward_folder()))
        run("cmake", "--install", BUILD, "--prefix", root / "first")
        cls.prefix = (root / "first").rename(root / "moved")
        cls.found = f"-DCMAKE_PREFIX_PATH={cls.prefix}"

    def test_two_models_are_called_from_c(self) -> None:
        build(PROJECTS / "two_models", self.folder, self.found)
        said = run(self.folder / "two_models", SAMPLES / "digits" / "held_out.txt")
        self.assertEqual(said, "label 6, guess 6\nself-test 0\nshort 6, other 4\n")

    def test_cross_compiling(self) -> None:
        self.expect_gestures(f"-DIngot_DIR={self.prefix}/share/cmake/Ingot", "-DWAY=add_model")

    @unittest.skipUnless(shutil.which("nvcc"), "the CUDA toolkit is not installed")
    def test_cuda(self) -> None:
        package = self.folder / "package"
        compile_model(DIGITS, package, "--name=digits", "--target=cuda", "--package=cmake", "--weights=external")
        build(PROJECTS / "cuda", self.folder / "build", self.found, f"-DPACKAGE={package}")
        self.assertIn(" T policy_run\n", run("nm", self.folder / "build" / "balance"))

    def check_rebuilds(self, generator: str) -> None:
        source, built = shutil.copytree(PROJECTS / "changing", self.folder / "source"), self.folder / "build"
        model, operator, header = source / "my model.onnx", source / "ops.cpp", source / "größe.h"

        def expect(answer: str, *, compiles: bool = True) -> None:
            log = run("cmake", "--build", built)
            self.assertEqual(("Compiling the model" in log, "Building" in log), (compiles, compiles), log)
            self.assertEqual(run(built / "changing"), answer + "\n")
            if compiles:
                expect(answer, compiles=False)

        save_model(model, "Mul", [2, 3])
        header.write_text("constexpr float kAmount = 100;\n")
        operator.write_text(OPERATOR.format('#include "größe.h"'))
        run("cmake", "-S", source, "-B", built, "-G", generator, self.found)
        expect("102 130")
        (source / "CMakeLists.txt").touch()
        expect("102 130", compiles=False)
        (source / "the weights (1).bin").write_bytes(np.float32([4, 5]).tobytes())
        expect("104 150")
        header.write_text("constexpr float kAmount = 200;\n")
        expect("204 250")
        header.unlink()
        operator.write_text(OPERATOR.format("constexpr float kAmount = 300;"))
        expect("304 350")
        save_model(model, "Add", [4, 5])
        expect("305 315")
        (self.prefix / "bin" / "ingot").touch()
        expect("305 315")

    def test_ninja_rebuilds_after_each_change_and_not_otherwise(self) -> None:
        self.check_rebuilds("Ninja")

    def test_make_rebuilds_after_each_change_and_not_otherwise(self) -> None:
        self.check_rebuilds("Unix Makefiles")

    def test_mistakes_stop_the_configuration(self) -> None:
        for call, message in {
            "m": "MODEL is missing",
            "m MODEL m.onnx --dim batch=1": "go after OPTIONS",
            "features MODEL m.onnx": "features.h would hide",
            "m MODEL m.onnx TARGET avx3": "unknown target",
            "m MODEL m.onnx TARGET cuda": "needs CUDA",
            "m MODEL m.onnx OPTIONS --package cmake": "cannot be among",
        }.items():
            (self.folder / "CMakeLists.txt").write_text(
                f"cmake_minimum_required(VERSION 3.20)\nproject(p CXX)\nfind_package(Ingot)\ningot_add_model({call})\n"
            )
            said = run("cmake", "-S", self.folder, "-B", self.folder / "build", self.found, status=1)
            self.assertIn(message, " ".join(said.split()))


class DryRun(FolderTest):
    def test_it_lists_what_a_compile_writes(self) -> None:
        for k, options in enumerate(
            (
                "--target=avx512,avx2 --threads=2 --weights=external",
                "--target=avx512,avx2,portable --grad=output_*",
                "--target=cortex-m4 --self-test --arena-section=.fast",
                "--target=cuda",
            )
        ):
            folder = self.folder / str(k)
            listed = json.loads(compile_model(DIGITS, folder, "--dry-run", *options.split()))["files"]
            compile_model(DIGITS, folder, *options.split())
            self.assertCountEqual(listed, [path.name for path in folder.iterdir()], options)


class Depfile(FolderTest):
    def test_plain_make_reads_it(self) -> None:
        model = Path(shutil.copy(DIGITS, self.folder / "a $b #c: d.onnx"))
        run(BUILD / "ingot", "compile", model.name, "-o", "out", "--name=m", "--depfile=m.d", folder=self.folder)
        (self.folder / "Makefile").write_text("out/m.h:\n\tfalse\ninclude m.d\n")

        def is_current() -> bool:
            return subprocess.run(["make", "-q", "out/m.h"], cwd=self.folder, check=False).returncode == 0

        self.assertTrue(is_current())
        model.touch()
        self.assertFalse(is_current())

    def test_a_path_that_make_cannot_take_is_refused(self) -> None:
        model = Path(shutil.copy(DIGITS, self.folder / "a\nb.onnx"))
        said = compile_model(model, self.folder / "out", "--depfile", self.folder / "m.d", status=1)
        self.assertIn("no control character", said)
        self.assertFalse((self.folder / "out").exists())


if __name__ == "__main__":
    unittest.main()
