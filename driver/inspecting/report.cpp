#include <llvm/Support/Path.h>

#include "driver/commands.h"
#include "driver/inspecting/layout.h"
#include "driver/inspecting/page.h"
#include "driver/measuring.h"

namespace ingot {
namespace {

void write_report(const Arguments& arguments, const Inquiry& inquiry, const Program& program, const Job& job,
                  std::vector<BenchReport> profiles) {
  const std::string page = [&] {
    const Progress progress("drawing the page");
    return print_page({arguments, inquiry, inquiry.functions(program, job), std::move(profiles)});
  }();
  if (llvm::sys::path::has_parent_path(arguments.outputs))
    make_folder(llvm::sys::path::parent_path(arguments.outputs).str());
  replace_file(arguments.outputs, page);
  llvm::outs() << arguments.outputs << '\n';
}

}  // namespace

void report(const Arguments& arguments) {
  require_graphviz();
  Job job = read_any_job(arguments);
  Inquiry inquiry(arguments, job);
  if (!arguments.firmware.profile)
    return write_report(arguments, inquiry, emit(arguments, job, "model").program, job, {});
  const Harness harness = build_to_measure(arguments, job);
  std::vector<BenchReport> profiles;
  for (const Steps& calls : calls_to_measure(job, harness))
    profiles.push_back(begin_report(arguments, harness, profiles.size(), calls));
  write_report(arguments, inquiry, harness.program(0), job, std::move(profiles));
}

}  // namespace ingot
