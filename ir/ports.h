// What is known of inputs and outputs besides their types. None of it changes what one call computes.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "ir/tensor.h"

namespace ingot {

/// Something that only some inputs and outputs have, by their names. An output may have the name of an input.
template <class Fact>
struct ByPort {
  std::map<std::string, Fact> inputs, outputs;

  auto& side(bool is_output) { return is_output ? outputs : inputs; }
  std::optional<Fact> find(const std::string& name, bool is_output) const {
    const auto& facts = is_output ? outputs : inputs;
    return facts.contains(name) ? std::optional(facts.at(name)) : std::nullopt;
  }
  bool operator==(const ByPort&) const = default;
};

/// Each element of the tensor is a position in `names`, or else each position along its last axis has a name.
struct Labels {
  std::vector<std::string> names;
  bool of_columns = false;

  bool operator==(const Labels&) const = default;
};

/// By the output's name.
using OutputLabels = std::map<std::string, Labels>;

/// An element q stands for the real number scale * (q - zero_point).
struct Quantization {
  float scale = 1;
  int64_t zero_point = 0;

  bool operator==(const Quantization&) const = default;
};

using PortQuantization = ByPort<Quantization>;

/// An input or output that is one stretch of an endless signal.
struct Stream {
  int axis = 0;
  /// Of an output: its element n along the axis, counted from the reset, is element n - delay of the offline result.
  int64_t delay = 0;

  bool operator==(const Stream&) const = default;
};

using PortStreams = ByPort<Stream>;

/// An input that takes what an output was in the call before. The caller sees neither.
struct State {
  enum class Form : uint8_t {
    Plain,
    Ring,      ///< A history whose rows stay where they were written.
    Position,  ///< Where a ring is written next.
    Cache,     ///< Room for the longest cache.
    Length,    ///< How much of a cache is filled.
  };
  std::string input, output;
  Tensor start;  ///< What the input is after a reset. It has the input's element type, and broadcasts to its shape.
  Form form = Form::Plain;
  std::string part_of;  ///< The model's own input, if a pass has made this of it.

  bool is_counter() const { return form == Form::Position || form == Form::Length; }
  const std::string& origin() const { return part_of.empty() ? input : part_of; }
};

const char* name_of(State::Form form);

}  // namespace ingot
