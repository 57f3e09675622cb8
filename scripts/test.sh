# shellcheck shell=bash
# Runs each suite of tests.

run_tests() {
  build_for_tests all
  ctest --test-dir build --output-on-failure --parallel "$(nproc)" "$@"
}

run_conformance() {
  local data
  build_for_tests conformance_runner
  install_python
  data=$(.venv/bin/python -c 'import onnx; print(onnx.__path__[0])')/backend/test/data
  build/tests/conformance_runner "$data" docs/conformance.md "$@"
}

run_tflite() {
  build_for_tests ingot oracle_runner
  install_python
  .venv/bin/python tests/tflite/write_cases.py build/tflite-cases --seeds "${TFLITE_SEEDS:-4}"
  build/tests/oracle_runner build/tflite-cases "$@"
}

run_nnabla() {
  build_for_tests ingot oracle_runner
  install_nnabla
  .venv-nnabla/bin/python tests/nnabla/write_cases.py build/nnabla-cases --seeds "${NNABLA_SEEDS:-6}"
  build/tests/oracle_runner build/nnabla-cases "$@"
}

run_random() {
  build_for_tests ingot ingot-cuda-sim random_runner
  build/tests/random/random_runner "$@"
}

run_random_onnx() {
  build_for_tests oracle_runner
  install_python
  .venv/bin/python tests/random/write_cases.py build/random-cases --seeds "${ONNX_SEEDS:-200}"
  build/tests/oracle_runner build/random-cases "$@"
}

run_custom() {
  local model target flag
  build_for_tests ingot ingot-cuda-sim
  install_python
  INGOT=build/ingot PYTHONPATH=$PYTHONPATH:tests/tflite .venv/bin/python tests/custom/samples_test.py
  while read -r model target flag; do
    rm -rf build/audited
    build/ingot compile "samples/$model" --target "$target" "$flag" -o build/audited >/dev/null
    show_and_run build/ingot audit build/audited
  done <<'END'
digits/model.onnx native --grad=output_*
denoise/model.onnx portable --stream=samples=64
gestures/model.tflite cortex-m55 --profile
policy/model.onnx cuda --dim=carts=32
END
}

run_embed() {
  build_compiler
  install_packages "${ARM_PACKAGES[@]}" arduino-builder make
  install_python
  build_service
  INGOT_BUILD=build .venv/bin/python -m unittest discover -s tests/embed -p '*_test.py'
}

run_safety() {
  build_compiler
  install_packages graphviz make
  install_python
  INGOT=build/ingot .venv/bin/python -m unittest discover -s tests/safety -p '*_test.py'
}

test_report() {
  build_compiler
  install_packages "${BROWSER_PACKAGES[@]}"
  INGOT=build/ingot /usr/bin/python3 tests/report/page_test.py "$@"
}

test_install() {
  build_packages
  install_packages fish git groff-base zsh
  INGOT=build/ingot .venv/bin/python -m unittest discover -b -s tests/install -p '*_test.py'
}

test_python() {
  build_wheel
  rm -rf build/python
  .venv/bin/pip install -q --no-deps --target build/python build/packages/*.whl
  PYTHONPATH=build/python .venv/bin/python -m unittest discover -s tests/python -p '*_test.py' "$@"
}

test_readme() {
  build_compiler
  # Or apt would stop to ask about what the Debian package recommends.
  install_packages git graphviz
  run_python "$ROOT/tests/install/readme.py" "$@"
}

write_gpu_check() {
  build_for_tests conformance_runner cuda_tests stand-in-cc
  install_extra torch
  run_python "$ROOT/tests/gpu_check/write.py" "$@"
}
