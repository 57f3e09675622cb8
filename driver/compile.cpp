#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/Path.h>

#include "driver/commands.h"
#include "driver/custom.h"
#include "driver/job.h"
#include "driver/known_answer.h"
#include "driver/nvrtc.h"
#include "driver/test_data.h"

namespace ingot {
namespace {

KnownAnswer work_out_answer(const Arguments& arguments, const Job& job) {
  // The user's implementations are tested against what they stand in for.
  Library* library = arguments.read.library.get();
  if (library != nullptr) library->needs.evaluation = true;
  const Job plain = library != nullptr ? read_any_job(arguments) : Job{};
  const Graph& graph = (library != nullptr ? plain : job).model.graph;
  return known_answer(graph, job.steps.empty() ? made_up_steps(graph) : job.steps,
                      {.target = arguments.target, .optimize = arguments.optimize, .disabled = arguments.disabled},
                      arguments.tolerance);
}

}  // namespace

void compile(const Arguments& arguments) {
  Job job = read_any_job(arguments);
  const std::string name =
      arguments.name.empty() ? to_identifier(llvm::sys::path::stem(arguments.model)) : arguments.name;
  const auto known = arguments.self_test ? std::optional(work_out_answer(arguments, job)) : std::nullopt;
  EmittedModel emitted = emit(arguments, job, name);
  if (known)
    llvm::append_range(emitted.files, emit_self_test(emitted.program, emit_options(arguments, job, name), *known));
  replace_files(arguments.output_folder, emitted.files);
  remove_stale_sources(arguments.output_folder, name, emitted.files);
  for (const SourceFile& file : emitted.files) llvm::outs() << path_in(arguments.output_folder, file.name) << '\n';
  if (arguments.check)
    llvm::outs() << check_with_nvrtc(path_in(arguments.output_folder, name + "_kernels.cuh"), arguments.architectures);
  if (!arguments.target.flags.empty()) note("for full speed, build with -O2 ", join(arguments.target.flags, " "));
}

}  // namespace ingot
