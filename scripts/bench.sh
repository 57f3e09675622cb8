# shellcheck shell=bash
# Runs the benchmarks.

install_for_bench() {
  local argument
  for argument in "$@"; do
    case $argument in
      --gradients) install_extra torch ;;
      --networks) install_extra networks ;;
      --publish) install_extra plot ;;
    esac
  done
}

run_bench() {
  local script=main
  {
    build_compiler
    install_for_bench "$@"
    case ${1:-} in
      --firmware)
        script=firmware
        install_packages "${ARM_PACKAGES[@]}"
        [[ $* != *rv32* ]] || install_packages "${RISCV_PACKAGES[@]}"
        ;;
      --growth)
        script=growth
        install_packages time
        ;;
      --neon)
        script=neon
        install_packages "${AARCH64_PACKAGES[@]}"
        ;;
      --nnabla)
        script=beside_nnabla
        install_nnabla
        ;;
    esac
  } >&2
  [[ $script == main ]] || shift
  run_python "$ROOT/bench/$script.py" "$@"
}
