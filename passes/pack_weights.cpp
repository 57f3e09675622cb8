// A tile reads its weights as one stream: a block of the vector axis for every step of the reduction, then the next
// block. The last block is only as wide as the vectors that read it.
#include <llvm/ADT/Hashing.h>

#include <algorithm>

#include "ir/arithmetic.h"
#include "ir/contraction.h"
#include "ir/grid.h"
#include "passes/layers.h"
#include "passes/pipeline.h"
#include "passes/rewrites.h"
#include "passes/term_edits.h"
#include "passes/term_values.h"
#include "passes/tiling.h"

namespace ingot {
namespace {

using Axes = std::vector<Axis>;

struct Packed {
  Tensor data;
  IndexExpr address;
};

Packed in_order(const Tensor& weights, const Access& access, const Tensor& fill, const Axes& axes) {
  const Tensor data = tabulate(weights.reshaped({weights.size()}), access, fill, axes);
  return {data.reshaped({data.size()}), flatten(variables_of(axes), extents_of(axes))};
}

Packed in_blocks(const Tensor& weights, const Term& load, const Axes& others, const Axis& vector,
                 const Schedule& schedule) {
  const int64_t extent = vector.extent.constant(), block = schedule.step(vector.name), rest = extent % block;
  const int lanes = schedule.lanes_for(rest);
  const int64_t padded = extent - rest + (rest + lanes - 1) / lanes * lanes;
  const auto depth = static_cast<int64_t>(max_points(others));
  Tensor data(weights.dtype(), {padded * depth});
  IndexExpr step;
  for (const Axis& axis : others) step = step * axis.extent + axis.variable();
  for (int64_t start = 0; start < extent; start += block) {
    Axes axes = others;
    axes.push_back({vector.name, std::min(block, padded - start)});
    Access access = load.access.substitute({{vector.name, start + axes.back().variable()}});
    access.keep_if(extent - 1 - start - axes.back().variable());
    std::ranges::copy(in_order(weights, access, load.literal, axes).data.bytes(),
                      data.mutable_data() + start * depth * size_of(data.dtype()));
  }
  const IndexExpr start = block * floor_div(vector.variable(), block);
  return {data, start * depth + step * min(block, padded - start) + mod(vector.variable(), block)};
}

class Packer {
 public:
  explicit Packer(Program& program) : program_(program), reads_(program.buffers.size()) {}

  void run() {
    for (const Step& step : program_.steps) {
      if (step.buffer >= 0) ++reads_[step.buffer];
      for (const Kernel& part : step.kernel.parts()) {
        for (const Term& term : part.terms) {
          if (term.kind == Term::Kind::Load) ++reads_[term.buffer];
        }
      }
    }
    const auto reads_weights = [&](const Kernel& part) {
      return std::ranges::any_of(part.terms, [&](const Term& term) { return loads_weights(term, program_); });
    };
    for (Kernel* kernel : program_.all_kernels()) {
      if (kernel->layer) {
        pack_for_routines(*kernel);
      } else if (std::ranges::none_of(kernel->parts(), reads_weights) ||
                 admit_rewrite("packs a kernel's weights", kernel->sources)) {
        for (Kernel& part : kernel->parts()) {
          for (int k = 0; k < std::ssize(part.terms); ++k) pack(part, k);
        }
      }
    }
  }

 private:
  // The routines find their own way through the constants. An index only says which axes its load follows.
  void pack_for_routines(Kernel& kernel) {
    const PackedLayer packed = pack_layer(kernel, program_);
    for (const int position : packed.loads) {
      Term& load = kernel.terms[position];
      replace(load, {packed.constants, program_.buffers[load.buffer].address(load.access.index)});
    }
  }

  void pack(Kernel& kernel, int position) {
    Term& load = kernel.terms[position];
    std::optional<Axes> axes =
        kernel.schedule.roll_shifts.empty() ? packable_axes(kernel, load, program_) : std::nullopt;
    if (!axes || axes->empty()) return;
    const Tensor weights = program_.buffers[load.buffer].data;
    const bool reduced = std::ranges::count(kernel.axes, axes->back()) == 0;
    if (kernel.grid && kernel.grid->contraction) return pack_as_planned(*kernel.grid->contraction, load, position);
    if (kernel.grid) return pack_for_threads(kernel, load, *axes);
    const auto vector = std::ranges::find(*axes, kernel.schedule.vector_axis, &Axis::name);
    if (vector == axes->end()) {
      if (reduced) replace(load, in_order(weights, load.access, load.literal, *axes));
      return;
    }
    std::rotate(vector, vector + 1, axes->end());
    if (reduced && kernel.anchor() >= 0) {
      load.padded = true;
      replace(load, in_blocks(weights, load, {axes->begin(), axes->end() - 1}, axes->back(), kernel.schedule));
    } else if (load.access.index[0].stride(axes->back().name) != 1) {
      replace(load, in_order(weights, load.access, load.literal, *axes));
    }
  }

  // Neighbouring threads of a GPU get neighbouring weights: they either share a reduction, or each have their own.
  void pack_for_threads(const Kernel& kernel, Term& load, Axes axes) {
    const Grid& grid = *kernel.grid;
    const Axes rows = grid.outer_axes(kernel);
    if (!rows.empty() && (grid.across || grid.group == 1)) {
      const auto last = std::ranges::find(axes, rows.back());
      if (last != axes.end()) std::rotate(last, last + 1, axes.end());
    }
    const IndexExpr& address = load.access.index[0];
    if (address.stride(axes.back().name) != 1 || address.complexity() > 0)
      replace(load, in_order(program_.buffers[load.buffer].data, load.access, load.literal, axes));
  }

  void pack_as_planned(const Contraction& plan, Term& load, int position) {
    if (!plan.packing.contains(position)) return;
    const auto& [order, dtype] = plan.packing.at(position);
    const Packed packed = in_order(program_.buffers[load.buffer].data, load.access, load.literal, order);
    replace(load, {cast_elements(packed.data, dtype), packed.address});
    load.dtype = dtype;
  }

  void replace(Term& load, const Packed& packed) {
    if (--reads_[load.buffer] == 0) program_.buffers[load.buffer].data = {};
    load.access = {{packed.address}};
    std::vector<int>& alike = made_[llvm::hash_value(packed.data.bytes())];
    const auto same = std::ranges::find(alike, packed.data, [&](int id) { return program_.buffers[id].data; });
    load.buffer = same != alike.end() ? *same : alike.emplace_back(add_weight_buffer(packed.data, program_));
  }

  Program& program_;
  std::vector<int> reads_;
  std::unordered_map<size_t, std::vector<int>> made_;
};

}  // namespace

void pack_weights(Program& program, const PipelineOptions&) { Packer(program).run(); }

}  // namespace ingot
