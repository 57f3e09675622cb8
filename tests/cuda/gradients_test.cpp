#include <gtest/gtest.h>

#include "tests/grad/stored.h"

namespace ingot {
namespace {

TEST(CudaGradients, MatchPyTorch) {
  for (const char* name : {"cnn", "lstm"}) {
    Words command = verifying(name);
    command.insert(command.begin(), INGOT_SIM_PROGRAM);
    const Outcome outcome = run_process(command);
    EXPECT_EQ(outcome.status, 0) << name << ": " << outcome.output << outcome.errors;
  }
}

}  // namespace
}  // namespace ingot
