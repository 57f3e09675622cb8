#include "driver/harness.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/Path.h>

#include <algorithm>
#include <cmath>

#include "codegen/weights_file.h"
#include "driver/gpu.h"
#include "driver/harness/models.h"
#include "driver/harness_call.h"
#include "driver/harness_table.h"
#include "driver/linked_weights.h"
#include "driver/progress.h"
#include "embedded/harness.h"
#include "passes/ram.h"

namespace ingot {
namespace {

template <class T>
std::vector<T> unpack_all(const std::string& bytes) {
  std::vector<T> values(bytes.size() / sizeof(T));
  std::copy_n(bytes.data(), values.size() * sizeof(T), reinterpret_cast<char*>(values.data()));
  return values;
}

void require_room(const Board& board, const Program& program) {
  const int64_t weights = program.weight_bytes(), ram = ram_of(program, target_named(board.target)).total();
  require(weights + ram <= board.memory_bytes, "the model needs ", weights, " bytes for weights and ", ram,
          " of RAM, but ", board.machine, ", the emulated board for ", board.target, ", holds ", board.memory_bytes,
          " in all; `compile` and `inspect` have no such limit");
}

}  // namespace

bool EmittedModel::is_cuda() const {
  return llvm::any_of(files, [](const SourceFile& file) { return file.name.ends_with(".cu"); });
}

Harness::Harness(std::vector<EmittedModel> models, const Words& flags, const Board* board, unsigned time_limit)
    : models_(std::move(models)), time_limit_(time_limit) {
  const Words sources = write_sources();
  if (board != nullptr && !board->is_hosted()) {
    for (const EmittedModel& model : models_) require_room(*board, model.program);
    firmware_.emplace(*board, folder_, sources, folder_ / "models.cpp", flags);
    return;
  }
  if (llvm::any_of(models_, std::mem_fn(&EmittedModel::is_cuda))) {
    cuda_toolkit().build(folder_, sources, flags);
    return;
  }
  if (board != nullptr) launch_ = emulator_command(*board);
  launch_.push_back(folder_ / "harness");
  Words command = compiler_command(board != nullptr ? cross_compiler(*board) : host_compiler(), flags);
  llvm::append_range(command, sources);
  if (llvm::any_of(models_, has_pool)) command.emplace_back("-pthread");
  command.insert(command.end(), {folder_ / "models.cpp", folder_ / "main.cpp", "-o", folder_ / "harness"});
  build_with(command);
}

// Gives the translation units of the emitted code.
Words Harness::write_sources() const {
  for (const auto& [name, text] : embedded::harness::files) write_file(folder_ / name, text);
  write_file(folder_ / "models.cpp", print_table(models_));
  Words sources;
  std::map<std::string, std::string> includes;  // For each language.
  for (const EmittedModel& model : models_) {
    if (model.function != "run") continue;
    const std::vector<SourceFile> files = with_linked_weights(model.name, model.files);
    replace_files(folder_ / "emitted", files);
    for (const SourceFile& file : files) {
      const llvm::StringRef extension = llvm::sys::path::extension(file.name);
      if (extension != ".cpp" && extension != ".cu") continue;
      sources.push_back(path_in(folder_ / "emitted", file.name));
      includes[cat("all", extension)] += cat("#include \"emitted/", file.name, "\"\n");
    }
  }
  if (models_.size() == 1) return sources;
  sources.clear();
  for (const auto& [name, text] : includes) write_file(sources.emplace_back(folder_ / name), text);
  return sources;
}

std::vector<NamedTensor> Harness::run(size_t model, const std::vector<Tensor>& inputs) const {
  return run_steps(model, {inputs})[0];
}

std::vector<std::vector<NamedTensor>> Harness::run_steps(size_t model, const Steps& steps) const {
  const std::string bytes = call(model, harness::Run, steps);
  llvm::StringRef rest = bytes;
  std::vector<std::vector<NamedTensor>> outputs;
  for (const std::vector<Tensor>& inputs : steps)
    outputs.push_back(HarnessCall(models_.at(model).program, inputs).unpack(rest));
  return outputs;
}

std::vector<double> Harness::time(size_t model, const Steps& steps, double seconds) const {
  std::vector<double> samples = unpack_all<double>(call(model, harness::Measure, steps, seconds));
  std::ranges::sort(samples);
  return samples;
}

double Harness::time_start(size_t model, const Steps& steps) const {
  return unpack_all<double>(call(model, harness::MeasureStart, steps)).at(0);
}

BoardCost Harness::count(size_t model, const Steps& steps) const {
  const std::vector<double> figures = unpack_all<double>(call(model, harness::Measure, steps));
  Words functions = {cat(models_.at(model).name, "_", models_[model].function)};
  if (!program(model).states.empty()) functions.push_back(models_[model].name + "_reset");
  if (weights_file_in(models_[model].files) != nullptr) functions.push_back(weights_getter(models_[model].name));
  return {std::llround(figures.at(0)), std::llround(figures.at(1)), firmware_.value().flash_bytes(functions)};
}

std::vector<KernelCost> Harness::profile(size_t model, const Steps& steps, double seconds) const {
  const auto costs = unpack_all<KernelCost>(call(model, harness::MeasureKernels, steps, seconds));
  return {costs.end() - std::ssize(program(model).kernels()), costs.end()};
}

std::string Harness::call(size_t model, int task, const Steps& steps, double seconds) const {
  const Progress progress(task == harness::Run ? "running" : "measuring");
  constexpr double kLongestSeconds = 1e9;  // Its nanoseconds fit 64 bits.
  std::string bytes = pack_number(model) + pack_number(task) +
                      pack_number(std::llround(1e9 * std::min(seconds, kLongestSeconds))) + pack_number(steps.size());
  std::vector<Type> buffers;
  for (const std::vector<Tensor>& inputs : steps) {
    const HarnessCall one(program(model), inputs);
    bytes += one.pack();
    llvm::append_range(buffers, one.buffers());
  }
  const std::string request = folder_ / "request";
  write_file(request, bytes);
  return output_of(firmware_                  ? firmware_->run(request, task != harness::Run, time_limit_)
                   : models_[model].is_cuda() ? cuda_toolkit().run(folder_, buffers)
                                              : run_process(launch_, request),
                   "the model failed on these inputs: ");
}

}  // namespace ingot
