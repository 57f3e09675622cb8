"""The README's runner finds each form of command, and fails with any of them."""

import tempfile
import unittest
from pathlib import Path

from readme import Command, commands_in, run_script, script_for

PAGE = """Prose such as `ingot prose` is not run.

```console
$ ingot one \\
  --json
ingot's output
```

```cpp
int main();
```

| To | Run |
|---|---|
| Two | `ingot two`, then `--ops FILE` |
| Serve until Ctrl-C | `./dev serve` |
| [A page](page.md) | `ingot named` |
"""


class Runner(unittest.TestCase):
    def status_of(self, page, *passed):
        with tempfile.TemporaryDirectory() as folder:
            return run_script(script_for(list(commands_in(page)), list(passed)), Path(folder))

    def test_it_finds_commands(self):
        expected = [Command("ingot one    --json"), Command("ingot two"), Command("./dev serve", is_server=True)]
        self.assertEqual(list(commands_in(PAGE)), expected)
        self.assertRaisesRegex(ValueError, "may hold commands", list, commands_in("```\ningot run\n```"))

    def test_any_failure_counts(self):
        for block in ("sh\nfalse\ntrue", "sh\nfalse && true", "sh\nfalse | cat", "console\n$ false # Until Ctrl-C"):
            self.assertNotEqual(self.status_of(f"```{block}\n```"), 0, block)
        self.assertEqual(self.status_of("```console\n$ false  # Comment\n```", "false"), 0)

    def test_a_server_runs_beside_later_commands(self):
        self.assertEqual(self.status_of("```sh\ntouch up; echo http://; sleep 600  # Until Ctrl-C\ntest -f up\n```"), 0)
