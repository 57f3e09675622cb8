#include "driver/gpu.h"

#include <llvm/ADT/STLExtras.h>

#include "driver/shared_library.h"
#include "embedded/gpu.h"

namespace ingot {
namespace {

constexpr const char* kWithoutGpu = "; `ingot compile` and `inspect` need none";

/// Of the first GPU, as 90 for sm_90. nvcc's `-arch=native` would only warn that there is none, and build for seconds.
int architecture_here() {
  constexpr int kNoDevice = 100, kMajorVersion = 75, kMinorVersion = 76;  // As in cuda.h.
  SharedLibrary driver("libcuda.so.1", cat("running CUDA needs an NVIDIA GPU and its driver, and there is no driver", kWithoutGpu));
  const auto check = [&](int error) {
    if (error == 0) return;
    require(error != kNoDevice, "running CUDA needs an NVIDIA GPU, and the driver finds no GPU", kWithoutGpu);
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

class Nvcc : public CudaToolkit {
 public:
  void require_ready(bool) const override {
    architecture_here();
    cuda_compiler();
  }

  void build(const TemporaryFolder& folder, const Words& emitted, const Words& flags) const override {
    Words options = flags;
    options.push_back(cat("-arch=sm_", architecture_here()));
    Words command = compiler_command(cuda_compiler(), options, "CUDAFLAGS");
    llvm::append_range(command, emitted);
    command.insert(command.end(), {folder / "models.cpp", write_gpu_main(folder.path()), "-o", folder / "harness"});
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

Words cuda_compiler() { return find_compiler("CUDA", "CUDACXX", "nvcc"); }

std::string write_gpu_main(const std::string& folder) {
  replace_files(path_in(folder, "gpu"), {{"main.cpp", std::string(embedded::gpu::main_cpp)}});
  return path_in(folder, "gpu/main.cpp");
}

}  // namespace ingot
