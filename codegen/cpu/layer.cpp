// The loops over rows and tiles are printed from the kernel's own indices, so a row may lie anywhere: in a band, a ring
// or a concat. A tile is a few calls. Whatever the routines do not do with its sums is generated after them.
#include "codegen/cpu/layer.h"

#include <algorithm>
#include <array>

#include "codegen/segments.h"
#include "codegen/terms.h"
#include "ir/layer.h"

namespace ingot {
namespace {

using Axes = std::vector<Axis>;
using Body = std::function<void(const Scope&)>;
using rt::Packing;

/// The kernel with each index as one address, by the layer's axes.
Kernel flattened(Kernel kernel, const Program& program) {
  for (Term& term : kernel.terms) term.access = kernel.layer->access_of(term, program);
  return kernel;
}

bool is_multiple_of_four(const IndexExpr& expr) { return mod(expr, 4) == 0; }

std::string plus(const char* pointer, const IndexExpr& offset) {
  return offset == 0 ? pointer : cat(pointer, " + ", c_index(offset));
}

class LayerPrinter {
 public:
  LayerPrinter(const Kernel& kernel, const Program& program, Code& code)
      : kernel_(flattened(kernel, program)),
        layer_(*kernel.layer),
        input_(kernel_.terms[layer_.input]),
        scratch_(layer_.scratch()),
        program_(program),
        code_(code),
        terms_(kernel_, code, nullptr) {}

  const std::vector<int>& print() {
    code_.line("int32_t* const sums = ", terms_.pointer(kernel_.scratch()), ";");
    if (layer_.gathers) code_.line("int8_t* const strip = at<int8_t>(sums, ", scratch_.strip, ");");
    if (scratch_.strip > scratch_.bytes)
      code_.line("auto* const bytes = at<", result_type(), ">(sums, ", scratch_.bytes, ");");
    nest(layer_.outer, {}, [&](const Scope& row) {
      tiles(layer_.pixel, layer_.tile_pixels, pixels_, row, [&](const Scope& pixels) {
        nest(layer_.groups, pixels, [&](const Scope& group) {
          if (layer_.gathers && !layer_.depthwise) gather(group);
          tiles(layer_.channel, layer_.tile_channels, channels_, group, [&](const Scope& tile) { compute(tile); });
        });
      });
    });
    return terms_.buffers();
  }

 private:
  // Runs `body` with the axis at each of `trips` positions.
  void loop(const Axis& axis, const IndexExpr& start, const IndexExpr& trips, int64_t step, Scope scope,
            const Body& body) {
    const std::string name = cat("a", scope.depth++);
    if (trips != 1)
      code_.open("INGOT_ROLLED for (Index ", name, " = 0; ", name, " < ", c_index(trips), "; ++", name, ")");
    scope.axes[axis.name] = start + counter(name, trips) * step;
    body(scope);
    if (trips != 1) code_.close();
  }

  void nest(std::span<const Axis> axes, const Scope& scope, const Body& body) {
    if (axes.empty()) return body(scope);
    const std::optional<Band>& band = kernel_.band;
    const bool banded = band && band->axis == axes[0].name;
    loop(axes[0], banded ? band->first_row() : 0, banded ? band->row_count() : axes[0].extent, 1, scope,
         [&](const Scope& inner) { nest(axes.subspan(1), inner, body); });
  }

  // Binds the axis to the start of each tile, and sets `size` for it. Tiles at a padded border have code of their own.
  void tiles(const Axis& axis, int64_t tile, int64_t& size, const Scope& scope, const Body& body) {
    for (const Segment& segment : segments_of(kernel_, axis, scope.axes, {tile, 1, true, true})) {
      size = segment.size;
      loop(axis, segment.start, segment.trips, tile, scope, body);
    }
  }

  std::string routine(const char* job, Packing packing) const {
    constexpr std::array kPackings = {"Plain", "Dsp", "Stacked", "Helium"};
    constexpr std::array kCores = {"plain", "dsp", "dsp", "helium"};
    const auto k = static_cast<size_t>(packing);
    return cat(job, "_", kCores[k], "<Packing::", kPackings[k], ", ", pixels_, ", ", channels_);
  }

  const char* result_type() const { return c_name_of(kernel_.terms[layer_.requantization->result].dtype); }

  // The input's address and guard for the first element of a tile's first patch.
  Access patch_start(const Scope& scope) const {
    Bindings start = scope.axes;
    start.try_emplace(layer_.column.name, 0);
    for (const Axis& axis : layer_.runs) start[axis.name] = 0;
    return input_.access.substitute(start);
  }

  // How much an index of the input grows from one column of the strip to the next.
  int64_t column_stride(const IndexExpr& expr) const {
    return *expr.stride(layer_.column.extent != 1 ? layer_.column.name : layer_.pixel.name);
  }

  void gather(const Scope& scope) {
    nest(layer_.rows, scope, [&](const Scope& row) {
      IndexExpr place;
      for (const Axis& axis : layer_.rows) place = place * axis.extent + row.axes.at(axis.name);
      gather_row(row, place * layer_.run_bytes(channels_));
    });
  }

  void gather_row(const Scope& scope, const IndexExpr& strip) {
    const int64_t columns = layer_.columns(pixels_), run = layer_.depthwise ? channels_ : layer_.run_bytes(1);
    IndexExpr first = 0, end = columns;
    Access there;
    for (const IndexExpr& condition : input_.access.guard) {
      const int64_t stride = column_stride(condition);
      const IndexExpr start = condition.substitute({{layer_.column.name, 0}}).substitute(scope.axes);
      if (stride == 0) there.keep_if(start);
      if (stride > 0) first = clamp(ceil_div(-start, stride), first, columns);
      if (stride < 0) end = clamp(floor_div(start, -stride) + 1, 0, end);
    }
    const std::string sizes = cat(run, ", ", layer_.column_bytes(channels_), ", ");
    if (!there.guard.empty()) code_.open("if (", c_conditions(there.guard), ")");
    pad(sizes, strip, 0, first);
    const bool halves = layer_.planes == 2;
    code_.line(halves ? "gather_halves<" : "gather_strip<", sizes, column_stride(input_.access.index[0]), ", ",
               halves                   ? cat(scratch_.strips_apart)
               : is_aligned(scope, run) ? "true"
                                        : "false",
               ">(", plus("strip", strip), ", ", c_index(first), ", ", c_index(end), ", ",
               terms_.pointer(input_.buffer), ", ", c_index(patch_start(scope).index[0]), ");");
    pad(sizes, strip, end, columns);
    if (there.guard.empty()) return;
    code_.reopen("else");
    pad(sizes, strip, 0, columns);
    code_.close();
  }

  void pad(const std::string& sizes, const IndexExpr& strip, const IndexExpr& first, const IndexExpr& end) {
    const int64_t fill = input_.literal.as_int();
    for (int plane = 0; plane < layer_.planes && !at_most(end, first); ++plane) {
      const int64_t byte = plane == 1 ? fill >> 8 : input_.dtype == DType::I8 ? fill : (fill & 0xFF) - 128;
      code_.line("pad_strip<", sizes, byte, ">(", plus("strip", strip + plane * scratch_.strips_apart), ", ",
                 c_index(first), ", ", c_index(end), ");");
    }
  }

  // Whether every run is whole words. The caller's own arrays may start anywhere.
  bool is_aligned(const Scope& scope, int64_t run) const {
    return program_.in_arena(input_.buffer) && program_.buffers[input_.buffer].offset % 4 == 0 && run % 4 == 0 &&
           column_stride(input_.access.index[0]) % 4 == 0 && is_multiple_of_four(patch_start(scope).index[0]);
  }

  // The address of the tile's constants, from `offset` on.
  std::string constants(const Scope& scope, int64_t offset) {
    IndexExpr group;
    for (const Axis& axis : layer_.groups) group = group * axis.extent + scope.axes.at(axis.name);
    const IndexExpr tile = floor_div(scope.axes.at(layer_.channel.name), layer_.tile_channels);
    return cat("&", terms_.pointer(kernel_.terms[layer_.weights].buffer), "[",
               c_index(group * layer_.group_bytes() + tile * layer_.constant_bytes(layer_.tile_channels) + offset),
               "]");
  }

  void sum_depthwise(const Scope& scope, const std::string& weights) {
    gather(scope);
    code_.line(routine("depthwise", layer_.packing), ", ", layer_.depth(), ", ",
               layer_.columns_apart * layer_.column_bytes(channels_),
               layer_.packing != Packing::Helium ? ""
               : layer_.adds_pairs               ? ", 2"
                                                 : ", 1",
               ">(sums, strip, weights<int16_t>(", weights, "));");
  }

  void sum(const Scope& scope, const std::string& weights, int plane) {
    const std::string sums = plus("sums", plane * scratch_.sums_apart / 4);
    const std::string patches =
        layer_.gathers ? plus("strip", plane * scratch_.strips_apart)
                       : cat("&", terms_.pointer(input_.buffer), "[", c_index(patch_start(scope).index[0]), "]");
    const int64_t step = pixels_ == 1     ? 0
                         : layer_.gathers ? layer_.columns_apart * layer_.column_bytes(channels_)
                                          : *input_.access.index[0].stride(layer_.pixel.name);
    // The strip has room to be read in whole vectors.
    const bool whole = layer_.gathers && layer_.packing == Packing::Helium;
    const bool widens = layer_.packing == Packing::Dsp || layer_.packing == Packing::Stacked;
    code_.line(routine("multiply", layer_.packing), ", ",
               whole ? rt::packed_depth(layer_.packing, layer_.depth()) : layer_.depth(), ", ", step, ">(", sums, ", ",
               patches, ", ", weights, widens ? cat(", sums + ", scratch_.panel / 4) : "", ");");
    if (layer_.weight_offset == 0) return;
    code_.line("add_patch_sums<", pixels_, ", ", channels_, ", ", layer_.pitch(channels_), ", ", layer_.depth(), ", ",
               step, ">(", sums, ", ", patches, ", ", layer_.weight_offset, ");");
  }

  void requantize(const Scope& scope, const Requantization& scaled) {
    const IndexExpr stored = kernel_.store().access.index[0];
    const int64_t step = layer_.stores_directly ? *stored.stride(layer_.pixel.name) : layer_.pitch(channels_);
    code_.line(routine("requantize", layer_.packing == Packing::Stacked ? Packing::Dsp : layer_.packing),
               scaled.shared ? ", true, " : ", false, ", pixels_ == 1 ? 0 : step, ", ", scaled.zero, ", ", scaled.low,
               ", ", scaled.high, ">(",
               layer_.stores_directly ? cat("&y[", c_index(stored.substitute(scope.axes)), "]") : "bytes",
               ", sums, weights<int32_t>(", constants(scope, 0), "));");
  }

  void compute(const Scope& scope) {
    const std::string weights = constants(scope, layer_.table_bytes(channels_));
    if (layer_.depthwise) sum_depthwise(scope, weights);
    for (int plane = 0; plane < layer_.planes && !layer_.depthwise; ++plane) sum(scope, weights, plane);
    if (layer_.requantization) requantize(scope, *layer_.requantization);
    if (!layer_.stores_directly) generate_rest(scope);
  }

  // The longer loop goes inside.
  void generate_rest(const Scope& tile) {
    const int lanes = channels_ % layer_.lanes == 0 ? layer_.lanes : 1;
    std::array<Axis, 2> axes = {Axis{"across", channels_ / lanes}, Axis{"down", pixels_}};
    if (axes[0].max_extent() > pixels_) std::swap(axes[0], axes[1]);
    nest(axes, tile, [&](Scope scope) {
      const IndexExpr across = scope.axes["across"] * lanes, down = scope.axes["down"];
      scope.axes[layer_.pixel.name] = tile.axes.at(layer_.pixel.name) + down;
      scope.axes[layer_.channel.name] = tile.axes.at(layer_.channel.name) + across + counter("lane", lanes);
      scope.vector_axis = lanes > 1 ? layer_.channel.name : "";
      scope.active = scope.lanes = lanes;
      const int known = layer_.requantization ? layer_.requantization->result : layer_.sums;
      code_.open();
      code_.line("const ", c_type(kernel_.terms[known].dtype, lanes), " total = ", total(tile, down, across, lanes),
                 ";");
      scope.values[known] = "total";
      terms_.store(scope);
      code_.close();
    });
  }

  // What the routines have left at a place in the tile: requantized bytes, or else sums.
  std::string total(const Scope& tile, const IndexExpr& down, const IndexExpr& across, int lanes) {
    const auto load = [&](const std::string& array, const IndexExpr& place) {
      const std::string element = cat(array, "[", c_index(place), "]");
      return lanes == 1 ? element : cat("load_ints<", lanes, ">(&", element, ", ", lanes, ")");
    };
    const IndexExpr place = down * layer_.pitch(channels_) + across;
    if (layer_.requantization) return load("bytes", place);
    std::string sum = load("sums", place);
    if (layer_.planes == 2) {
      sum = cat("add(", sum, ", mul(", load("sums", place + scratch_.sums_apart / 4), ", splat<",
                c_type(DType::I32, lanes), ">(256)))");
    }
    return cat("add(", sum, ", ", load(cat("weights<int32_t>(", constants(tile, 0), ")"), across), ")");
  }

  const Kernel kernel_;
  const Layer& layer_;
  const Term& input_;
  const ScratchLayout scratch_;
  const Program& program_;
  Code& code_;
  TermPrinter terms_;
  int64_t pixels_ = 1, channels_ = 1;  // Of the tile that is being printed.
};

}  // namespace

std::vector<int> print_layer(const Kernel& kernel, const Program& program, Code& code) {
  return LayerPrinter(kernel, program, code).print();
}

}  // namespace ingot
