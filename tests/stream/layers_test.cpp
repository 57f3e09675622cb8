// What --stream makes of each kind of layer. Values are checked against the offline graph, and delays are worked out.
#include "ir/evaluate.h"
#include "ir/text.h"
#include "tests/stream/network.h"
#include "tests/support/random_stream.h"

namespace ingot::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class Streams : public testing::Test, public Network {
 protected:
  int64_t delay_of(const Layer& y, int64_t hop = 4, int64_t length = 48) {
    return streamed_delay(giving({y}), {noise({1, 2, length})}, hop);
  }
  Graph step_of(const Layer& y, int64_t hop = 4) { return read(giving({y}), {.hops = {{"T", hop}}}).graph; }
  std::string reason(const Layer& y, int64_t hop = 4) {
    return refusal([&] { step_of(y, hop); });
  }
  Layer tanh(const Layer& in) { return apply("Tanh", in); }
  std::string positions() {
    return add("Range", {constant(integer(0)), add("Squeeze", {length_of(x)}), constant(integer(1))});
  }
  std::string real(const std::string& name) { return add("Cast", {name}, {{"to", 1}}); }
};
using Refuses = Streams;

Texts states_of(const Graph& graph) {
  Texts found;
  for (const State& state : graph.states) found.push_back(cat(state.input, ": ", *graph.input(state.input)));
  return found;
}

TEST_F(Streams, UnpaddedConvolutionsLagByTheirWindows) {
  const Layer y = conv(tanh(conv(x, 4, {.size = 3, .dilation = 2})), 4, {.size = 2, .dilation = 7, .groups = 2});
  for (const int64_t hop : {1, 4, 13, 64}) EXPECT_EQ(delay_of(y, hop), 4 + 7);
  EXPECT_THAT(states_of(step_of(y)), ElementsAre("x_history: f32[1, 2, 4]", "Tanh2_history: f32[1, 4, 7]"));
}

TEST_F(Streams, TheDelayHoldsTheResultForSilenceBeforeTheSignal) {
  const Layer up = resize(tanh(conv(x, 3, {.size = 3})), 2, "nearest");
  const Layer shuffled = reshape(transpose(conv(up, 2, {.size = 3}), {0, 2, 1}), {1, 1, -1});
  const Layer y = conv(shuffled, 1, {.size = 5});
  const Graph graph = step_of(y, 8);
  ASSERT_EQ(graph.streams.outputs.at(y.name).delay, 16);
  const Tensor signal = noise({1, 2, 8});
  Access later{axes_of({1, 2, 12})};
  later.keep_if(later.index[2] = later.index[2] - 4);
  EXPECT_THAT(evaluate_steps(graph, {{signal}})[0][0],
              is(run(giving({y}), {evaluate_view(signal, {1, 2, 12}, later, {})})[0]));
}

TEST_F(Streams, SilenceIsKeptAsOneValuePerChannel) {
  const Layer y = conv(conv(x, 3, {.size = 2}), 1, {.size = 2, .dilation = 9000});
  EXPECT_THAT(step_of(y).states.at(1).start.shape(), ElementsAre(1, 3, 1));
}

TEST_F(Streams, CausalPaddingHasNoDelayHoweverItIsSpelled) {
  const Layer h = conv(x, 2, {});
  EXPECT_EQ(delay_of(conv(h, 2, {.size = 3, .dilation = 3, .before = 6})), 0);
  EXPECT_EQ(delay_of(conv(pad(h, 6, 0), 2, {.size = 3, .dilation = 3})), 0);
  EXPECT_EQ(delay_of(conv(pad(h, 6, 0, "constant", 0.5), 2, {.size = 3, .dilation = 3})), 0);
  EXPECT_EQ(delay_of(conv(pad(h, 6, 0, "edge"), 2, {.size = 3, .dilation = 3})), 0);
  EXPECT_EQ(delay_of(slice(conv(h, 2, {.size = 3, .dilation = 3, .before = 6, .after = 6}), 0, -6)), 0);
  for (const Tensor& prefix : {Tensor(DType::F32, {1, 2, 6}), noise({1, 2, 6})}) {
    const Layer joined = apply("Concat", {constant(prefix), 2}, {h.name}, {{"axis", 2}});
    EXPECT_EQ(delay_of(conv(joined, 2, {.size = 3, .dilation = 3})), 0);
  }
}

TEST_F(Streams, OnePaddingMayServeManyLayers) {
  const Layer h = conv(tanh(conv(pad(x, 9, 0), 2, {.size = 2})), 2, {.size = 3, .before = 2});
  EXPECT_EQ(delay_of(conv(tanh(h), 2, {.size = 3, .dilation = 4})), 0);
}

TEST_F(Streams, PaddingOnBothSidesLagsByTheLookAheadAndLeavesTheEndOpen) {
  const Taps same{.size = 3, .dilation = 3, .before = 3, .after = 3};
  const Layer h = conv(x, 2, same);
  const Layer y = apply("Add", conv(tanh(conv(h, 2, same)), 2, same), {h.name});
  const Tensors signals = {noise({1, 2, 30})};
  const Model model = expect_streams(giving({y}), signals, {.hops = {{"T", 2}}}, run(giving({y}), signals));
  EXPECT_EQ(model.graph.streams.outputs.at(y.name).delay, 9);
  EXPECT_EQ(model.reach.at(y.name).length, 30);
  EXPECT_EQ(model.reach.at(y.name).settled, 21);
}

TEST_F(Streams, StridesLowerTheRateAndUpsamplingRaisesIt) {
  const Layer frames = conv(x, 3, {.size = 8, .stride = 4});
  EXPECT_EQ(delay_of(frames), 1);
  EXPECT_EQ(delay_of(frames, 8, 50), 1);
  EXPECT_EQ(delay_of(conv_transposed(frames, 1, {.size = 8, .stride = 4})), 4);
  EXPECT_EQ(delay_of(conv_transposed(x, 1, {.size = 4, .stride = 2, .before = 1, .after = 1}), 1), 1);
  EXPECT_EQ(delay_of(resize(frames, 3, "nearest")), 3);
  EXPECT_EQ(delay_of(resize(x, 4, "linear"), 1), 2);
  EXPECT_EQ(delay_of(slice(x, 1, INT64_MAX, 2)), 0);
}

TEST_F(Streams, PoolsLeavePaddingOut) {
  const Layer h = conv(x, 2, {.size = 2});
  EXPECT_EQ(delay_of(pool("MaxPool", h, {.size = 3, .before = 2})), 1);
  EXPECT_EQ(delay_of(pool("AveragePool", h, {.size = 7, .stride = 2, .before = 5, .after = 1}), 2), 1);
}

TEST_F(Streams, CropsShareTheConvolutionsHistory) {
  const Layer y = conv(x, 2, {.size = 5, .dilation = 2});
  for (const bool centred : {false, true}) {
    const Layer sum = apply("Add", y, {crop(x, y, centred).name});
    EXPECT_EQ(delay_of(sum), 8);
    EXPECT_THAT(states_of(step_of(sum)), ElementsAre("x_history: f32[1, 2, 8]"));
  }
}

TEST_F(Streams, QuantizedHistoriesStayNarrow) {
  const auto through_int8 = [&](const Layer& in) {
    const Texts parameters = {constant(floats({}, {0.125})), constant(tensor(DType::I8, {}, {-7}))};
    return apply("DequantizeLinear", apply("QuantizeLinear", in, parameters), parameters);
  };
  const Layer h = through_int8(conv(through_int8(x), 3, {.size = 3}));
  const Layer y = conv(slice(h, 1, INT64_MAX), 1, {.size = 6, .before = 5});
  EXPECT_EQ(delay_of(y), 3);
  EXPECT_THAT(states_of(step_of(y)), testing::IsSupersetOf({HasSubstr("i8[1, 2, 2]"), HasSubstr("i8[1, 3, 5]")}));
  EXPECT_EQ(delay_of(conv(pad(h, 2, 0, "constant", 0.3), 1, {.size = 3})), 2);
}

TEST_F(Streams, FramesAndTheirSpectraKeepTheAxis) {
  const Layer mono = transpose(conv(x, 1, {}), {0, 2, 1});
  EXPECT_EQ(delay_of(apply("STFT", mono, {constant(integer(4)), constant(noise({16}))}), 8), 3);
  EXPECT_EQ(delay_of(apply("Softmax", reshape(x, {1, 2, -1, 4})), 8), 0);
  const Layer rows = apply("MatMul", reshape(x, {-1, 1}), {constant(noise({1, 3}))});
  EXPECT_EQ(delay_of(transpose(reshape(rows, {2, -1, 3}), {0, 2, 1})), 0);
  EXPECT_EQ(delay_of(apply("LayerNormalization", transpose(x, {0, 2, 1}), {constant(noise({2}))})), 0);
}

TEST_F(Streams, RunningSumsAndCountsGoOnAcrossSteps) {
  const Layer h = conv(x, 2, {.size = 7});
  const std::string one = constant(integer(1));
  const std::string count = add("Range", {one, add("Add", {add("Squeeze", {length_of(h)}), one}), one});
  const Layer sums = apply("CumSum", h, {constant(integer(2))});
  EXPECT_EQ(delay_of(apply("Div", sums, {add("Cast", {count}, {{"to", 1}})})), 6);
  EXPECT_EQ(delay_of(apply("CumSum", slice(h, 3, INT64_MAX), {constant(integer(2))}, {{"exclusive", 1}})), 8);
}

TEST_F(Streams, ArithmeticOnPositionsHoldsLateInTheSignal) {
  const std::string n = positions(), late = constant(integer(9000));
  const std::string capped = real(add("Min", {add("Add", {n, constant(integer(1))}), late}));
  const std::string ones = add("Expand", {constant(floats({}, {1})), length_of(x)});
  const std::string bytes =
      giving({apply("Mul", x, {real(add("GreaterOrEqual", {n, late}))}), apply("Mul", x, {real(add("Mod", {n, late}))}),
              apply("Mul", x, {add("Min", {real(n), real(late)})}), apply("Div", x, {capped}),
              apply("Mul", x, {add("CumSum", {ones, constant(integer(0))})})});
  const Tensors signals = {noise({1, 2, 12000})};
  expect_streams(bytes, signals, {.hops = {{"T", 240}}}, run(bytes, signals));
  expect_streams(bytes, signals, {.dims = {{"T", 12000}}, .hops = {{"T", 240}}}, run(bytes, signals));
}

TEST_F(Streams, TheWeightsOfAResizeAreATable) {
  for (const int factor : {3, 4}) {
    const Layer y = resize(x, factor, "linear");
    EXPECT_EQ(delay_of(y), factor / 2 + factor % 2);
    EXPECT_THAT(print_graph(step_of(y)), testing::Not(HasSubstr("f64")));
  }
}

TEST_F(Streams, TheFirstPositionMayBeJoinedBeforeASignal) {
  const auto join = [&](const Texts& parts) { return Layer{add("Concat", parts, {{"axis", 2}}), 2}; };
  const Layer first = slice(x, 0, 1);
  const Layer changes = apply("Sub", slice(x, 1, INT64_MAX), {tanh(slice(x, 0, -1)).name});
  for (const int64_t hop : {1, 4}) {
    EXPECT_EQ(delay_of(join({first.name, changes.name}), hop), 0);
    EXPECT_EQ(delay_of(conv(join({add("Tile", {first.name, constant(ints({1, 1, 2}))}), "x"}), 2, {.size = 3}), hop),
              0);
    EXPECT_EQ(delay_of(conv(join({first.name, first.name, "x"}), 2, {.size = 3}), hop), 0);
  }
  EXPECT_THAT(reason(apply("Sub", x, {first.name})), HasSubstr("'Slice1' takes a fixed position"));
  EXPECT_THAT(reason(join({"x", first.name})), HasSubstr("'Slice1' takes a fixed position"));
  EXPECT_THAT(reason(join({constant(noise({1, 2, 1})), first.name, "x"})), HasSubstr("with other padding"));
}

TEST_F(Streams, AStateThatTheUserPairsIsReadAtEveryStep) {
  input("h", {"1", "1", "3"});
  const Layer y = recurrent("GRU", x, 3, add("Mul", {"h", constant(floats({}, {0.5}))}));
  const std::string bytes = giving({y, {last}});
  const Graph graph = read(bytes, {.states = {"h=" + last}, .hops = {{"T", 2}}}).graph;
  const std::vector<Tensors> steps = {{noise({1, 2, 2})}, {noise({1, 2, 2})}, {noise({1, 2, 2})}};
  const std::vector<Tensors> got = evaluate_steps(graph, steps);
  Tensor h(DType::F32, {1, 1, 3});
  for (size_t k = 0; k < steps.size(); ++k) {
    const Tensors expected = run(bytes, {steps[k][0], h});
    EXPECT_THAT(got[k][0], is(expected[0]));
    h = expected[1];
  }
}

TEST_F(Streams, RecurrentLayersWaitForPositionZero) {
  for (const char* op : {"RNN", "GRU", "LSTM"}) {
    const Layer y = recurrent(op, conv(x, 2, {.size = 7}), 3, constant(noise({1, 1, 3})));
    EXPECT_EQ(delay_of(conv(pad(y, 2, 0), 1, {.size = 3}), 4, 20), 6);
    EXPECT_EQ(delay_of(y, 1, 12), 6);
  }
}

TEST_F(Streams, AnInitialStateIsReadOnceAndTheLastIsGivenSoFar) {
  input("h", {"1", "1", "3"});
  const Layer y = recurrent("GRU", x, 3, "h");
  const std::string bytes = giving({y, {last}});
  const Tensors signals = {noise({1, 2, 12}), noise({1, 1, 3})};
  EXPECT_EQ(streamed_delay(bytes, signals, 4), 0);
  expect_streams(bytes, {signals[0]}, {.states = {"h=" + last}, .hops = {{"T", 4}}},
                 {run(bytes, {signals[0], Tensor(DType::F32, {1, 1, 3})})[0]});
}

TEST_F(Streams, AScanIsARecurrence) {
  OnnxGraph body;
  body.inputs({"before", "row"}).node("Sub", {"row", "before"}, {"after"}).node("Neg", {"after"}, {"gathered"});
  node("Scan", {constant(noise({1, 2})), conv(x, 2, {.size = 3}).name}, {"final", "rows"},
       {{"body", body.outputs({"after", "gathered"})}, {"num_scan_inputs", 1}, {"scan_input_axes", Ints{2}}});
  EXPECT_EQ(delay_of({"rows"}), 2);
}

TEST_F(Streams, ALoopAlongAnotherAxisTakesEachFrameAlone) {
  const Layer bins = transpose(conv(x, 5, {.size = 3}), {2, 0, 1});
  EXPECT_EQ(delay_of(recurrent("GRU", {bins.name, 1}, 2, "", "bidirectional"), 4, 14), 2);
}

TEST_F(Streams, ConditioningReachesEveryPosition) {
  input("gain", {"1", "2", "1"});
  const Layer scaled = conv(apply("Mul", conv(pad(x, 4, 0), 2, {.size = 3}), {"gain"}), 2, {.size = 3});
  const std::string spread = add("Expand", {"gain", add("Shape", {scaled.name})});
  const Layer both{add("Concat", {scaled.name, spread}, {{"axis", 1}}), 4};
  EXPECT_EQ(streamed_delay(giving({conv(both, 1, {.size = 3, .before = 2})}), {noise({1, 2, 20}), noise({1, 2, 1})}, 4),
            2);
}

TEST_F(Streams, SignalsMayComeAndGoAtDifferentRates) {
  input("control", {"1", "3", "frames"});
  const Layer slow = apply("Add", conv(x, 3, {.size = 4, .stride = 4}), {"control"});
  const std::string bytes = giving({conv(slow, 1, {.size = 2}), conv_transposed(slow, 1, {.size = 2, .stride = 2})});
  const Tensors signals = {noise({1, 2, 40}), noise({1, 3, 10})};
  const Graph graph = expect_streams(bytes, signals, {.hops = {{"T", 8}, {"frames", 2}}}, run(bytes, signals)).graph;
  EXPECT_EQ(cat(*graph.body.results[0], " ", *graph.body.results[1]), "f32[1, 1, 2] f32[1, 1, 4]");
}

TEST(Stream, TakesOneAxisOfAnImage) {
  Network net({"2", "2", "T", "5"});
  const Layer h = net.apply("Conv", net.x, {net.constant(net.noise({3, 2, 3, 3}))},
                            {{"pads", Ints{1, 1, 1, 1}}, {"strides", Ints{1, 2}}});
  const Layer y = net.apply("MaxPool", h, {}, {{"kernel_shape", Ints{2, 2}}, {"strides", Ints{2, 1}}});
  EXPECT_EQ(streamed_delay(net.giving({y}), {net.noise({2, 2, 20, 5})}, 2), 1);
}

TEST(Stream, LooksUpTokens) {
  Network net({"1", "1", "1"});
  net.input("tokens", {"1", "T"}, DType::I64);
  const Layer embedded = net.transpose({net.add("Gather", {net.constant(net.noise({4, 3})), "tokens"}), 3}, {0, 2, 1});
  const Tensors signals = {net.noise({1, 1, 1}), ints({1, 7}, {3, 0, 1, -1, 2, 2, 0})};
  EXPECT_EQ(streamed_delay(net.giving({net.conv(embedded, 2, {.size = 3})}), signals, 1), 2);
}

TEST(Stream, FollowsTheAxisOfAModelWithItsLengthBuiltIn) {
  Network net({"1", "2", "24"});
  const Layer h = net.apply("Add", net.conv(net.x, 2, {.size = 5}), {net.slice(net.x, 4, 24).name});
  const Layer y = net.reshape(net.transpose(h, {0, 2, 1}), {1, 1, 40});
  const Tensors signals = {net.noise({1, 2, 24})};
  const ReadOptions options{.shapes = {{"x", {1, 2, "T"}}}, .hops = {{"T", 3}}};
  const Graph graph = expect_streams(net.giving({y}), signals, options, run(net.giving({y}), signals)).graph;
  EXPECT_EQ(graph.streams.outputs.at(y.name).delay, 8);
}

TEST(Stream, LengthensAModelThatIsOneWindowLong) {
  const auto model = [](const char* length) {
    Network net({"1", "2", length});
    return net.giving({net.conv(net.conv(net.x, 2, {.size = 3}), 1, {.size = 4})});
  };
  const Tensors signals = {Network().noise({1, 2, 31})};
  const ReadOptions options{.shapes = {{"x", {1, 2, "T"}}}, .hops = {{"T", 2}}};
  EXPECT_THAT(expect_streams(model("6"), signals, options, run(model("T"), signals)).notes,
              ElementsAre(HasSubstr("'Conv2' sums over the whole axis; it streams as it would run on a longer")));
}

TEST(Stream, NamesTheHopOfAModelThatIsOneWindowLong) {
  Network net({"1", "2", "6"});
  const std::string bytes = net.giving({net.conv(net.x, 1, {.size = 6, .stride = 3})});
  EXPECT_REFUSED(read(bytes, {.shapes = {{"x", {1, 2, "T"}}}, .hops = {{"T", 2}}}), "as in --stream T=3");
}

TEST_F(Streams, FindsALengthThatTheModelTakes) {
  EXPECT_EQ(delay_of(apply("Softmax", reshape(conv(x, 2, {.size = 4}), {1, 2, -1, 4})), 4, 43), 1);
}

TEST_F(Streams, TakesIrText) {
  const Layer y = conv(x, 2, {.size = 3, .dilation = 2, .after = 1});
  const std::string bytes = giving({recurrent("GRU", apply("Add", y, {crop(x, y, true).name}), 2)});
  const std::string text = print_graph(read(bytes, {.ranges = {{"T", {8, 100}}}}).graph);
  const Tensors signals = {noise({1, 2, 20})};
  const std::string step = print_graph(expect_streams(text, signals, {.hops = {{"T", 4}}}, run(bytes, signals)).graph);
  EXPECT_EQ(print_graph(parse_graph(step, "step")), step);
}

TEST_F(Refuses, WhatNeedsTheWholeSignal) {
  EXPECT_THAT(reason(apply("GlobalAveragePool", x)), HasSubstr("'GlobalAveragePool1' reduces over the whole axis"));
  EXPECT_THAT(reason(apply("Softmax", x)), HasSubstr("'Softmax2' reduces over the whole axis"));
  EXPECT_THAT(reason(apply("MatMul", transpose(x, {0, 2, 1}), {"x"})), HasSubstr("'MatMul4' relates every position"));
  EXPECT_THAT(reason(apply("Concat", x, {"x"}, {{"axis", 2}})), HasSubstr("'Concat5' puts one signal after the end"));
  EXPECT_THAT(reason(slice(x, -1, INT64_MAX)), HasSubstr("'Slice6' takes a fixed position"));
  EXPECT_THAT(reason(apply("Tile", x, {constant(ints({1, 1, 2}))})), HasSubstr("'Tile7' gives an output whose"));
}

TEST_F(Refuses, WhatRunsBackwards) {
  EXPECT_THAT(reason(recurrent("GRU", x, 2, "", "reverse")), HasSubstr("'GRU2' runs backwards"));
  EXPECT_THAT(reason(recurrent("LSTM", x, 2, "", "bidirectional")), HasSubstr("'LSTM6' runs backwards"));
  EXPECT_THAT(reason(apply("CumSum", x, {constant(integer(2))}, {{"reverse", 1}})), HasSubstr("runs backwards"));
  EXPECT_THAT(reason(pad(x, 2, 0, "reflect")), HasSubstr("'Pad10' pads the start of the axis with later samples"));
  EXPECT_THAT(reason(pad(x, 2, 0, "wrap")), HasSubstr("'Pad11' wraps around"));
}

TEST_F(Refuses, WhatDependsOnTheLength) {
  EXPECT_THAT(reason(slice(x, -100, INT64_MAX)), HasSubstr("'Slice1' depends on the length"));
  EXPECT_THAT(reason(slice(x, 0, 100)), HasSubstr("'Slice2' depends on the length"));
  EXPECT_THAT(reason(apply("Div", x, {add("Cast", {length_of(x)}, {{"to", 1}})})), HasSubstr("'Cast4' depends on the"));
  EXPECT_THAT(reason(reshape(x, {1, 2, 4, -1})), HasSubstr("depends on the length"));
}

TEST_F(Refuses, WhatChangesLateInTheSignal) {
  EXPECT_THAT(reason(slice(x, 0, 16000)), HasSubstr("'Slice1' depends on the length"));
  EXPECT_THAT(reason(slice(x, 0, 100'000'000)), HasSubstr("'Slice2' depends on the length"));
  for (const char* op : {"Min", "Mod"}) {
    const Layer y = apply("Gather", x, {add(op, {positions(), constant(integer(16000))})}, {{"axis", 2}});
    EXPECT_THAT(reason(y), HasSubstr(cat("node '", y.name, "'")));
  }
}

TEST_F(Refuses, AStoredTableThatStartsEvenly) {
  Tensor table(DType::F32, {100'000});
  table.mutable_elements<float>()[90'000] = 1;
  const std::string part = add("Slice", {constant(table), constant(ints({0})), length_of(x)});
  EXPECT_THAT(reason(apply("Add", x, {part})), HasSubstr("'Add3' needs a tensor that is as long as the signal"));
  EXPECT_THAT(reason(apply("Add", x, {add("Gather", {constant(table), positions()})})), HasSubstr("does not repeat"));
}

TEST_F(Refuses, TheLastStateOfALoopInASignal) {
  recurrent("GRU", x, 1);
  EXPECT_THAT(reason(apply("Mul", x, {last})), HasSubstr("'Mul5' uses the last state of node 'GRU2'"));
}

TEST_F(Refuses, AHopThatTheStridesDoNotDivide) {
  const Layer y = conv(conv(x, 2, {.size = 2, .stride = 2}), 2, {.size = 7, .stride = 7});
  EXPECT_THAT(reason(y, 16), HasSubstr("node 'Conv2' moves along the axis in strides that do not divide the hop; it "
                                       "must be a multiple of 14, as in --stream T=28"));
}

TEST_F(Refuses, NamesAndFlagsThatDoNotFit) {
  input("other", {"1", "2", "n"});
  const std::string bytes = giving({apply("Add", x, {"other"})});
  EXPECT_REFUSED(read(bytes, {.hops = {{"time", 4}}}), "--stream names 'time', which is no symbolic size");
  EXPECT_REFUSED(read(bytes, {.ranges = {{"n", {1, 4}}}, .hops = {{"T", 4}}}), "give --dim n one value");
  EXPECT_REFUSED(read(bytes, {.dims = {{"n", 7}}, .hops = {{"T", 4}}}), "takes none of the lengths");
  EXPECT_REFUSED(read(bytes, {.states = {"other=Add1"}, .hops = {{"T", 4}, {"n", 4}}}), "runs along the streamed axis");
}

TEST(Stream, RefusesATableOfPositions) {
  Network net({"1", "2", "24"});
  const std::string bytes = net.giving({net.apply("Add", net.x, {net.constant(net.noise({2, 24}))})});
  EXPECT_REFUSED(read(bytes, {.shapes = {{"x", {1, 2, "T"}}}, .hops = {{"T", 4}}}),
                 "'Add1' needs a tensor that is as long as the signal and does not repeat");
}

}  // namespace
}  // namespace ingot::test
