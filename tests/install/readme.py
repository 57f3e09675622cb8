"""Runs every command that README.md shows, in order, in one shell.

Those are `sh` and `python` blocks, the lines of `console` blocks that start with `$ `, and the code spans in tables
that are one of PROGRAMS with arguments. A command with "Ctrl-C" in its line or row is a server: it runs until the end,
and the next command waits for it to print its address.

The folder mirrors the checkout, and also has model.onnx, model.tflite, in.npz and out.npz. Ingot is there only once the
README has installed it, and the Debian package is removed again at the end.
"""

import argparse
import contextlib
import os
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from markdown_it import MarkdownIt
from markdown_it.token import Token

from common import APT_GET, ROOT, write_digits

PROGRAMS = ("./dev", "build/ingot", "cmake", "cpack", "curl", "ingot", "man", "pip", "python", "source", "sudo")
NOT_COMMANDS = ("c", "cmake", "cpp", "json", "text")
PRELUDE = """set -eo pipefail
sudo() { if ((EUID == 0)); then "$@"; else command sudo "$@"; fi; }
serve() {
  : >"$start/server.log"
  eval "$1" >"$start/server.log" 2>&1 &
  until grep http:// "$start/server.log"; do
    kill -0 $! 2>/dev/null || { cat "$start/server.log"; return 1; }
    sleep 0.2
  done
}
start=$PWD
"""


@dataclass(frozen=True)
class Command:
    text: str
    is_server: bool = False


def commands_in_block(block: Token) -> Iterator[Command]:
    if block.info == "python":
        yield Command(f"python -c {shlex.quote(block.content)}")
    elif block.info in ("sh", "console"):
        for line in block.content.replace("\\\n", " ").splitlines():
            if line.startswith("$ ") if block.info == "console" else line.partition("#")[0].strip():
                yield Command(line.removeprefix("$ "), "Ctrl-C" in line)
    elif block.info not in NOT_COMMANDS:
        raise ValueError(f"a block of '{block.info}' may hold commands; mark it sh, console, python or text")


def commands_in_row(row: list[Token]) -> Iterator[Command]:
    # A row that describes a page names commands, rather than shows them.
    if row and row[0].type != "link_open":
        is_server = any("Ctrl-C" in part.content for part in row)
        spans = (part.content for part in row if part.type == "code_inline")
        yield from (Command(span, is_server) for span in spans if " " in span and span.split()[0] in PROGRAMS)


def commands_in(markdown: str) -> Iterator[Command]:
    row: list[Token] = []
    for token in MarkdownIt().enable("table").parse(markdown):
        if token.type in ("fence", "code_block"):
            yield from commands_in_block(token)
        elif token.type == "tr_open":
            row = []
        elif token.type == "inline":
            row += token.children or []
        elif token.type == "tr_close":
            yield from commands_in_row(row)


def script_for(commands: list[Command], passed: list[str]) -> str:
    lines = [PRELUDE]
    for command in commands:
        lines.append(f"echo {shlex.quote('== README: ' + command.text)}")
        if command.text.partition("#")[0].strip() in passed:
            lines.append("echo That has passed earlier in this run.")
        elif command.is_server:
            lines.append(f"serve {shlex.quote(command.text)}")
        else:
            # `set -e` passes over a failure inside a list joined by &&.
            lines += [command.text, "(($? == 0))"]
    return "\n".join(lines)


def mirror_checkout(folder: Path) -> None:
    tracked = subprocess.check_output(["git", "ls-tree", "--name-only", "HEAD"], cwd=ROOT, text=True)
    for name in {*tracked.splitlines(), "build"} - {"dev"}:
        (folder / name).symlink_to(ROOT / name)
    (folder / "dev").write_text(f'#!/bin/sh\nexec {shlex.quote(str(ROOT / "dev"))} "$@"\n')
    (folder / "dev").chmod(0o755)
    write_digits(folder)
    shutil.copy(ROOT / "samples" / "gestures" / "model.tflite", folder)


def run_script(script: str, folder: Path) -> int:
    environment = {**os.environ, "PYTHONPATH": ""}
    had_package = Path("/usr/bin/ingot").exists()
    shell = subprocess.Popen(
        ["bash", "-c", script], cwd=folder, env=environment, stdin=subprocess.DEVNULL, process_group=0
    )
    try:
        return shell.wait()
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(shell.pid, signal.SIGTERM)
        if not had_package and Path("/usr/bin/ingot").exists():
            subprocess.run([*APT_GET, "purge", "ingot"], check=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("page", nargs="?", type=Path, default=ROOT / "README.md")
    parser.add_argument("--passed", action="append", default=[], metavar="COMMAND", help="need not run again")
    parser.add_argument("--list", action="store_true", help="only print the commands")
    arguments = parser.parse_args()
    commands = list(commands_in(arguments.page.read_text()))
    if arguments.list:
        print(*(command.text for command in commands), sep="\n")
        return 0
    with tempfile.TemporaryDirectory() as folder:
        mirror_checkout(Path(folder))
        return run_script(script_for(commands, arguments.passed), Path(folder))


if __name__ == "__main__":
    sys.exit(main())
