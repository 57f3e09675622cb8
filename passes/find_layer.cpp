// A layer is known by its terms and by how its addresses move along each axis, not by the operator that it came from.
#include <algorithm>

#include "passes/joined_axes.h"
#include "passes/layers.h"
#include "passes/term_edits.h"
#include "passes/widening.h"

namespace ingot {
namespace {

using Kind = Term::Kind;
using Axes = std::vector<Axis>;

// The routines hold distances within a patch in 16 bits.
constexpr int64_t kMaxDistance = 65535;

/// An operand that is a small loaded integer less its zero point.
struct Steps {
  int load;
  int64_t zero;
};

std::optional<Steps> steps_of(const Kernel& kernel, int operand) {
  const std::optional<Widened> found = widened(kernel, operand);
  const std::optional<int64_t> zero = !found            ? std::nullopt
                                      : found->zero < 0 ? std::optional<int64_t>(0)
                                                        : integer_at(kernel, found->zero);
  if (!zero) return {};
  const DType dtype = kernel.terms[found->load].dtype;
  const bool fits =
      (is_byte(dtype) || dtype == DType::I16) && Tensor::scalar(dtype, static_cast<double>(*zero)).as_int() == *zero;
  return fits ? std::optional(Steps{found->load, *zero}) : std::nullopt;
}

Axis take(Axes& axes, Axes::iterator position) {
  Axis axis = *position;
  axes.erase(position);
  return axis;
}

class Finder {
 public:
  Finder(const Kernel& kernel, const Program& program, const Target& target) : kernel_(kernel), program_(program) {
    using enum rt::Packing;
    layer_.packing = target.core == Core::Helium ? Helium : target.core == Core::Dsp ? Dsp : Plain;
    layer_.lanes = target.lanes;
  }

  std::optional<Layer> run() {
    if (!find_operands() || !find_channel()) return {};
    find_pixel();
    if (!find_patch()) return {};
    if (layer_.planes == 1) layer_.requantization = find_requantization(kernel_, layer_, program_);
    const IndexExpr stored = address(kernel_.store());
    layer_.stores_directly = layer_.requantization &&
                             kernel_.store().operands == std::vector{layer_.requantization->result} &&
                             (layer_.channel.extent == 1 || stored.stride(layer_.channel.name) == 1) &&
                             stored.stride(layer_.pixel.name).value_or(-1) >= 0;
    return choose_tile(layer_, kernel_, program_) ? std::optional(layer_) : std::nullopt;
  }

 private:
  IndexExpr address(const Term& term) const { return layer_.access_of(term, program_).index[0]; }
  Access input() const { return layer_.access_of(kernel_.terms[layer_.input], program_); }
  bool is_banded(const Axis& axis) const { return kernel_.band && kernel_.band->axis == axis.name; }
  bool is_weight(int load) const { return program_.buffers[kernel_.terms[load].buffer].storage == Storage::Weight; }

  bool find_operands() {
    if (kernel_.is_ordered() || std::ranges::count(kernel_.terms, Kind::Reduce, &Term::kind) != 1) return false;
    if ((layer_.sums = kernel_.anchor()) < 0) return false;
    const Term &sums = kernel_.terms[layer_.sums], &product = kernel_.terms[sums.operands[0]];
    if (sums.dtype != DType::I32 || sums.op != ScalarOp::Add || !is_map(product, ScalarOp::Mul)) return false;
    std::optional<Steps> x = steps_of(kernel_, product.operands[0]), w = steps_of(kernel_, product.operands[1]);
    if (!x || !w || is_weight(x->load) == is_weight(w->load)) return false;
    if (is_weight(x->load)) std::swap(x, w);
    layer_.input = x->load;
    layer_.input_zero = x->zero;
    layer_.weights = w->load;
    layer_.weight_zero = w->zero;
    layer_.planes = static_cast<int>(size_of(kernel_.terms[x->load].dtype));
    return size_of(kernel_.terms[w->load].dtype) == 1;
  }

  // Weights must be known for every point of the axes that choose among them, and not be repeated along any.
  bool can_pack(Axes axes) const {
    const Term& weights = kernel_.terms[layer_.weights];
    std::ranges::copy(kernel_.terms[layer_.sums].axes, std::back_inserter(axes));
    Names names;
    weights.access.collect_variables(names);
    return std::ranges::none_of(names, is_symbol) &&
           std::ranges::all_of(axes, [&](const Axis& axis) { return axis.extent.is_constant() && !is_banded(axis); }) &&
           max_points(axes) <= static_cast<double>(program_.buffers[weights.buffer].data.size());
  }

  bool find_channel() {
    for (const Axis& axis : kernel_.axes)
      (kernel_.terms[layer_.weights].access.uses(axis.name) ? layer_.groups : layer_.outer).push_back(axis);
    if (!can_pack(layer_.groups)) return false;
    // With one channel, three quarters of the products are wasted. Only vectors make up for that.
    if (layer_.groups.empty()) return layer_.packing == rt::Packing::Helium;
    const IndexExpr stored = address(kernel_.store());
    const auto apart = [&](const Axis& axis) { return std::abs(stored.stride(axis.name).value_or(kMaxElements)); };
    layer_.channel = take(layer_.groups, std::ranges::min_element(layer_.groups, {}, apart));
    if (const std::optional<Axis> group = split(layer_.channel)) layer_.groups.push_back(*group);
    const Access x = input();
    layer_.depthwise = x.index[0].stride(layer_.channel.name) == 1;
    return !x.guard_uses(layer_.channel.name) && (layer_.depthwise ? layer_.planes == 1 : !x.uses(layer_.channel.name));
  }

  // An axis that the input follows by a quotient or remainder is two: groups of channels, or a flattened tensor. This
  // leaves the inner one, and gives the outer.
  std::optional<Axis> split(Axis& axis) {
    int64_t size = 0;
    input().index[0].for_each_atom([&](const Atom& atom) {
      const bool divides = atom.kind == Atom::Kind::FloorDiv || atom.kind == Atom::Kind::Mod;
      if (divides && atom.left == axis.variable() && atom.right.is_constant())
        size = std::max(size, atom.right.offset());
    });
    if (size == 0 || axis.max_extent() % size != 0) return {};
    Axis outer{cat(axis.name, "_", size), axis.max_extent() / size};
    axis.extent = size;
    const Bindings parts{{axis.name, outer.variable() * size + axis.variable()}};
    for (auto& [name, value] : layer_.renamed) value = value.substitute(parts);
    layer_.renamed.insert(parts.begin(), parts.end());
    return outer;
  }

  static bool is_linear(const Access& access, const Axis& axis) {
    return access.index[0].stride(axis.name).value_or(0) > 0 &&
           std::ranges::all_of(access.guard, [&](auto& condition) { return condition.stride(axis.name).has_value(); });
  }

  void find_pixel() {
    Axes& outer = layer_.outer;
    const auto is_whole = [&] {
      return !outer.empty() && outer.back().extent.is_constant() && !is_banded(outer.back());
    };
    if (!is_whole() || !is_linear(input(), outer.back())) return;
    layer_.pixel = take(outer, outer.end() - 1);
    while (is_whole() && merge_into_pixel(outer.back())) outer.pop_back();
  }

  // Rows that follow each other in every buffer are one long row.
  bool merge_into_pixel(const Axis& row) {
    const JoinedAxes both(row, layer_.pixel);
    for (const Term& term : kernel_.terms) {
      if (!both.merged(layer_.access_of(term, program_))) return false;
    }
    for (const auto& [name, value] : both.join) layer_.renamed[name] = value;
    layer_.pixel = both.whole;
    return true;
  }

  // How many columns on the next pixel's patch starts, if the two overlap along this axis; or else 0.
  int64_t columns_apart(const Access& x, const Axis& axis) const {
    const std::string& pixel = layer_.pixel.name;
    if (pixel.empty() || !is_linear(x, axis)) return 0;
    const int64_t apart = *x.index[0].stride(pixel) / *x.index[0].stride(axis.name);
    const auto slides = [&](const IndexExpr& expr) { return *expr.stride(pixel) == apart * *expr.stride(axis.name); };
    return apart < axis.max_extent() && slides(x.index[0]) && std::ranges::all_of(x.guard, slides) ? apart : 0;
  }

  bool find_patch() {
    Axes& rest = layer_.rows;
    for (Axis axis : kernel_.terms[layer_.sums].axes) {
      while (const std::optional<Axis> outer = split(axis)) rest.push_back(*outer);
      rest.push_back(axis);
    }
    const Access x = input();
    const auto column = std::ranges::find_if(rest, [&](const Axis& axis) { return columns_apart(x, axis) > 0; });
    if (column != rest.end()) {
      layer_.columns_apart = columns_apart(x, *column);
      layer_.column = take(rest, column);
    }
    const auto follows = [&](const Axis& axis) {
      return x.index[0].stride(axis.name) == layer_.run_bytes(1) && !x.guard_uses(axis.name);
    };
    while (!layer_.depthwise && std::ranges::any_of(rest, follows))
      layer_.runs.insert(layer_.runs.begin(), take(rest, std::ranges::find_if(rest, follows)));
    // The DSP routine reads whole words, which may reach past the input.
    const bool overreads = layer_.packing == rt::Packing::Dsp && layer_.depth() % 4 != 0;
    layer_.gathers = layer_.depthwise || overreads || !rest.empty() || !x.guard.empty() ||
                     kernel_.terms[layer_.input].dtype != DType::I8 ||
                     (layer_.column.extent != 1 && !follows(layer_.column)) ||
                     x.index[0].stride(layer_.pixel.name) > kMaxDistance;
    return layer_.depth() <= kMaxDistance;
  }

  const Kernel& kernel_;
  const Program& program_;
  Layer layer_;
};

// How far a store may be ahead of the inputs that are still to be read. See `Footprint::lead`.
int64_t lead_of(const Kernel& kernel, const Layer& layer, const Program& program) {
  Buffer whole = program.buffers[kernel.store().buffer];
  whole.held_axis = -1;
  const IndexExpr stored = whole.address(kernel.store().access.index).substitute(layer.renamed);
  Axes loops = layer.outer;
  loops.push_back(layer.pixel);
  std::ranges::copy(layer.groups, std::back_inserter(loops));
  loops.push_back(layer.channel);
  int64_t span = 1, tile = 0;
  for (size_t k = loops.size(); k-- > 0;) {
    const int64_t stride = loops[k].extent == 1 ? span : stored.stride(loops[k].name).value_or(0);
    if (stride < span) return -1;
    if (k == layer.outer.size()) tile = stride * layer.tile_pixels;
    span = stride * loops[k].max_extent();
  }
  // A tile of all the channels has read its patches before it stores anything.
  const bool at_once = layer.stores_directly && layer.groups.empty() && layer.channel.extent == layer.tile_channels;
  return kernel.store().operands.size() > 1 ? -1 : at_once ? 0 : tile;
}

}  // namespace

std::optional<Layer> find_layer(const Kernel& kernel, const Program& program, const PipelineOptions& options) {
  if (!options.target.is_microcontroller() || !options.runs("pack-weights")) return {};
  std::optional<Layer> layer = Finder(kernel, program, options.target).run();
  if (layer && options.smallest_tiles) take_smallest_tile(*layer);
  return layer;
}

void adopt_layer(Kernel& kernel, const Layer& layer, Program& program) {
  const int scratch = program.add_buffer({Storage::Arena, {DType::I32, {layer.scratch().end / 4}}});
  kernel.footprint = {.lead = lead_of(kernel, layer, program), .scratch = scratch};
  kernel.layer = std::make_shared<Layer>(layer);
}

}  // namespace ingot
