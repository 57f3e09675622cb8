// The page of results, which is also the record that later runs are held to.
#pragma once

#include "tests/conformance/cases.h"

namespace ingot::conformance {

std::string print_totals(const std::vector<Case>& cases);
std::string print_page(const std::vector<Case>& cases);
/// Whether a case did worse than the page says: it newly fails, or newly needs a constant.
bool has_regressed(const Case& each, llvm::StringRef page);

}  // namespace ingot::conformance
