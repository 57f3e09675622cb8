#include "passes/ram.h"

#include <llvm/ADT/ArrayRef.h>

#include <algorithm>

#include "ir/layer.h"
#include "ir/text.h"

namespace ingot {
namespace {

constexpr size_t kMostNamed = 12;

// Beyond what any kernel is allowed.
int64_t more_stack(const Layer& layer) {
  // The plain routine keeps a channel's weights at hand, for as many taps as are unrolled.
  const int64_t taps = layer.depthwise && layer.packing == rt::Packing::Plain ? layer.depth() : 0;
  // What generated code hoists out of an epilogue stays in the frame while the routines run.
  return 4 * std::min<int64_t>(taps, 40) + (layer.stores_directly ? 0 : 96);
}

// With the frames of the model's function and of any routine. The figures are above what GCC has been seen to use.
int64_t stack_allowance(const Kernel& kernel) {
  if (kernel.kind == KernelKind::Roll && kernel.in_place) return 4096;
  // The loads of a tile's unrolled taps are moved up and spilled.
  const bool tiled =
      kernel.schedule.lanes > 1 && kernel.anchor() >= 0 && max_points(kernel.axes) > kernel.schedule.lanes;
  // Floats have more registers to save, and call libm.
  const int64_t plain = tiled ? 1280 : std::ranges::any_of(kernel.terms, is_float, &Term::dtype) ? 640 : 288;
  // What a loop of vectors hoists does not fit in their few registers.
  const bool hoists = kernel.schedule.lanes > 1 && max_points(kernel.axes) > kernel.schedule.lanes;
  return std::max(plain, hoists ? 128 + 8 * std::ssize(kernel.terms) : 0) +
         (kernel.layer ? more_stack(*kernel.layer) : 0);
}

int64_t stack_allowance(const Program& program) {
  int64_t deepest = stack_allowance(Kernel{}), pointers = 0;
  for (const Kernel* kernel : program.kernels()) {
    deepest = std::max(deepest, stack_allowance(*kernel));
    // A loop keeps its buffers' addresses at hand.
    pointers += kernel->band ? 4 : 0;
  }
  // Parameters beyond the first few are passed on the stack, and may be copied there once more.
  const auto passed = [&](const std::vector<int>& ids) {
    return std::ranges::count_if(ids, [&](int id) { return !program.in_arena(id); });
  };
  return deepest + pointers + 8 * std::max<int64_t>(passed(program.inputs) + passed(program.outputs) - 2, 0);
}

std::string describe(const Kernel& kernel) {
  return kernel.sources.empty() ? cat("a ", name_of(kernel.kind)) : quote(kernel.sources.back());
}

std::string describe(const Program& program, int id) {
  const Buffer& buffer = program.buffers[id];
  if (!buffer.name.empty())
    return cat(buffer.storage == Storage::Input ? "input " : "output ", quote(buffer.name), ": ", buffer.type);
  const std::string part = buffer.held_axis < 0 ? "" : cat(buffer.held_rows, " of the rows of ");
  for (const Kernel* kernel : program.kernels()) {
    if (kernel->scratch() == id) return "scratch for " + describe(*kernel);
    if (kernel->store().buffer == id) return cat(part, "the result of ", describe(*kernel), ": ", buffer.type);
  }
  return cat("a temporary: ", buffer.type);
}

// The largest come first.
std::vector<std::pair<int64_t, int>> alive_at_peak(const Program& program) {
  const Ints use = arena_use(program);
  const int64_t peak = std::ranges::max_element(use) - use.begin();
  const auto at_peak = [&](const std::optional<Interval>& span) {
    return span && span->lo <= peak && peak <= span->hi;
  };
  const auto spans = tenancies(program), margins = margin_spans(program);
  std::vector<std::pair<int64_t, int>> alive;
  for (int id = 0; id < std::ssize(spans); ++id) {
    const Buffer& buffer = program.buffers[id];
    const bool port = buffer.over < 0 && (buffer.storage == Storage::Input || buffer.storage == Storage::Output);
    if (program.in_arena(id) ? at_peak(spans[id]) : port) alive.emplace_back(buffer.bytes(), id);
    if (at_peak(margins[id])) alive.emplace_back(buffer.margin, id);
  }
  std::ranges::stable_sort(alive, std::greater{}, &std::pair<int64_t, int>::first);
  return alive;
}

std::string describe_peak(const Program& program) {
  const auto alive = alive_at_peak(program);
  std::string text;
  for (const auto& [bytes, id] : llvm::ArrayRef(alive).take_front(kMostNamed)) {
    text += cat("\n  ", describe(program, id), ", ", bytes, " bytes",
                bytes < program.buffers[id].bytes() ? " beyond the operand that it overlaps" : "");
  }
  return alive.size() > kMostNamed ? cat(text, "\n  and ", alive.size() - kMostNamed, " smaller ones") : text;
}

}  // namespace

Ram ram_of(const Program& program, const Target& target) {
  Ram ram{program.arena_bytes, program.state_bytes, 0, target.is_microcontroller() ? stack_allowance(program) : 0};
  for (const std::vector<int>* ports : {&program.inputs, &program.outputs}) {
    for (const int id : *ports) {
      if (!program.in_arena(id) && program.owner(id) == id) ram.ports += program.buffers[id].bytes();
    }
  }
  return ram;
}

void check_budget(const Program& program, const PipelineOptions& options) {
  const Ram ram = ram_of(program, options.target);
  if (!options.max_ram || ram.total() <= *options.max_ram) return;
  const bool could_move = ram.ports > 0 && program.shared.empty();
  fail("--max-ram ", *options.max_ram, " cannot be met; the smallest budget that can is ", ram.total(),
       " bytes (arena ", ram.arena, ", state ", ram.state, ", inputs and outputs ", ram.ports, ", stack ", ram.stack,
       ")", could_move ? ". --io-in-arena may lower it" : "", ". Alive at the peak are", describe_peak(program));
}

}  // namespace ingot
