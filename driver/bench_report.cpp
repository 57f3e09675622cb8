#include "driver/bench_report.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/FormatVariadic.h>

#include <cmath>

#include "driver/report.h"
#include "ir/text.h"
#include "passes/ram.h"

namespace ingot {
namespace {

namespace json = llvm::json;

double percentile_us(const std::vector<double>& samples, double share) {
  return 1e6 * samples[static_cast<size_t>(std::ceil(share * samples.size())) - 1];
}

std::string print_with_kernels(json::Object figures, const BenchReport& report) {
  json::Array kernels;
  for (const auto& [kernel, cost] : llvm::zip(report.program.kernels(), report.kernels)) {
    json::Object entry = kernel_as_json(report.program, *kernel);
    entry["calls"] = cost.calls;
    add_work_as_json(report.work_in(*kernel, cost), entry);
    if (report.target.is_microcontroller()) {
      entry["instructions"] = std::llround(cost.amount);
    } else {
      entry["mean_us"] = 1e6 * cost.amount;
    }
    kernels.push_back(std::move(entry));
  }
  if (!kernels.empty()) figures["kernels"] = std::move(kernels);
  figures["target"] = report.target.name;
  return print_json(std::move(figures));
}

std::string kernels_as_text(const BenchReport& report) {
  constexpr const char* kRow = "{0,6}  {1,-9}  {2,13}  {3,6}  {4,6}  {5,14}  {6,13}  {7,8}  {8,8}  {9}\n";
  if (report.kernels.empty()) return "";
  const bool counted = report.target.is_microcontroller();
  double total = 0;
  for (const KernelCost& cost : report.kernels) total += cost.amount;
  std::string text = cat(
      '\n', llvm::formatv(kRow, "Kernel", "Kind", counted ? "Instructions" : "Mean us", "Share", "Calls", "Operations",
                          "Bytes", counted ? "Op/instr" : "Gop/s", counted ? "B/instr" : "GB/s", "Nodes"));
  const auto whole = [](double number) { return llvm::formatv("{0:N}", std::llround(number)).str(); };
  const std::vector<const Kernel*> kernels = report.program.kernels();
  for (const auto& [k, kernel, cost] : llvm::enumerate(kernels, report.kernels)) {
    const Work work = report.work_in(*kernel, cost);
    const double units = counted ? cost.amount : 1e9 * cost.amount;
    const auto rate = [&](double count) { return units > 0 ? llvm::formatv("{0:F2}", count / units).str() : ""; };
    text += llvm::formatv(kRow, k, kind_of(report.program, *kernel),
                          counted ? whole(cost.amount) : llvm::formatv("{0:F3}", 1e6 * cost.amount).str(),
                          llvm::formatv("{0:P1}", total > 0 ? cost.amount / total : 0).str(),
                          cat(llvm::format("%g", cost.calls)), whole(work.operations), whole(work.bytes),
                          rate(work.operations), rate(work.bytes), join(kernel->sources, ", ", quote));
  }
  return text;
}

}  // namespace

Work BenchReport::work_in(const Kernel& kernel, const KernelCost& cost) const {
  Work work;
  work.add(work_of(program, kernel, sizes), kernel.band ? 1 : cost.calls);
  return work;
}

std::string BenchReport::describe(const std::vector<double>& samples) const {
  const double median = percentile_us(samples, 0.5), p99 = percentile_us(samples, 0.99);
  if (json) {
    json::Object figures{
        {"median_us", median}, {"p99_us", p99}, {"samples", samples.size()}, {"threads", target.threads}};
    if (start) figures["first_result_us"] = 1e6 * *start;
    return print_with_kernels(std::move(figures), *this);
  }
  return cat(llvm::format("median %.3f us, p99 %.3f us", median, p99), " (", samples.size(), " samples, ", target.name,
             start ? cat(llvm::format(", in a graph); first result %.1f ms after the context\n", 1e3 * *start))
             : target.threads > 1 ? cat(", ", target.threads, " threads)\n")
                                  : ", one thread)\n",
             kernels_as_text(*this));
}

std::string BenchReport::describe(const BoardCost& cost) const {
  const int64_t ports = ram_of(program, target).ports, weights = program.weight_bytes();
  const int64_t ram = program.arena_bytes + program.state_bytes + ports + cost.stack_bytes;
  if (json) {
    return print_with_kernels(json::Object{{"instructions", cost.instructions},
                                           {"ram_bytes", ram},
                                           {"arena_bytes", program.arena_bytes},
                                           {"state_bytes", program.state_bytes},
                                           {"input_output_bytes", ports},
                                           {"stack_bytes", cost.stack_bytes},
                                           {"flash_bytes", cost.flash_bytes},
                                           {"weight_bytes", weights}},
                              *this);
  }
  return cat(llvm::formatv("{0,13:N} instructions ({1}, emulated; not cycles)\n", cost.instructions, target.name),
             llvm::formatv("{0,13:N} bytes of RAM: arena {1:N}, state {2:N}, inputs and outputs {3:N}, stack {4:N}\n",
                           ram, program.arena_bytes, program.state_bytes, ports, cost.stack_bytes),
             llvm::formatv("{0,13:N} bytes of flash: weights {1:N}, code {2:N}\n", cost.flash_bytes, weights,
                           cost.flash_bytes - weights),
             kernels_as_text(*this));
}

}  // namespace ingot
