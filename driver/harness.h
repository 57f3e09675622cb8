// Builds emitted code with the real compiler, and calls it in a process of its own or on an emulated board.
// CUDA is built and run by the toolkit of driver/gpu.h.
#pragma once

#include "driver/board.h"
#include "ir/program.h"

namespace ingot {

struct EmittedModel {
  std::string name;  ///< As in EmitOptions.
  Program program;
  std::vector<SourceFile> files;
  bool profile = false;  ///< As in EmitOptions.
  /// Any other is a further function in the files of the model before this one.
  std::string function = "run";
  size_t first_kernel = 0;  ///< The number that its hooks give its first kernel.

  bool is_cuda() const;
};

/// The inputs of each of a run of calls.
using Steps = std::vector<std::vector<Tensor>>;

struct BoardCost {
  int64_t instructions;  ///< Of the mean call.
  int64_t stack_bytes, flash_bytes;
};

/// In the mean call of the model.
struct KernelCost {
  double calls;
  double amount;  ///< Seconds, or on a board instructions.
};

constexpr unsigned kBoardTimeLimit = 300;

/// One program that holds any number of models, which are known by their position.
class Harness {
 public:
  /// The models' names must differ. Several are built as one translation unit, so that headers are parsed once.
  /// `flags` go to `compiler_command`. A run on a board may take `time_limit` seconds.
  Harness(std::vector<EmittedModel> models, const Words& flags, const Board* board = nullptr,
          unsigned time_limit = kBoardTimeLimit);

  const Program& program(size_t model) const { return models_.at(model).program; }

  /// The outputs of one call, with the run-time sizes that the inputs have. Throws if it returns an error status,
  /// crashes, or changes an input that it should keep.
  std::vector<NamedTensor> run(size_t model, const std::vector<Tensor>& inputs) const;
  /// As `run` for each step in turn, with the state carried along from its reset.
  std::vector<std::vector<NamedTensor>> run_steps(size_t model, const Steps& steps) const;
  /// Sorted samples of the seconds that one call takes, gathered for about `seconds` after warming up.
  std::vector<double> time(size_t model, const Steps& steps, double seconds) const;
  /// The seconds from a new CUDA context to the first call's results on the host.
  double time_start(size_t model, const Steps& steps) const;
  /// Takes the place of `time` on a board.
  BoardCost count(size_t model, const Steps& steps) const;
  /// For each of the kernels of a model with hooks.
  std::vector<KernelCost> profile(size_t model, const Steps& steps, double seconds) const;

 private:
  Words write_sources() const;
  std::string call(size_t model, int task, const Steps& steps, double seconds = 0) const;

  std::vector<EmittedModel> models_;
  TemporaryFolder folder_;
  std::optional<Firmware> firmware_;
  Words launch_;  // What starts the program, unless it is firmware or CUDA.
  unsigned time_limit_;
};

}  // namespace ingot
