# shellcheck shell=bash
# Builds the compiler, its tests and its packages.

# Options stay as they were last set, so going from one command to another rebuilds nothing twice. Clang builds Ingot
# in half the time that GCC takes.
configure() {
  install_packages "${BUILD_PACKAGES[@]}"
  cmake -S . -B build -G Ninja -DCMAKE_BUILD_TYPE=Release -DCMAKE_CXX_COMPILER=clang++-19 --log-level=WARNING "$@"
}

configure_tests() {
  install_packages "${BUILD_PACKAGES[@]}" "${TEST_PACKAGES[@]}" "${ARM_PACKAGES[@]}" "${RISCV_PACKAGES[@]}" \
    "${AARCH64_PACKAGES[@]}"
  configure -DINGOT_TESTS=ON -DINGOT_WERROR=ON
}

build_compiler() {
  configure
  cmake --build build --target ingot ingot_usage
}

build_for_tests() {
  configure_tests
  cmake --build build --target "$@"
}

build_wheel() {
  build_compiler
  install_packages "${PACKAGING_PACKAGES[@]}"
  install_python
  rm -f build/packages/*.whl
  SKBUILD_CMAKE_DEFINE=INGOT_BUILT=$ROOT/build .venv/bin/pip wheel -q --no-deps --no-build-isolation -w build/packages .
}

build_packages() {
  rm -rf build/packages
  build_wheel
  cpack --config build/CPackConfig.cmake
}
