#include "ir/suggest.h"

#include <gtest/gtest.h>

namespace ingot {
namespace {

TEST(Suggest, FindsTheNameThatIsASlipAway) {
  EXPECT_EQ(nearest_name("bacth", {"length", "batch"}), "batch");
  EXPECT_EQ(nearest_name("rnu", {"opt", "run"}), "run");
  EXPECT_EQ(nearest_name("n", {"T", "N"}), "N");
  EXPECT_EQ(nearest_name("--input", {"--outputs", "--inputs"}), "--inputs");
  EXPECT_EQ(nearest_name("cortexm4", {"cortex-m0", "cortex-m4", "cortex-m55"}), "cortex-m4");
}

TEST(Suggest, FindsTheOnlyNameThatHoldsAPart) {
  EXPECT_EQ(nearest_name("batch", {"batch_size", "sequence_length"}), "batch_size");
  EXPECT_EQ(nearest_name("past", {"past_key_values.0", "past_key_values.1"}), "");
}

TEST(Suggest, OffersNothingFarFetched) {
  EXPECT_EQ(nearest_name("x", {"y"}), "");
  EXPECT_EQ(nearest_name("--fast", {"--json", "--dim", "--grad"}), "");
  EXPECT_EQ(nearest_name("", {"a"}), "");
  EXPECT_EQ(did_you_mean("mask", std::vector<std::string>{"image"}), "");
  EXPECT_EQ(did_you_mean("imag", std::vector<std::string>{"image"}), "; did you mean 'image'?");
}

}  // namespace
}  // namespace ingot
