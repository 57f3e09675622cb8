// A snippet is needed if a needed one has its name as a word. That errs towards too many, but also finds what is used
// only in a macro, a template, or a branch of `#if` that Clang did not take.
#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Regex.h>

#include "codegen/externs.h"
#include "codegen/files.h"
#include "codegen/gradients.h"
#include "embedded/op.h"
#include "ir/text.h"

namespace ingot {
namespace {

using Words = std::set<llvm::StringRef>;
using Snippets = std::set<const Snippet*>;

constexpr const char* kQuiet = R"(#if defined(__GNUC__)
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-function"
#pragma GCC diagnostic ignored "-Wunused-parameter"
#pragma GCC diagnostic ignored "-Wunused-variable"
#endif
)";
constexpr const char* kLoud = "#if defined(__GNUC__)\n#pragma GCC diagnostic pop\n#endif\n";

bool has_word(const Snippet& snippet, llvm::StringRef word) {
  Words words;
  collect_words(snippet.text, words);
  return words.contains(word);
}

// Whether `##` could make the name of the words.
bool is_pasted(llvm::StringRef name, const Words& words, int pieces = 4) {
  for (size_t cut = 1; pieces > 1 && cut < name.size(); ++cut) {
    if (words.contains(name.take_front(cut)) && is_pasted(name.substr(cut), words, pieces - 1)) return true;
  }
  return words.contains(name);
}

// What the words lead to, by way of the snippets that `enters` accepts.
Snippets reach(const UserSource& source, Words words, const std::function<bool(const Snippet&)>& enters) {
  const bool pastes =
      llvm::any_of(source.snippets, [](const Snippet& it) { return llvm::StringRef(it.text).contains("##"); });
  const auto is_used = [&](const std::string& name) { return pastes ? is_pasted(name, words) : words.contains(name); };
  Snippets found;
  for (size_t before = 1; before != found.size();) {
    before = found.size();
    for (const Snippet& snippet : source.snippets) {
      if ((llvm::any_of(snippet.names, is_used) || snippet.names.empty()) && enters(snippet) &&
          found.insert(&snippet).second)
        collect_words(snippet.text, words);
    }
  }
  return found;
}

// What follows `#pragma once`, with its namespace `ingot` made `space`, within the model's own.
std::string nested(llvm::StringRef header, llvm::StringRef space, const std::string& model) {
  const auto [before, inside] = header.split("#pragma once\n").second.split("namespace ingot {");
  return cat(before, "namespace {\nnamespace ", model, "_ops::", space, " {", inside, "}\n\n");
}

/// The namespaces and `extern "C"` blocks that are open at some place in a file.
class Blocks {
 public:
  explicit Blocks(const std::string& space) : open_{"namespace {", cat("namespace ", space, " {")} {}

  void follow(llvm::StringRef text) {
    for (const llvm::StringRef line : llvm::split(text, '\n')) {
      const llvm::StringRef code = line.split("//").first.trim();
      if (code.starts_with("#")) continue;
      for (const char c : cat(code, " ")) take(c);
    }
  }

  std::string opening() const { return join(open_, "\n") + "\n"; }
  std::string closing() const { return std::string(llvm::count(opening(), '{'), '}') + "\n"; }

  /// A header must be outside all namespaces, but keeps its linkage.
  std::string around(const std::string& include) const {
    const bool is_c = llvm::any_of(open_, [](const std::string& line) { return line.starts_with("extern"); });
    return cat(closing(), is_c ? "extern \"C\" {\n" : "", include, is_c ? "}\n" : "", opening());
  }

 private:
  void take(char c) {
    if (c == '{') {
      llvm::SmallVector<llvm::StringRef> head;
      const bool is_block =
          llvm::Regex("((inline )?namespace [A-Za-z0-9_: ]*|namespace|extern \"C\" *)$").match(lead_, &head);
      open_.push_back(is_block ? cat(head[0].rtrim(), " {") : "");
    }
    if (c == '}' && open_.size() > 2) open_.pop_back();
    lead_ += c;
    if (llvm::StringRef("{};").contains(c)) lead_.clear();
  }

  std::vector<std::string> open_;  // Empty for any other brace, as in a branch of `#if` that Clang did not take.
  std::string lead_;               // Since the last statement or brace.
};

class Copier {
 public:
  Copier(const UserSource& source, const std::vector<const Extern*>& callees, const EmitOptions& options)
      : source_(source), options_(options) {
    Words all, on_host, on_device;
    for (const Extern* callee : callees) {
      if (callee->source.get() != &source) continue;
      const llvm::StringRef name = llvm::StringRef(callee->function).substr(callee->function.rfind(':') + 1);
      all.insert(name);
      (callee->form == Extern::Form::Launcher ? on_host : on_device).insert(name);
    }
    const auto any = [](const Snippet&) { return true; };
    needed_ = reach(source, all, any);
    for (const Snippet* snippet : needed_) {
      if (has_word(*snippet, "__host__")) on_host.insert(snippet->names.begin(), snippet->names.end());
      if (has_word(*snippet, "__global__")) on_device.insert(snippet->names.begin(), snippet->names.end());
    }
    on_device_ = reach(source, on_device, any);
    on_host_ =
        reach(source, on_host, [](const Snippet& it) { return !it.names.empty() && !has_word(it, "__global__"); });
  }

  std::string print() const {
    Blocks blocks(cat(options_.name, "_ops::", source_.space));
    std::string text = blocks.opening();
    for (const Snippet& snippet : source_.snippets) {
      if (!needed_.contains(&snippet)) continue;
      if (!snippet.is_include) {
        text += placed(snippet);
        if (snippet.names.empty() && snippet.specifiers.empty()) blocks.follow(snippet.text);
      } else if (options_.target.is_gpu() || !llvm::Regex("[<\"](cuda|cooperative_|mma\\.h)").match(snippet.text)) {
        text += blocks.around(for_host(snippet.text));
      }
    }
    for (size_t gap = 0; (gap = text.find("\n\n\n", gap)) != std::string::npos;) text.erase(gap, 1);
    return cat("\n// From ", quote(source_.file_name), ".\n",
               with_own_macros(cat(llvm::StringRef(text).rtrim(), "\n}}\n")));
  }

 private:
  // The macros that the text defines end with it, and any standard ones of the same names come back.
  std::string with_own_macros(const std::string& text) const {
    const Names macros = macros_changed(text);
    const auto lines = [&](const char* before, const char* after) {
      return join(macros, "", [&](const std::string& name) { return cat(before, name, after); });
    };
    if (macros.empty()) return text;
    return cat(for_host(lines("#pragma push_macro(\"", "\")\n")), text, lines("#undef ", "\n"),
               for_host(lines("#pragma pop_macro(\"", "\")\n")));
  }

  // NVRTC takes no standard headers, functions for the host or `push_macro`.
  std::string for_host(llvm::StringRef text) const {
    return options_.target.is_gpu() ? cat("\n#if !defined(__CUDACC_RTC__)\n", text.rtrim(), "\n#endif\n")
                                    : cat(text.rtrim(), "\n");
  }

  std::string placed(const Snippet& snippet) const {
    std::string text = snippet.text;
    if (!options_.target.is_gpu()) {
      const llvm::Regex qualifier("__(host|device|forceinline)__");
      while (qualifier.match(text)) text = qualifier.sub("", text);
      return text;
    }
    if (!on_device_.contains(&snippet)) return for_host(text);
    for (const size_t place : llvm::reverse(snippet.specifiers)) {
      const bool is_function = text.find('(', place) < text.find_first_of("={[;", place);
      text.insert(place, is_function && on_host_.contains(&snippet) ? "__host__ __device__ " : "__device__ ");
    }
    return text;
  }

  const UserSource& source_;
  const EmitOptions& options_;
  Snippets needed_, on_device_, on_host_;
};

}  // namespace

std::optional<SourceFile> user_code(const Program& program, const EmitOptions& options, const std::string& banner,
                                    const std::string& space) {
  std::vector<const Extern*> callees;
  llvm::SetVector<const UserSource*> sources;
  std::vector<const Program*> programs = {&program};
  if (options.gradients) programs.push_back(&options.gradients->backward);
  for (const Program* each : programs) {
    for (const Step& step : each->steps) {
      for (const Term& term : step.kernel.terms) {
        if (term.callee) sources.insert(callees.emplace_back(term.callee.get())->source.get());
      }
    }
  }
  if (callees.empty()) return {};
  std::string copies;
  for (const UserSource* source : sources) copies += Copier(*source, callees, options).print();
  const bool needs_std = options.target.is_gpu() && has_word({copies}, "std");
  const std::string text = cat(banner, "#pragma once\n", nested(embedded::op::op_h, "ingot", options.name),
                               needs_std ? nested(embedded::op::op_std_h, "std", options.name) : "", kQuiet, copies);
  const std::string alias = cat("namespace ", space, " {\nnamespace ops = ", options.name, "_ops;\n}\n");
  return SourceFile{options.name + "_ops.h",
                    cat(text, "\n", kLoud, "\n", options.target.is_gpu() ? alias : cat("namespace {\n", alias, "}\n"))};
}

}  // namespace ingot
