// Seeded random networks, streamed and offline.
#include <llvm/ADT/STLExtras.h>

#include "driver/compare.h"
#include "driver/whole_signals.h"
#include "ir/text.h"
#include "passes/pipeline.h"
#include "tests/stream/network.h"
#include "tests/support/random_graph.h"

namespace ingot::test {
namespace {

class RandomNetwork : public Network {
 public:
  explicit RandomNetwork(unsigned seed) : Network({seed % 4 == 0 ? "2" : "1", "2", "T"}, seed), choices_(seed) {
    Layer y = x;
    for (int64_t layers = pick(2, 6); layers > 0; --layers) y = pick(0, 3) == 0 ? change_rate(y) : keep_rate(y, 2);
    bytes = giving({y});
    hop = stride_ * pick(1, 5);
    const int64_t length = span_ + pick(20, 40) * stride_;
    signals = {noise({seed % 4 == 0 ? 2 : 1, 2, length + pick(0, 3)})};
  }

  std::string bytes;
  int64_t hop;
  Tensors signals;

 private:
  int64_t pick(int64_t lo, int64_t hi) { return lo + static_cast<int64_t>(choices_() % (hi - lo + 1)); }

  Taps taps(int64_t stride) {
    Taps made{.size = pick(stride > 1 ? 2 : 1, 4), .stride = stride, .dilation = pick(1, 3)};
    const int64_t reach = (made.size - 1) * made.dilation;
    made.before = pick(0, 1) == 0 ? 0 : pick(0, reach);
    made.after = pick(0, 1) == 0 ? 0 : pick(0, reach - made.before);
    span_ += reach * stride_;
    return made;
  }

  Layer change_rate(const Layer& in) {
    const int64_t factor = pick(2, 3), channels = pick(1, 3);
    switch (pick(0, stride_ > 3 ? 2 : 4)) {
      case 0: return conv_transposed(in, channels, taps(factor));
      case 1: return resize(in, static_cast<double>(factor), pick(0, 1) == 0 ? "nearest" : "linear");
      case 2: return reshape(transpose(conv(in, factor, taps(1)), {0, 2, 1}), {0, 1, -1});
      default: break;
    }
    const Taps strided = taps(factor);
    stride_ *= factor;
    return conv(in, channels, strided);
  }

  /// The result is no longer than `in`, so that it can be a branch.
  Layer keep_rate(const Layer& in, int depth) {
    const int64_t channels = pick(1, 4);
    const bool coin = pick(0, 1) == 0;
    Taps window = taps(1);
    switch (pick(0, depth > 0 ? 8 : 6)) {
      case 0: return recurrent(coin ? "GRU" : "LSTM", in, channels);
      case 1: return apply("CumSum", apply("Tanh", in), {constant(integer(2))});
      case 2:
        window.size = (window.size - 1) * std::exchange(window.dilation, 1) + 1;
        return pool(coin ? "MaxPool" : "AveragePool", in, window);
      case 3: {
        const Layer padded = pad(in, std::exchange(window.before, 0), std::exchange(window.after, 0),
                                 pick(0, 2) == 0 ? "edge" : "constant", static_cast<double>(channels % 2));
        return conv(coin ? padded : conv(padded, 2, {}), channels, window);
      }
      case 4: span_ += 6 * stride_; return slice(in, channels - 1, -pick(1, 3));
      case 5:
      case 6: return apply("Tanh", conv(in, channels, window));
      default: break;
    }
    const Layer branch = keep_rate(keep_rate(in, depth - 1), depth - 1);
    const Layer skip = crop(in, branch, coin);
    if (channels > 2) return apply("Add", conv(skip, branch.channels, {}), {branch.name});
    return {add("Concat", {skip.name, branch.name}, {{"axis", 1}}), in.channels + branch.channels};
  }

  std::mt19937 choices_;
  int64_t stride_ = 1, span_ = 0;  ///< In input positions, and never too small.
};

TEST(RandomStreams, MatchTheOfflineGraph) {
  for (const unsigned seed : seeds(60)) {
    SCOPED_TRACE(cat("seed ", seed));
    const RandomNetwork net(seed);
    EXPECT_NO_THROW(streamed_delay(net.bytes, net.signals, net.hop));
  }
}

TEST(RandomStreams, MatchItFromAShorterLengthThatIsBuiltIn) {
  for (const unsigned seed : seeds(30)) {
    SCOPED_TRACE(cat("seed ", seed));
    RandomNetwork net(seed);
    const Ints& shape = net.signals[0].shape();
    const std::string text = print_graph(read(net.bytes, with_examples(net.signals)).graph);
    const Tensors longer = {net.noise({shape[0], shape[1], shape[2] + 12 * net.hop})};
    const ReadOptions options{.shapes = {{"x", {shape[0], shape[1], "T"}}}, .hops = {{"T", net.hop}}};
    EXPECT_NO_THROW(expect_streams(text, longer, options, run(net.bytes, longer)));
  }
}

TEST(RandomStreams, MatchItOnceEmitted) {
  const Target target = target_named("native");
  std::vector<EmittedModel> models;
  std::vector<std::pair<WholeSignals, Tensor>> trials;
  for (const unsigned seed : seeds(10)) {
    const RandomNetwork net(seed);
    ReadOptions options = with_examples(net.signals);
    options.hops = {{"T", net.hop}};
    options.whole_signals = true;
    Model model = read(net.bytes, options);
    trials.emplace_back(model, run(net.bytes, net.signals)[0]);
    EmittedModel made{cat("seed", seed), run_pipeline(std::move(model.graph), {.target = target})};
    made.files = emit_cpp(made.program, {made.name, target});
    models.push_back(std::move(made));
  }
  const Harness harness(models, target.flags);
  for (const auto& [k, trial] : llvm::enumerate(trials)) {
    const auto& [whole, expected] = trial;
    const auto [name, got] = whole.join(harness.run_steps(k, whole.steps()))[0];
    const auto [matches, summary, largest_error] =
        compare_tensors(whole.settled_part(name, got), whole.settled_part(name, expected), 1e-3);
    EXPECT_TRUE(matches) << models[k].name << ": " << summary;
  }
}

}  // namespace
}  // namespace ingot::test
