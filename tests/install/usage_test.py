"""Completion in the real shells, and the manual page, against what --help says. INGOT names the program."""

import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

import pexpect

INGOT = Path(os.environ["INGOT"]).resolve()
SHELLS = {
    "bash": ("bash --norc --noprofile", "source ./script"),
    "zsh": ("zsh -f", "autoload compinit; compinit -Du; source ./script"),
    "zsh from fpath": ("zsh -f", "fpath+=$PWD/functions; autoload compinit; compinit -Du"),
}
# What is typed before Tab, and the last word after it.
COMPLETIONS = {
    "insp": "inspect",
    "--vers": "--version",
    "compile m --targ": "--target",
    "compile m --target por": "portable",
    "run m --target=cortex-m5": "--target=cortex-m55",
    "opt m --pass fuse-ro": "fuse-roll",
    "bench m --disable-pass dead-code --disable-pass wino": "winograd",
    "compile my": "my model.onnx",
    "verify m --inputs my": "my model.onnx",
    "compile m -o ou": "output",
    "compile m --name my": "my",
    "audit ou": "output",
    "audit m --target por": "portable",
    "completion z": "zsh",
}


def output_of(*command, **options):
    return subprocess.run(command, capture_output=True, text=True, check=True, **options).stdout


def flags_by_command():
    commands = re.findall(r"(?m)^  (\w+) ", output_of(INGOT, "--help").partition("Commands:")[2].partition("\n\n")[0])
    listed = {command: re.findall(r"(?m)^  (-\S+)", output_of(INGOT, command, "--help")) for command in commands}
    return {command: set(re.findall(r"-[-\w]+", " ".join(flags))) for command, flags in listed.items()}


class Usage(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        for name in ("functions", "output"):
            (self.folder / name).mkdir()
        for name in ("my model.onnx", "ours.txt"):
            (self.folder / name).touch()

    def test_tab_in_bash_and_zsh(self):
        for name, (command, loading) in SHELLS.items():
            for path in ("script", "functions/_ingot"):
                (self.folder / path).write_text(output_of(INGOT, "completion", command.split()[0]))
            environment = {**os.environ, "TERM": "dumb", "HISTFILE": ""}
            with pexpect.spawn(command, cwd=self.folder, env=environment, encoding="utf-8", timeout=120) as shell:
                shell.sendline(loading + '; ingot() { echo "got"="${@: -1}"; }; echo "got"=ready')
                shell.expect("got=ready")
                for typed, expected in COMPLETIONS.items():
                    shell.sendline(f"ingot {typed}\t")
                    shell.expect(r"got=(.*?)[/=]?\r")
                    self.assertEqual(shell.match[1], expected, f"{name}: {typed}")

    def offered_by_fish(self, typed):
        (self.folder / "script").write_text(output_of(INGOT, "completion", "fish"))
        program = "function ingot; end; source ./script; for line in $argv; complete -C $line; echo ==; end"
        text = output_of("fish", "--no-config", "-c", program, *(f"ingot {each}" for each in typed), cwd=self.folder)
        return [[line.split("\t")[0].rstrip("/") for line in part.splitlines()] for part in text.split("==\n")[:-1]]

    def test_tab_in_fish(self):
        for (typed, expected), offered in zip(COMPLETIONS.items(), self.offered_by_fish(COMPLETIONS), strict=True):
            self.assertEqual(offered or [typed.split()[-1]], [expected], typed)

    def test_every_flag_is_completed(self):
        flags = flags_by_command()
        for command, offered in zip(flags, self.offered_by_fish(f"{each} -" for each in flags), strict=True):
            self.assertEqual(set(offered), flags[command], command)

    def test_the_manual_has_every_command_and_flag(self):
        command = ["groff", "-man", "-Tascii", "-P-cbou", "-ww"]
        done = subprocess.run(command, input=output_of(INGOT, "manual"), capture_output=True, text=True, check=True)
        self.assertEqual(done.stderr, "")
        flags = flags_by_command()
        self.assertIn("--target", flags["compile"])
        for name, own in flags.items():
            self.assertIn(f"\n   {name}\n", done.stdout)
            self.assertLessEqual(own, set(re.findall(r"-[-\w]+", done.stdout)))
