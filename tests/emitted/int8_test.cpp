// The 8-bit code of microcontrollers and of large processors against the evaluator, on layers of random shapes, scales
// and zero points.
#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "driver/harness.h"
#include "ir/arithmetic.h"
#include "ir/builder.h"
#include "ir/evaluate.h"
#include "ir/idiom.h"
#include "passes/pipeline.h"
#include "tests/support/random_graph.h"

namespace ingot {
namespace {

using enum ScalarOp;

struct Codes {
  Value values;  ///< Rows, columns and channels.
  int64_t zero;
};

struct Window {
  int64_t size = 1, stride = 1, dilation = 1, before = 0, count = 1;
};

class LayerMaker {
 public:
  LayerMaker(uint32_t seed, bool activates) : random_(seed), activates_(activates), b_(graph_.body) {
    const bool dense = chance(6), planar = chance(8);
    const int64_t rows = dense ? 1 : between(1, 6), columns = dense ? pick({1, 1, 3}) : pick({1, 2, 5, 8, 11, 37});
    const int64_t depth = dense ? between(2, 700) : channels();
    const DType dtype = chance(5) ? DType::U8 : chance(5) ? DType::I16 : DType::I8;
    const Value input =
        graph_.body.add_argument({dtype, planar ? Shape{depth, rows, columns} : Shape{rows, columns, depth}});
    graph_.input_names = {"x"};
    inputs.push_back(codes(dtype, to_ints(input->shape), lowest(dtype)));
    Codes x{planar ? b_.transpose(input, {1, 2, 0}) : input, zero_point(dtype)};
    for (int64_t left = between(1, 3); left > 0; --left) x = layer(x, dense);
    if (chance(5)) x = layer(flattened(x), true);
    graph_.body.results = {chance(8) ? b_.transpose(x.values, {2, 0, 1}) : x.values};
    graph_.output_names = {"y"};
  }

  Graph take() { return std::move(graph_); }
  std::vector<Tensor> inputs;

 private:
  int64_t between(int64_t lo, int64_t hi) { return lo + static_cast<int64_t>(random_() % (hi - lo + 1)); }
  bool chance(int64_t one_in) { return between(1, one_in) == 1; }
  int64_t pick(const Ints& choices) { return choices[between(0, std::ssize(choices) - 1)]; }
  int64_t channels() { return chance(3) ? between(1, 20) : pick({3, 4, 8, 16, 24, 32, 70, 136}); }
  static int64_t lowest(DType dtype) { return Tensor::scalar(dtype, -HUGE_VAL).as_int(); }
  static int64_t highest(DType dtype) { return Tensor::scalar(dtype, HUGE_VAL).as_int(); }
  int64_t zero_point(DType dtype) {
    return chance(2) ? pick({lowest(dtype), 0, highest(dtype)}) : between(lowest(dtype), highest(dtype));
  }
  Value number(int64_t value) { return b_.scalar(DType::I32, static_cast<double>(value)); }

  // Some tensors hold nothing but the ends of their range.
  Tensor codes(DType dtype, const Ints& shape, int64_t least) {
    Tensor tensor(DType::I32, shape);
    const int64_t most = highest(dtype), spread = pick({0, 0, 0, 0, 1, 2});
    for (int32_t& element : tensor.mutable_elements<int32_t>())
      element = static_cast<int32_t>(spread == 0                 ? between(least, most)
                                     : spread == 1 || chance(20) ? pick({least, most})
                                                                 : least);
    return cast_elements(tensor, dtype);
  }

  template <class T>
  Value table(DType dtype, int64_t count, const std::function<T()>& element) {
    Tensor tensor(dtype, {count});
    std::ranges::generate(tensor.mutable_elements<T>(), element);
    return b_.constant(tensor);
  }

  Value integers(int64_t count, int64_t lo, int64_t hi) {
    return table<int32_t>(DType::I32, count, [&] { return chance(10) ? pick({lo, hi}) : between(lo, hi); });
  }

  Window window(int64_t length) {
    Window made{pick({1, 1, 2, 3, 3, 3, 5}), pick({1, 1, 1, 2, 3}), pick({1, 1, 1, 1, 2})};
    const int64_t span = (made.size - 1) * made.dilation + 1;
    const int64_t padding = length >= span && chance(3) ? 0 : span - 1;
    made.before = chance(4) ? padding : padding / 2;
    made.count = (length + padding - span) / made.stride + 1;
    return made;
  }

  Value steps(const Codes& x) { return b_.sub(b_.cast(x.values, DType::I32), number(x.zero)); }

  // In another order than that of memory, as after channels-first layers.
  Codes flattened(const Codes& x) {
    return {b_.reshape(b_.transpose(x.values, {2, 0, 1}), {1, 1, element_count(x.values->shape)}), x.zero};
  }

  Codes layer(const Codes& x, bool dense) {
    const Ints shape = to_ints(x.values->shape);
    const Window down = dense ? Window{} : window(shape[0]),
                 across = dense ? Window{.count = shape[1]} : window(shape[1]);
    const int64_t groups = dense ? 1 : pick({1, 1, 1, shape[2], shape[2], shape[2] % 2 == 0 ? 2 : 1});
    const int64_t each = groups == 1 ? channels() : groups == shape[2] ? pick({1, 1, 1, 1, 2}) : between(2, 9);
    const Shape result = {down.count, across.count, groups * each}, taps = {down.size, across.size, shape[2] / groups};
    const Shape i = axes_of(result), r = reduction_axes_of(taps),
                place = axes_of({shape[0] + 20, shape[1] + 20, shape[2]});
    Access inside{{place[0] - down.before, place[1] - across.before, place[2]}};
    for (const int axis : {0, 1}) inside.keep_within(inside.index[axis], shape[axis]);
    const Value padded = b_.view(x.values, {shape[0] + 20, shape[1] + 20, shape[2]}, inside,
                                 Tensor::scalar(x.values->dtype, static_cast<double>(x.zero)));
    const Access patch{{i[0] * down.stride + r[0] * down.dilation, i[1] * across.stride + r[1] * across.dilation,
                        floor_div(i[2], each) * taps[2] + r[2]}};
    const DType dtype = chance(6) ? DType::U8 : DType::I8;
    const Tensor weights =
        codes(dtype, to_ints({result[2], taps[0], taps[1], taps[2]}), lowest(dtype) + pick({0, 1, 1}));
    const Value sums =
        b_.contract(steps({padded, x.zero}), steps({b_.constant(weights), dtype == DType::U8 ? zero_point(dtype) : 0}),
                    result, taps, patch, {{i[2], r[0], r[1], r[2]}});
    const Codes y = requantize(sums, max_elements(taps), x.values->dtype);
    if (activates_ && size_of(y.values->dtype) == 1 && chance(4)) return gate(y);
    return result == x.values->shape ? add(x, y) : y;
  }

  // A function of one code, rounded as ONNX does.
  Codes gate(const Codes& x) {
    const auto real = [&](double value) { return b_.scalar(DType::F32, value); };
    const Value size = b_.cast(steps(x), DType::F32), zero = real(static_cast<double>(x.zero));
    const Value gated = b_.map(Div, {b_.mul(size, b_.map(Min, {b_.map(Abs, {size}), real(90)})), real(70)});
    return {b_.cast(b_.add(b_.map(Round, {gated}), zero), x.values->dtype), x.zero};
  }

  Value scale(Value x, Value multiplier, Value shift) {
    return b_.map(RoundShift, {b_.map(MulHigh, {x, multiplier}), shift});
  }
  Value multipliers(int64_t count) { return integers(count, 1 << 30, INT32_MAX); }

  Codes store(Value scaled, DType dtype) {
    const int64_t zero = zero_point(dtype), low = chance(2) ? zero : lowest(dtype);
    const int64_t high = chance(4) ? between(zero, highest(dtype)) : highest(dtype);
    return {b_.cast(b_.map(Min, {b_.map(Max, {b_.add(scaled, number(zero)), number(low)}), number(high)}), dtype),
            zero};
  }

  // The shifts mostly leave results in range. Small ones make ties common, and large ones are those of dead channels.
  Codes requantize(Value sums, int64_t depth, DType dtype) {
    const int64_t channels = sums->shape[2].constant(), scales = chance(3) ? 1 : channels;
    const int64_t usual = 6 + std::ilogb(depth) / 2, form = between(0, 11), most = form == 0 ? INT32_MAX : 20000;
    const Value biased = chance(8) ? sums : b_.add(sums, integers(channels, -most, most));
    if (form == 1 || form == 2) {
      const auto factor = [&] {
        return std::ldexp(static_cast<float>(between(512, 1023)), static_cast<int>(-10 - usual));
      };
      const Value real = b_.mul(b_.cast(biased, DType::F32), table<float>(DType::F32, scales, factor));
      return store(b_.cast(b_.map(Round, {real}), DType::I32), dtype);
    }
    const Value shifts = form == 0   ? integers(scales, 22, 31)
                         : form == 3 ? integers(scales, 0, usual)
                                     : integers(scales, form == 4 ? 1 : usual - 1, usual + 1);
    const Value factors = form == 5 ? b_.mul(multipliers(scales), integers(scales, 0, 1)) : multipliers(scales);
    return store(scale(biased, factors, shifts), dtype);
  }

  Codes add(const Codes& x, const Codes& y) {
    const auto part = [&](const Codes& operand) {
      const Value multiplier = multipliers(1);
      return scale(b_.map(ShiftLeft, {steps(operand), number(20)}), multiplier, integers(1, 0, 2));
    };
    const Value first = part(x), sum = b_.add(first, part(y)), multiplier = multipliers(1);
    return store(scale(sum, multiplier, number(19)), y.values->dtype);
  }

  std::mt19937 random_;
  const bool activates_;
  Graph graph_;
  Builder b_;
};

struct Setting {
  const char* name;
  const char* target;
  uint32_t first_seed, graphs;
  Words flags;
  const char* built_for = target;  ///< Null for this machine.
};

bool is_made_for_bytes(const Kernel* kernel) {
  return kernel->layer || std::ranges::any_of(kernel->terms, accumulates, &Term::idiom);
}

class Int8Layers : public testing::TestWithParam<Setting> {};

TEST_P(Int8Layers, MatchTheEvaluator) {
  const Setting& setting = GetParam();
  const Target& target = target_named(setting.target);
  const Target& processor = target_named(setting.built_for ? setting.built_for : "portable");
  if (board_for(processor) == nullptr && !runs_here(processor)) GTEST_SKIP() << "this is no " << processor.name;
  Words flags = {"-Wall", "-Wextra", "-Wconversion", "-Wdouble-promotion", "-Werror"};
  for (const Words& more : {setting.flags, processor.flags}) flags.insert(flags.end(), more.begin(), more.end());

  const bool large = !target.is_microcontroller();
  std::vector<EmittedModel> models;
  size_t layers = 0;
  for (const uint32_t seed : seeds(setting.graphs)) {
    const Program program = run_pipeline(LayerMaker(setting.first_seed + seed, large).take(), {.target = target});
    layers += std::ranges::count_if(program.kernels(), is_made_for_bytes);
    models.push_back({cat("seed", seed), program, emit_cpp(program, {cat("seed", seed), target})});
  }
  EXPECT_GT(2 * layers, models.size());  // A few have one channel, or weights that are all alike.
  const Harness harness(models, flags, board_for(processor));
  size_t model = 0;
  for (const uint32_t seed : seeds(setting.graphs)) {
    LayerMaker maker(setting.first_seed + seed, large);
    const Tensor expected = evaluate(maker.take(), maker.inputs)[0];
    try {
      const Tensor got = harness.run(model, maker.inputs)[0].tensor;
      require(got == expected, differences({got}, {expected}));
    } catch (const Error& error) {
      ADD_FAILURE() << "seed " << seed << ": " << error.what() << print_program(harness.program(model));
    }
    ++model;
  }
}

const Words kSanitized = {"-O1", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"};

INSTANTIATE_TEST_SUITE_P(Cores, Int8Layers,
                         testing::Values(Setting{"m55", "cortex-m55", 0, 30}, Setting{"m4", "cortex-m4", 1000, 30},
                                         Setting{"m0", "cortex-m0", 2000, 10},
                                         Setting{"m55_unoptimized", "cortex-m55", 3000, 5, {"-O0"}},
                                         Setting{"m4_small", "cortex-m4", 4000, 5, {"-Os"}},
                                         Setting{"m55_on_m0", "cortex-m55", 5000, 4, {}, "cortex-m0"},
                                         Setting{"m55_sanitized", "cortex-m55", 6000, 5, kSanitized, nullptr},
                                         Setting{"m4_sanitized", "cortex-m4", 7000, 5, kSanitized, nullptr}),
                         [](const auto& setting) { return setting.param.name; });

INSTANTIATE_TEST_SUITE_P(Large, Int8Layers,
                         testing::Values(Setting{"vnni", "avx512-vnni", 8000, 24}, Setting{"avx512", "avx512", 9000, 6},
                                         Setting{"avx2", "avx2", 10000, 12},
                                         Setting{"avx2_vnni", "avx2-vnni", 11000, 4},
                                         Setting{"portable", "portable", 12000, 6}, Setting{"neon", "neon", 15000, 10},
                                         Setting{"neon_dot", "neon-dot", 16000, 12},
                                         Setting{"neon_dot_on_x86", "neon-dot", 16000, 12, {}, nullptr},
                                         Setting{"vnni_on_m4", "avx512-vnni", 13000, 3, {}, "cortex-m4"},
                                         Setting{"sanitized", "avx2", 14000, 4, kSanitized}),
                         [](const auto& setting) { return setting.param.name; });

}  // namespace
}  // namespace ingot
