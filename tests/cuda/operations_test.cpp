// Scalar arithmetic, as nvcc compiles it.
#include <gmock/gmock.h>

#include "ir/text.h"
#include "tests/cuda/ptx.h"

namespace ingot {
namespace {

// Each operation on each type that it takes, and casts to and from every type.
std::string every_operation() {
  std::string inputs, nodes, outputs;
  int count = 0;
  const auto add = [&](DType result, const std::string& operation) {
    nodes += cat("%y", count, ": ", name_of(result), "[4] = ", operation, "\n");
    outputs += cat("output %y", count, " \"y", count, "\"\n");
    ++count;
  };
  for (int type = 0; type <= static_cast<int>(DType::U2); ++type) {
    const auto dtype = static_cast<DType>(type);
    const std::string x = cat("%x_", name_of(dtype)), z = cat("%z_", name_of(dtype));
    for (const std::string& name : {x, z}) inputs += cat("input ", name, ": ", name_of(dtype), "[4] \"", name, "\"\n");
    add(DType::F32, "cast " + x);
    for (const char* from : {"%x_f32", "%x_f64", "%x_u64"}) add(dtype, cat("cast ", from));
    for (int number = 0; number < static_cast<int>(ScalarOp::Select) && !is_narrow(dtype); ++number) {
      const auto op = static_cast<ScalarOp>(number);
      if (accepts(op, dtype))
        add(info(op).gives_bool ? DType::Bool : dtype,
            cat(info(op).name, " ", x, info(op).operands > 1 ? ", " + z : ""));
    }
  }
  return cat("ingot-ir 1\n", inputs, nodes, outputs);
}

TEST(Operations, AllBuildForTheDeviceWithoutAWarning) {
  if (!is_on_path("nvcc")) GTEST_SKIP() << "the CUDA toolkit is not installed";
  EXPECT_THAT(ptx_of({emit_model(parse_graph(every_operation(), "m"), "m", {target_named("cuda")})}),
              testing::HasSubstr(".entry"));
}

}  // namespace
}  // namespace ingot
