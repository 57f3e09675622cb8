#include "embedded/module.h"

#include <llvm/ADT/STLExtras.h>

#include "driver/commands.h"
#include "driver/gradients.h"
#include "driver/job.h"
#include "driver/linked_weights.h"
#include "driver/module_entries.h"
#include "driver/npz.h"
#include "driver/report.h"
#include "driver/utf8.h"

namespace ingot {
namespace {

namespace json = llvm::json;

SourceFile build_library(const EmittedModel& model, const EmitOptions& options, const Words& flags) {
  const TemporaryFolder folder;
  const std::vector<SourceFile> files = with_linked_weights(model.name, model.files);
  replace_files(folder / "emitted", files);
  write_file(folder / "module.h", embedded::module::module_h);
  write_file(folder / "entries.cpp", print_entries(model.program, options));
  // Hidden symbols are reached directly, as in a program, and clash with no other model's.
  Words command = compiler_command(
      host_compiler(), joined<std::string>({flags, {"-shared", "-fPIC", "-fvisibility=hidden", "-pthread"}}));
  for (const SourceFile& file : files) {
    if (file.name.ends_with(".cpp")) command.push_back(path_in(folder / "emitted", file.name));
  }
  command.insert(command.end(), {folder / "entries.cpp", "-o", folder / "library.so"});
  build_with(command);
  return {model.name + ".so", read_file(folder / "library.so")};
}

SourceFile weights_file(const std::string& name, std::vector<NamedTensor> weights) {
  const TemporaryFolder folder;
  for (auto [k, weight] : llvm::enumerate(weights)) weight.name = cat("arr_", k);
  write_npz(folder / "weights.npz", weights);
  return {name + ".npz", read_file(folder / "weights.npz")};
}

/// What the Python package needs besides the report of `inspect`.
json::Object describe_module(const EmittedModel& model, const EmitOptions& options, const Words& flags) {
  json::Array files, gradients;
  for (const SourceFile& file : model.files) files.push_back(file.name);
  if (options.gradients) {
    for (const size_t k : options.gradients->of_inputs)
      gradients.push_back(to_utf8(model.program.buffers[model.program.inputs[k]].name));
  }
  return json::Object{{"version", INGOT_VERSION},
                      {"name", model.name},
                      {"files", std::move(files)},
                      {"built_with", flags},
                      {"functions", options.target.is_gpu() ? Words{} : entry_names(model.program, options)},
                      {"gradients", std::move(gradients)},
                      {"weight_count", options.gradients ? options.gradients->weights.size() : 0}};
}

}  // namespace

void build_module(Arguments arguments) {
  arguments.json = true;
  arguments.steps = true;  // Under --stream, the arrays are one hop and not whole signals.
  Job job{arguments.inputs.empty() ? read(arguments) : read(arguments, read_npz(arguments.inputs))};
  const std::string name = model_name(arguments);
  const std::vector<LikelyState> likely = likely_states(job.model.graph);
  EmittedModel model = emit(arguments, job, name);
  const EmitOptions options = emit_options(arguments, job, name);
  const Words flags = runs_here(arguments.target) ? arguments.target.flags : Words{};
  if (!arguments.target.is_gpu()) model.files.push_back(build_library(model, options, flags));
  if (job.gradients && !job.gradients->weights.empty())
    model.files.push_back(weights_file(name, job.gradients->weights));
  model.files.push_back({name + ".module.json"});
  json::Value report = llvm::cantFail(json::parse(describe_job(arguments, job, model.program, likely)));
  (*report.getAsObject())["module"] = describe_module(model, options, flags);
  model.files.back().text = print_json(report);
  Replacement replacement;
  replacement.add(arguments.output_folder, model.files);
  replacement.remove_stale_sources(arguments.output_folder, name, model.files);
  replacement.commit();
  for (const SourceFile& file : model.files) llvm::outs() << path_in(arguments.output_folder, file.name) << '\n';
}

}  // namespace ingot
