#include "driver/report.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/Format.h>
#include <llvm/Support/FormatVariadic.h>

#include "driver/test_data.h"
#include "driver/utf8.h"
#include "ir/launch.h"
#include "ir/readable.h"
#include "ir/text.h"
#include "passes/ram.h"

namespace ingot {
namespace {

namespace json = llvm::json;

/// The input that shares the caller's memory with this output, or null.
const Buffer* input_under(const Program& program, int buffer) {
  const int owner = program.owner(buffer);
  return owner != buffer && !program.in_arena(owner) ? &program.buffers[owner] : nullptr;
}

/// A run-time size goes by the model's name for it, and any other that is not fixed by its formula.
json::Value size_as_json(const Program& program, const IndexExpr& extent) {
  if (extent.is_constant()) return extent.constant();
  const auto size = std::ranges::find(program.sizes, extent, &Size::variable);
  return size == program.sizes.end() ? cat(extent) : to_utf8(size->name);
}

json::Value range_as_json(const Size& size) {
  return json::Object{
      {"name", to_utf8(size.name)}, {"symbol", size.symbol}, {"min", size.range.lo}, {"max", size.range.hi}};
}

const Labels* labels_of(const Program& program, const Buffer& buffer) {
  const auto found = program.labels.find(buffer.name);
  return buffer.is_output() && found != program.labels.end() ? &found->second : nullptr;
}

json::Array buffers_as_json(const Program& program, const std::vector<int>& buffers) {
  json::Array list;
  for (int id : buffers) {
    const Buffer& buffer = program.buffers[id];
    json::Array shape;
    for (const IndexExpr& extent : buffer.type.shape) shape.push_back(size_as_json(program, extent));
    json::Object entry{{"name", to_utf8(buffer.name)},
                       {"type", name_of(buffer.type.dtype)},
                       {"shape", std::move(shape)},
                       {"bytes", buffer.bytes()}};
    if (!is_static(buffer.type.shape)) entry["max_shape"] = largest_shape(buffer.type.shape);
    if (program.in_arena(id)) entry["arena_offset"] = program.buffers[id].offset;
    if (const Buffer* input = input_under(program, id)) entry["in_place_of"] = to_utf8(input->name);
    if (const auto found = program.quantization.find(buffer.name, buffer.is_output())) {
      entry["scale"] = found->scale;
      entry["zero_point"] = found->zero_point;
    }
    if (const auto found = program.streams.find(buffer.name, buffer.is_output())) {
      entry["stream_axis"] = found->axis;
      if (buffer.is_output()) entry["delay"] = found->delay;
    }
    if (const Labels* labels = labels_of(program, buffer)) {
      entry[labels->of_columns ? "columns" : "labels"] = json::Array(llvm::map_range(labels->names, to_utf8));
    }
    list.push_back(std::move(entry));
  }
  return list;
}

json::Object program_as_json(const Program& program, const std::vector<LikelyState>& likely, const Target& target) {
  json::Array kernels;
  for (const Kernel* kernel : program.kernels()) kernels.push_back(kernel_as_json(program, *kernel));
  json::Object report{{"target", target.name},
                      {"compiler_flags", target.flags},
                      {"sizes", json::Array(llvm::map_range(program.sizes, range_as_json))},
                      {"inputs", buffers_as_json(program, program.inputs)},
                      {"outputs", buffers_as_json(program, program.outputs)},
                      {"arena_bytes", program.arena_bytes},
                      {"arena_lower_bound_bytes", arena_lower_bound(program)},
                      {"state_bytes", program.state_bytes},
                      {"planned_ram_bytes", ram_of(program, target).total()},
                      {"weight_bytes", program.weight_bytes()},
                      {"kernels", std::move(kernels)}};
  if (target.is_gpu()) report["launches"] = launch_count(program);
  add_work_as_json(work_of(program), report);
  add_state_as_json(program, likely, report);
  return report;
}

std::string stream_as_text(const Program& program, const Buffer& buffer) {
  const auto found = program.streams.find(buffer.name, buffer.is_output());
  if (!found) return "";
  return cat(", streamed along axis ", found->axis, buffer.is_output() ? cat(" with a delay of ", found->delay) : "");
}

std::string buffers_as_text(const Program& program, const std::vector<int>& buffers) {
  return join(buffers, "", [&](int id) {
    const Buffer* input = input_under(program, id);
    const Type& type = program.buffers[id].type;
    const Labels* labels = labels_of(program, program.buffers[id]);
    const char* lead = labels != nullptr && labels->of_columns ? ", with the columns " : ", positions in the labels ";
    return cat("  ", quote(program.buffers[id].name), ": ", type,
               is_static(type.shape) ? "" : cat(", at most [", join(largest_shape(type.shape)), "]"),
               stream_as_text(program, program.buffers[id]),
               input != nullptr ? ", in place of " + quote(input->name) : "",
               program.in_arena(id) ? cat(", in the arena at ", program.buffers[id].offset) : "",
               labels != nullptr ? lead + join(labels->names, ", ", quote) : "", '\n');
  });
}

std::string program_as_text(const Program& program, const std::vector<LikelyState>& likely, const Target& target) {
  std::string text;
  llvm::raw_string_ostream out(text);
  out << "Target: " << target.name << (program.sizes.empty() ? "\n" : "\n\nRun-time sizes:\n");
  for (const Size& size : program.sizes) {
    out << cat("  ", quote(size.name), ": ", size.symbol, " in ", size.range.lo, "..", size.range.hi, '\n');
  }
  out << "\nInputs:\n" << buffers_as_text(program, program.inputs);
  out << "\nOutputs:\n" << buffers_as_text(program, program.outputs) << state_as_text(program, likely);
  out << llvm::formatv("\nMemory:\n  arena   {0,13:N} bytes (lower bound {1:N})\n  weights {2,13:N} bytes\n",
                       program.arena_bytes, arena_lower_bound(program), program.weight_bytes());
  if (!program.states.empty()) out << llvm::formatv("  state   {0,13:N} bytes\n", program.state_bytes);
  out << llvm::formatv("  RAM     {0,13:N} bytes, as --max-ram counts it\n", ram_of(program, target).total());
  if (target.is_gpu()) out << "\nLaunches: " << launch_count(program) << '\n';
  out << "\nKernels, in call order:\n";
  const std::vector<const Kernel*> kernels = program.kernels();
  for (const auto& [i, kernel] : llvm::enumerate(kernels)) {
    out << llvm::formatv("{0,5}  {1,-9}  {2,-8}  {3}\n", i, kind_of(program, *kernel),
                         is_in_place(program, *kernel) ? "in place"
                         : kernel->band                ? "in bands"
                                                       : "",
                         join(kernel->sources, ", ", quote));
  }
  return text;
}

}  // namespace

std::string print_json(const json::Value& value) { return printable_json(cat(llvm::formatv("{0:2}", value), '\n')); }

const char* kind_of(const Program& program, const Kernel& kernel) {
  const bool appends = kernel.kind == KernelKind::Copy && program.only_gains_rows(kernel.store().buffer);
  return appends ? "append" : name_of(kernel.kind);
}

bool is_in_place(const Program& program, const Kernel& kernel) {
  return kernel.in_place || std::ranges::count(program.states, kernel.store().buffer, &StateBuffers::before) > 0;
}

json::Object kernel_as_json(const Program& program, const Kernel& kernel) {
  return json::Object{{"kind", kind_of(program, kernel)},
                      {"in_place", is_in_place(program, kernel)},
                      {"band_rows", kernel.band ? json::Value(kernel.band->height) : nullptr},
                      {"sources", json::Array(llvm::map_range(kernel.sources, to_utf8))}};
}

void add_work_as_json(const Work& work, json::Object& entry) {
  entry["multiply_adds"] = work.multiply_adds;
  entry["integer_multiply_adds"] = work.integer_multiply_adds;
  entry["operations"] = work.operations;
  entry["bytes_moved"] = work.bytes;
}

std::string describe_program(const Program& program, const std::vector<LikelyState>& likely, const Target& target,
                             const Library* library, bool json) {
  if (!json) return program_as_text(program, likely, target) + (library != nullptr ? choices_as_text(*library) : "");
  json::Object report = program_as_json(program, likely, target);
  if (library != nullptr) report["implementations"] = choices_as_json(*library);
  return print_json(std::move(report));
}

}  // namespace ingot
