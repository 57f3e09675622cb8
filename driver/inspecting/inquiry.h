// A compile that is looked into, by `--explain` or `ingot report`.
#pragma once

#include <llvm/ADT/MapVector.h>

#include "codegen/function_log.h"
#include "driver/inspecting/history.h"
#include "driver/job.h"

namespace ingot {

/// Each node's operator by its name, in the model's order.
using ModelNodes = llvm::MapVector<std::string, std::string, std::unordered_map<std::string, size_t>,
                                   std::vector<std::pair<std::string, std::string>>>;

class Inquiry {
 public:
  /// NAME_run or NAME_backward.
  struct Function {
    std::string name;
    const Program& program;
    const History& history;
    size_t first_step = 0;  ///< As the emitted code numbers it.
  };

  /// Has the job's passes and emitted functions recorded. If no node of its graph has a name, as in IR text without
  /// `from`, each gets that of its first result: `%3`.
  Inquiry(const Arguments& arguments, Job& job);

  void attach(PipelineOptions& options) { recorder_.attach(options); }

  const ModelNodes& nodes() const { return nodes_; }
  std::vector<Function> functions(const Program& program, const Job& job) const;
  /// Null if the step calls no function.
  const std::string* source_of(size_t step) const;

 private:
  ModelNodes nodes_;
  Recorder recorder_;
  FunctionLog emitted_;
};

/// What a pass does, if the user can turn it off.
std::string summary_of(const std::string& pass);

}  // namespace ingot
