#include "driver/commands.h"

#include <llvm/Support/FileSystem.h>

#include <new>

#include "driver/custom.h"
#include "driver/gradients.h"
#include "driver/job.h"
#include "driver/npz.h"

namespace ingot {
namespace {

void run(const Arguments& arguments) {
  Job job = read_job(arguments, read_npz(arguments.inputs));
  write_npz(arguments.outputs, run_job(arguments, job));
}

void opt(const Arguments& arguments) {
  Model model = read(arguments);
  const PipelineOptions options = pipeline_options(arguments, model.graph);
  if (!arguments.read.grads.empty()) model.graph = backward_of(model.graph, arguments.read, options).graph;
  llvm::outs() << run_passes(std::move(model.graph), arguments.passes, options);
}

Exit run_command(Arguments arguments) {
  require(!llvm::sys::fs::equivalent(arguments.outputs, arguments.model), arguments.outputs,
          " is the model itself; name another file for the output");
  const ProgressDisplay display;
  choose_toolchain(arguments.cxx, arguments.cxxflags);
  if (arguments.command != Command::Stub && !arguments.dry_run) arguments.read.library = load_library(arguments);
  switch (arguments.command) {
    case Command::Compile: compile(arguments); break;
    case Command::Inspect: inspect(arguments); break;
    case Command::Report: report(arguments); break;
    case Command::Run: run(arguments); break;
    case Command::Verify: return verify(arguments) ? Exit::Done : Exit::Refused;
    case Command::Bench: bench(arguments); break;
    case Command::Module: build_module(arguments); break;
    case Command::Opt: opt(arguments); break;
    case Command::Stub: write_stubs(arguments); break;
    case Command::Audit: return audit(arguments) ? Exit::Done : Exit::Refused;
  }
  return Exit::Done;
}

void finish_output() {
  llvm::outs().flush();
  const std::error_code error = llvm::outs().error();
  llvm::outs().clear_error();  // Or the stream would report it in its own words.
  require(!error, "cannot write to standard output: ", error.message());
}

Exit refuse(llvm::StringRef message) {
  llvm::outs().flush();
  tell(cat("ingot: error: ", message.rtrim(), '\n'));
  return Exit::Refused;
}

}  // namespace

Exit run_program(int argc, const char* const* argv) {
  try {
    const std::variant<Arguments, Exit> parsed = parse_arguments(argc, argv);
    if (const Exit* status = std::get_if<Exit>(&parsed)) return *status;
    const Exit status = run_command(std::get<Arguments>(parsed));
    finish_output();
    return status;
  } catch (const Error& error) {
    return refuse(error.what());
  } catch (const std::bad_alloc&) {
    return refuse("there is not enough memory");
  } catch (const std::exception& error) {
    return refuse(cat("a fault in Ingot itself: ", error.what()));
  }
}

}  // namespace ingot
