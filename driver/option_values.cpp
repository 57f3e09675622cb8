#include "driver/option_values.h"

#include <llvm/ADT/StringExtras.h>

#include <algorithm>
#include <cmath>

#include "ir/suggest.h"
#include "passes/pipeline.h"

namespace ingot {
namespace {

Interval parse_range(llvm::StringRef text) {
  const auto [lo, hi] = text.split("..");
  const Interval range{parse_size(lo), parse_size(hi)};
  require(range.lo < range.hi, "the range '", text, "' must end above its start");
  return range;
}

}  // namespace

std::string checked_pass(const std::string& name) {
  const std::vector<PassInfo> passes = optional_passes();
  require(std::ranges::find(passes, name, &PassInfo::name) != passes.end(), "there is no pass '", name,
          "'; the passes are ", join(passes, ", ", [](const PassInfo& pass) { return pass.name; }),
          did_you_mean(name, passes, std::mem_fn(&PassInfo::name)));
  return name;
}

int64_t parse_size(llvm::StringRef text) {
  int64_t size = 0;
  require(llvm::to_integer(text, size, 10) && size >= 0, "'", text, "' is not a size; write a whole number in digits");
  return size;
}

int64_t parse_hop(llvm::StringRef text) {
  require(parse_size(text) > 0, "a hop is at least 1");
  return parse_size(text);
}

GivenShape parse_shape(llvm::StringRef text) {
  GivenShape shape;
  if (text.empty()) return shape;
  require(!text.contains(','), "write a shape as 1x3x224x224");
  require(!text.contains(".."), "name the size and give its range with --dim, as in --shape input=Nx576 --dim N=1..8");
  for (llvm::StringRef size : llvm::split(text, 'x')) {
    if (!size.empty() && llvm::isAlpha(size.front())) {
      shape.emplace_back(size.str());
    } else {
      shape.emplace_back(parse_size(size));
    }
  }
  return shape;
}

std::optional<int64_t> parse_items(llvm::StringRef text) {
  return text == "none" ? std::nullopt : std::optional(parse_size(text));
}

void add_dim(ReadOptions& options, llvm::StringRef text) {
  const auto [name, value] = text.rsplit('=');
  if (value.contains("..")) {
    add_setting(options.ranges, text, parse_range);
  } else {
    add_setting(options.dims, text, parse_size);
  }
  require(!options.dims.contains(name.str()) || !options.ranges.contains(name.str()), "'", name,
          "' is given two values");
}

double parse_amount(llvm::StringRef text) {
  double amount = 0;
  require(llvm::to_float(text, amount) && std::isfinite(amount) && amount >= 0, "'", text,
          "' is not a number of at least 0");
  return amount;
}

}  // namespace ingot
