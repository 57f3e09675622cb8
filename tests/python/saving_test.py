"""A save that fails or is interrupted leaves one whole set of files."""

import os
import resource
import signal
from pathlib import Path
from unittest import mock

from support import Test, build

DOUBLE = "m (float[2] x) => (float[2] y) { y = Add (x, x) }"


class Saving(Test):
    @classmethod
    def setUpClass(cls):
        # CUDA needs no build, and has other files.
        cls.earlier, cls.later = build(DOUBLE, target="cuda"), build(DOUBLE)

    def files(self):
        return {path.name: path.read_bytes() for path in self.folder.iterdir()}

    def test_a_full_disk(self):
        self.earlier.save(self.folder)
        before, limits = self.files(), resource.getrlimit(resource.RLIMIT_FSIZE)
        resource.setrlimit(resource.RLIMIT_FSIZE, (5000, limits[1]))
        try:
            self.assertRaisesRegex(OSError, "too large", self.later.save, self.folder)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        self.assertEqual(self.files(), before)

    def save_with(self, trouble):
        """The trouble comes when some new files are in place, and some are not."""
        replace = Path.replace

        def troubled(start, end):
            if end == self.folder / "model.so":
                trouble()
            return replace(start, end)

        with mock.patch.object(Path, "replace", troubled):
            self.later.save(self.folder)

    def test_a_move_that_fails(self):
        self.earlier.save(self.folder)
        before = self.files()
        self.assertRaises(OSError, self.save_with, mock.Mock(side_effect=OSError))
        self.assertEqual(self.files(), before)

    def test_a_signal_waits_for_the_end(self):
        whole = {path.name: path.read_bytes() for path in self.later.save(self.folder)}
        for each in (signal.SIGINT, signal.SIGTERM):
            self.earlier.save(self.folder)
            self.addCleanup(signal.signal, each, signal.signal(each, signal.default_int_handler))
            self.assertRaises(KeyboardInterrupt, self.save_with, lambda each=each: os.kill(os.getpid(), each))
            self.assertEqual(self.files(), whole)
