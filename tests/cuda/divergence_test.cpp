// Tensors are copied out between the phases of a GPU's launches.
#include "tests/debug/faults.h"
#include "tests/support/random_graph.h"

namespace ingot {
namespace {

using GpuDivergences = PlantedFaults;

TEST_F(GpuDivergences, InsideASharedLaunch) {
  Subject subject = subject_of(kBranches);
  subject.options.target = target_named("cuda");
  spoil_kernels(subject.options, "lower", "mixed");
  EXPECT_THAT(checked(subject), names("mixed"));
}

TEST_F(GpuDivergences, NoneInRandomGraphs) {
  for (const uint32_t seed : seeds(1)) {
    const Graph made = random_graph(seed);
    expect_all_seen_right(made, {random_inputs(made, seed)}, {.target = target_named("cuda")}, seed);
  }
}

}  // namespace
}  // namespace ingot
