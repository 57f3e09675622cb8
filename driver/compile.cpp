#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/Path.h>

#include "codegen/paths.h"
#include "driver/build_systems.h"
#include "driver/commands.h"
#include "driver/inspecting/explain.h"
#include "driver/job.h"
#include "driver/known_answer.h"
#include "driver/nvrtc.h"
#include "driver/package.h"
#include "ir/target_list.h"

namespace ingot {
namespace {

KnownAnswer work_out_answer(const Arguments& arguments, const Job& job) {
  // The user's implementations are tested against what they stand in for.
  const std::optional<Job> plain = read_stand_in(arguments, [&] { return read_any_job(arguments); });
  const Graph& graph = (plain ? *plain : job).model.graph;
  return known_answer(graph, job.steps.empty() ? made_up_steps(graph) : job.steps,
                      {.target = arguments.target, .optimize = arguments.optimize, .disabled = arguments.disabled},
                      arguments.tolerance);
}

// Which files there are follows from the options, so an empty program shows it. Only NAME_ops.h is then missing.
std::vector<SourceFile> expected_files(const Arguments& arguments, EmitOptions options) {
  options.later_paths = std::make_shared<const std::vector<Path>>(paths_of(options.target).size() - 1);
  std::vector<SourceFile> files = emit_cpp({}, options);
  if (arguments.self_test) llvm::append_range(files, emit_self_test({}, options, {.steps = 1}));
  return files;
}

std::vector<SourceFile> packaged(const Arguments& arguments, std::vector<SourceFile> files,
                                 const EmitOptions& options) {
  if (arguments.package == nullptr) return files;
  return wrap(std::move(files), *arguments.package, options, arguments.output_folder);
}

void write_output(const Arguments& arguments, const std::vector<SourceFile>& emitted, const EmitOptions& options) {
  const std::string& folder = arguments.output_folder;
  const std::vector<SourceFile> files = packaged(arguments, emitted, options);
  std::vector<std::string> paths;
  for (const SourceFile& file : files) paths.push_back(path_in(folder, file.name));
  // It may be refused, so it comes before any folder is made.
  const std::string depfile = arguments.depfile.empty() ? "" : print_depfile(paths);
  Replacement replacement;
  replacement.add(folder, files);
  replacement.remove_stale_sources(llvm::sys::path::parent_path(paths[0]).str(), options.name, emitted);
  if (!depfile.empty()) replacement.add_named(arguments.depfile, depfile);
  replacement.commit();
  for (const std::string& path : paths) llvm::outs() << path << '\n';
}

// A package and a build system put the folder on the include path. By hand, it can be left off.
void check_header_name(const Arguments& arguments, const std::string& name) {
  const Words taken = {"alloca",  "arm_neon", "assert",  "complex", "ctype",     "cuda",     "emmintrin", "endian",
                       "errno",   "features", "fenv",    "float",   "immintrin", "inttypes", "limits",    "locale",
                       "math",    "mma",      "pthread", "sched",   "setjmp",    "signal",   "stdalign",  "stdarg",
                       "stdbool", "stddef",   "stdint",  "stdio",   "stdlib",    "string",   "strings",   "threads",
                       "time",    "unistd",   "wchar",   "wctype"};
  if (!llvm::is_contained(taken, name)) return;
  const std::string problem =
      cat("on an include path, ", name, ".h would hide the system's header; give the model another name with --name");
  require(arguments.package == nullptr && !arguments.dry_run, problem);
  note(problem);
}

void advise(const Arguments& arguments, const EmitOptions& options) {
  const Words flags = build_flags(options);
  if (arguments.package != nullptr) {
    if (arguments.package->usual_target != nullptr) note("the code is tuned for --target ", options.target.name);
  } else if (!flags.empty() && arguments.depfile.empty()) {
    note("for full speed, build with -O2 ", join(flags, " "));
  }
}

}  // namespace

void compile(const Arguments& arguments) {
  const std::string name = model_name(arguments);
  check_header_name(arguments, name);
  if (arguments.dry_run) {
    const EmitOptions options = emit_options(arguments, {}, name);
    llvm::outs() << print_dry_run(packaged(arguments, expected_files(arguments, options), options), options);
    return;
  }
  Job job = read_any_job(arguments);
  const Explainer explainer(arguments, job);
  const auto known = arguments.self_test ? std::optional(work_out_answer(arguments, job)) : std::nullopt;
  EmittedModel emitted = emit(arguments, job, name);
  const EmitOptions options = emit_options(arguments, job, name);
  if (known) llvm::append_range(emitted.files, emit_self_test(emitted.program, options, *known));
  write_output(arguments, emitted.files, options);
  llvm::outs() << explainer.describe(emitted.program, job);
  if (arguments.check)
    llvm::outs() << check_with_nvrtc(path_in(arguments.output_folder, name + "_kernels.cuh"), arguments.architectures);
  advise(arguments, options);
}

}  // namespace ingot
