#include "tests/support/random_layers.h"

#include <random>

#include "ir/arithmetic.h"
#include "ir/builder.h"

namespace ingot {
namespace {

using enum ScalarOp;

constexpr int64_t kMostBytes = 40'000;
constexpr int kZeroPoint = -3;

/// Along one axis.
struct Window {
  int64_t size = 1, stride = 1, dilation = 1, before = 0, after = 0;

  int64_t span() const { return (size - 1) * dilation + 1; }
  int64_t outputs(int64_t inputs) const { return (inputs + before + after - span()) / stride + 1; }
};

/// Rows, columns and channels, in whichever order the network has them.
template <class T>
struct Place {
  T row, column, channel;
};

class Generator {
 public:
  Generator() : random_(1), b_(graph_.body), bytes_(true), channels_last_(true) {}  // NOLINT(cert-msc51-cpp): repeats.
  explicit Generator(uint32_t seed)
      : random_(seed), b_(graph_.body), bytes_(pick(2) == 0), channels_last_(bytes_ || pick(2) == 0) {}

  Graph run() {
    const bool line = pick(4) == 0;
    // Bands do not pay until tensors are larger than the scratch of the 8-bit routines.
    const int64_t rows = (line ? 20 + pick(90) : 9 + pick(24)) * (bytes_ ? 3 : 1) + pick(3);
    const Shape shape = laid_out({rows, line ? 1 : 3 + pick(14), one_of({1, 2, 3, 4})});
    graph_.input_names = {"x"};
    Value x = graph_.body.add_argument({bytes_ ? DType::I8 : DType::F32, shape});
    for (int64_t left = 2 + pick(6); left > 0; --left) {
      x = grow(x);
      if (pick(16) == 0) add_output(x);
    }
    add_output(pick(3) > 0 ? x : summarize(x));
    return std::move(graph_);
  }

  Graph run(const SameLayers& layers) {
    const auto padded = [](int64_t size) { return Window{.size = size, .before = size / 2, .after = (size - 1) / 2}; };
    for (int chain = 0; chain < layers.chains; ++chain) {
      graph_.input_names.push_back(cat("x", chain));
      Value x = graph_.body.add_argument({DType::I8, laid_out({layers.rows, layers.columns, layers.channels})});
      for (int k = 0; k < layers.depth; ++k) {
        x = slide(x, layers.depthwise ? Layer::Depthwise : Layer::Dense, padded(layers.window_rows),
                  padded(layers.window_columns), layers.channels);
      }
      add_output(x);
    }
    return std::move(graph_);
  }

 private:
  int64_t pick(size_t count) { return static_cast<int64_t>(random_() % count); }
  int64_t one_of(std::initializer_list<int64_t> choices) { return choices.begin()[pick(choices.size())]; }
  int64_t channels() { return one_of({2, 3, 4, 7, 8, 12, 16, 20}); }
  int channel_axis() const { return channels_last_ ? 3 : 1; }

  Shape laid_out(const Place<IndexExpr>& at) const {
    return channels_last_ ? Shape{1, at.row, at.column, at.channel} : Shape{1, at.channel, at.row, at.column};
  }
  Place<IndexExpr> parts(const Shape& all) const {
    return channels_last_ ? Place{all[1], all[2], all[3]} : Place{all[2], all[3], all[1]};
  }
  Access element(const Place<IndexExpr>& at) const {
    Access access{laid_out(at)};
    access.index[0] = 0;
    return access;
  }

  void add_output(Value x) {
    graph_.output_names.push_back(cat("y", graph_.output_names.size()));
    graph_.body.results.push_back(x);
  }

  Value numbers(DType dtype, const Shape& shape, double unit) {
    Tensor values(DType::F64, to_ints(shape));
    for (double& value : values.mutable_elements<double>()) value = static_cast<double>(pick(17) - 8) * unit;
    return b_.constant(cast_elements(values, dtype));
  }

  Value weights(const Shape& shape) {
    return bytes_ ? b_.cast(numbers(DType::I8, shape, 9), DType::I32) : numbers(DType::F32, shape, 0.0625);
  }

  Value widened(Value x) { return bytes_ ? b_.sub(b_.cast(x, DType::I32), b_.scalar(DType::I32, kZeroPoint)) : x; }

  // Bytes are scaled down so that few of them saturate.
  Value narrowed(Value sum, double size) {
    if (!bytes_) return pick(3) == 0 ? b_.map(Max, {sum, b_.like(sum, -1)}) : sum;
    Value x = b_.map(MulHigh, {sum, b_.like(sum, 1'900'000'000)});
    x = b_.add(b_.map(RoundShift, {x, b_.like(x, std::max(std::floor(std::log2(size)), 0.0))}), b_.like(x, kZeroPoint));
    return b_.cast(b_.map(Min, {b_.map(Max, {x, b_.like(x, -128)}), b_.like(x, 127)}), DType::I8);
  }

  Value product(Value x, const Shape& shape, const Shape& extents, const Access& access, const Shape& filters,
                const Access& filter) {
    const Value sum = b_.contract(widened(x), weights(filters), shape, extents, access, filter);
    Shape biases(shape.size(), 1);
    biases[channel_axis()] = shape[channel_axis()];
    return narrowed(b_.add(sum, numbers(sum->dtype, biases, bytes_ ? 50 : 0.25)),
                    50 * std::sqrt(max_elements(extents)));
  }

  Window window(const IndexExpr& inputs, bool same, int64_t stride) {
    if (inputs == 1) return {};
    Window made{one_of({1, 2, 3, 3, 3, 5}), stride, one_of({1, 1, 1, 2})};
    made.before = pick(made.span());
    made.after = same ? made.span() - 1 - made.before : pick(made.span());
    require(inputs.constant() + made.before + made.after >= made.span(), "it does not fit");
    return made;
  }

  enum class Layer : uint8_t { Dense, Depthwise, Pool };

  Value slide(Value x, Layer layer, const Window& down, const Window& across, int64_t filters = 0) {
    const Place in = parts(x->shape);
    const bool mixes = layer == Layer::Dense;
    const Shape shape =
        laid_out({down.outputs(in.row.constant()), across.outputs(in.column.constant()), mixes ? filters : in.channel});
    const Shape extents = {down.size, across.size, mixes ? in.channel : 1}, tap = reduction_axes_of(extents);
    const Place out = parts(axes_of(shape));
    const IndexExpr row = out.row * down.stride + tap[0] * down.dilation - down.before,
                    column = out.column * across.stride + tap[1] * across.dilation - across.before;
    Access access = element({row, column, mixes ? tap[2] : out.channel});
    access.keep_within(row, in.row);
    access.keep_within(column, in.column);
    if (layer != Layer::Pool) {
      return product(x, shape, extents, access, {shape[channel_axis()], extents[0], extents[1], extents[2]},
                     {{out.channel, tap[0], tap[1], tap[2]}});
    }
    if (bytes_ && pick(2) == 0) return b_.reduce(Max, x, shape, extents, access);
    return narrowed(b_.reduce(Add, widened(x), shape, extents, access), static_cast<double>(down.size));
  }

  Value layer(Value x, Layer kind, bool same, int64_t stride, int64_t filters) {
    const Window down = window(parts(x->shape).row, same, stride);
    return slide(x, kind, down, window(parts(x->shape).column, same, stride), filters);
  }

  Value any_layer(Value x) {
    const auto kind = static_cast<Layer>(one_of({0, 0, 1, 1, 2}));
    const int64_t stride = one_of({1, 1, 1, 2, 2, 3});
    return layer(x, kind, false, stride, channels());
  }

  Value pointwise(Value x, int64_t filters, int64_t stride = 1) {
    return slide(x, Layer::Dense, {1, stride}, {1, stride}, filters);
  }
  Value expand(Value x) { return pointwise(x, channels()); }

  Value sum(Value a, Value b) {
    const Value first = widened(a);
    return narrowed(b_.add(first, widened(b)), 1);
  }

  Value residual(Value x) {
    const Value inner = layer(expand(x), Layer::Depthwise, true, 1, 0);
    return sum(layer(inner, Layer::Dense, true, 1, parts(x->shape).channel.constant()), x);
  }

  // The shortcut comes before the other branch or after it.
  Value strided_residual(Value x) {
    const int64_t filters = channels();
    const Value early = pick(2) == 0 ? pointwise(x, filters, 2) : nullptr;
    const Value main = layer(layer(x, Layer::Dense, true, 2, filters), Layer::Dense, true, 1, filters);
    return sum(main, early ? early : pointwise(x, filters, 2));
  }

  Value branches(Value x) {
    const Value first = pick(3) == 0 ? x : expand(x);
    return b_.concat({first, layer(x, Layer::Dense, true, 1, channels())}, channel_axis());
  }

  // Upsampling, reflection at the top, a repeated bottom row, a crop or a flip.
  Value move_rows(Value x) {
    const Place in = parts(x->shape);
    const int64_t form = pick(5);
    const Shape shape =
        laid_out({Shape{2 * in.row, in.row + 2, in.row + 2, in.row - 2, in.row}[form], in.column, in.channel});
    require(in.row.constant() > 3, "it does not fit");
    const auto [row, column, channel] = parts(axes_of(shape));
    const Shape rows = {floor_div(row, 2), max(row - 2, 2 - row), min(row, in.row - 1), row + 1, in.row - 1 - row};
    return b_.view(x, shape, element({rows[form], column, channel}));
  }

  // By a statistic of each pixel, or of the whole image.
  Value centre(Value x) {
    const Ints axes = pick(3) > 0 ? Ints{channel_axis()} : channels_last_ ? Ints{1, 2} : Ints{2, 3};
    return sum(x, b_.reduce(Min, x, axes, true));
  }

  // A global pool, or a product with all of the image.
  Value summarize(Value x) {
    const Place in = parts(x->shape);
    const auto kind = static_cast<Layer>(pick(3));
    return slide(x, kind, {in.row.constant()}, {in.column.constant()}, 3);
  }

  Value grow(Value x) {
    constexpr std::array kSteps = {&Generator::any_layer, &Generator::any_layer, &Generator::any_layer,
                                   &Generator::any_layer, &Generator::expand,    &Generator::expand,
                                   &Generator::residual,  &Generator::residual,  &Generator::strided_residual,
                                   &Generator::branches,  &Generator::move_rows, &Generator::centre};
    for (int tries = 0; tries < 20; ++tries) {
      try {
        const Value made = (this->*kSteps[pick(kSteps.size())])(x);
        if (made->max_bytes() <= kMostBytes && parts(made->shape).row.constant() > 2) return made;
      } catch (const Error&) {
        continue;
      }
    }
    return x;
  }

  std::mt19937 random_;
  Graph graph_;
  Builder b_;
  const bool bytes_, channels_last_;
};

}  // namespace

Graph random_layers(uint32_t seed) { return Generator(seed).run(); }

Graph same_layers(const SameLayers& layers) { return Generator().run(layers); }

int64_t smallest_budget(Graph graph, PipelineOptions options) {
  options.max_ram = 0;
  int64_t bytes = 0;
  try {
    run_pipeline(std::move(graph), options);
  } catch (const Error& error) {
    llvm::StringRef named = llvm::StringRef(error.what()).split("the smallest budget that can is ").second;
    if (named.consumeInteger(10, bytes)) throw;
  }
  return bytes;
}

}  // namespace ingot
