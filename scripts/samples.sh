# shellcheck shell=bash
# Builds and runs the samples.

show_and_run() {
  echo "\$ $*"
  "$@"
}

# Takes the sample's source, the folder of its emitted code, the program's name, and then libraries.
build_sample() {
  local compiler
  read -ra compiler <<<"${CXX:-c++}"
  show_and_run "${compiler[@]}" -std=c++17 -O2 -march=native -I "$2" "$1" "$2"/*.cpp "${@:4}" -o "$2/$3"
}

run_demo() {
  build_compiler
  echo
  show_and_run build/ingot compile samples/digits/model.onnx -o build/demo --name digits
  build_sample samples/digits/main.cpp build/demo digits
  show_and_run build/demo/digits samples/digits/held_out.txt
}

compile_tuned() {
  show_and_run build/ingot compile samples/digits/model.onnx -o build/demo-tune --name tuned --grad 'hidden_*' --grad 'output_*'
}

run_tuning_demo() {
  build_compiler
  compile_tuned
  build_sample samples/digits/fine_tune.cpp build/demo-tune fine_tune
  show_and_run build/demo-tune/fine_tune samples/digits/held_out.txt
}

run_cuda_demo() {
  build_compiler
  show_and_run build/ingot compile samples/policy/model.onnx -o build/demo-cuda --name policy --target cuda --dim carts=32
  show_and_run nvcc -std=c++17 -arch=native -I build/demo-cuda samples/policy/main.cu build/demo-cuda/*.{cu,cpp} \
    -o build/demo-cuda/policy
  show_and_run build/demo-cuda/policy
}

compile_denoiser() {
  install_packages libsndfile1-dev
  show_and_run build/ingot compile samples/denoise/model.onnx -o build/demo-wav --name denoise --stream samples=64
}

run_wav_demo() {
  build_compiler
  compile_denoiser
  build_sample samples/denoise/main.cpp build/demo-wav denoise -lsndfile
  show_and_run build/demo-wav/denoise samples/denoise/noisy.wav build/demo-wav/denoised.wav samples/denoise/clean.wav
}

run_firmware() {
  build_compiler
  install_packages "${ARM_PACKAGES[@]}"
  samples/gestures/run build/ingot build/firmware "$@"
}

build_service() {
  install_packages "${SERVICE_PACKAGES[@]}"
  cmake -S samples/service -B build/service -G Ninja -DIngot_DIR="$ROOT/build" --log-level=WARNING
  cmake --build build/service
}

serve() {
  build_compiler >&2
  build_service >&2
  cd "$CALLER"
  exec "$ROOT/build/service/service" "$@"
}
