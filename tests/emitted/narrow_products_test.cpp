// Products with factors of fewer than 32 bits, on layers of random shapes.
#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "driver/compare.h"
#include "ir/arithmetic.h"
#include "ir/builder.h"
#include "ir/contraction.h"
#include "ir/idiom.h"
#include "tests/emitted/against_evaluator.h"

namespace ingot {
namespace {

using enum DType;

enum class Form : uint8_t {
  QuantizedWeights,  ///< Floats times weights of 8, 4 or 2 bits.
  TwoActivations,    ///< Bytes times bytes.
  DynamicZeroPoint,  ///< A padded convolution of unsigned bytes whose zero point is an input.
  Floats,
};

/// A dense layer or a convolution. The reference does in the graph what the target's options ask for.
class Maker {
 public:
  Maker(uint32_t seed, Form form, const Target& target, bool is_reference)
      : random_(seed), target_(target), is_reference_(is_reference), b_(graph_.body) {
    const bool slides = form == Form::DynamicZeroPoint || (form != Form::TwoActivations && seed % 4 == 3);
    taps_ = slides ? 3 : 1;
    rows_ = pick(form == Form::QuantizedWeights && !slides ? Ints{1, 1, 2, 13} : Ints{9, 20, 35});
    depth_ = pick(form == Form::QuantizedWeights ? Ints{128, 160, 203, 384} : Ints{16, 33, 50, 96});
    columns_ = pick(form == Form::QuantizedWeights ? Ints{144, 150, 256} : Ints{128, 135});
    graph_.sizes = seed % 5 == 1 && !slides && rows_ > 1 ? std::vector<Size>{{"rows", "$rows", {1, rows_ + 3}}}
                                                         : std::vector<Size>{};
    graph_.body.results = {form == Form::QuantizedWeights ? with_quantized_weights()
                           : form == Form::TwoActivations ? of_two_activations()
                           : form == Form::Floats         ? of_floats()
                                                          : with_dynamic_zero_point()};
    graph_.output_names = {"y"};
  }

  Graph take() { return std::move(graph_); }
  std::vector<Tensor> inputs;

 private:
  int64_t pick(const Ints& choices) { return choices[random_() % choices.size()]; }
  IndexExpr rows() const { return graph_.sizes.empty() ? rows_ : graph_.sizes[0].variable(); }

  Tensor numbers(const Ints& shape, double lo, double hi) {
    Tensor tensor(F32, shape);
    for (float& element : tensor.mutable_elements<float>())
      element = static_cast<float>(lo + (hi - lo) * static_cast<double>(random_()) / 0x1p32);
    return tensor;
  }

  // Many are at the ends of their range.
  Tensor codes(DType dtype, const Ints& shape) {
    const double lo = Tensor::scalar(dtype, -HUGE_VAL).as_double(), hi = Tensor::scalar(dtype, HUGE_VAL).as_double();
    return cast_elements(numbers(shape, lo - (hi - lo) / 4, hi + (hi - lo) / 4 + 1), dtype);
  }

  Value input(const Tensor& values, const Shape& shape) {
    graph_.input_names.push_back(cat("x", inputs.size()));
    inputs.push_back(values);
    return graph_.body.add_argument({values.dtype(), shape});
  }

  Value steps(Value codes, Value zero) {
    const Value wide = b_.cast(codes, I32);
    return b_.sub(wide, b_.cast(zero, I32));
  }

  // Of rows by depth, and taps by depth by columns.
  Value layer(Value x, Value w) {
    const Shape shape = {rows(), columns_}, extents = {taps_, depth_}, i = axes_of(shape),
                r = reduction_axes_of(extents);
    Access window{{i[0] + r[0] - taps_ / 2, r[1]}};
    window.keep_within(window.index[0], rows());
    return b_.contract(x, w, shape, extents, window, {{r[0], r[1], i[1]}});
  }

  // One byte holds whole numbers exactly, if the largest of each block is 127.
  Tensor whole_numbers() {
    Tensor x = cast_elements(cast_elements(numbers({rows_, depth_}, -127, 127), I8), F32);
    for (int64_t k = 0; k < x.size(); ++k) {
      if (k % depth_ % 16 == 0) x.mutable_elements<float>()[k] = k % 3 == 0 ? 127 : -127;
    }
    return x;
  }

  Value with_quantized_weights() {
    const Tensor x = target_.precision == Precision::Int8 ? whole_numbers() : numbers({rows_, depth_}, -3, 3);
    const DType dtype = std::array{I8, U8, I4, U4, U2}[random_() % 5];
    const int64_t block = pick({32, 64, 1024}), blocks = (depth_ + block - 1) / block;
    const Shape shape = {taps_, depth_, columns_}, i = axes_of(shape);
    const auto spread = [&](const Tensor& each) {
      return b_.view(b_.constant(each), shape, {{floor_div(i[1], block), i[2]}});
    };
    const Value zero = pick({0, 1}) == 0 ? b_.constant(codes(dtype, {})) : spread(codes(dtype, {blocks, columns_}));
    const Value weights = b_.cast(steps(b_.constant(codes(dtype, to_ints(shape))), zero), F32);
    const Value scaled = b_.mul(weights, spread(numbers({blocks, columns_}, -0.1, 2)));
    return layer(input(x, {rows(), depth_}), scaled);
  }

  Value bytes_less_zero(const Ints& sizes, const Shape& shape, bool dynamic) {
    const DType dtype = pick({0, 1}) == 0 ? I8 : U8;
    const Value bytes = input(codes(dtype, sizes), shape);
    return steps(bytes, dynamic ? input(codes(dtype, {}), {}) : b_.constant(codes(dtype, {})));
  }

  Value of_two_activations() {
    const Value x = bytes_less_zero({rows_, depth_}, {rows(), depth_}, pick({0, 0, 1}) == 1);
    const bool transposed = pick({0, 1}) == 1;
    const Ints sizes = transposed ? Ints{1, columns_, depth_} : Ints{1, depth_, columns_};
    const Value y = bytes_less_zero(sizes, to_shape(sizes), pick({0, 0, 1}) == 1);
    return layer(x, transposed ? b_.transpose(y, {0, 2, 1}) : y);
  }

  Value with_dynamic_zero_point() {
    const Value bytes = input(codes(U8, {rows_, depth_}), {rows_, depth_}), x = steps(bytes, input(codes(U8, {}), {}));
    const Value weights = b_.constant(codes(U8, {taps_, depth_, columns_}));
    return layer(x, steps(weights, b_.constant(codes(U8, {}))));
  }

  Value rounded(Value x, Precision precision) {
    return is_reference_ ? b_.cast(b_.cast(x, stored_as(precision)), F32) : x;
  }

  // What the first layer reads is the caller's. The second's input is exact, and is rounded where it is made.
  Value of_floats() {
    const Value x = input(numbers({rows_, depth_}, -3, 3), {rows(), depth_});
    const auto weighted = [&](Value data) {
      const Value weights = b_.constant(numbers({taps_, depth_, columns_}, -1, 1));
      const Value stored = rounded(rounded(weights, target_.precision), target_.stored_weights);
      return layer(rounded(data, target_.precision), stored);
    };
    const Value first = weighted(x);
    return b_.add(first, weighted(b_.map(ScalarOp::Abs, {x})));
  }

  std::mt19937 random_;
  const Target& target_;
  const bool is_reference_;
  Graph graph_;
  Builder b_;
  int64_t taps_, rows_, depth_, columns_;
};

struct Setting {
  const char* name;
  Form form;
  const char* target;
  uint32_t graphs;
  Idiom idiom;  ///< What most of them are to be multiplied by.
  Precision precision = Precision::F32, stored_weights = Precision::F32;
  Words flags;  ///< If there are any, they take the place of the target's.
};

Words flags_for(const Target& target, const Words& others = {}) {
  return joined<std::string>({strict_flags(), others.empty() && runs_here(target) ? target.flags : others});
}

bool uses(const Program& program, Idiom idiom) {
  return std::ranges::any_of(program.kernels(), [&](const Kernel* kernel) {
    return std::ranges::count(kernel->terms, idiom, &Term::idiom) > 0;
  });
}

class NarrowProducts : public testing::TestWithParam<Setting> {};

TEST_P(NarrowProducts, MatchTheEvaluator) {
  const Setting& setting = GetParam();
  Target target = target_named(setting.target);
  target.precision = setting.precision;
  target.stored_weights = setting.stored_weights;
  const auto first = static_cast<uint32_t>(100 * llvm::StringRef(setting.name).size());
  std::vector<EmittedModel> models;
  size_t narrow = 0;
  for (const uint32_t seed : seeds(setting.graphs)) {
    models.push_back(
        emit_model(Maker(first + seed, setting.form, target, false).take(), cat("seed", seed), {.target = target}));
    narrow += uses(models.back().program, setting.idiom) ? 1 : 0;
  }
  ASSERT_GT(2 * narrow, models.size()) << print_program(models.back().program);
  const Harness harness(models, flags_for(target, setting.flags));
  size_t model = 0;
  for (const uint32_t seed : seeds(setting.graphs)) {
    Maker maker(first + seed, setting.form, target, true);
    const Tensor expected = evaluate(maker.take(), maker.inputs)[0];
    const Comparison comparison = compare_tensors(harness.run(model, maker.inputs)[0].tensor, expected, 2e-6);
    EXPECT_TRUE(comparison.matches) << "seed " << seed << ": " << comparison.summary << "\n"
                                    << print_program(models[model].program);
    ++model;
  }
}

const Words kSanitized = {"-O1", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"};

using enum Form;

INSTANTIATE_TEST_SUITE_P(
    Large, NarrowProducts,
    testing::Values(Setting{"digits", QuantizedWeights, "avx512-vnni", 6, Idiom::DotUnsigned, Precision::Int24},
                    Setting{"floats", QuantizedWeights, "avx512-vnni", 4, Idiom::None},
                    Setting{"int8_sanitized", QuantizedWeights, "portable", 2, Idiom::DotUnsigned, Precision::Int8,
                            Precision::F32, kSanitized},
                    Setting{"int8", QuantizedWeights, "avx2", 4, Idiom::DotUnsigned, Precision::Int8},
                    Setting{"activations", TwoActivations, "avx512-vnni", 8, Idiom::DotUnsigned},
                    Setting{"activations_sanitized", TwoActivations, "portable", 2, Idiom::DotUnsigned, Precision::F32,
                            Precision::F32, kSanitized},
                    Setting{"dynamic_zero_point", DynamicZeroPoint, "avx512-vnni", 3, Idiom::DotUnsigned},
                    Setting{"pairs", Floats, "avx512-bf16", 4, Idiom::DotPairs, Precision::Bf16},
                    Setting{"pairs_sanitized", Floats, "avx512-bf16", 1, Idiom::DotPairs, Precision::Bf16,
                            Precision::F32, kSanitized},
                    Setting{"bf16_elsewhere", Floats, "avx2", 2, Idiom::None, Precision::Bf16},
                    Setting{"f16_weights", Floats, "native", 4, Idiom::None, Precision::F32, Precision::F16},
                    Setting{"bf16_weights", Floats, "avx2", 2, Idiom::None, Precision::F32, Precision::Bf16}),
    [](const auto& setting) { return setting.param.name; });

constexpr int64_t kDepth = 128, kColumns = 256;

// The rows of `x` times a quarter of `codes`, for a processor with VNNI.
Tensor quarter_product(const Tensor& x, const Tensor& codes, Precision precision) {
  Graph graph{.input_names = {"x"}, .output_names = {"y"}};
  Builder b(graph.body);
  const Shape shape = {x.shape()[0], kColumns}, i = axes_of(shape), r = reduction_axes_of({kDepth});
  const Value weights = b.cast(b.constant(codes), F32), scaled = b.mul(weights, b.scalar(F32, 0.25));
  graph.body.results = {
      b.contract(graph.body.add_argument(x.type()), scaled, shape, {kDepth}, {{i[0], r[0]}}, {{r[0], i[1]}})};

  Target target = target_named("avx512-vnni");
  target.precision = precision;
  const EmittedModel model = emit_model(std::move(graph), "product", {.target = target});
  EXPECT_EQ(uses(model.program, Idiom::DotUnsigned), precision != Precision::F32);
  return Harness({model}, flags_for(target)).run(0, {x})[0].tensor;
}

TEST(QuantizedWeightsByDefault, MeetTrueFloats) {
  Tensor x(F32, {2, kDepth}), codes(I8, {kDepth, kColumns});
  x.mutable_elements<float>()[0] = 1e8;
  x.mutable_elements<float>()[1] = 1;
  x.mutable_elements<float>()[kDepth + 1] = INFINITY;
  codes.mutable_elements<int8_t>()[kColumns] = 4;
  const Tensor y = quarter_product(x, codes, Precision::F32);
  EXPECT_EQ(y.as_double(0), 1);  // 1e8 * 0 + 1 * 1
  EXPECT_EQ(y.as_double(kColumns), INFINITY);
}

// Each row has one kind of number that is hard to write in digits. The first column's weights are 0.5.
TEST(Digits, KeepEachRowToItself) {
  const std::array<float, 7> rows = {NAN, INFINITY, 0, 0x1p100F, -0x1p-100F, 0x1.fffffep0F, -0x1.fbp0F};
  Tensor x(F32, {rows.size(), kDepth}), codes(I8, {kDepth, kColumns});
  for (size_t row = 0; row < rows.size(); ++row) x.mutable_elements<float>()[row * kDepth + row] = rows[row];
  for (int64_t k = 0; k < codes.size(); ++k) codes.mutable_elements<int8_t>()[k] = static_cast<int8_t>(2 - k % 64);
  const Tensor y = quarter_product(x, codes, Precision::Int24);
  for (size_t row = 0; row < rows.size(); ++row) {
    const double got = y.as_double(static_cast<int64_t>(row) * kColumns), expected = rows[row] / 2;
    if (std::isfinite(expected)) {
      EXPECT_NEAR(got, expected, std::abs(expected) * 0x1p-22) << "row " << row;
    } else {
      EXPECT_FALSE(std::isfinite(got)) << "row " << row;
    }
  }
}

}  // namespace
}  // namespace ingot
