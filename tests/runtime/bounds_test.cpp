// Holds each approximation to the bound that docs/emitted-code.md states, at every vector width.
#include <gtest/gtest.h>

#include <cmath>
#include <fstream>
#include <regex>

#include "runtime-min/memory.h"
#include "runtime-min/transcendental.h"

namespace ingot::rt {
namespace {

/// The numbers in the function's row of the table.
std::vector<double> stated_bound(const std::string& function) {
  std::ifstream page(INGOT_SOURCE_DIR "/docs/emitted-code.md");
  for (std::string line; std::getline(page, line);) {
    const size_t name = line.find('`' + function + '`'), cell = line.find('|', 1);
    if (!line.starts_with('|') || name > cell) continue;
    const std::regex number("[0-9][0-9.e-]*");
    std::vector<double> numbers;
    for (std::cregex_iterator found(&line[cell], line.data() + line.size(), number), end; found != end; ++found)
      numbers.push_back(std::stod(found->str()));
    return numbers;
  }
  throw std::runtime_error("the docs state no bound for " + function);
}

/// Floats of every exponent, and the neighbours of those where a method changes. Their count is a multiple of 16.
std::vector<float> samples() {
  std::vector<float> all = {NAN};
  const auto add_around = [&](float x) {
    for (uint32_t bits = bits_of(x) - 8; bits != bits_of(x) + 8; ++bits)
      all.insert(all.end(), {bits_as<float>(bits), -bits_as<float>(bits)});
  };
  for (const float x : {INFINITY, 0x1p-126f, 0.70710678f, 1.41421356f, 80.0f, 88.5f, 88.7228394f, 103.972f, 103.98f})
    add_around(x);
  // Hardest for `erf`.
  for (const float x : {0x1.c583a8p-3f, 0x1.c5d03p-3f, 0x1.cc388p-3f, 0x1.06e4d6p+0f, 0x1.09adb4p+0f}) add_around(x);
  for (int quarters = 0; quarters <= 80; ++quarters) add_around(static_cast<float>(quarters) / 4);
  for (int halves = 1; halves < 300; halves += 2) add_around(static_cast<float>(halves) * 0.34657359f);
  for (uint64_t bits = 0; bits < 1ULL << 32; bits += 20011) all.push_back(bits_as<float>(static_cast<uint32_t>(bits)));
  all.resize((all.size() + 15) / 16 * 16);
  return all;
}

double unit_in_last_place(double exact) {
  return std::ldexp(1.0, std::max(exact == 0 ? -149 : std::ilogb(exact) - 23, -149));
}

/// Each lane has a number of its own. The exact value is that of the same function on a double, which is libm's.
template <int N, class Function, class Allowed>
void expect_at_width(Function function, Allowed allowed) {
  static const std::vector<float> all = samples();
  for (size_t first = 0; first < all.size(); first += N) {
    const auto results = bits_as<std::array<float, N>>(function(read<Vec<N>>(&all[first])));
    for (int lane = 0; lane < N; ++lane) {
      const float x = all[first + lane], got = results[lane];
      const double exact = function(static_cast<double>(x));
      const bool is_close = got == static_cast<float>(exact) || std::fabs(got - exact) <= allowed(exact);
      ASSERT_TRUE(std::isnan(exact) ? std::isnan(got) : is_close && std::signbit(got) == std::signbit(exact))
          << N << " lanes: " << std::hexfloat << x << " gives " << got << ", not " << exact;
    }
  }
}

template <class Function, class Allowed>
void expect_at_each_width(Function function, Allowed allowed) {
  expect_at_width<1>(function, allowed);
  expect_at_width<4>(function, allowed);
  expect_at_width<8>(function, allowed);
  expect_at_width<16>(function, allowed);
}

template <class Function>
void expect_stated_units(const std::string& name, Function function) {
  const double units = stated_bound(name).at(0);
  expect_at_each_width(function,
                       [&](double exact) { return std::isinf(exact) ? 0 : units * unit_in_last_place(exact); });
}

TEST(Bounds, Exp) {
  expect_stated_units("exp", [](auto x) { return rt::exp(x); });
}
TEST(Bounds, Expm1) {
  expect_stated_units("expm1", [](auto x) { return rt::expm1(x); });
}
TEST(Bounds, Tanh) {
  expect_stated_units("tanh", [](auto x) { return rt::tanh(x); });
}
TEST(Bounds, Erf) {
  expect_stated_units("erf", [](auto x) { return rt::erf(x); });
}
TEST(Bounds, Log) {
  expect_stated_units("log", [](auto x) { return rt::log(x); });
}
TEST(Bounds, Log1p) {
  expect_stated_units("log1p", [](auto x) { return rt::log1p(x); });
}

TEST(Bounds, Sigmoid) {
  const std::vector<double> bound = stated_bound("sigmoid");
  const double absolute = bound.at(0), relative = bound.at(1), least = bound.at(2);
  expect_at_each_width([](auto x) { return rt::sigmoid(x); },
                       [&](double exact) {
                         if (exact == 0) return 0.0;
                         return exact < least ? least : std::min(absolute, relative * exact);
                       });
  EXPECT_EQ(sigmoid(INFINITY), 1);
}

}  // namespace
}  // namespace ingot::rt
