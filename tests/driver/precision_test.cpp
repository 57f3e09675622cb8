// --precision and --weight-type on a processor, through the real program.

#include "tests/driver/command_line.h"

namespace ingot {
namespace {

using testing::HasSubstr;

class LowerPrecision : public CommandLine {
 protected:
  std::string layer(const std::string& weight) const {
    return file("layer.ir", cat(R"(ingot-ir 1
      input %x: f32[16] "x"
      %w: f32[16, 32] = const [)",
                                join(Words(size_t{16} * 32 - 1, weight)), R"(, 0]
      %y: f32[32] = contract over [16] %x[r0], %w[r0, i0]
      output %y "y")"));
  }

  // Of inputs and weights that are all a little above 1.
  double first_sum(const std::string& option) const {
    Tensor x(DType::F32, {16});
    std::ranges::fill(x.mutable_elements<float>(), 1 + 0x1p-9F);
    const Outcome outcome = ingot(
        {"run", layer("1.001220703125"), option, "--inputs", npz("x.npz", {{"x", x}}), "--outputs", folder / "y.npz"});
    require(outcome.status == 0, outcome.errors);
    return read_npz(folder / "y.npz")[0].tensor.as_double();
  }
};

TEST_F(LowerPrecision, RoundsWhatItNames) {
  EXPECT_EQ(first_sum("--precision=bf16"), 16);
  EXPECT_EQ(first_sum("--weight-type=bf16"), 16 * (1 + 0x1p-9));
  EXPECT_EQ(first_sum("--weight-type=f16"), 16 * (1 + 0x1p-9) * (1 + 0x1p-10));
}

TEST_F(LowerPrecision, HalvesTheWeightsOnEveryTarget) {
  for (const char* target : {"portable", "cortex-m4", "cuda"}) {
    const auto report = json_from({"inspect", layer("3"), "--json", "--weight-type=f16", "--target", target});
    EXPECT_EQ(report.getInteger("weight_bytes"), 16 * 32 * 2) << target;
  }
  ASSERT_THAT(ingot({"compile", layer("3"), "-o", out, "--weight-type=f16", "--precision=int8"}), succeeds());
  EXPECT_THAT(read_file(out + "/layer.h"), HasSubstr("--precision int8 --weight-type f16"));
}

TEST_F(LowerPrecision, RefusesWhatItCannotDo) {
  EXPECT_THAT(ingot({"inspect", layer("70000"), "--weight-type=f16"}),
              Ends(1, "70000 is too large for --weight-type f16"));
  EXPECT_THAT(ingot({"inspect", layer("1"), "--weight-type=tf32"}), Ends(2, "'tf32' is not f32, f16 or bf16"));
  EXPECT_THAT(ingot({"inspect", layer("1"), "--precision=tf32"}), Ends(2, "takes only f32, bf16, int24 or int8"));
  EXPECT_THAT(ingot({"inspect", layer("1"), "--precision=bf16", "--target=cortex-m55"}),
              Ends(2, "cortex-m55 takes only f32"));
  EXPECT_THAT(ingot({"inspect", layer("1"), "--precision=int8", "--target=cuda"}),
              Ends(2, "only f32, tf32, f16 or bf16"));
}

}  // namespace
}  // namespace ingot
