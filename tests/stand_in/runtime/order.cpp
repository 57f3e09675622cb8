#include <cstdlib>
#include <numeric>
#include <random>
#include <string_view>

#include "internal.h"

namespace stand_in {
namespace {

Order read_order() {
  const char* setting = getenv("INGOT_SIM_ORDER");
  const std::string_view name = setting != nullptr ? setting : "shuffled";
  if (name == "forward") return Order::Forward;
  if (name == "reverse") return Order::Reverse;
  if (name != "shuffled") fault("INGOT_SIM_ORDER is forward, reverse or shuffled, not '%s'", setting);
  return Order::Shuffled;
}

}  // namespace

Order order() {
  static const Order chosen = read_order();
  return chosen;
}

// As floats, NaN or a huge number, which a maximum does not pass over.
int poison() { return order() == Order::Reverse ? 0x7F : 0xFF; }

Turns::Turns(uint64_t count) : count_(count), at_(count - 1), step_(1) {
  if (order() == Order::Reverse) at_ = 0, step_ = count - 1;
  if (order() != Order::Shuffled) return;
  static std::minstd_rand random;  // NOLINT(bugprone-random-generator-seed): a failure must repeat.
  at_ = random() % count;
  step_ = random() % count;
  while (std::gcd(step_, count) != 1) ++step_;
}

}  // namespace stand_in
