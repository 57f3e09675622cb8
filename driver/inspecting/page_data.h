// What the report's script reads, as JSON. page/types.d.ts describes it.
#pragma once

#include <llvm/Support/JSON.h>

#include "driver/bench_report.h"
#include "driver/inspecting/inquiry.h"

namespace ingot {

struct PageData {
  const Arguments& arguments;
  const Inquiry& inquiry;
  std::vector<Inquiry::Function> functions;
  std::vector<BenchReport> profiles;  ///< With --profile, one for each function.

  /// What the page shows first.
  std::string report() const;
  /// The IR, the stories and the source.
  std::string details() const;
};

/// Adds the member `nodes`, with the position of each of the names that is a node's.
void write_nodes(llvm::json::OStream& out, const ModelNodes& nodes, const std::vector<std::string>& names);

}  // namespace ingot
