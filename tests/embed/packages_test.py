"""--package. CMake and arduino-builder are the real ones; projects/firmware stands in for Zephyr and ESP-IDF."""

import unittest
from pathlib import Path

from support import CORTEX_M4, DIGITS, GESTURES, PROJECTS, SAMPLES, FolderTest, build, compile_model, emulate, run

FOR_THE_SAMPLE = ("--name=gestures", "--self-test", "--arena-section=.arena")


class Packages(FolderTest):
    def package(self, kind: str, *flags: str) -> Path:
        compile_model(GESTURES, self.folder / "libraries" / "gestures", "--package", kind, *FOR_THE_SAMPLE, *flags)
        return self.folder / "libraries" / "gestures"

    def test_cmake_as_a_subdirectory(self) -> None:
        self.expect_gestures("-DWAY=subdirectory", f"-DPACKAGE={self.package('cmake', '--target=cortex-m4')}")

    def test_cmake_installed(self) -> None:
        build(self.package("cmake", "--target=cortex-m4"), self.folder / "alone", *CORTEX_M4)
        run("cmake", "--install", self.folder / "alone", "--prefix", self.folder / "prefix")
        self.expect_gestures("-DWAY=installed", f"-Dgestures_DIR={self.folder}/prefix/lib/cmake/gestures")

    def test_cmake_passes_the_targets_flags(self) -> None:
        package = self.package("cmake", "--target=avx2", "--threads=2")
        run("cmake", "-S", package, "-B", self.folder / "build", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON")
        commands = (self.folder / "build" / "compile_commands.json").read_text()
        self.assertRegex(commands, r"-O2 -mavx2 -mfma .*gestures\.cpp")
        self.assertIn("gestures_pool.cpp", commands)

    def test_zephyr(self) -> None:
        package = self.package("zephyr")
        self.assertIn("cmake: zephyr\n  kconfig: zephyr/Kconfig\n", (package / "zephyr" / "module.yml").read_text())
        self.assertIn("config INGOT_GESTURES\n", (package / "zephyr" / "Kconfig").read_text())
        self.expect_gestures("-DWAY=zephyr", f"-DPACKAGE={package}")

    def test_esp_idf(self) -> None:
        package = self.package("esp-idf")
        self.assertIn("--target rv32", (package / "gestures.h").read_text())
        self.expect_gestures("-DWAY=esp-idf", f"-DPACKAGE={package}")

    def build_sketch(self, package: Path, standard: str, status: int = 0) -> str:
        built = self.folder / standard
        built.mkdir()
        return run(
            *("arduino-builder", "-hardware", "/usr/share/arduino-builder", "-hardware", PROJECTS / "arduino"),
            *("-tools", built, "-libraries", package.parent, "-fqbn", "test:arm:qemu", "-build-path", built),
            *("-prefs", f"standard={standard}", "-prefs", f"sample={SAMPLES / 'gestures'}"),
            package / "examples" / "time_a_call" / "time_a_call.ino",
            status=status,
        )

    def test_arduino(self) -> None:
        package = self.package("arduino")
        self.assertNotIn("WARNING", self.build_sketch(package, "gnu++17"))
        self.assertIn(" microseconds\n", emulate(self.folder / "gnu++17" / "sketch.elf"))
        self.assertIn("-std=gnu++17 or later", self.build_sketch(package, "gnu++11", status=1))

    def test_arduino_drops_sources_that_it_would_still_build(self) -> None:
        package = self.package("arduino")
        compile_model(GESTURES, package, "--package=arduino", "--name=gestures")
        self.assertEqual(
            sorted(path.name for path in package.glob("src/*.cpp")), ["gestures.cpp", "gestures_weights.cpp"]
        )

    def test_the_users_own_build_file_is_kept(self) -> None:
        (self.folder / "CMakeLists.txt").write_text("project(mine)\n")
        self.assertIn("would replace", compile_model(DIGITS, self.folder, "--package=cmake", status=1))
        self.assertEqual([path.read_text() for path in self.folder.iterdir()], ["project(mine)\n"])

    def test_wrong_usage_is_named(self) -> None:
        self.assertIn("did you mean 'esp-idf'", compile_model(DIGITS, self.folder, "--package=espidf", status=2))
        for flag in ("--target=cuda", "--threads=2"):
            self.assertIn("is for firmware", compile_model(DIGITS, self.folder, "--package=zephyr", flag, status=2))


if __name__ == "__main__":
    unittest.main()
