#include "tests/stream/network.h"

#include <llvm/ADT/STLExtras.h>

#include "driver/compare.h"
#include "driver/whole_signals.h"
#include "tests/support/random_stream.h"

namespace ingot::test {
namespace {

Attrs window_attributes(const Taps& taps) {
  return {{"kernel_shape", Ints{taps.size}},
          {"strides", Ints{taps.stride}},
          {"dilations", Ints{taps.dilation}},
          {"pads", Ints{taps.before, taps.after}}};
}

}  // namespace

Network::Network(const Texts& sizes, unsigned seed) : x{"x", std::stoll(sizes[1])}, random_(seed) { input("x", sizes); }

Tensor Network::noise(const Ints& shape) {
  Tensor values(DType::F32, shape);
  for (float& value : values.mutable_elements<float>()) value = static_cast<float>(random_() % 2001) / 1000 - 1;
  return values;
}

std::string Network::add(const std::string& op, const Texts& inputs, const Attrs& attrs) {
  std::string name = cat(op, ++count_);
  node(op, inputs, {name}, attrs, name);
  return name;
}

std::string Network::constant(const Tensor& value) {
  std::string name = cat("constant", message.size());
  weight(name, value);
  return name;
}

Layer Network::apply(const std::string& op, const Layer& in, const Texts& others, const Attrs& attrs) {
  Texts inputs = {in.name};
  llvm::append_range(inputs, others);
  return {add(op, inputs, attrs), in.channels};
}

Layer Network::conv(const Layer& in, int64_t channels, const Taps& taps) {
  Attrs attrs = window_attributes(taps);
  attrs.emplace_back("group", static_cast<int>(taps.groups));
  const Texts inputs = {in.name, constant(noise({channels, in.channels / taps.groups, taps.size})),
                        constant(noise({channels}))};
  return {add("Conv", inputs, attrs), channels};
}

Layer Network::conv_transposed(const Layer& in, int64_t channels, const Taps& taps) {
  const Texts inputs = {in.name, constant(noise({in.channels, channels, taps.size})), constant(noise({channels}))};
  return {add("ConvTranspose", inputs, window_attributes(taps)), channels};
}

Layer Network::pool(const std::string& op, const Layer& in, const Taps& taps) {
  return apply(op, in, {}, window_attributes(taps));
}

Layer Network::pad(const Layer& in, int64_t before, int64_t after, const char* mode, double fill) {
  return apply("Pad", in, {constant(ints({0, 0, before, 0, 0, after})), constant(floats({}, {fill}))},
               {{"mode", mode}});
}

Layer Network::slice(const Layer& in, int64_t start, int64_t end, int64_t step) {
  return apply("Slice", in,
               {constant(ints({start})), constant(ints({end})), constant(ints({2})), constant(ints({step}))});
}

std::string Network::length_of(const Layer& in) { return add("Shape", {in.name}, {{"start", 2}, {"end", 3}}); }

Layer Network::crop(const Layer& in, const Layer& other, bool centred) {
  const std::string length = length_of(other);
  const std::string start = add("Div", {add("Sub", {length_of(in), length}), constant(ints({centred ? 2 : 1}))});
  return apply("Slice", in, {start, add("Add", {start, length}), constant(ints({2}))});
}

Layer Network::resize(const Layer& in, double scale, const char* mode) {
  return apply("Resize", in, {"", constant(floats({1, 1, scale}))}, {{"mode", mode}});
}

Layer Network::reshape(const Layer& in, const Ints& shape) {
  return {add("Reshape", {in.name, constant(ints(shape))}), shape[1]};
}

Layer Network::transpose(const Layer& in, const Ints& order) { return apply("Transpose", in, {}, {{"perm", order}}); }

Layer Network::recurrent(const std::string& op, const Layer& in, int64_t units, const std::string& initial,
                         const char* direction) {
  const int64_t gates = units * (op == "LSTM" ? 4 : op == "GRU" ? 3 : 1);
  const int64_t ways = std::string(direction) == "bidirectional" ? 2 : 1;
  const Texts inputs = {transpose(in, {2, 0, 1}).name,
                        constant(noise({ways, gates, in.channels})),
                        constant(noise({ways, gates, units})),
                        constant(noise({ways, 2 * gates})),
                        "",
                        initial};
  const std::string name = cat(op, ++count_);
  last = name + "_last";
  node(op, inputs, {name, last}, {{"hidden_size", static_cast<int>(units)}, {"direction", direction}}, name);
  return reshape(transpose({name}, {2, 1, 3, 0}), {0, ways * units, -1});
}

std::string Network::giving(const std::vector<Layer>& results) const {
  Texts names;
  for (const Layer& result : results) names.push_back(result.name);
  return OnnxGraph(*this).outputs(names).model(19);
}

Model expect_streams(const std::string& bytes, const Tensors& signals, ReadOptions options, const Tensors& offline) {
  options.examples = with_examples(signals).examples;
  options.whole_signals = true;
  Model model = read(bytes, options);
  const WholeSignals whole(model);
  std::vector<std::vector<NamedTensor>> steps;
  for (const Tensors& outputs : evaluate_steps(model.graph, whole.steps())) {
    steps.emplace_back();
    for (const auto& [name, output] : llvm::zip(model.graph.output_names, outputs))
      steps.back().push_back({name, output});
  }
  for (const auto& [got, expected] : llvm::zip(whole.join(steps), offline)) {
    const auto [matches, summary, largest_error] =
        compare_tensors(whole.settled_part(got.name, got.tensor), whole.settled_part(got.name, expected), 1e-4);
    EXPECT_TRUE(matches) << got.name << ": " << summary;
  }
  return model;
}

int64_t streamed_delay(const std::string& bytes, const Tensors& signals, int64_t hop) {
  const Graph graph = expect_streams(bytes, signals, {.hops = {{"T", hop}}}, run(bytes, signals)).graph;
  return graph.streams.outputs.at(graph.output_names[0]).delay;
}

}  // namespace ingot::test
