// Each fault is there only if one rewrite has been made.
#include "tests/debug/faults.h"

namespace ingot {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr const char* kLayers = R"(
input %x: f32[3, 2] "x"
%w: f32[2, 2] = const [1, 2, 3, 4]
%s: f32[2] = const [0.5, 0.25]
%a: f32[3, 2] = contract over [2] %x[i0, r0], %w[r0, i1] from "dense1"
%b: f32[3, 2] = mul %a, %s from "norm1"
%c: f32[3, 2] = tanh %b from "tanh1"
%d: f32[3, 2] = contract over [2] %c[i0, r0], %w[i1, r0] from "dense2"
%e: f32[3, 2] = mul %d, %s from "norm2"
%f: f32[3, 2] = tanh %e from "tanh2"
%g: f32[3, 2] = contract over [2] %f[i0, r0], %w[r0, i1] from "dense3"
%y: f32[3, 2] = mul %g, %s from "norm3"
output %y "y"
)";

class Bisecting : public PlantedFaults {
 protected:
  static Culprit culprit_of(const Subject& subject) {
    const Checker checker(subject);
    const Verdict verdict = checker.check();
    EXPECT_FALSE(verdict.passes);
    return bisect(checker, verdict);
  }
};

TEST_F(Bisecting, FindsARewriteOfTheGraph) {
  Subject subject = subject_of(kLayers);
  after_pass<Graph>(subject.options, "fold-batch-norm", [](Graph& folded) {
    for (const auto& node : folded.body.nodes) {
      if (node->op == Op::Const && llvm::is_contained(node->sources, "norm2") && node->tensor.size() == 4)
        node->tensor = Tensor(DType::F32, node->tensor.shape());
    }
  });
  EXPECT_EQ(describe_culprit(culprit_of(subject)),
            "Pass responsible: fold-batch-norm\n"
            "  Rewrite 2 of 3: it replaces `mul`, for \"norm2\"\n"
            "  With --disable-pass fold-batch-norm, the code is right\n");
}

TEST_F(Bisecting, FindsOneFusion) {
  Subject subject = subject_of(kLayers);
  spoil_kernels(subject.options, "fuse-kernels", "tanh1",
                [](const Kernel& kernel, const Program&) { return kernel.contracts(); });
  const Culprit culprit = culprit_of(subject);
  EXPECT_EQ(culprit.pass, "fuse-kernels");
  EXPECT_EQ(culprit.count, 2U);
  EXPECT_THAT(culprit.rewrite.value_or(Rewrite{}).sources, ElementsAre("dense1"));
}

TEST_F(Bisecting, FindsARewriteThatAValidatorRefuses) {
  Subject subject = subject_of(kBranches);
  after_pass<Program>(subject.options, "plan-arena", [](Program& program) {
    for (const Kernel* kernel : program.kernels()) {
      if (kernel->in_place && kernel->sources.back() == "soft") program.buffers[kernel->store().buffer].offset = -64;
    }
  });
  EXPECT_THAT(checked(subject), HasSubstr("internal error"));
  EXPECT_THAT(describe_culprit(culprit_of(subject)),
              AllOf(HasSubstr("responsible: in-place"), HasSubstr("over its operand, for \"top\", \"soft\"")));
}

TEST_F(Bisecting, BlamesNoPassForAFaultOfLowering) {
  Subject subject = subject_of(kLayers);
  spoil_kernels(subject.options, "lower", "tanh2");
  EXPECT_THAT(describe_culprit(culprit_of(subject)), HasSubstr("wrong with -O0 too"));
}

}  // namespace
}  // namespace ingot
