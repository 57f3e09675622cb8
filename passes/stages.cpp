#include "passes/stages.h"

#include <llvm/Support/MathExtras.h>

#include <algorithm>
#include <ranges>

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

// The size near `wanted` that wastes the least of its last block.
int64_t even_size(int64_t extent, int64_t wanted) {
  const int64_t count = std::max<int64_t>((extent + wanted / 2) / wanted, 1);
  const auto size_for = [&](int64_t blocks) { return llvm::divideCeilSigned(extent, blocks); };
  const auto covered = [&](int64_t blocks) { return blocks * size_for(blocks); };
  return size_for(std::ranges::min(std::views::iota(count, std::min(count + count / 2 + 1, extent) + 1), {}, covered));
}

}  // namespace

Term Area::at(const Bindings& positions) const {
  Term moved = load;
  moved.access = load.access.substitute(positions);
  return moved;
}

Stager::Stager(Program& program, const PipelineOptions& options)
    : program_(program),
      options_(options),
      kept_buffers_(program.buffers.size()),
      scratch_(program.add_buffer({Storage::Arena, {DType::F32, {0}}})) {}

Stager::~Stager() { program_.buffers.resize(kept_buffers_); }

std::vector<Cut> Stager::cut(const std::vector<Axis>& axes, int64_t points) {
  std::vector<Cut> cuts;
  for (const Axis& axis : std::views::reverse(axes)) {
    const int64_t extent = axis.max_extent();
    const int64_t size = points <= 1 ? 1 : even_size(extent, points);
    points = size < extent ? 1 : points / size;
    const Axis block{cat("$block", axes.size() - 1 - cuts.size()), ceil_div(axis.extent, size)};
    if (block.extent != 1) blocks_.insert(blocks_.begin(), block);
    cuts.insert(cuts.begin(), {axis, size, block.variable() * size});
  }
  return cuts;
}

Area Stager::allocate(const std::vector<Axis>& axes, size_t planes) {
  IndexExpr address = scratch_floats_;
  int64_t stride = 1;
  for (size_t k = axes.size(); k-- > 0;) {
    if (k + 1 == planes) stride = (llvm::divideCeilSigned(stride, kLineFloats) | 1) * kLineFloats;
    address = address + axes[k].variable() * stride;
    stride *= axes[k].extent.constant();
  }
  scratch_floats_ += llvm::divideCeilSigned(stride, kLineFloats) * kLineFloats;
  program_.buffers[scratch_].type.shape = {scratch_floats_};
  return {axes, load_of(scratch_, address)};
}

Area Stager::constant(const std::vector<Axis>& axes, std::function<Tensor()> make) {
  const int id = program_.add_buffer({Storage::Weight, {DType::F32, {element_count(extents_of(axes))}}});
  constants_[id] = std::move(make);
  return {axes, load_of(id, flatten(variables_of(axes), extents_of(axes)))};
}

void Stager::contract(const Area& result, const Term& a, const Term& b, const std::vector<Axis>& reduced) {
  Kernel stage{.kind = KernelKind::Matmul, .axes = without_ones(result.axes)};
  int value = stage.add({Kind::Map, DType::F32, ScalarOp::Mul, {stage.add(a), stage.add(b)}});
  if (max_points(reduced) > 1)
    value = stage.add({.kind = Kind::Reduce, .operands = {value}, .axes = without_ones(reduced)});
  stage.add({.kind = Kind::Store, .operands = {value}, .buffer = scratch_, .access = result.load.access});
  add(std::move(stage));
}

double Stager::cycles() const {
  double each = 2 * static_cast<double>(program_.buffers[scratch_].bytes()) / kNearSpeed;
  for (const auto& [id, make] : constants_) {
    const int64_t bytes = program_.buffers[id].bytes();
    if (bytes > 2 * kBlockBytes) each += static_cast<double>(bytes) / kFarSpeed;
  }
  for (const Kernel& stage : stages_) {
    Kernel normal = normalize_loops(stage, program_);
    each += choose_tiling(normal, program_, options_);
  }
  return each * max_points(blocks_);
}

void Stager::adopt(Kernel& kernel) {
  for (const auto& [id, make] : constants_) {
    const Tensor data = make();
    program_.buffers[id].data = data.reshaped({data.size()});
  }
  for (Kernel& stage : stages_) schedule_kernel(stage, program_, options_);
  kernel.stages = std::move(stages_);
  kernel.blocks = blocks_;
  kernel.footprint = {.scratch = scratch_};
  kept_buffers_ = program_.buffers.size();
}

bool suits_stages(const PipelineOptions& options) { return options.target.core == Core::Large && !options.max_ram; }

}  // namespace ingot
