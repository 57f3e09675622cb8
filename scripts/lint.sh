# shellcheck shell=bash
# Formats and lints.

# Runs a command on the project's files that match a pattern, committed or not.
on_files() {
  local pattern=$1 file
  shift
  git ls-files -z --cached --others --exclude-standard | grep -zE "$pattern" | while IFS= read -rd '' file; do
    [[ ! -f $file ]] || printf '%s\0' "$file"
  done | xargs -0 -r "$@"
}

format() {
  install_packages "${LINT_PACKAGES[@]}"
  install_python
  on_files '\.(c|cpp|cu|h)$' clang-format-19 -i
  .venv/bin/ruff format .
}

lint_python() {
  .venv/bin/ruff format --check .
  .venv/bin/ruff check .
  on_files '^(bench|python|samples)/.*\.py$' .venv/bin/mypy
}

lint_page() {
  install_packages eslint node-js-yaml node-typescript
  NODE_PATH=/usr/share/nodejs eslint --format unix driver/inspecting/page
  tsc -p driver/inspecting/page
}

# The linker would take the members of two types of one name for each other's.
lint_type_names() {
  local twice
  # shellcheck disable=SC2016
  twice=$(on_files '^(ir|frontend|passes|codegen|driver)/.*\.h$' awk '
    /^namespace / { space = $2 }
    /^(struct|class|enum class) [A-Za-z]+ .*\{/ { print space "::" ($1 == "enum" ? $3 : $2) }' | sort | uniq -d)
  [[ -z $twice ]] && return
  echo "These types are defined in two headers: $twice" >&2
  return 1
}

lint_cpp() {
  # Sources include generated headers, the sample's among them.
  build_for_tests all
  build/ingot compile samples/digits/model.onnx -o build/demo --name digits >/dev/null
  compile_denoiser >/dev/null
  compile_tuned >/dev/null
  install_packages "${SERVICE_PACKAGES[@]}"
  build/ingot compile samples/digits/model.onnx -o build/demo --name classifier --weights external >/dev/null
  # Without the precompiled headers, which are for another Clang, a missing include shows too.
  mkdir -p build/lint
  sed -E 's/ -Xclang -include(-pch)? -Xclang [^ ]+//g' build/compile_commands.json >build/lint/compile_commands.json
  local openvino=("$ROOT"/.venv/lib/*/site-packages/openvino/include)
  local python numpy=("$ROOT"/.venv/lib/*/site-packages/numpy/_core/include)
  python=$(.venv/bin/python -c 'import sysconfig; print(sysconfig.get_path("include"))')
  on_files '\.cpp$' -n 1 -P "$(nproc)" clang-tidy-22 -p build/lint --quiet --extra-arg=-I"$ROOT" \
    --extra-arg=-I"$ROOT/build/demo" \
    --extra-arg=-I"$ROOT/build/demo-wav" --extra-arg=-I"$ROOT/build/demo-tune" --extra-arg=-isystem"${openvino[0]}" \
    --extra-arg=-DWEIGHTS_FILE='""' --extra-arg=-fno-caret-diagnostics \
    --extra-arg=-isystem"$python" --extra-arg=-isystem"${numpy[0]}"
}

lint() {
  install_packages "${LINT_PACKAGES[@]}"
  install_python
  on_files '\.(c|cpp|cu|h)$' clang-format-19 --dry-run --Werror
  shellcheck --external-sources --check-sourced dev .ci/run samples/gestures/run
  lint_python
  lint_page
  lint_type_names
  lint_cpp
}
