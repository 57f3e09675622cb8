// What `--precision bf16` and `--weight-type` do on a processor. Both only change what is stored: words.cpp then finds
// the pairs that one instruction multiplies.
#include <algorithm>
#include <cmath>

#include "ir/arithmetic.h"
#include "ir/contraction.h"
#include "passes/narrow/side_kernels.h"
#include "passes/narrow/words.h"
#include "passes/passes.h"
#include "passes/term_edits.h"

namespace ingot {
namespace {

using enum DType;
using Kind = Term::Kind;

// A layer is rounded if it sums at least so many products, and uses its input's elements at least so often.
constexpr double kLeastDepth = 8, kLeastReuse = 8;
constexpr int64_t kLeastHalved = 256;

int add_cast(Kernel& kernel, int term, DType dtype) {
  return kernel.terms[term].dtype == dtype ? term : add_map(kernel, ScalarOp::Cast, dtype, {term});
}

/// A load as floats, from another buffer of the same shape.
int add_load_from(Kernel& kernel, Term load, int buffer, const Program& program) {
  load.buffer = buffer;
  load.dtype = program.buffers[buffer].type.dtype;
  load.literal = cast_elements(cast_elements(load.literal, F32), load.dtype);
  return add_cast(kernel, kernel.add(load), F32);
}

std::vector<int> float_factors(const Kernel& kernel) {
  const int sum = kernel.contracts() ? kernel.anchor() : -1;
  const Term* product = sum < 0 ? nullptr : &kernel.terms[kernel.terms[sum].operands[0]];
  return product && product->dtype == F32 && is_map(*product, ScalarOp::Mul) ? product->operands : std::vector<int>{};
}

struct Factors {
  int input, weights;  ///< The first is a load.
  Term weights_load;
};

std::optional<Factors> find_factors(const Kernel& kernel, const Program& program) {
  const std::vector<int> factors = float_factors(kernel);
  for (size_t side = 0; side < factors.size(); ++side) {
    const Term &input = kernel.terms[factors[side]], &factor = kernel.terms[factors[1 - side]];
    const Term& weights = is_map(factor, ScalarOp::Cast) ? kernel.terms[factor.operands[0]] : factor;
    if (input.kind != Kind::Load || loads_weights(input, program) || input.literal.as_double() != 0 ||
        !loads_weights(weights, program) || (weights.dtype != F32 && weights.dtype != F16 && weights.dtype != BF16))
      continue;
    const double depth = max_points(kernel.terms[kernel.anchor()].axes);
    const double columns = max_points(axes_outside(kernel.axes, kernel.dependencies()[factors[side]]));
    const auto elements = static_cast<double>(max_elements(program.buffers[input.buffer].type.shape));
    if (depth >= kLeastDepth && columns >= kLeastReuse && max_points(kernel.axes) * depth >= kLeastReuse * elements)
      return Factors{factors[side], factors[1 - side], weights};
  }
  return {};
}

class Rounder {
 public:
  Rounder(Program& program, const Target& target) : program_(program), stored_(multiplies_pairs(target) ? BF16 : F32) {}

  void run() {
    round_where_written();
    edit_calls(program_, [this](Kernel& kernel) { return round_layer(kernel); });
    release_unread_weights(program_);
  }

 private:
  int add_rounded(Kernel& kernel, int value) const { return add_cast(kernel, add_cast(kernel, value, BF16), stored_); }

  // A buffer that only layers read needs no copy.
  void round_where_written() {
    std::set<int> inputs, others;
    for (const Step& step : program_.steps) {
      const Kernel& kernel = step.kernel;
      const std::optional<Factors> factors =
          step.kind == Step::Kind::Call ? find_factors(kernel, program_) : std::nullopt;
      for (int k = 0; k < std::ssize(kernel.terms); ++k) {
        if (kernel.terms[k].kind == Kind::Store && !kernel.is_opaque() && !kernel.is_ordered()) continue;
        (factors && k == factors->input ? inputs : others).insert(kernel.terms[k].buffer);
      }
    }
    for (const int id : inputs) {
      Buffer buffer = program_.buffers[id];
      if (others.contains(id) || buffer.storage != Storage::Arena) continue;
      buffer.type.dtype = stored_;
      rounded_[id] = program_.add_buffer(buffer);
    }
    for (Step& step : program_.steps) {
      if (!step.has_kernel() || !rounded_.contains(step.kernel.store().buffer)) continue;
      Term store = step.kernel.store();
      store.operands[0] = add_rounded(step.kernel, store.operands[0]);
      store.buffer = rounded_[store.buffer];
      store.dtype = stored_;
      step.kernel.compact(step.kernel.add(store));
    }
  }

  Kernel rounded_copy(int source) {
    Type type = program_.buffers[source].type;
    const Access all{axes_of(type.shape)};
    Kernel copy = copy_kernel(type, source, all, program_.add_buffer({Storage::Arena, {stored_, type.shape}}), all);
    copy.kind = KernelKind::Map;
    Term store = copy.store();
    store.operands = {add_rounded(copy, 0)};
    store.dtype = stored_;
    copy.compact(copy.add(store));
    return copy;
  }

  int rounded_weights(int id) {
    if (rounded_.contains(id)) return rounded_[id];
    const Tensor data = program_.buffers[id].data, halves = cast_elements(cast_elements(data, F32), BF16);
    return rounded_[id] = add_weight_buffer(data.dtype() == F32 ? cast_elements(halves, stored_) : halves, program_);
  }

  std::vector<Kernel> round_layer(Kernel& kernel) {
    const std::optional<Factors> factors = find_factors(kernel, program_);
    if (!factors) return {};
    const Term input = kernel.terms[factors->input];
    std::vector<Kernel> copies;
    if (!rounded_.contains(input.buffer)) copies.push_back(rounded_copy(input.buffer));
    const int from = copies.empty() ? rounded_[input.buffer] : copies[0].store().buffer;
    const int weights = rounded_weights(factors->weights_load.buffer);
    rewrite_terms(kernel, [&](int k) {
      if (k == factors->input) return add_load_from(kernel, input, from, program_);
      return k == factors->weights ? add_load_from(kernel, factors->weights_load, weights, program_) : k;
    });
    return copies;
  }

  Program& program_;
  const DType stored_;
  std::map<int, int> rounded_;  // What takes the place of a buffer for good.
};

// The weights of products, and tables whose rows are looked up.
std::vector<int> large_weights(const Kernel& kernel, const Program& program) {
  const std::vector<int> factors = float_factors(kernel);
  std::vector<int> found;
  for (int k = 0; k < std::ssize(kernel.terms) && !kernel.is_opaque(); ++k) {
    const Term& term = kernel.terms[k];
    if (term.dtype != F32 || !loads_weights(term, program) || program.buffers[term.buffer].data.size() < kLeastHalved)
      continue;
    const bool has_rows = !term.operands.empty() && program.buffers[term.buffer].type.rank() > 1;
    if (has_rows || std::ranges::count(factors, k) > 0) found.push_back(k);
  }
  return found;
}

Tensor halved(const Tensor& data, DType dtype, const Kernel& reader) {
  Tensor halves = cast_elements(data, dtype);
  const Tensor kept = cast_elements(halves, F32);
  for (int64_t k = 0; k < data.size(); ++k) {
    const float weight = data.elements<float>()[k];
    if (std::isfinite(weight) && !std::isfinite(kept.elements<float>()[k]))
      fail("the weight ", print_element(data, k), reader.sources.empty() ? "" : cat(" of '", reader.sources[0], "'"),
           " is too large for --weight-type ", dtype, "; use ", dtype == F16 ? "bf16" : "f32");
  }
  return halves;
}

}  // namespace

void round_factors(Program& program, const PipelineOptions& options) {
  if (options.target.core == Core::Large && options.target.precision == Precision::Bf16)
    Rounder(program, options.target).run();
}

void halve_weights(Program& program, const PipelineOptions& options) {
  const DType dtype = stored_as(options.target.stored_weights);
  if (dtype == F32) return;
  std::map<int, int> halves;
  for (Kernel* kernel : program.all_kernels()) {
    const std::vector<int> loads = large_weights(*kernel, program);
    rewrite_terms(*kernel, [&](int k) {
      if (std::ranges::count(loads, k) == 0) return k;
      const int id = kernel->terms[k].buffer;
      if (!halves.contains(id))
        halves[id] = add_weight_buffer(halved(program.buffers[id].data, dtype, *kernel), program);
      return add_load_from(*kernel, kernel->terms[k], halves[id], program);
    });
  }
  release_unread_weights(program);
}

}  // namespace ingot
