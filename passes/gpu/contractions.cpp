#include <algorithm>
#include <cmath>

#include "ir/grid.h"
#include "passes/gpu/contraction_model.h"
#include "passes/loops.h"
#include "passes/tiling.h"

namespace ingot {
namespace {

// Whoever asks for tensor cores should be able to tell from the shapes where they are used.
bool fills_a_fragment(const Contraction& tiled) {
  const TiledProduct& product = std::get<TiledPlan>(tiled.plan).product;
  return product.precision != Precision::F32 &&
         std::min(max_points(product.left.lines), max_points(product.right.lines)) >= kFragmentSide;
}

}  // namespace

Traffic ContractionModel::traffic_of(int term) const {
  const Term& step = kernel.terms[term];
  const auto size = static_cast<double>(size_of(step.dtype));
  Traffic traffic{term, size, static_cast<double>(program_.buffers[step.buffer].bytes()),
                  options_.runs("pack-weights") && packable_axes(kernel, step, program_)};
  const auto add = [&](const std::vector<Axis>& axes) {
    for (const Axis& axis : axes) {
      if (!step.access.uses(axis.name)) continue;
      const auto distance = static_cast<double>(std::max<int64_t>(distance_along(step.access.index[0], axis), 1));
      traffic.strides[axis.name] = {size * distance, has_runs({axis}) && moves_in_runs(step, axis, kRun)};
    }
  };
  add(kernel.axes);
  for (const Term& other : kernel.terms) add(other.axes);
  return traffic;
}

std::vector<Traffic> ContractionModel::loads_of(int term) const {
  const std::vector<bool> needed = kernel.needed_by(term);
  std::vector<Traffic> loads;
  for (int k = 0; k <= term; ++k) {
    if (needed[k] && kernel.terms[k].kind == Term::Kind::Load) loads.push_back(traffic_of(k));
  }
  return loads;
}

double ContractionModel::epilogue_instructions() const {
  const std::vector<bool> summed = kernel.needed_by(kernel.anchor());
  double instructions = 0;
  for (size_t k = 0; k < summed.size(); ++k) {
    const Term& term = kernel.terms[k];
    if (!summed[k] && term.kind == Term::Kind::Map) instructions += std::max(info(term.op).vector_cycles, 1);
    if (!summed[k] && term.touches_memory()) instructions += 2;
  }
  return instructions;
}

double ContractionModel::cycles(double blocks, const BlockCost& cost) const {
  // A few multiprocessors are those of a chain of small kernels, which has one block on each.
  const double resident =
      processors_ > kClusterBlocks ? std::max(std::floor(kRegisters / kBlockThreads / cost.registers), 1.0) : 1;
  const auto time = [&](double count) {
    const double each = std::ceil(count / processors_), waves = std::ceil(each / resident);
    return std::max(each * cost.busy + (cost.alone - cost.busy) / resident, waves * cost.alone);
  };
  // Calls are seldom as large as their bounds, so a much smaller one counts as much.
  return point_count(kernel.axes).is_constant() ? time(blocks) : std::sqrt(time(blocks) * time(blocks / 16));
}

void ContractionModel::pack(Contraction& contraction, int factor,
                            std::initializer_list<std::vector<Axis>> order) const {
  for (const Traffic& load : loads_of(factor)) {
    if (!load.packable) continue;
    Packing& packed = contraction.packing[load.term] = {{}, kernel.terms[load.term].dtype};
    for (const std::vector<Axis>& axes : order) {
      std::ranges::copy_if(axes, std::back_inserter(packed.order),
                           [&](const Axis& axis) { return follows(load.term, axis); });
    }
  }
}

// Units that are about equally busy also get in each other's way.
double busy_cycles(double issue, double near, double far_bytes) {
  const double far = far_bytes / kFarBytesPerCycle;
  return std::max({issue, near, far}) + (issue + near + far) / 8;
}

bool has_runs(const std::vector<Axis>& axes) { return !axes.empty() && mod(axes.back().extent, kRun) == 0; }

std::optional<Contraction> plan_contraction(const Kernel& kernel, const Program& program,
                                            const PipelineOptions& options, int processors) {
  const std::optional<Dot> dot = kernel.contracts() ? dot_at(kernel, kernel.anchor()) : std::nullopt;
  if (!dot || (kernel.terms[dot->sum].dtype != DType::F32 && kernel.terms[dot->sum].dtype != DType::I32)) return {};
  const ContractionModel model(kernel, program, options, processors);
  if (const std::optional<Attention> attention = attention_in(kernel)) return plan_attention(model, *attention);
  Contraction direct = plan_direct(model, *dot);
  std::optional<Contraction> tiled = plan_tiles(model, *dot);
  return tiled && (tiled->cycles < direct.cycles || fills_a_fragment(*tiled)) ? tiled : direct;
}

}  // namespace ingot
