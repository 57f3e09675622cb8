#include "frontend/inputs.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SmallVector.h>

#include <cstring>

namespace ingot::frontend {
namespace {

using Sizes = std::map<std::string, int64_t>;
using Examples = std::map<std::string, Tensor>;

std::string listed(const Names& names) {
  return names.empty() ? "none" : join(names, ", ", [](const std::string& name) { return cat("'", name, "'"); });
}

std::string show_size(const DeclaredSize& size) {
  if (size.value) return cat(*size.value);
  return size.name.empty() ? "?" : size.name;
}

std::string show_type(const DeclaredInput& input) {
  return cat(input.dtype, "[", input.shape ? join(*input.shape, ", ", show_size) : "...", "]");
}

void check_flags(const std::vector<DeclaredInput>& declared, const ReadOptions& options) {
  Names inputs;
  Names sizes;
  for (const DeclaredInput& input : declared) {
    inputs.insert(input.name);
    for (const DeclaredSize& size : input.shape.value_or(std::vector<DeclaredSize>{})) {
      if (!size.value && !size.name.empty()) sizes.insert(size.name);
    }
  }
  for (const auto& [name, size] : options.dims) {
    require(sizes.contains(name), "--dim names '", name, "', which is no symbolic size; the model has ", listed(sizes));
    require(size >= 0, "--dim ", name, "=", size, " is negative");
  }
  const auto check_input = [&](const char* flag, const std::string& name) {
    require(inputs.contains(name), flag, " names '", name, "', which is no input; the model has ", listed(inputs));
  };
  for (const auto& shape : options.shapes) check_input("--shape", shape.first);
  for (const auto& constant : options.constants) check_input("--const", constant.first);
}

/// Positions skip the inputs given by --const, unless there is an array for every input.
Examples match_examples(const std::vector<DeclaredInput>& declared, const ReadOptions& options) {
  if (!options.examples) return {};
  std::map<std::string, std::string> input_of;
  Names inputs;
  for (const DeclaredInput& input : declared) {
    inputs.insert(input.name);
    if (options.examples->size() >= declared.size() || !options.constants.contains(input.name)) {
      input_of.emplace(cat("arr_", input_of.size()), input.name);
    }
  }
  for (const std::string& name : inputs) input_of[name] = name;

  Examples examples;
  for (const auto& [name, tensor] : *options.examples) {
    const auto input = input_of.find(name);
    require(input != input_of.end(), "the array '", name, "' matches no input; the model has ", listed(inputs));
    require(examples.emplace(input->second, tensor).second, "two arrays are given for input '", input->second, "'");
  }
  for (const std::string& name : inputs) {
    require(examples.contains(name) || options.constants.contains(name), "no array is given for input '", name, "'");
  }
  return examples;
}

bool fits(const Ints& shape, const DeclaredInput& input) {
  return !input.shape || std::ranges::equal(shape, *input.shape, [](int64_t size, const DeclaredSize& declared) {
    return size >= 0 && declared.value.value_or(size) == size;
  });
}

DeclaredInput with_sizes(DeclaredInput input, const Sizes& sizes) {
  if (!input.shape) return input;
  for (DeclaredSize& size : *input.shape) {
    if (const auto found = sizes.find(size.name); !size.value && found != sizes.end()) size.value = found->second;
  }
  return input;
}

DeclaredInput with_shape(DeclaredInput input, const Ints& shape) {
  input.shape.emplace();
  for (const int64_t size : shape) input.shape->push_back({size, ""});
  return input;
}

/// The symbolic sizes that --shape fixes along the way, for other inputs that share them.
Sizes sizes_from_shapes(const std::vector<DeclaredInput>& declared, const ReadOptions& options) {
  Sizes sizes;
  for (const DeclaredInput& input : declared) {
    const auto shape = options.shapes.find(input.name);
    if (shape == options.shapes.end() || !input.shape) continue;
    for (const auto& [size, value] : llvm::zip(*input.shape, shape->second)) {
      if (!size.name.empty() && size.name != "?") sizes.emplace(size.name, value);
    }
  }
  return sizes;
}

DeclaredInput apply_flags(const DeclaredInput& declared, const ReadOptions& options) {
  DeclaredInput input = with_sizes(declared, options.dims);
  const auto shape = options.shapes.find(input.name);
  if (shape == options.shapes.end()) return input;
  require(fits(shape->second, input), "--shape ", input.name, "=", join(shape->second, "x"), " does not fit input '",
          input.name, "', which is ", show_type(input));
  return with_shape(input, shape->second);
}

bool is_open(const DeclaredInput& input) {
  return !input.shape || llvm::any_of(*input.shape, [](const DeclaredSize& size) { return !size.value; });
}

Ints fixed_shape(const DeclaredInput& input) {
  Ints shape;
  for (const DeclaredSize& size : input.shape.value_or(std::vector<DeclaredSize>{})) {
    shape.push_back(size.value.value_or(1));
  }
  return shape;
}

std::string open_size_complaint(const DeclaredInput& input) {
  Names flags;
  bool all_named = input.shape.has_value();
  for (const DeclaredSize& size : input.shape.value_or(std::vector<DeclaredSize>{})) {
    if (size.value) continue;
    all_named &= !size.name.empty() && size.name != "?";
    flags.insert(cat("--dim ", size.name, "=N"));
  }
  const auto placeholder = [](const DeclaredSize& size) { return size.value ? cat(*size.value) : "N"; };
  return cat("input '", input.name, "' is ", show_type(input), ", with an unbound size; fix it with ",
             all_named ? join(flags, " ") + " or " : "", "--shape ", input.name, "=",
             input.shape ? join(*input.shape, "x", placeholder) : "NxN...");
}

/// One value fills the tensor. Several give every element, and with that the first size left open.
Tensor parse_constant(const DeclaredInput& input, llvm::StringRef text) {
  llvm::SmallVector<llvm::StringRef> words;
  text.split(words, ',');
  const auto count = static_cast<int64_t>(words.size());
  Ints shape = fixed_shape(input);
  if (input.shape) {
    const auto open = llvm::find_if(*input.shape, [](const DeclaredSize& size) { return !size.value; });
    const int64_t others = std::max<int64_t>(max_elements(to_shape(shape)), 1);
    if (open != input.shape->end()) shape[open - input.shape->begin()] = ceil_div(count, others).constant();
  } else if (count > 1) {
    shape = {count};
  }
  Tensor tensor(input.dtype, shape);
  require(count == 1 || count == tensor.size(), "--const ", input.name, " gives ", count, " values, but the input is ",
          show_type(input));
  const int64_t width = size_of(input.dtype);
  for (int64_t i = 0; i < tensor.size(); ++i) {
    const llvm::StringRef word = words[i % count].trim();
    const std::optional<Tensor> element = parse_element(input.dtype, word);
    if (!element) fail("--const ", input.name, ": '", word, "' is no value of type ", input.dtype);
    std::memcpy(tensor.mutable_data() + i * width, element->data(), width);
  }
  return tensor;
}

Input from_example(const DeclaredInput& input, const Tensor& example, std::vector<std::string>& notes) {
  require(example.dtype() == input.dtype && fits(example.shape(), input), "the array for input '", input.name, "' is ",
          example.type(), ", but the model takes ", show_type(input));
  if (is_open(input)) {
    notes.push_back(
        cat("input '", input.name, "' is ", show_type(input), "; took ", example.type(), " from its array"));
  }
  return {input.name, input.dtype, example.shape(), std::nullopt, example};
}

std::vector<Input> settle(const std::vector<DeclaredInput>& declared, const ReadOptions& options,
                          std::vector<std::string>& notes) {
  check_flags(declared, options);
  const Examples examples = match_examples(declared, options);
  const Sizes shared_sizes = sizes_from_shapes(declared, options);
  std::vector<Input> inputs;
  std::vector<std::string> complaints;
  for (const DeclaredInput& original : declared) {
    const DeclaredInput flagged = apply_flags(original, options);
    const DeclaredInput input = with_sizes(flagged, shared_sizes);
    if (const auto text = options.constants.find(input.name); text != options.constants.end()) {
      const Tensor constant = parse_constant(input, text->second);
      inputs.push_back({input.name, input.dtype, constant.shape(), constant, std::nullopt});
      if (examples.contains(input.name) && examples.at(input.name).bytes() != constant.bytes()) {
        notes.push_back(cat("--const overrides the array for input '", input.name, "'"));
      }
    } else if (options.examples) {
      inputs.push_back(from_example(flagged, examples.at(input.name), notes));
    } else if (is_open(input)) {
      complaints.push_back(open_size_complaint(input));
    } else {
      inputs.push_back({input.name, input.dtype, fixed_shape(input), std::nullopt, std::nullopt});
    }
  }
  require(complaints.empty(), join(complaints, "\n  "));
  return inputs;
}

void make_constant(const NeedsConstant& need, std::vector<Input>& inputs, std::vector<std::string>& notes) {
  require(!need.inputs.empty(), need.what());
  for (Input& input : inputs) {
    if (!need.inputs.contains(input.name)) continue;
    if (!input.example) {
      fail(need.what(), "; fix it with ",
           join(need.inputs, " ", [](const std::string& name) { return cat("--const ", name, "=VALUE"); }));
    }
    std::vector<std::string> elements;
    for (int64_t i = 0; i < input.example->size(); ++i) elements.push_back(print_element(*input.example, i));
    notes.push_back(cat("input '", input.name, "' decides a shape or axes; took --const ", input.name, "=",
                        join(elements, ","), " from its array"));
    input.constant = std::exchange(input.example, std::nullopt);
  }
}

}  // namespace

Model bind_inputs(const std::vector<DeclaredInput>& declared, const ReadOptions& options,
                  const GraphMaker& make_graph) {
  Model model;
  std::vector<Input> inputs = settle(declared, options, model.notes);
  while (true) {
    try {
      model.graph = make_graph(inputs);
      break;
    } catch (const NeedsConstant& need) {
      make_constant(need, inputs, model.notes);
    }
  }
  for (const Input& input : inputs) {
    if (input.example) model.inputs.push_back(*input.example);
  }
  return model;
}

}  // namespace ingot::frontend
