// A pragma turns on each path's instructions for its functions alone. The compiler's support library knows what the
// processor has, so the model needs no variable in which to remember its choice.
#include "codegen/paths.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FormatVariadic.h>

#include "codegen/code.h"
#include "ir/instruction_sets.h"
#include "ir/target_list.h"

namespace ingot {
namespace {

struct Variant {
  Target target;  ///< Only the last has no flags.
  const Interface* interface;

  std::string label() const { return to_identifier(target.name); }
  bool runs_anywhere() const { return target.flags.empty(); }
};

// Unless `portable` is listed, the last path is built once more without its instructions, and so needs no more weights.
std::vector<Variant> variants_of(const Interface& first) {
  std::vector<Variant> variants;
  for (const auto& [target, interface] : llvm::zip(paths_of(first.options().target), first.paths()))
    variants.push_back({target, interface});
  if (variants.back().runs_anywhere()) return variants;
  Variant fallback = variants.back();
  fallback.target.name = "fallback";
  fallback.target.flags.clear();
  variants.push_back(fallback);
  return variants;
}

// GCC warns of the pointer that a lambda over vectors could become, for which it leaves the instructions off.
constexpr const char* kWithInstructions = R"(#if defined(__clang__)
#pragma clang attribute push(__attribute__((target({0}))), apply_to = function)
#else
#pragma GCC push_options
#pragma GCC target({0})
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wpsabi"
#endif

{1}
#if defined(__clang__)
#pragma clang attribute pop
#else
#pragma GCC diagnostic pop
#pragma GCC pop_options
#endif
)";

std::string with_instructions(const Target& target, const std::string& text) {
  if (target.flags.empty()) return text;
  return llvm::formatv(kWithInstructions, c_string(join(target.flags, ",", feature_of)), text);
}

class PathPrinter {
 public:
  PathPrinter(const Interface& interface, const std::string& space)
      : interface_(interface), space_(space), variants_(variants_of(interface)) {}

  Sources print() const {
    Sources sources;
    for (const Variant& variant : variants_) {
      sources.headers.push_back({cat(interface_.options().name, "_path_", variant.label(), ".h"), header(variant)});
    }
    sources.text +=
        choose(interface_.path_signature(), [](const Variant& variant) { return c_string(variant.target.name); });
    for (const Interface* function : interface_.functions()) sources.text += forward(function->signature());
    if (!interface_.program().states.empty()) sources.text += forward(interface_.reset_signature());
    return sources;
  }

 private:
  std::string space_of(const Variant& variant) const { return cat(space_, "::", variant.label()); }
  std::string built_macro(const Variant& variant) const { return interface_.constant("HAS_" + variant.label()); }

  // The pragmas do not define the macros that the flags would.
  std::string kernels(const Variant& variant) const {
    const std::string space = space_of(variant);
    const Printed printed = print_functions(*variant.interface, space);
    const std::string source = cat(printed.kernels, "\n", printed.entries);
    std::string text;
    for (const std::string& flag : variant.target.flags)
      text += cat("#define INGOT_WITH_", llvm::StringRef(feature_of(flag)).upper(), "\n");
    text +=
        cat(runtime_preamble(variant.target, variant.interface->has_wide_indices()),
            with_instructions(variant.target, runtime_for(source, space) + "\n" + in_private_namespace(space, source)));
    return cat(text, "\n",
               join(macros_changed(text), "", [](const std::string& name) { return "#undef " + name + "\n"; }));
  }

  std::string header(const Variant& variant) const {
    const std::string start = interface_.banner() + "#pragma once\n\n";
    if (variant.runs_anywhere()) return start + kernels(variant);
    const auto test = [](const std::string& flag) { return cat("__builtin_cpu_supports(\"", feature_of(flag), "\")"); };
    Code code;
    code.open("bool runs_here()");
    code.line("__builtin_cpu_init();  // A static constructor may call the model before the library's own has run.");
    code.line("return ", join(variant.target.flags, " &&\n         ", test), ";");
    code.close();
    return cat(start, "#if defined(__GNUC__) && defined(__x86_64__) && !defined(INGOT_PLAIN) && !defined(",
               skip_macro(variant.target), ")\n#define ", built_macro(variant), "\n\n",
               in_private_namespace(space_of(variant), "\n" + code.text()), "\n", kernels(variant), "#endif\n");
  }

  // The definition of a function that returns the `result` of the first path that the processor runs.
  std::string choose(const std::string& signature, const std::function<std::string(const Variant&)>& result) const {
    std::string text = cat("\n", signature, " {\n");
    for (const Variant& variant : llvm::drop_end(variants_)) {
      text += cat("#if defined(", built_macro(variant), ")\n  if (", space_of(variant), "::runs_here()) return ",
                  result(variant), ";\n#endif\n");
    }
    return cat(text, "  return ", result(variants_.back()), ";\n}\n");
  }

  std::string forward(const std::string& signature) const {
    const auto last_word = [](llvm::StringRef declaration) { return declaration.rsplit(' ').second; };
    const auto [head, parameters] = llvm::StringRef(signature).drop_back().split('(');
    const std::string call = cat(last_word(head), "(", join(llvm::split(parameters, ','), ", ", last_word), ")");
    return choose(signature, [&](const Variant& variant) { return cat(space_of(variant), "::", call); });
  }

  const Interface& interface_;
  const std::string& space_;
  const std::vector<Variant> variants_;
};

}  // namespace

std::string skip_macro(const Target& path) { return "INGOT_SKIP_" + llvm::StringRef(to_identifier(path.name)).upper(); }

Sources print_paths(const Interface& interface, const std::string& space) {
  return PathPrinter(interface, space).print();
}

Interface::Interface(const Interface& before, const Path& path)
    : program_(path.program), options_(before.options_), stored_(before.stored_) {
  for (const auto& [k, weight] : llvm::enumerate(*stored_))
    of_earlier_paths_[{weight.data.dtype(), weight.data.bytes()}] = k;
  const Interface& last = *before.functions().back();
  first_kernel_ = last.first_kernel_ + last.program_.kernels().size();
  name_all(path.gradients.get());
  require(describe_state() == before.describe_state(),
          "a fault in Ingot itself: the targets lay out the state differently");
}

std::vector<const Interface*> Interface::paths() const {
  std::vector<const Interface*> all = {this};
  for (const auto& later : later_paths_) all.push_back(later.get());
  return all;
}

std::string Interface::path_signature() const { return cat("const char* ", options_.name, "_path(void)"); }

std::string Interface::describe_paths() const {
  const std::string names = join(variants_of(*this), ", ", [](const Variant& it) { return c_string(it.target.name); });
  return cat("// Which code runs on this processor: the first that it can of ", names, ".\n", path_signature(), ";\n");
}

}  // namespace ingot
