# shellcheck shell=bash
# What the commands need, and how they get it.

readonly BUILD_PACKAGES=(clang-19 cmake flatbuffers-compiler-dev g++ libarchive-dev libclang-19-dev libclang-cpp19-dev
  libcli11-dev libeigen3-dev libflatbuffers-dev libhdf5-dev libjemalloc-dev libprotobuf-dev libzstd-dev llvm-19-dev
  ninja-build protobuf-compiler zlib1g-dev)
readonly TEST_PACKAGES=(graphviz libclang-rt-19-dev libgmock-dev libgtest-dev llvm-19-tools)
readonly ARM_PACKAGES=(gcc-arm-none-eabi libnewlib-arm-none-eabi libstdc++-arm-none-eabi-dev qemu-system-arm)
readonly AARCH64_PACKAGES=(g++-aarch64-linux-gnu qemu-user)
readonly RISCV_PACKAGES=(gcc-riscv64-unknown-elf picolibc-riscv64-unknown-elf qemu-system-misc)
readonly SERVICE_PACKAGES=(libcpp-httplib-dev nlohmann-json3-dev pkgconf)
readonly BROWSER_PACKAGES=(chromium chromium-driver fonts-dejavu-core graphviz python3-selenium)
readonly PACKAGING_PACKAGES=(dpkg-dev file python3-dev)
readonly LINT_PACKAGES=(clang-format-19 clang-tidy-22 git python3-dev shellcheck)

install_packages() {
  local package missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  echo "Installing ${missing[*]}"
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "${missing[@]}"
}

install_python() {
  cmp -s requirements.txt .venv/requirements.txt && return
  install_packages ca-certificates python3-venv
  python3 -m venv .venv
  .venv/bin/pip install -q --disable-pip-version-check -r requirements.txt
  cp requirements.txt .venv/requirements.txt
}

install_extra() {
  install_python
  .venv/bin/pip install -q -r "bench/requirements-$1.txt"
}

# nnabla has no package for a Python after 3.10, and Debian 12 has 3.11.
install_nnabla() {
  cmp -s tests/nnabla/requirements.txt .venv-nnabla/requirements.txt && return
  if ! command -v micromamba >/dev/null; then
    echo "nnabla needs Python 3.10, which ./dev gets through micromamba; put that on the PATH" >&2
    exit 1
  fi
  rm -rf .venv-nnabla
  micromamba create -q -y -p "$ROOT/.venv-nnabla" --override-channels -c conda-forge python=3.10 pip
  .venv-nnabla/bin/pip install -q --disable-pip-version-check --root-user-action=ignore --no-deps --no-compile \
    -r tests/nnabla/requirements.txt
  cp tests/nnabla/requirements.txt .venv-nnabla/requirements.txt
}

run_python() {
  install_python >&2
  cd "$CALLER"
  exec "$ROOT/.venv/bin/python" "$@"
}

run_nnabla_python() {
  install_nnabla >&2
  cd "$CALLER"
  exec "$ROOT/.venv-nnabla/bin/python" "$@"
}
