#include <llvm/ADT/STLExtras.h>

#include "driver/commands.h"
#include "driver/compare.h"
#include "driver/gradients.h"
#include "driver/job.h"
#include "driver/npz.h"
#include "driver/test_data.h"
#include "frontend/weights.h"
#include "ir/text.h"

namespace ingot {
namespace {

bool verify_one(const Arguments& arguments, const DataSet& data) {
  // Each data set has a build of its own, because it may bind other sizes.
  Job job = read_job(arguments, data.inputs);
  std::vector<std::string> names = job.model.graph.output_names;
  std::erase_if(names, [&](const std::string& name) { return job.model.graph.is_state_output(name); });
  llvm::append_range(
      names, frontend::gradient_names(job.model.graph, frontend::named_by(arguments.read.grads, job.model.graph)));
  const std::vector<Tensor> expected = expected_outputs(data, names);
  const std::vector<NamedTensor> outputs = run_job(arguments, job);
  bool all_match = true;
  for (const auto& [output, answer] : llvm::zip(outputs, expected)) {
    const auto compared = [&job, &name = output.name](const Tensor& x) {
      return job.signals ? job.signals->settled_part(name, x) : x;
    };
    const auto [matches, summary] = compare_tensors(
        compared(output.tensor), compared(from_storage(answer, output.tensor.dtype())), arguments.tolerance);
    llvm::outs() << (matches ? "ok       " : "MISMATCH ") << quote(output.name) << ": " << summary << '\n';
    all_match &= matches;
  }
  return all_match;
}

}  // namespace

bool verify(const Arguments& arguments) {
  if (arguments.test_data.empty()) {
    return verify_one(arguments, {arguments.expected, read_npz(arguments.inputs), read_npz(arguments.expected)});
  }
  bool all_match = true;
  for (const DataSet& data : read_onnx_test_data(arguments.test_data, read_onnx_outline(arguments.model))) {
    llvm::outs() << data.path << ":\n";
    all_match &= verify_one(arguments, data);
  }
  return all_match;
}

}  // namespace ingot
