"""Installs what `./dev package` has built, away from the checkout, and does the main job with each.

The Debian package is really installed and then removed, through `sudo` unless this is root. INSTALL_FROM_GIT=1 also has
pip build everything from the last commit, with plain CMake's compiler, into the environment build/from-git.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import numpy as np
import onnx.parser

from common import APT_GET, DIGITS, ROOT, write_digits

SNAKE = """<ir_version: 10, opset_import: ["": 21, "com.example": 1]>
m (float[3] x) => (float[3] y) { y = com.example.Snake (x) }"""
PYTHON_JOB = """import ingot, numpy
model = ingot.compile("model.onnx")
numpy.testing.assert_allclose(model(**numpy.load("in.npz")), numpy.load("out.npz")["probabilities"], atol=1e-5)
model.save("saved")"""
# What docs/getting-started.md lists, and what that brings along.
LIBRARIES = {"archive", "c", "gcc_s", "m", "stdc++", "z", "zstd"}


def package(pattern):
    (path,) = (ROOT / "build" / "packages").glob(pattern)
    return path


def pretend_missing(program, library):
    """Has the program ask for a version of the library that no system has."""
    program.write_bytes(program.read_bytes().replace(library.encode(), library[:-1].encode() + b"x"))


class Installed(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(suffix=" é")))
        write_digits(self.folder)
        for name in ("main.cpp", "images.h", "held_out.txt", "../custom/snake.cpp"):
            shutil.copy(DIGITS / name, self.folder)
        onnx.save(onnx.parser.parse_model(SNAKE), self.folder / "snake.onnx")
        x = np.float32([-1, 0.5, 2])
        np.savez(self.folder / "x.npz", x=x)
        np.savez(self.folder / "y.npz", y=x + np.sin(x) ** 2)

    def run_program(self, *command, status=0):
        environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        done = subprocess.run(command, cwd=self.folder, env=environment, capture_output=True, text=True, check=False)
        self.assertEqual(done.returncode, status, f"{command}\n{done.stdout}{done.stderr}")
        return done.stderr if status else done.stdout

    def do_main_job(self, prefix):
        ingot = prefix / "bin" / "ingot"
        self.run_program(ingot, "compile", "model.onnx", "-o", "out", "--name", "digits")
        self.run_program("c++", "-std=c++17", "-Iout", "main.cpp", *self.folder.glob("out/*.cpp"), "-o", "classify")
        self.assertIn("194 of 200", self.run_program("./classify", "held_out.txt"))
        self.run_program(ingot, "verify", "snake.onnx", "--ops=snake.cpp", "--inputs=x.npz", "--expected=y.npz")
        self.run_program("c++", "-std=c++17", "-fsyntax-only", "-I", prefix / "include", "snake.cpp")
        self.assertEqual((prefix / "share/man/man1/ingot.1").read_text(), self.run_program(ingot, "manual"))
        for path in ("bash-completion/completions/ingot", "fish/vendor_completions.d/ingot.fish", "zsh/*/_ingot"):
            self.assertEqual(len(list(prefix.glob(f"share/{path}"))), 1, path)
        for program in (ingot, ingot.with_name("ingot-clang")):
            self.assertNotIn(str(ROOT), self.run_program("readelf", "--dynamic", program))
        for name in ("IngotConfig.cmake", "IngotAddModel.cmake"):
            self.assertNotIn(str(ROOT), (prefix / "share/cmake/Ingot" / name).read_text())

    def do_jobs_after_pip(self, environment, requirement):
        self.run_program(sys.executable, "-m", "venv", "--clear", environment)
        self.run_program(environment / "bin" / "pip", "install", "--no-compile", requirement)
        self.do_main_job(environment)
        self.run_program(environment / "bin" / "python", "-c", PYTHON_JOB)
        self.assertTrue((self.folder / "saved" / "model.h").is_file())

    def test_cmake_install_can_be_moved(self):
        self.run_program("cmake", "--install", ROOT / "build", "--prefix", self.folder / "first")
        self.do_main_job((self.folder / "first").rename(self.folder / "second"))

    def test_archive(self):
        self.run_program("tar", "xf", package("*.tar.gz"))
        (prefix,) = self.folder.glob("ingot-*")
        self.do_main_job(prefix)
        needed = re.findall(r"NEEDED +lib(\S+)\.so", self.run_program("objdump", "-p", prefix / "bin" / "ingot"))
        self.assertIn("c", needed)
        self.assertLessEqual(set(needed), LIBRARIES)

        pretend_missing(prefix / "bin" / "ingot-clang", "libclang-cpp.so.19.1")
        self.run_program(prefix / "bin" / "ingot", "inspect", "model.onnx")
        refusal = self.run_program(prefix / "bin" / "ingot", "inspect", "snake.onnx", "--ops", "snake.cpp", status=1)
        self.assertIn("apt install libclang-cpp19", refusal)

    def test_debian_package(self):
        self.assertFalse(Path("/usr/bin/ingot").exists(), "this test would replace the Ingot that is installed")
        needs = self.run_program("dpkg-deb", "--field", package("*.deb"), "Depends")
        for name in ("c++-compiler", "libarchive13", "libclang-common-19-dev", "libclang-cpp19", "libllvm19"):
            self.assertIn(name, needs)
        self.run_program(*APT_GET, "install", "--no-install-recommends", package("*.deb"))
        self.addCleanup(self.run_program, *APT_GET, "purge", "ingot")
        self.do_main_job(Path("/usr"))
        completer = self.run_program("zsh", "-fc", "autoload compinit; compinit -Du; echo $_comps[ingot]")
        self.assertEqual(completer, "_ingot\n")

    def test_wheel(self):
        environment = self.folder / "venv"
        self.do_jobs_after_pip(environment, package("*.whl"))
        pretend_missing(environment / "bin" / "ingot", "libarchive.so.13")
        self.assertIn("apt install libarchive13", self.run_program("venv/bin/python", "-c", PYTHON_JOB, status=1))

    @unittest.skipUnless(os.environ.get("INSTALL_FROM_GIT"), "it builds the whole compiler")
    def test_git_url(self):
        self.do_jobs_after_pip(ROOT / "build" / "from-git", f"git+{ROOT.as_uri()}")
