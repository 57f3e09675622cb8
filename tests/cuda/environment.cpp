// Every Harness in this program runs CUDA on the stand-in.
#include <gtest/gtest.h>

#include "tests/stand_in/toolkit.h"

namespace ingot {
namespace {

class OnStandIn : public testing::Environment {
  void SetUp() override { use_cuda_stand_in(); }
};

// NOLINTNEXTLINE(bugprone-throwing-static-initialization): main is GoogleMock's.
const testing::Environment* const kOnStandIn = testing::AddGlobalTestEnvironment(new OnStandIn);

}  // namespace
}  // namespace ingot
