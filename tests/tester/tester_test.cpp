// The tester of random graphs finds faults that are planted in the passes, shrinks them, and reaches the rare passes.
#include "tests/random/tester.h"

#include <llvm/ADT/SmallVectorExtras.h>

#include "frontend/stream/copier.h"
#include "passes/rewrites.h"
#include "tests/debug/faults.h"
#include "tests/random/shrink.h"

namespace ingot {
namespace {

using Kind = Finding::Kind;
using Plant = void (*)(PipelineOptions& options);

// Two slices that make up their tensor's shape are taken for a roll, wherever they start.
void roll_too_readily(PipelineOptions& options) {
  after_pass<Graph>(options, "fuse-roll", [](Graph& graph) {
    for_each_node(graph.body, [](const Node& seen) {
      Node& node = const_cast<Node&>(seen);
      if (node.op != Op::Concat || node.inputs.size() != 2 || !made_by(node.inputs[0], Op::View)) return;
      const Value source = node.inputs[0]->node->inputs[0];
      if (!made_by(node.inputs[1], Op::View) || Type(*source) != *node.result()) return;
      Shape shifts(source->rank());
      shifts[node.axis] = node.inputs[0]->shape[node.axis];
      static_cast<Attributes&>(node) = {.op = Op::Roll, .indices = shifts};
      node.inputs = {source};
    });
  });
}

// A result takes over a dying operand of its size, in whatever order the kernel reads that.
void overwrite_blindly(PipelineOptions& options) {
  after_pass<Program>(options, "in-place", [](Program& program) {
    const auto lives = lifetimes(program);
    for (const auto& [now, step] : llvm::enumerate(program.steps)) {
      if (step.kind != Step::Kind::Call || step.kernel.in_place) continue;
      const int id = step.kernel.store().buffer;
      Buffer& result = program.buffers[id];
      if (!program.in_arena(id) || lives[id]->lo != static_cast<int64_t>(now)) continue;
      for (const Term& load : step.kernel.terms) {
        if (load.kind != Term::Kind::Load || load.buffer == id || !program.in_arena(load.buffer) ||
            lives[load.buffer]->hi != lives[id]->lo || program.buffers[load.buffer].bytes() != result.bytes())
          continue;
        result.over = load.buffer;
        step.kernel.in_place = true;
      }
    }
  });
}

// The planner and its validator both take each buffer for half as long as it is.
void plan_too_tightly(PipelineOptions& options) {
  after_pass<Program>(options, "share-work", [](Program& program) {
    for (Buffer& buffer : program.buffers) {
      if (buffer.storage == Storage::Arena && buffer.over < 0)
        buffer.type.shape = {(max_elements(buffer.type.shape) + 1) / 2};
    }
  });
  options.watch = [watch = options.watch](const char* pass, const Graph* graph, const Program* program) {
    watch(pass, graph, program);
    // So that it shows in the outputs, and not as an overrun.
    if (pass == llvm::StringRef("plan-arena")) const_cast<Program*>(program)->arena_bytes *= 3;
  };
}

std::string program_of(const Trial& trial) {
  try {
    return print_program(run_pipeline(frontend::Copier().copy(*trial.graph), trial.options));
  } catch (const Error&) {
    return "";
  }
}

bool rewrites(const char* pass, const Trial& trial) {
  const RewriteLimit limit(pass, SIZE_MAX);
  program_of(trial);
  return !limit.made().empty();
}

Trial first_trial(const std::function<bool(Trial&)>& wanted, const char* kind = "hazards",
                  const char* target = "portable") {
  for (uint32_t seed = 0; seed < 1000; ++seed) {
    if (Trial trial = random_trial(seed, target_named(target), kind); wanted(trial)) return trial;
  }
  fail("no trial is as wanted");
}

Kind found_in(const Trial& trial) { return run_trials({trial})[0].kind; }

// No validator may see the fault, and only the trials whose program it changes are built.
void expect_caught(Plant plant) {
  Trial caught = first_trial([&](Trial& trial) {
    const std::string right = program_of(trial);
    plant(trial.options);
    const std::string spoiled = program_of(trial);
    return spoiled != right && !spoiled.empty() && found_in(trial) == Kind::Wrong;
  });
  caught.options.watch = nullptr;
  EXPECT_EQ(found_in(caught), Kind::Right);
}

class Tester : public PlantedFaults {};

TEST_F(Tester, CatchesANearRollThatIsTakenForARoll) { expect_caught(roll_too_readily); }
TEST_F(Tester, CatchesAnOperandThatIsOverwrittenTooSoon) { expect_caught(overwrite_blindly); }
TEST_F(Tester, CatchesBuffersThatOverlap) { expect_caught(plan_too_tightly); }

TEST_F(Tester, TellsWhichOfABatchCrashesTheCompilerOrIsRefusedOrDoesNotBuild) {
  std::vector<Trial> trials;
  for (uint32_t seed = 0; seed < 4; ++seed) trials.push_back(random_trial(seed, target_named("portable"), "hazards"));
  after_pass<Program>(trials[0].options, "schedule", [](Program&) { std::abort(); });
  after_pass<Program>(trials[1].options, "schedule", [](Program&) { fail("internal error: planted"); });
  choose_toolchain("", {"-O0", cat("-D", trials[2].name, "_run=+")});
  EXPECT_THAT(llvm::map_to_vector(run_trials(trials), std::mem_fn(&Finding::kind)),
              testing::ElementsAre(Kind::Refused, Kind::Refused, Kind::Unbuilt, Kind::Right));
}

TEST_F(Tester, StopsAReadPastTheEndOfAnInput) {
  const Subject subject = subject_of("input %x: f32[8] \"x\"\n%y: f32[8] = neg %x\noutput %y \"y\"");
  Trial trial{"overrun", std::make_shared<Graph>(std::move(graph)), subject.steps, subject.options};
  after_pass<Program>(trial.options, "schedule", [](Program& program) {
    IndexExpr& address = program.steps[0].kernel.terms[0].access.index[0];
    address = address + 1;
  });
  choose_toolchain("", joined<std::string>({tester_flags(trial.options.target), {"-O0"}}));
  EXPECT_THAT(run_trials({trial})[0].details, testing::HasSubstr("AddressSanitizer"));
}

// This fault is in the C library, so that `ingot` meets it too.
TEST_F(Tester, ShrinksAFailureToAFileThatVerifyFailsOn) {
  const std::string spoiled = "-O0 -D__builtin_atanf=__builtin_sinf";
  choose_toolchain("", {spoiled});
  const Trial small = shrink(first_trial([](const Trial& trial) {
                               return count_nodes(*trial.graph) > 20 && trial.graph->states.empty() &&
                                      llvm::StringRef(program_of(trial)).contains("= atan") &&
                                      found_in(trial) == Kind::Wrong;
                             }),
                             Kind::Wrong);
  EXPECT_EQ(count_nodes(*small.graph), 1) << print_graph(*small.graph);
  EXPECT_EQ(small.steps.size(), 1);

  const TemporaryFolder folder;
  const Words command = joined<std::string>({{INGOT_PROGRAM}, write_trial(small, folder.path()), {"--cxxflags"}});
  const Outcome failing = run_process(joined<std::string>({command, {spoiled}}));
  EXPECT_THAT(failing.output, testing::HasSubstr("First tensor that diverges")) << failing.errors;
  EXPECT_EQ(run_process(joined<std::string>({command, {"-O0"}})).status, 0);
}

TEST_F(Tester, ReachesThePassesThatSeldomFire) {
  constexpr auto kRare = std::to_array<std::pair<const char*, const char*>>({{"push-slices", "hazards"},
                                                                             {"pool-first", "hazards"},
                                                                             {"nest-concats", "hazards"},
                                                                             {"keep-quantized", "hazards"},
                                                                             {"look-up-one-hots", "hazards"},
                                                                             {"winograd", "wide_convolution"},
                                                                             {"fuse-attention", "long_attention"},
                                                                             {"split-batch", "large_batch"},
                                                                             {"cache-bands", "large_image"}});
  std::vector<Trial> trials;
  for (const auto& [pass, kind] : kRare) {
    SCOPED_TRACE(pass);
    trials.push_back(first_trial(std::bind_front(rewrites, pass), kind, "avx2"));
    trials.back().name = to_identifier(pass);
  }
  const std::vector<Finding> findings = run_trials(trials);
  for (const auto& [trial, finding] : llvm::zip(trials, findings))
    EXPECT_FALSE(finding.fails()) << trial.name << ": " << finding.details;
}

}  // namespace
}  // namespace ingot
