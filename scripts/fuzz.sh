# shellcheck shell=bash
# Builds and runs the fuzzers. What they learn stays in build/fuzz/corpus, and what they find in build/fuzz/found.

readonly READERS=(onnx tflite nnabla ir npz)

build_fuzzer() {
  install_packages "${BUILD_PACKAGES[@]}" "${TEST_PACKAGES[@]}"
  cmake -S tests/fuzz/libfuzzer -B build/fuzz/build -G Ninja -DCMAKE_CXX_COMPILER=clang++-19 --log-level=WARNING
  cmake --build build/fuzz/build
}

write_seeds() {
  local reader=$1 cases=build/fuzz/cases/$1
  install_python
  mkdir -p "$cases"
  case $reader in
    onnx)
      build_for_tests frontend_tests
      INGOT_FUZZ_SEEDS=$cases build/tests/frontend_tests --gtest_brief=1
      ;;
    tflite) .venv/bin/python tests/tflite/write_cases.py "$cases" --seeds 2 ;;
    nnabla)
      install_nnabla
      .venv-nnabla/bin/python tests/nnabla/write_cases.py "$cases" --seeds 3
      ;;
  esac
  .venv/bin/python tests/fuzz/write_seeds.py "$reader" "$cases" "build/fuzz/corpus/$reader"
}

# It is the processor's time that counts, so that a busy machine tries as much as an idle one. SIGXCPU would kill the
# fuzzer before it gives its figures, so it is asked to stop.
fuzz_one() {
  local reader=$1 seconds=$2 fuzzer used
  [[ -d build/fuzz/corpus/$reader ]] || write_seeds "$reader"
  mkdir -p build/fuzz/found
  build/fuzz/build/fuzzer --reader="$reader" -artifact_prefix="build/fuzz/found/$reader-" -max_len=12000 -timeout=60 \
    -malloc_limit_mb=256 -print_funcs=0 -print_final_stats=1 "build/fuzz/corpus/$reader" &
  fuzzer=$!
  # shellcheck disable=SC2064
  trap "kill $fuzzer" INT TERM
  while used=$(ps -o cputimes= -p "$fuzzer") && ((used < seconds)); do sleep 1; done
  [[ -z $used ]] || kill -USR1 "$fuzzer"
  wait "$fuzzer"
  trap - INT TERM
  echo "$reader: nothing found in $((used)) s"
}

run_fuzzers() {
  local reader readers=("${READERS[@]}")
  if [[ " ${READERS[*]} " == *" ${1:-} "* ]]; then
    readers=("$1")
    shift
  fi
  if [[ $# -gt 1 || ! ${1:-600} =~ ^[1-9][0-9]*$ ]]; then
    echo "usage: ./dev fuzz [READER] [SECONDS], where READER is one of: ${READERS[*]}" >&2
    exit 2
  fi
  build_fuzzer
  for reader in "${readers[@]}"; do fuzz_one "$reader" "${1:-600}"; done
}
