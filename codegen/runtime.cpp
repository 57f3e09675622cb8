#include "embedded/runtime.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Regex.h>

#include <algorithm>
#include <ranges>

#include "codegen/files.h"

namespace ingot {
namespace {

constexpr llvm::StringRef kOpening = "namespace ingot::rt {\n", kMarker = "\n/// ";

std::vector<llvm::StringRef> sections(bool on_gpu) {
  std::vector<llvm::StringRef> found;
  for (const auto& [name, text] : embedded::runtime::files) {
    if (!on_gpu && name.starts_with("cuda")) continue;
    const llvm::StringRef inside = llvm::StringRef(text).split(kOpening).second.rsplit("\n}  // namespace").first;
    bool in_heading = false;
    for (const llvm::StringRef part : llvm::drop_begin(llvm::split(inside, kMarker))) {
      // A long heading goes on in the next line, which has the marker too.
      const char* start = in_heading ? found.back().begin() : part.begin();
      if (!in_heading) found.emplace_back();
      found.back() = {start, static_cast<size_t>(part.end() - start)};
      in_heading = !part.contains('\n');
    }
  }
  return found;
}

llvm::StringRef preamble_of(llvm::StringRef header) {
  return header.split("#pragma once\n").second.split(kOpening).first;
}

// Adds the words of the sections to those of the source.
std::string sections_for(llvm::StringRef source, llvm::StringRef space, bool on_gpu, std::set<llvm::StringRef>& used) {
  collect_words(source, used);
  std::string text;
  // A section uses only earlier ones, so one sweep backwards finds all that are needed.
  const std::vector<llvm::StringRef> all = sections(on_gpu);
  for (const llvm::StringRef section : std::views::reverse(all)) {
    llvm::SmallVector<llvm::StringRef> names;
    llvm::SplitString(section.split(':').first, names, ", /\n");
    if (llvm::none_of(names, [&](llvm::StringRef name) { return used.contains(name); })) continue;
    collect_words(section.split('\n').second, used);
    text.insert(0, cat("\n// ", section.rtrim(), "\n"));
  }
  return cat("namespace ", space, " {\n", text, "\n}  // namespace ", space, "\n");
}

}  // namespace

void collect_words(llvm::StringRef source, std::set<llvm::StringRef>& words) {
  const auto in_word = [](char c) { return llvm::isAlnum(c) || c == '_'; };
  for (const llvm::StringRef line : llvm::split(source, '\n')) {
    for (llvm::StringRef rest = line.split("//").first; !(rest = rest.drop_until(in_word)).empty();
         rest = rest.drop_while(in_word)) {
      words.insert(rest.take_while(in_word));
    }
  }
}

Names macros_changed(llvm::StringRef text) {
  const llvm::Regex change("^[ \t]*#[ \t]*(define|undef)[ \t]+([A-Za-z0-9_]+)");
  Names macros;
  for (const llvm::StringRef line : llvm::split(text, '\n')) {
    llvm::SmallVector<llvm::StringRef> parts;
    if (line.contains('#') && change.match(line, &parts)) macros.insert(parts[2].str());
  }
  return macros;
}

std::string runtime_preamble(const Target& target, bool wide_indices) {
  return cat("#define INGOT_TUNED_LANES ", target.lanes, "\n", wide_indices ? "#define INGOT_WIDE_INDICES\n" : "",
             preamble_of(embedded::runtime::core_h));
}

std::string runtime_for(llvm::StringRef source, llvm::StringRef space) {
  std::set<llvm::StringRef> used;
  return cat("namespace {\n", sections_for(source, space, false, used), "}  // namespace\n");
}

std::string cuda_runtime_for(llvm::StringRef source, llvm::StringRef space, bool wide_indices) {
  std::set<llvm::StringRef> used;
  const std::string text = sections_for(source, space, true, used);
  return cat(wide_indices ? "#define INGOT_WIDE_INDICES\n" : "",
             used.contains("cooperative_groups") ? "#include <cooperative_groups.h>\n" : "",
             used.contains("nvcuda") ? "#include <mma.h>\n" : "", preamble_of(embedded::runtime::cuda_h), text);
}

}  // namespace ingot
