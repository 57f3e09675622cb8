// The names, the part of the header and the starting weights that go with NAME_backward.
#include "codegen/gradients.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>

#include "codegen/code.h"
#include "codegen/files.h"
#include "codegen/index_width.h"

namespace ingot {
namespace {

constexpr llvm::StringRef kPrefix = "grad_";

}  // namespace

const Tensor* Gradients::weight_named(const std::string& input) const {
  const auto found = std::ranges::find(weights, input, &NamedTensor::name);
  return found == weights.end() ? nullptr : &found->tensor;
}

std::map<int, int> Gradients::shared_with(const Program& forward) const {
  const std::set<int> stored = forward.weights();
  std::map<int, int> shared;
  for (const int id : backward.weights()) {
    const Tensor& data = backward.buffers[id].data;
    const auto same = llvm::find_if(stored, [&](int other) {
      return forward.buffers[other].data.dtype() == data.dtype() && forward.buffers[other].data.bytes() == data.bytes();
    });
    if (same != stored.end()) shared[id] = *same;
  }
  return shared;
}

Interface::Interface(const Interface& forward, const Gradients& gradients)
    : program_(gradients.backward),
      options_(forward.options_),
      sizes_(forward.sizes_),
      stored_(forward.stored_),
      of_earlier_paths_(forward.of_earlier_paths_),
      function_("backward"),
      first_step_(forward.program_.steps.size()),
      first_kernel_(forward.first_kernel_ + forward.program_.kernels().size()) {
  const Program& model = forward.program_;
  for (const auto& [id, same] : llvm::zip(program_.inputs, model.inputs)) ports_[id] = forward.ports_.at(same);
  for (const auto& [id, k] : llvm::zip(llvm::drop_begin(program_.inputs, model.inputs.size()), gradients.of_outputs))
    ports_[id] = cat(kPrefix, forward.ports_.at(model.outputs[k]));
  for (const auto& [id, k] : llvm::zip(program_.outputs, gradients.of_inputs))
    name_output(id, cat(kPrefix, forward.ports_.at(model.inputs[k])));
  const std::map<int, int> shared = gradients.shared_with(model);
  for (const int id : program_.weights())
    weights_[id] = shared.contains(id) ? forward.weights_.at(shared.at(id)) : store(program_.buffers[id].data);
}

std::vector<const Interface*> Interface::functions() const {
  return backward_ ? std::vector{this, backward_.get()} : std::vector{this};
}

bool Interface::has_wide_indices() const {
  return needs_wide_indices(program_) || (backward_ && backward_->has_wide_indices());
}

int64_t Interface::arena_bytes() const {
  int64_t most = std::max(program_.arena_bytes, backward_ ? backward_->arena_bytes() : 0);
  for (const auto& later : later_paths_) most = std::max(most, later->arena_bytes());
  return most;
}

std::vector<int> Interface::trained() const {
  std::vector<int> ids = program_.inputs;
  std::erase_if(ids, [&](int id) { return !is_trained(id); });
  return ids;
}

bool Interface::is_trained(int input) const {
  return options_.gradients && options_.gradients->weight_named(program_.buffers[input].name);
}

const Tensor& Interface::start_of(int trained) const {
  return *options_.gradients->weight_named(program_.buffers[trained].name);
}

std::string Interface::start_signature() const {
  const auto declared = [&](int id) { return cat(c_name_of(program_.buffers[id].type.dtype), "* ", ports_.at(id)); };
  return cat("void ", options_.name, "_initial_weights(", weights_parameter(), join(trained(), ", ", declared), ")");
}

std::string Interface::example_of_start() const {
  if (trained().empty()) return "";
  return cat("//   ", options_.name, "_initial_weights(", weights_argument(),
             join(trained(), ", ", [&](int id) { return ports_.at(id); }), ");\n");
}

std::string Interface::example_of_backward() const {
  if (!backward_) return "";
  std::string text, call = cat(options_.name, "_backward(", weights_argument(), "arena");
  for (const Size& size : program_.sizes) call += cat(", ", constant(parameter(size)), "_MAX");
  for (const auto& [k, id] : llvm::enumerate(backward_->parameters())) {
    const std::string name = backward_->parameter(id);
    const Type& type = backward_->program_.buffers[id].type;
    call += ", " + name;
    if (k < program_.inputs.size()) continue;
    text += cat("//   static ", c_name_of(type.dtype), " ", name, "[", constant(name.substr(kPrefix.size())),
                "_ELEMENTS", max_elements(type.shape) == 0 ? " + 1" : "", "];\n");
  }
  if (!program_.shared.empty()) text += "//   /* Put back the inputs that the outputs have overwritten. */\n";
  call += join(backward_->shapes_, "", [](const auto&) { return ", 0"; });
  if (options_.target.threads > 1) call += ", parallel";
  return cat(text, "//   /* Fill the gradients of the outputs. */\n//   if (", call, ") != ", constant("OK"),
             ") return 1;\n");
}

std::string Interface::describe_gradients() const {
  Code code;
  if (!trained().empty()) {
    code.line("// Writes the model's own values of the weights that you hold",
              options_.target.is_gpu() ? " to host memory" : "", ". Change them as you like between calls.");
    code.line(start_signature(), ";\n");
  }
  code.line(
      "// From the gradient of a loss with respect to each output, gives that with respect to each input or weight");
  code.line(
      "// that --grad named. A gradient has the type and shape of its tensor, and is overwritten rather than added "
      "to.");
  code.line("// It takes the inputs of ", options_.name,
            "_run, needs no earlier call of that, and may use the same arena.");
  code.line(backward_->signature(), ";");
  return code.text();
}

std::function<void(llvm::raw_ostream&)> Interface::start_definition() const {
  if (trained().empty()) return [](llvm::raw_ostream&) {};
  std::vector<NamedTensor> arrays;
  Code code;
  code.open("\nextern \"C\" ", start_signature());
  for (const int id : trained()) {
    const bool in_file = options_.external_weights;
    if (!in_file) arrays.push_back({cat(options_.name, "_initial_", ports_.at(id)), start_of(id)});
    code.line("memcpy(", ports_.at(id), ", ", in_file ? weight(id) : arrays.back().name, ", ",
              start_of(id).bytes().size(), ");");
  }
  code.close();
  return [arrays, text = code.text(), options = options_](llvm::raw_ostream& out) {
    out << "\n#include <stdint.h>\n#include <string.h>\n";
    for (const NamedTensor& array : arrays) define_bytes(out, array.name, array.tensor, options);
    out << text;
  };
}

}  // namespace ingot
