#include "tests/conformance/table.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include <array>

namespace ingot::conformance {
namespace {

constexpr const char* kIntroduction = R"(# ONNX conformance

`./dev conformance` writes this page. It compiles each case of the `onnx` package's backend test data, at the version in
`requirements.txt`, then builds and runs the emitted code. Types, shapes and integers must be equal, and floats within
the case's own tolerance: a relative 1e-3 plus an absolute 1e-7. A case passes *with a constant* if an input that decides
a shape, axes or a branch's types had to be fixed at compile time, as `--const` does.

[onnx.md](onnx.md#where-other-implementations-differ) and [types.md](types.md) explain the outputs that differ from their
stored answers.

)";
constexpr const char* kColumns = " | Cases | Pass | Of those, with a constant | Fail |\n|---|---|---|---|---|\n";
constexpr const char* kBoundHeading = "\n## Cases that pass with a constant\n\n";

// In the order of Kind.
constexpr std::array kKindNames = {"Plain tensors", "Sequences and optionals", "Strings", "Random",
                                   "Training",      "Image decoding"};

struct Tally {
  int cases = 0;
  int passed = 0;
  int bound = 0;

  void add(const Case& each) {
    ++cases;
    passed += each.passed();
    bound += each.passed() && each.bound;
  }
  std::string row(llvm::StringRef label) const {
    return cat("| ", label, " | ", cases, " | ", passed, " | ", bound, " | ", cases - passed, " |\n");
  }
};

std::string mention(const Case& each) { return cat("`", each.name, "`"); }

std::string in_one_cell(llvm::StringRef text) {
  llvm::SmallVector<llvm::StringRef> words;
  llvm::SplitString(text, words, " \n|");
  return join(words, " ");
}

std::string print_operators(const std::vector<Case>& cases) {
  std::map<std::string, Tally> tallies;
  for (const Case& each : cases) {
    for (const std::string& name : each.outline.operators) tallies[name].add(each);
  }
  return cat("\n## Operators\n\nA case counts for every operator in it.\n\n| Operator", kColumns,
             join(tallies, "", [](const auto& entry) { return entry.second.row(entry.first); }));
}

}  // namespace

std::string print_totals(const std::vector<Case>& cases) {
  std::array<Tally, kKindNames.size()> kinds;
  Tally all;
  for (const Case& each : cases) {
    kinds[static_cast<size_t>(each.kind)].add(each);
    all.add(each);
  }
  std::string text = cat("| Kind", kColumns);
  for (const auto& [name, tally] : llvm::zip(kKindNames, kinds)) text += tally.row(name);
  return text + all.row("All");
}

std::string print_page(const std::vector<Case>& cases) {
  std::string failing = "\n## Cases that fail\n\n| Case | Reason |\n|---|---|\n";
  std::string bound = kBoundHeading;
  for (const Case& each : cases) {
    if (!each.passed()) failing += cat("| ", mention(each), " | ", in_one_cell(each.failure), " |\n");
    if (each.passed() && each.bound) bound += cat("- ", mention(each), "\n");
  }
  return cat(kIntroduction, print_totals(cases), failing, print_operators(cases), bound);
}

bool has_regressed(const Case& each, llvm::StringRef page) {
  if (!each.passed()) return !page.split(kBoundHeading).first.contains(mention(each));
  return each.bound && !page.contains(mention(each));
}

}  // namespace ingot::conformance
