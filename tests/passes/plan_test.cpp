#include <gmock/gmock.h>

#include "ir/text.h"
#include "passes/passes.h"

namespace ingot {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

Program plan(const std::string& text) {
  return run_pipeline(parse_graph("ingot-ir 1\n" + text, "plan.ir"),
                      {.target = target_named("portable"), .optimize = false});
}

Buffer& written_by(Program& program, size_t step) { return program.buffers[program.steps[step].kernel.store().buffer]; }

constexpr const char* kChain = R"(input %x: f32[16] "x"
  %a: f32[16] = exp %x  %b: f32[16] = neg %x  %c: f32[16] = add %a, %b  %d: f32[16] = neg %c  %y: f32[16] = neg %d
  output %y "y")";

TEST(Planner, ReusesWhatIsDead) {
  const Program program = plan(kChain);
  EXPECT_EQ(arena_lower_bound(program), 3 * 64);
  EXPECT_EQ(program.arena_bytes, 3 * 64);
}

TEST(Validator, FindsABufferOverALiveOne) {
  Program program = plan(kChain);
  written_by(program, 1).offset = written_by(program, 0).offset;
  EXPECT_THAT([&] { validate_plan(program); }, ThrowsMessage<Error>(HasSubstr("overwritten before its last use")));
}

TEST(Validator, FindsAKernelThatWritesOverItsOperand) {
  Program program = plan(kChain);
  written_by(program, 3).offset = written_by(program, 2).offset;
  EXPECT_THAT([&] { validate_plan(program); }, ThrowsMessage<Error>(HasSubstr("while that is read")));
}

TEST(Validator, FindsABufferPastTheEnd) {
  Program program = plan(kChain);
  program.arena_bytes -= 4;
  EXPECT_THAT([&] { validate_plan(program); }, ThrowsMessage<Error>(HasSubstr("misplaced")));
}

TEST(Validator, LetsAnInnerLoopsResultBeReusedBetweenTrips) {
  Program program = plan(R"(input %x: f32[16] "x"
    %y: f32[3, 16] = loop $t to 3 () {
      %s: f32[16] = loop $u to 3 (%x) { |%a: f32[16]| %b: f32[16] = exp %a  yield (%b) }
      %c: f32[16] = neg %s  %d: f32[16] = exp %c  yield (%d) }
    output %y "y")");
  // The exponential takes the place of the inner loop's result, which is dead by then.
  written_by(program, 8).offset = written_by(program, 1).offset;
  written_by(program, 7).offset = std::exchange(program.arena_bytes, program.arena_bytes + 64);
  EXPECT_NO_THROW(validate_plan(program));
}

TEST(Validator, FindsWhatOnlyASecondTripWouldNotice) {
  Program program = plan(R"(input %x: f32[16] "x"
    %a: f32[16] = exp %x
    %y: f32[3, 16] = loop $t to 3 () { %b: f32[16] = neg %a  %c: f32[16] = neg %b  yield (%c) }
    output %y "y")");
  written_by(program, 3).offset = written_by(program, 0).offset;
  EXPECT_THAT([&] { validate_plan(program); }, ThrowsMessage<Error>(HasSubstr("overwritten before its last use")));
}

// In both loops, a later result takes the memory of a buffer that the next trip reads while it is still being made.
TEST(Validator, LetsARunningSumBeReusedBetweenTrips) {
  EXPECT_NO_THROW(plan(R"(input %x: f32[16] "x"
    %y: f32[3, 16] = loop $t to 3 () {
      %s: f32[16] = cumulate add %x along 0  %a: f32[16] = neg %s  %b: f32[16] = exp %a  yield (%b) }
    output %y "y")"));
}

TEST(Validator, LetsAConcatWhosePartsReadEachOtherBeReusedBetweenTrips) {
  Graph graph = parse_graph(R"(ingot-ir 1
    input %x: f32[3, 16] "x"
    input %w: f32[32, 32] "w"
    %y: f32[3, 32] = loop $t to 3 () {
      %p: f32[16] = contract over [16] %x[$t, r0], %w[r0, i0]
      %q: f32[16] = contract over [16] %p[r0], %w[r0, i0]
      %c: f32[32] = concat %p, %q along 0
      %a: f32[32] = contract over [32] %c[r0], %w[r0, i0]
      %b: f32[32] = contract over [32] %a[r0], %w[r0, i0]
      %d: f32[32] = contract over [32] %b[r0], %w[r0, i0]
      yield (%d) }
    output %y "y")",
                            "plan.ir");
  EXPECT_NO_THROW(run_pipeline(std::move(graph), {target_named("portable")}));
}

TEST(Validator, FindsACarriedValueThatIsLostBetweenTrips) {
  Program program = plan(R"(input %x: f32[16] "x"
    %s: f32[16], %y: f32[3, 16] = loop $t to 3 (%x) { |%a: f32[16]| %b: f32[16] = exp %a  yield (%b, %b) }
    output %y "y")");
  // The first step fills the carried buffer. Its twin, at the end of each trip, fills another in the same place.
  Step twin = program.steps[0];
  twin.kernel.terms.back().buffer = program.add_buffer(written_by(program, 0));
  program.steps.insert(std::ranges::find(program.steps, Step::Kind::End, &Step::kind), twin);
  EXPECT_THAT([&] { validate_plan(program); }, ThrowsMessage<Error>(HasSubstr("overwritten before its last use")));
}

}  // namespace
}  // namespace ingot
