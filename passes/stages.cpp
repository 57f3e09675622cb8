#include "passes/stages.h"

#include <llvm/Support/MathExtras.h>

#include <algorithm>
#include <ranges>

#include "ir/attention.h"
#include "passes/loops.h"
#include "passes/passes.h"
#include "passes/tiling.h"

namespace ingot {
namespace {

using Kind = Term::Kind;

constexpr int64_t kLineFloats = 16;
// Bytes a cycle: through the second-level cache, and from the third.
constexpr double kNearSpeed = 24, kFarSpeed = 16;

Term load_of(int buffer, const IndexExpr& address) {
  return {.kind = Kind::Load, .buffer = buffer, .access = {{address}}};
}

// An element's address, and the floats in all, which fill whole cache lines.
std::pair<IndexExpr, int64_t> lay_out(const std::vector<Axis>& axes, size_t planes, bool dense) {
  IndexExpr address, stride = 1;
  int64_t most = 1;
  for (size_t k = axes.size(); k-- > 0;) {
    if (k + 1 == planes) stride = most = (llvm::divideCeilSigned(most, kLineFloats) | 1) * kLineFloats;
    address = address + axes[k].variable() * stride;
    stride = stride * (dense && k >= planes ? axes[k].extent : axes[k].max_extent());
    most *= axes[k].max_extent();
  }
  return {address, llvm::divideCeilSigned(most, kLineFloats) * kLineFloats};
}

// The size near `wanted` that wastes the least of its last block.
int64_t even_size(int64_t extent, int64_t wanted) {
  const int64_t count = std::max<int64_t>((extent + wanted / 2) / wanted, 1);
  const auto size_for = [&](int64_t blocks) { return llvm::divideCeilSigned(extent, blocks); };
  const auto covered = [&](int64_t blocks) { return blocks * size_for(blocks); };
  return size_for(std::ranges::min(std::views::iota(count, std::min(count + count / 2 + 1, extent) + 1), {}, covered));
}

// Addresses have those of the buffers' shapes too.
Names symbols_in(const Kernel& kernel, const Program& program) {
  Names symbols = kernel.symbols();
  for (const Term& term : kernel.terms) {
    if (term.touches_memory()) Access{program.buffers[term.buffer].type.shape}.collect_variables(symbols);
  }
  return symbols;
}

// The model's own sizes may have any name.
std::string block_symbol(size_t depth, const Names& taken) {
  std::string name = cat("$block", depth);
  while (taken.contains(name)) name += 'x';
  return name;
}

}  // namespace

Term Area::at(const Bindings& positions) const {
  Term moved = load;
  moved.access = load.access.substitute(positions);
  return moved;
}

void narrow(Kernel& kernel, const std::vector<Cut>& cuts) {
  Bindings positions;
  for (const Cut& cut : cuts) {
    positions[cut.whole.name] = cut.start + cut.part().variable();
    *std::ranges::find(kernel.axes, cut.whole.name, &Axis::name) = cut.part();
  }
  kernel.axes = without_ones(kernel.axes);
  kernel.substitute(positions);
}

Stager::Stager(const Kernel& whole, Program& program, const PipelineOptions& options)
    : program_(program),
      options_(options),
      kept_buffers_(program.buffers.size()),
      scratch_(program.add_buffer({Storage::Arena, {DType::F32, {0}}})),
      symbols_(symbols_in(whole, program)) {}

Stager::~Stager() { program_.buffers.resize(kept_buffers_); }

Cut Stager::cut(const Axis& axis, int64_t size) {
  const Axis block{block_symbol(blocks_.size(), symbols_), ceil_div(axis.extent, size)};
  if (block.extent != 1) blocks_.push_back(block);
  return {axis, size, block.variable() * size};
}

std::vector<Cut> Stager::cut_evenly(const std::vector<Axis>& axes, int64_t points) {
  Ints sizes(axes.size());
  for (size_t k = axes.size(); k-- > 0;) {
    sizes[k] = points <= 1 ? 1 : even_size(axes[k].max_extent(), points);
    points = sizes[k] < axes[k].max_extent() ? 1 : points / sizes[k];
  }
  std::vector<Cut> cuts;
  for (size_t k = 0; k < axes.size(); ++k) cuts.push_back(cut(axes[k], sizes[k]));
  return cuts;
}

Area Stager::place(const std::vector<Axis>& axes, const IndexExpr& address) {
  program_.buffers[scratch_].type.shape = {floats_below_ + floats_above_};
  return {axes, load_of(scratch_, address)};
}

Area Stager::allocate(const std::vector<Axis>& axes, size_t planes) {
  const auto [address, floats] = lay_out(axes, planes, false);
  return place(axes, address + std::exchange(floats_above_, floats_above_ + floats));
}

Area Stager::allocate_in_turn(const std::vector<Axis>& axes, size_t planes) {
  const auto [address, floats] = lay_out(axes, planes, true);
  const bool below = std::exchange(next_is_below_, !next_is_below_);
  int64_t& side = below ? floats_below_ : floats_above_;
  side = std::max(side, floats);
  return place(axes, below ? address - floats : address);
}

Area Stager::constant(const std::vector<Axis>& axes, std::function<Tensor()> make) {
  const int id = program_.add_buffer({Storage::Weight, {DType::F32, {element_count(extents_of(axes))}}});
  constants_[id] = std::move(make);
  return {axes, load_of(id, flatten(variables_of(axes), extents_of(axes)))};
}

void Stager::contract(const Area& result, const Term& a, const Term& b, const std::vector<Axis>& reduced) {
  Kernel stage;
  const int product = stage.add({Kind::Map, DType::F32, ScalarOp::Mul, {stage.add(a), stage.add(b)}});
  const int sum = stage.add({.kind = Kind::Reduce, .operands = {product}, .axes = without_ones(reduced)});
  keep(stage, max_points(reduced) > 1 ? sum : product, result);
}

Area Stager::keep(Kernel kernel, int term, const Area& result) {
  kernel.axes = without_ones(result.axes);
  kernel.add({.kind = Kind::Store, .operands = {term}, .buffer = scratch_, .access = result.load.access});
  finish(std::move(kernel));
  return result;
}

void Stager::finish(Kernel kernel) {
  kernel.compact(static_cast<int>(kernel.terms.size()) - 1);
  kernel.kind = dot_at(kernel, kernel.anchor()) ? KernelKind::Matmul
                : kernel.anchor() < 0           ? KernelKind::Map
                                                : KernelKind::Reduce;
  kernel.sources.clear();
  stages_.push_back(std::move(kernel));
}

double Stager::cycles() const {
  double each = 0;
  for (const auto& [id, make] : constants_) {
    const int64_t bytes = program_.buffers[id].bytes();
    if (bytes > 2 * kBlockBytes) each += static_cast<double>(bytes) / kFarSpeed;
  }
  for (const Kernel& stage : stages_) {
    Kernel normal = normalize_loops(stage, program_);
    each += choose_tiling(normal, program_, options_);
    if (stage.store().buffer == scratch_) each += 2 * sizeof(float) * max_points(stage.axes) / kNearSpeed;
  }
  return (each * max_points(blocks_) + charged_) / share_;
}

void Stager::adopt(Kernel& kernel) {
  for (const auto& [id, make] : constants_) {
    const Tensor data = make();
    program_.buffers[id].data = data.reshaped({data.size()});
  }
  for (Kernel& stage : stages_) {
    for (Term& term : stage.terms) {
      if (term.buffer == scratch_) term.access.index[0] = term.access.index[0] + floats_below_;
    }
    schedule_kernel(stage, program_, options_);
  }
  kernel.stages = std::move(stages_);
  kernel.blocks = blocks_;
  kernel.footprint = {.scratch = scratch_};
  kept_buffers_ = program_.buffers.size();
}

bool suits_stages(const PipelineOptions& options) { return options.target.core == Core::Large && !options.max_ram; }

}  // namespace ingot
