// Lays out a layer's constants as its routines read them: for each tile of channels a table, and then the weights. The
// routines multiply the input's own bytes, so its zero point goes into the bias.
#include <algorithm>
#include <cstring>
#include <numeric>

#include "ir/arithmetic.h"
#include "passes/layers.h"
#include "passes/term_values.h"

namespace ingot {
namespace {

using rt::Packing;

class LayerPacker {
 public:
  LayerPacker(const Kernel& kernel, const Program& program, Layer& layer)
      : kernel_(kernel), program_(program), layer_(layer), depth_(layer.depth()) {}

  Tensor run() {
    read_constants();
    choose_form();
    const int64_t channels = layer_.channel.max_extent(), groups = std::ssize(biases_) / channels;
    Tensor constants(DType::I8, {groups * layer_.group_bytes()});
    char* to = constants.mutable_data();
    for (int64_t group = 0; group < groups; ++group) {
      for (int64_t first = 0; first < channels; first += layer_.tile_channels) {
        const int64_t count = std::min(layer_.tile_channels, channels - first);
        write_table(to, group * channels + first, count);
        write_weights(to + layer_.table_bytes(count), group * channels + first, count);
        to += layer_.constant_bytes(count);
      }
    }
    return constants;
  }

 private:
  std::vector<int32_t> values_of(int term, const std::vector<Axis>& more = {}) const {
    const Tensor values = cast_elements(channel_values(kernel_.terms[term], layer_, program_, more), DType::I32);
    return {values.elements<int32_t>().begin(), values.elements<int32_t>().end()};
  }

  std::span<int32_t> weights_of(int64_t channel) { return std::span(weights_).subspan(channel * depth_, depth_); }

  void read_constants() {
    std::vector<Axis> patch = {layer_.column};
    for (const auto& axes : {layer_.rows, layer_.runs}) patch.insert(patch.end(), axes.begin(), axes.end());
    weights_ = values_of(layer_.weights, patch);
    for (int32_t& weight : weights_) weight -= static_cast<int32_t>(layer_.weight_zero);
    biases_.resize(weights_.size() / depth_);
    if (layer_.requantization) read_requantization(*layer_.requantization);
    // Unsigned bytes lose 128 as they are gathered, and the low byte of a wider input is one.
    const int64_t zero = layer_.input_zero - (kernel_.terms[layer_.input].dtype == DType::I8 ? 0 : 128);
    for (int64_t c = 0; c < std::ssize(biases_); ++c) {
      const int64_t total = std::accumulate(weights_of(c).begin(), weights_of(c).end(), int64_t{0});
      biases_[c] = static_cast<int32_t>(biases_[c] - zero * total);
    }
  }

  void read_requantization(const Requantization& requantization) {
    if (requantization.bias >= 0) biases_ = values_of(requantization.bias);
    multipliers_ = values_of(requantization.multiplier);
    shifts_ = values_of(requantization.shift);
    for (int64_t c = 0; c < std::ssize(biases_); ++c) {
      if (multipliers_[c] != 0) continue;
      // Whatever is summed comes to less than half of 2^31.
      std::ranges::fill(weights_of(c), 0);
      biases_[c] = 0;
      multipliers_[c] = 1 << 30;
      shifts_[c] = 31;
    }
  }

  void choose_form() {
    if (layer_.depthwise) {
      layer_.adds_pairs = pairs_fit();
      return;
    }
    const auto [lowest, highest] = std::ranges::minmax(weights_);
    const int32_t least = layer_.packing == Packing::Plain ? 0 : -128;
    layer_.weight_offset = std::clamp(0, highest - least - 255, lowest - least);
    for (int32_t& weight : weights_) weight -= static_cast<int32_t>(layer_.weight_offset);
    if (layer_.packing == Packing::Dsp && can_stack()) layer_.packing = Packing::Stacked;
  }

  bool pairs_fit() const {
    for (int64_t k = 0; k < std::ssize(weights_); ++k) {
      if (k % depth_ % 2 == 1 && 128 * (std::abs(weights_[k - 1]) + std::abs(weights_[k])) > INT16_MAX) return false;
    }
    return true;
  }

  // The upper channel's weights must have room to lend, and 256 times its sum must fit 32 bits.
  bool can_stack() {
    const auto add_magnitude = [](int64_t sum, int32_t weight) { return sum + std::abs(weight); };
    for (int64_t c = 0; c < std::ssize(biases_); ++c) {
      const std::span<int32_t> upper = weights_of(c);
      if (c % layer_.channel.max_extent() % 2 == 0) continue;
      if (std::ranges::min(upper) == -128 ||
          256 * 128 * std::accumulate(upper.begin(), upper.end(), int64_t{0}, add_magnitude) > INT32_MAX)
        return false;
    }
    return true;
  }

  template <class T>
  static void put(char* to, int64_t position, int64_t value) {
    const auto narrow = static_cast<T>(value);
    std::memcpy(to + position * sizeof(T), &narrow, sizeof(T));
  }

  void write_table(char* to, int64_t first, int64_t count) const {
    const int64_t pitch = layer_.pitch(count);
    for (int64_t c = 0; c < count; ++c) put<int32_t>(to, c, biases_[first + c]);
    if (!layer_.requantization) return;
    const int64_t scales = layer_.requantization->shared ? layer_.pitch(1) : pitch;
    const bool doubles = layer_.packing == Packing::Dsp || layer_.packing == Packing::Stacked;
    for (int64_t c = 0; c < scales; ++c) {
      const int64_t channel = first + std::min(c, count - 1);
      put<int32_t>(to, pitch + c, int64_t{multipliers_[channel]} * (doubles ? 2 : 1));
      put<int8_t>(to, 4 * (pitch + scales) + c, shifts_[channel] * (layer_.packing == Packing::Helium ? -1 : 1));
    }
  }

  void write_weights(char* to, int64_t first, int64_t count) {
    const Packing packing = layer_.packing;
    const int64_t group = layer_.depthwise ? layer_.pitch(1) : 4;
    for (int64_t c = 0; c < count; ++c) {
      const std::span<const int32_t> weights = weights_of(first + c);
      const int64_t lane = c % group,
                    start = (c - lane) * (layer_.depthwise ? depth_ : rt::packed_depth(packing, depth_));
      for (int64_t k = 0; k < depth_; ++k) {
        if (layer_.depthwise) {
          put<int16_t>(to, start + rt::tap_place(packing, depth_, k, lane), weights[k]);
          continue;
        }
        char* place = to + start + rt::weight_place(packing, k, lane);
        *place = static_cast<char>(*place + weights[k]);
        // A negative lower weight borrows from the upper one.
        if (packing == Packing::Stacked && lane % 2 == 0 && weights[k] < 0) put<int8_t>(place, 1, -1);
      }
    }
  }

  const Kernel& kernel_;
  const Program& program_;
  Layer& layer_;
  const int64_t depth_;
  std::vector<int32_t> weights_, biases_, multipliers_, shifts_;
};

}  // namespace

Tensor channel_values(Term term, const Layer& layer, const Program& program, const std::vector<Axis>& more) {
  std::vector<Axis> axes = layer.groups;
  axes.push_back(layer.channel);
  axes.insert(axes.end(), more.begin(), more.end());
  term.access = term.access.substitute(layer.renamed);
  return leaf_values(term, axes, program);
}

PackedLayer pack_layer(Kernel& kernel, const Program& program) {
  Layer layer = *kernel.layer;
  PackedLayer packed{LayerPacker(kernel, program, layer).run(), {layer.weights}};
  if (const std::optional<Requantization>& scaled = layer.requantization) {
    for (const int term : {scaled->bias, scaled->multiplier, scaled->shift}) {
      if (term >= 0 && kernel.terms[term].kind == Term::Kind::Load) packed.loads.push_back(term);
    }
  }
  kernel.layer = std::make_shared<Layer>(layer);
  return packed;
}

}  // namespace ingot
