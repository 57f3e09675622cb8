// The first tensor that diverges, wherever the program keeps it.
#include "passes/probes.h"
#include "tests/debug/faults.h"
#include "tests/support/random_graph.h"
#include "tests/support/random_layers.h"
#include "tests/support/random_stream.h"

namespace ingot {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using Divergences = PlantedFaults;

TEST_F(Divergences, RightCodePasses) {
  const Subject subject = subject_of(kBranches);
  const Verdict verdict = Checker(subject).check();
  EXPECT_TRUE(verdict.passes);
  EXPECT_THAT(described(subject, verdict), AllOf(HasSubstr("ok       \"y\""), HasSubstr("ok       \"z\"")));
}

TEST_F(Divergences, ThroughLayoutsConcatsAndInPlace) {
  Subject subject = subject_of(kBranches);
  const Program program = run_pipeline(parse_graph(print_graph(graph), ""), subject.options);
  ASSERT_TRUE(llvm::any_of(program.buffers, [](const Buffer& buffer) { return buffer.inner_axis >= 0; }));
  ASSERT_TRUE(llvm::any_of(program.kernels(), [](const Kernel* kernel) { return kernel->in_place; }));
  ASSERT_TRUE(llvm::none_of(program.kernels(), std::mem_fn(&Kernel::copied)));
  for (const char* node : {"right", "mixed", "soft"}) {
    spoil_kernels(subject.options, "lower", node);
    EXPECT_THAT(checked(subject), names(node));
  }
  // What is fused has no memory, so the tensor that it goes into is named.
  spoil_kernels(subject.options, "lower", "conv");
  EXPECT_THAT(checked(subject), AllOf(names("left"), HasSubstr("by \"conv\", \"left\"")));
}

TEST_F(Divergences, InABufferThatHoldsAFewRows) {
  Subject subject = subject_of(R"(
    input %x: f32[128, 64] "x"
    %a: f32[128, 64] = exp %x from "a"
    %b: f32[128, 64] = reduce add over [3] %a[i0 + r0 - 1, 63 - i1 if i0 + r0 >= 1, 128 >= i0 + r0] from "b"
    %y: f32[128, 64] = reduce max over [2] %b[i0 + r0, 63 - i1 if 127 >= i0 + r0] from "y"
    output %y "y")");
  subject.options.max_ram = 72000;
  spoil_kernels(subject.options, "row-bands", "b", [](const Kernel& kernel, const Program& program) {
    return program.buffers[kernel.store().buffer].held_axis >= 0;
  });
  EXPECT_THAT(checked(subject), AllOf(names("b"), HasSubstr("8192 of 8192 differ")));
}

TEST_F(Divergences, InTheTripOfALoop) {
  Subject subject = subject_of(R"(
    input %x: f32[4] "x"
    %y: f32[4] = loop $t to 5 (%x) {
      |%h: f32[4]|
      %t: f32[4] = iota $t from "trip"
      %a: f32[4] = mul %h, %t from "scaled"
      %b: f32[4] = reduce add over [2] %a[mod(i0 + r0, 4)] from "summed"
      %c: f32[4] = add %b, %x from "next"
      yield (%c)
    }
    output %y "y")");
  // A negative factor shows from the first trip in which it is not 0.
  after_pass<Program>(subject.options, "lower", [](Program& program) {
    Term& trip = program.steps.at(2).kernel.terms.at(0);
    trip.access.index[0] = -trip.access.index[0];
  });
  EXPECT_THAT(checked(subject), AllOf(names("scaled"), HasSubstr("in trip 1,")));
}

TEST_F(Divergences, InALoopOverTheBatch) {
  Subject subject = subject_of(R"(
    input %x: f32[4, 1] "x"
    %i: f32[2000000] = iota mod(i0, 7)
    %a: f32[4, 2000000] = mul %x, %i from "spread"
    %b: f32[4, 1000000] = reduce max over [2] %a[i0, 2 * i1 + r0] from "pairs"
    %c: f32[4, 1000] = reduce max over [1000] %b[i0, 1000 * i1 + r0] from "runs"
    %y: f32[4, 1] = reduce add over [1000] %c[i0, r0] from "total"
    output %y "y")");
  spoil_kernels(subject.options, "lower", "pairs", [](const Kernel&, const Program& program) {
    return std::ranges::count(program.steps, Step::Kind::Loop, &Step::kind) == 1;
  });
  EXPECT_THAT(checked(subject), AllOf(names("pairs"), HasSubstr("f32[4, 1000000]: 4000000 of 4000000 differ")));
}

TEST_F(Divergences, InTheRowsOfARing) {
  Subject subject = subject_of(R"(
    input %x: f32[2] "x"
    input %s: f32[6] "s"
    %e: f32[2] = exp %x from "fresh"
    %w: f32[8] = concat %s, %e along 0 from "window"
    %y: f32[2] = reduce add over [3] %w[i0 + r0] from "sum"
    %n: f32[6] = slice %w[i0 + 2] from "kept"
    output %y "y"
    output %n "n"
    state "s" = "n")");
  spoil_kernels(subject.options, "lower", "fresh", [](const Kernel& kernel, const Program& program) {
    return kernel.kind == KernelKind::Map && std::ranges::count(program.states, State::Form::Ring, &State::form) == 1;
  });
  // The outputs are right until the rows have moved along.
  EXPECT_THAT(checked(subject),
              AllOf(HasSubstr("MISMATCH \"y\": at step 2,"), names("fresh"), HasSubstr("f32[2]: at step 0,")));
}

TEST_F(Divergences, InAStateAndInTheArena) {
  Subject subject = subject_of(R"(
    input %x: f32[4] "x"
    input %s: f32[4] "s"
    %y: f32[4] = mul %s, %x from "read"
    %n: f32[4] = add %s, %x from "update"
    output %y "y"
    output %n "next"
    state "s" = "next")");
  subject.options.ports_in_arena = true;
  spoil_kernels(subject.options, "lower", "update");
  EXPECT_THAT(checked(subject), HasSubstr("diverges: \"next\", from node \"update\"\n  f32[4]: at step 0,"));
}

// The sum is a little over 0.5, but in floats its smallest part is lost, and the tie goes to 0.
constexpr const char* kNearTie = R"(
  input %x: f32[3] "x"
  input %w: f32[3] "w"
  %s: f32[] = contract over [3] %x[r0], %w[r0] from "sum"
  %r: f32[] = round %s from "round"
  %y: i8[] = cast %r from "codes"
  output %y "y")";

Tensor floats_of(const std::vector<float>& values) {
  Tensor tensor(DType::F32, {std::ssize(values)});
  std::ranges::copy(values, tensor.mutable_elements<float>().begin());
  return tensor;
}

TEST_F(Divergences, AStepThatRoundingTipsIsNoFault) {
  Subject subject = subject_of(kNearTie);
  subject.steps = {{floats_of({0x1p-25F * 1.5F, 1, -0.5}), floats_of({1, 1, 1})}};
  const Verdict verdict = Checker(subject).check();
  EXPECT_TRUE(verdict.passes);
  EXPECT_THAT(described(subject, verdict),
              AllOf(HasSubstr("rounding \"y\": 1 of 1 differ"), Not(HasSubstr("diverges"))));

  subject.steps[0][0] = floats_of({-0.25, 1, -0.5});
  spoil_kernels(subject.options, "lower", "round");
  EXPECT_THAT(checked(subject), HasSubstr("diverges: \"y\""));
}

TEST_F(Divergences, ASumThatCancelsIsNoFault) {
  Subject subject = subject_of(R"(
    input %x: f32[3] "x"
    %y: f32[] = reduce add over [3] %x[r0] from "sum"
    output %y "y")");
  subject.steps = {{floats_of({0x1p-25F, 1, -1})}};
  EXPECT_THAT(checked(subject), HasSubstr("rounding \"y\""));
  spoil_kernels(subject.options, "lower", "sum");
  EXPECT_THAT(checked(subject), HasSubstr("diverges: \"y\""));
}

TEST_F(Divergences, AMaskDoesNotExcuseTheScoresBesideIt) {
  Subject subject = subject_of(R"(
    input %x: f32[3] "x"
    input %m: f32[3] "mask"
    %s: f32[3] = add %x, %m from "masked"
    %top: f32[] = reduce max over [3] %s[r0] from "top"
    %y: f32[3] = div %top, %s from "share"
    output %y "y")");
  subject.steps = {{floats_of({1, 2, 3}), floats_of({0, 0, -1e9})}};
  subject.options.optimize = false;
  spoil_kernels(subject.options, "lower", "masked");
  EXPECT_THAT(checked(subject), AllOf(names("masked"), HasSubstr("2 of 3 differ")));
}

TEST_F(Divergences, NoneInRandomGraphs) {
  std::vector<uint32_t> all = seeds(2);
  all.push_back(12);  // It has a loop whose stacked result nothing reads.
  for (const uint32_t seed : all) {
    const Graph made = random_graph(seed);
    expect_all_seen_right(made, {random_inputs(made, seed)}, {.target = target_named("portable")}, seed);
  }
}

TEST_F(Divergences, NoneInRandomStreams) {
  for (const uint32_t seed : seeds(2)) {
    const Graph made = random_stream(seed).graph;
    expect_all_seen_right(made, random_steps(made, seed, 12), {.target = target_named("portable")}, seed);
  }
}

TEST_F(Divergences, NoneInRandomLayersInTheLeastMemory) {
  for (const uint32_t seed : seeds(3)) {
    const Graph made = random_layers(seed);
    PipelineOptions options{.target = target_named(seed % 3 == 2 ? "cortex-m4" : "portable")};
    options.max_ram = smallest_budget(random_layers(seed), options);
    expect_all_seen_right(made, {random_inputs(made, seed)}, options, seed);
  }
}

TEST_F(Divergences, ProbesLeaveTheKernelsAndThePlanAsTheyAre) {
  const PipelineOptions options = subject_of(kBranches).options;
  const std::string plain = print_program(run_pipeline(parse_graph(print_graph(graph), ""), options));
  std::unordered_map<Value, Values> origins;
  for (const auto& node : graph.body.nodes) origins[node->result()] = {node->result()};
  Lineage lineage(origins);
  Program probed = run_pipeline(std::move(graph), options);
  const size_t buffers = probed.buffers.size();
  EXPECT_GE(add_probes(probed, lineage, options).size(), 7U);
  std::erase_if(probed.steps,
                [&](const Step& step) { return std::cmp_greater_equal(step.kernel.store().buffer, buffers); });
  probed.buffers.resize(buffers);
  probed.outputs.resize(2);
  EXPECT_EQ(print_program(probed), plain);
}

}  // namespace
}  // namespace ingot
