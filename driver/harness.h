// Builds emitted code with the real compiler, and calls it in a process of its own.
#pragma once

#include "driver/files.h"
#include "driver/process.h"
#include "ir/program.h"

namespace ingot {

struct EmittedModel {
  std::string name;  ///< As in EmitOptions.
  Program program;
  std::vector<SourceFile> files;
};

/// The inputs of each of a run of calls.
using Steps = std::vector<std::vector<Tensor>>;

/// One program that holds any number of models, which are known by their position.
class Harness {
 public:
  /// The models' names must differ. Several are built as one translation unit, so that headers are parsed once.
  /// `flags` go to `compiler_command`.
  Harness(std::vector<EmittedModel> models, const Words& flags);

  /// The outputs of one call, with the run-time sizes that the inputs have. Throws if it returns an error status,
  /// crashes, or changes an input that it should keep.
  std::vector<NamedTensor> run(size_t model, const std::vector<Tensor>& inputs) const;
  /// As `run` for each step in turn, with the state carried along from its reset.
  std::vector<std::vector<NamedTensor>> run_steps(size_t model, const Steps& steps) const;
  /// Sorted samples of the seconds that one call takes, gathered for about `seconds` after warming up.
  std::vector<double> time(size_t model, const Steps& steps, double seconds) const;

 private:
  std::string call(size_t model, const Steps& steps, const Words& more_arguments) const;

  std::vector<EmittedModel> models_;
  TemporaryFolder folder_;
};

}  // namespace ingot
