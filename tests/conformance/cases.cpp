#include "tests/conformance/cases.h"

#include <llvm/ADT/STLExtras.h>

#include <filesystem>

namespace ingot::conformance {
namespace {

Kind kind_of(const Case& each) {
  const auto uses = [&](llvm::StringRef start) {
    return llvm::any_of(each.outline.operators, [&](llvm::StringRef name) { return name.starts_with(start); });
  };
  const auto ports = llvm::concat<const OnnxPort>(each.outline.inputs, each.outline.outputs);
  if (llvm::any_of(ports, std::mem_fn(&OnnxPort::holds_strings))) return Kind::Strings;
  if (llvm::any_of(ports, std::mem_fn(&OnnxPort::is_container))) return Kind::Containers;
  if (uses("ai.onnx.preview.training")) return Kind::Training;
  if (uses("ImageDecoder")) return Kind::Images;
  // Dropout is random only by the value of an input.
  if (uses("Bernoulli") || uses("Random") || each.name.starts_with("node/test_training_dropout")) return Kind::Random;
  return Kind::Plain;
}

}  // namespace

std::vector<Case> find_cases(const std::string& data) {
  std::vector<Case> cases;
  for (const char* group : {"node", "pytorch-converted", "pytorch-operator", "simple"}) {
    for (const auto& entry : std::filesystem::directory_iterator(std::filesystem::path(data) / group)) {
      if (!std::filesystem::exists(entry.path() / "model.onnx")) continue;
      Case& each = cases.emplace_back(Case{cat(group, "/", entry.path().filename().string()), entry.path()});
      each.outline = read_onnx_outline(each.model_path());
      each.kind = kind_of(each);
    }
  }
  std::ranges::sort(cases, {}, &Case::name);
  return cases;
}

}  // namespace ingot::conformance
