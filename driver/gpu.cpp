#include "driver/gpu.h"

#include <llvm/ADT/STLExtras.h>

#include "driver/shared_library.h"
#include "embedded/gpu.h"

namespace ingot {
namespace {

constexpr const char* kNeedsGpu = "running CUDA needs an NVIDIA GPU, though `compile` and `inspect` do not, and ";

/// Of the first GPU, as 90 for sm_90. nvcc's `-arch=native` would only warn that there is none, and build for seconds.
int architecture_here() {
  constexpr int kNoDevice = 100, kMajorVersion = 75, kMinorVersion = 76;  // As in cuda.h.
  SharedLibrary driver("libcuda.so.1", cat(kNeedsGpu, "there is no driver"));
  const auto check = [&](int error) {
    if (error == 0) return;
    require(error != kNoDevice, kNeedsGpu, "the driver finds no GPU");
    const char* reason = nullptr;
    driver.call("cuGetErrorString", error, &reason);
    fail("the NVIDIA driver does not work: error ", error, reason != nullptr ? cat(", ", reason) : "");
  };
  int device = 0, major = 0, minor = 0;
  check(driver.call("cuInit", 0U));
  check(driver.call("cuDeviceGet", &device, 0));
  check(driver.call("cuDeviceGetAttribute", &major, kMajorVersion, device));
  check(driver.call("cuDeviceGetAttribute", &minor, kMinorVersion, device));
  return 10 * major + minor;
}

Words cuda_compiler() { return find_compiler("CUDA", "CUDACXX", "nvcc"); }

class Nvcc : public CudaToolkit {
 public:
  void require_ready(bool) const override {
    architecture_here();
    cuda_compiler();
  }

  void build(const TemporaryFolder& folder, const Words& emitted, const Words& flags) const override {
    replace_files(folder / "gpu", {{"main.cpp", std::string(embedded::gpu::main_cpp)}});
    Words options = flags;
    options.push_back(cat("-arch=sm_", architecture_here()));
    Words command = compiler_command(cuda_compiler(), options, "CUDAFLAGS");
    llvm::append_range(command, emitted);
    command.insert(command.end(), {folder / "models.cpp", folder / "gpu/main.cpp", "-o", folder / "harness"});
    build_with(command);
  }

  Outcome run(const TemporaryFolder& folder, const std::vector<Type>&) const override {
    return run_process({folder / "harness"}, folder / "request");
  }
};

const Nvcc kNvcc;
const CudaToolkit* chosen = &kNvcc;

}  // namespace

const CudaToolkit& cuda_toolkit() { return *chosen; }

void use_cuda_toolkit(const CudaToolkit& toolkit) { chosen = &toolkit; }

}  // namespace ingot
