"""A full disk or a signal leaves the earlier output whole, and no temporary file."""

import os
import resource
import signal
import stat
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from onnx import helper, numpy_helper
from onnx.external_data_helper import set_external_data

from support import INGOT, SAMPLES, FolderTest, model_of, port

DIGITS = SAMPLES / "digits" / "model.onnx"
SIGNALS = [signal.SIGINT, signal.SIGTERM, signal.SIGHUP]
SPREAD = b'ingot-ir 1 input %x: f32[1] "x" %y: f32[100000] = view %x[0] output %y "y"'


def limit_files_to(size: int) -> Callable[[], None]:
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


def wait_until(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def is_running(process: int) -> bool:
    try:
        return ") Z " not in Path(f"/proc/{process}/stat").read_text()
    except (FileNotFoundError, ProcessLookupError):
        return False


class Outputs(FolderTest):
    def snapshot(self) -> dict[Path, bytes | None]:
        paths = [*self.folder.rglob("*"), *self.scratch.rglob("*")]
        return {path: path.read_bytes() if path.is_file() else None for path in paths}

    def expect_no_change(self, *words: object, room: int) -> None:
        before = self.snapshot()
        self.assertIn("File too large", self.ingot(*words, status=1, preexec_fn=limit_files_to(room)))
        self.assertEqual(self.snapshot(), before)

    def start(self, *words: object, ignored: signal.Signals | None = None) -> "subprocess.Popen[bytes]":
        def prepare() -> None:
            for each in SIGNALS:
                signal.signal(each, signal.SIG_IGN if each == ignored else signal.SIG_DFL)

        command = [INGOT, *map(str, words)]
        process = self.enterContext(
            subprocess.Popen(command, stdout=subprocess.DEVNULL, preexec_fn=prepare, **self.settings)
        )
        self.addCleanup(process.kill)
        return process

    def test_a_full_disk_at_any_file_of_a_compile(self) -> None:
        for k, package in enumerate([(), ("--package=arduino",), ("--weights=external", "--depfile=rule.d")]):
            words = ("compile", DIGITS, "--target=portable", *package)
            self.ingot(*words, "-o", f"new{k}")
            self.ingot(*words, "-o", f"old{k}", "-O0", "--self-test")
            for path in filter(Path.is_file, (self.folder / f"new{k}").rglob("*")):
                self.expect_no_change(*words, "-o", f"old{k}", room=path.stat().st_size - 1)

    def test_a_depfile_that_cannot_be_written_stops_the_sources(self) -> None:
        self.ingot("compile", DIGITS, "-o", "out", "-O0")
        before = self.snapshot()
        for depfile in ["absent/rule.d", "/dev/full", "out"]:
            self.ingot("compile", DIGITS, "-o", "out", "--depfile", depfile, status=1)
            self.assertEqual(self.snapshot(), before)

    def test_a_full_disk_in_the_other_commands(self) -> None:
        spread = self.write("spread.ir", SPREAD)
        node = helper.make_node("Unknown", ["x"], ["y"], domain="com.example")
        unknown = self.write("unknown.onnx", model_of(helper.make_graph([node], "g", [port("x")], [port("y")])))
        self.expect_no_change("stub", unknown, "-o", "stub.cpp", room=50)
        self.expect_no_change("report", spread, "-o", self.write("page.html", b"earlier"), room=20_000)
        self.ingot("module", spread, "--target=cuda", "-o", "module", "-O0")
        self.expect_no_change("module", DIGITS, "--name=spread", "--target=cuda", "-o", "module", room=20_000)
        self.ingot("inspect", spread, "--dump-ir=dumps")
        self.expect_no_change("inspect", DIGITS, "--dump-ir=dumps", room=1000)
        np.save(self.folder / "x.npy", np.ones(1, "f"))
        # The numbers fit, but not with the archive around them.
        outputs = self.write("y.npz", b"earlier")
        self.expect_no_change("run", spread, "--target=portable", "--inputs=x.npy", "--outputs", outputs, room=400_100)

    def test_a_signal_while_the_files_are_written(self) -> None:
        self.ingot("compile", DIGITS, "-o", "out", "-O0", "--self-test")
        os.mkfifo(self.folder / "pipe")  # Opening it holds the compile up after the last source.
        before = self.snapshot()
        for each in SIGNALS:
            process = self.start("compile", DIGITS, "-o", "out", "--depfile=pipe")
            wait_until(lambda: len(list(self.folder.glob("out/.ingot-*/*"))) == 4)
            self.assertEqual(stat.S_IMODE(next(self.folder.glob("out/.ingot-*")).stat().st_mode), 0o700)
            process.send_signal(each)
            self.assertEqual(process.wait(120), -each)
            self.assertEqual(self.snapshot(), before)

    def test_a_signal_that_is_ignored_stays_so(self) -> None:
        os.mkfifo(self.folder / "pipe")
        process = self.start("compile", DIGITS, "-o", "out", "--depfile=pipe", ignored=signal.SIGHUP)
        wait_until(lambda: list(self.folder.glob("out/.ingot-*/*")))
        process.send_signal(signal.SIGHUP)
        self.assertIn("model.onnx", self.call("cat", "pipe"))
        self.assertEqual(process.wait(120), 0)

    def test_a_signal_during_a_build_ends_the_compiler_too(self) -> None:
        slow, noted = self.folder / "slow", self.folder / "pid"
        slow.write_text("#!/bin/sh\necho $$ >draft && mv draft pid && exec sleep 200\n")
        slow.chmod(0o755)
        for each, command in zip(SIGNALS, [["verify"], ["bench"], ["module", "-o", "out"]], strict=True):
            process = self.start(*command, DIGITS, "--cxx", slow)
            wait_until(noted.exists)
            self.assertEqual({stat.S_IMODE(path.stat().st_mode) for path in self.scratch.iterdir()}, {0o700})
            process.send_signal(each)
            self.assertEqual(process.wait(120), -each)
            self.assertEqual(list(self.scratch.iterdir()), [])
            wait_until(lambda: not is_running(int(noted.read_text())))
            noted.unlink()

    def test_a_named_file_keeps_its_link_and_its_permissions(self) -> None:
        page = self.folder / self.write("page.html", b"earlier")
        page.chmod(0o600)
        (self.folder / "link.html").symlink_to(page)
        self.ingot("report", DIGITS, "-o", "link.html")
        self.assertEqual(stat.S_IMODE(page.stat().st_mode), 0o600)
        self.assertEqual(self.ingot("report", DIGITS, "-o", "/dev/stdout"), page.read_text() + "/dev/stdout\n")

    def test_what_the_model_is_read_from_is_not_replaced(self) -> None:
        weight = numpy_helper.from_array(np.ones(2, "f"), "w")
        set_external_data(weight, self.write("net.weights", weight.raw_data))
        weight.ClearField("raw_data")
        graph = helper.make_graph([helper.make_node("Add", ["x", "w"], ["y"])], "g", [port("x")], [port("y")], [weight])
        model = self.write("net.onnx", model_of(graph))
        before = self.snapshot()
        self.assertIn("would replace", self.ingot("compile", model, "-o", ".", "--weights=external", status=1))
        self.assertIn("would replace", self.ingot("compile", model, "-o", ".", "--depfile", model, status=1))
        self.assertIn("would replace", self.ingot("report", model, "-o", "net.weights", status=1))
        self.assertIn("both called", self.ingot("compile", model, "-o", ".", "--depfile", "./net.h", status=1))
        self.assertEqual(self.snapshot(), before)

    def test_a_dump_that_is_read_is_not_removed(self) -> None:
        self.ingot("inspect", DIGITS, "--dump-ir", ".")
        before = self.snapshot()
        self.assertIn("would replace", self.ingot("inspect", "00-read.ir", "--dump-ir", ".", status=1))
        self.assertEqual(self.snapshot(), before)

    def test_a_full_standard_output_is_an_error(self) -> None:
        said = self.call("sh", "-c", '"$0" inspect "$1" >/dev/full', INGOT, DIGITS, status=1)
        self.assertIn("ingot: error: cannot write to standard output", said)
