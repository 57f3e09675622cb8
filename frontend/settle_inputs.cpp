#include "frontend/settle_inputs.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringExtras.h>

#include <cstring>

#include "frontend/fit_array.h"
#include "ir/readable.h"
#include "ir/suggest.h"
#include "ir/verify.h"

namespace ingot::frontend {
namespace {

using Sizes = std::map<std::string, int64_t>;

std::string show_size(const DeclaredSize& size) {
  if (size.value) return cat(*size.value);
  return size.name.empty() ? "?" : size.name;
}

std::string show_type(const DeclaredInput& input) {
  return cat(input.dtype, "[", input.shape ? join(*input.shape, ", ", show_size) : "...", "]");
}

bool is_named(const DeclaredSize& size) { return !size.value && !size.name.empty() && size.name != "?"; }

bool is_ranged(const DeclaredSize& size, const ReadOptions& options) {
  return !size.value && options.ranges.contains(size.name);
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

/// The symbolic sizes that --shape fixes along the way, for other inputs that share them.
Sizes sizes_from_shapes(const std::vector<DeclaredInput>& declared, const ReadOptions& options) {
  Sizes sizes;
  for (const DeclaredInput& input : declared) {
    const auto shape = options.shapes.find(input.name);
    if (shape == options.shapes.end() || !input.shape) continue;
    for (const auto& [size, given] : llvm::zip(*input.shape, shape->second)) {
      const int64_t* value = std::get_if<int64_t>(&given);
      if (value != nullptr && is_named(size) && !is_ranged(size, options)) sizes.emplace(size.name, *value);
    }
  }
  return sizes;
}

/// State has no array, so it takes the sizes that it shares with inputs that have one.
Sizes sizes_from_examples(const std::vector<DeclaredInput>& declared, const Examples& examples,
                          const ReadOptions& options) {
  Sizes sizes;
  for (const DeclaredInput& input : declared) {
    if (!examples.contains(input.name) || !input.shape) continue;
    for (const auto& [size, extent] : llvm::zip(*input.shape, examples.at(input.name).shape())) {
      if (is_named(size) && !is_ranged(size, options)) sizes.emplace(size.name, extent);
    }
  }
  return sizes;
}

DeclaredInput apply_flags(const DeclaredInput& declared, const ReadOptions& options) {
  DeclaredInput input = with_sizes(declared, options.dims);
  const auto shape = options.shapes.find(input.name);
  if (shape == options.shapes.end()) return input;
  DeclaredInput given{input.name, input.dtype, std::vector<DeclaredSize>{}};
  for (const auto& size : shape->second) {
    const int64_t* value = std::get_if<int64_t>(&size);
    given.shape->push_back(value != nullptr ? DeclaredSize{*value} : DeclaredSize{{}, std::get<std::string>(size)});
  }
  given = with_sizes(given, options.dims);
  const auto agrees = [](const DeclaredSize& own, const DeclaredSize& size) {
    return own.value ? own.value == size.value : size.value.value_or(0) >= 0;
  };
  require(!input.shape || std::ranges::equal(*input.shape, *given.shape, agrees), "--shape ", input.name, "=",
          print_shape(shape->second), " does not fit input '", input.name, "', which is ", show_type(input));
  return given;
}

bool is_open(const DeclaredInput& input, const ReadOptions& options) {
  return !input.shape ||
         llvm::any_of(*input.shape, [&](const DeclaredSize& size) { return !size.value && !is_ranged(size, options); });
}

/// Adds the size if it is new.
IndexExpr run_time_size(const std::string& name, Interval range, std::vector<Size>& sizes) {
  if (const auto found = std::ranges::find(sizes, name, &Size::name); found != sizes.end()) return found->variable();
  std::string symbol = name.empty() || llvm::isDigit(name[0]) ? "$n" : "$";
  for (const char letter : name) symbol += llvm::isAlnum(letter) ? letter : '_';
  while (std::ranges::count(sizes, symbol, &Size::symbol) != 0) symbol += cat(sizes.size());
  return sizes.emplace_back(Size{name, symbol, range}).variable();
}

/// `actual`, with a symbol for each size that is left to run time.
Shape graph_shape(const DeclaredInput& input, const Ints& actual, const ReadOptions& options,
                  std::vector<Size>& sizes) {
  Shape shape = to_shape(actual);
  if (!input.shape) return shape;
  for (auto [size, extent] : llvm::zip(*input.shape, shape)) {
    if (is_ranged(size, options)) extent = run_time_size(size.name, options.ranges.at(size.name), sizes);
  }
  return shape;
}

Ints fixed_shape(const DeclaredInput& input) {
  Ints shape;
  for (const DeclaredSize& size : input.shape.value_or(std::vector<DeclaredSize>{})) {
    shape.push_back(size.value.value_or(1));
  }
  return shape;
}

std::string open_size_complaint(const DeclaredInput& input, const ReadOptions& options) {
  Names flags;
  bool all_named = input.shape.has_value();
  for (const DeclaredSize& size : input.shape.value_or(std::vector<DeclaredSize>{})) {
    if (size.value || is_ranged(size, options)) continue;
    all_named &= is_named(size);
    flags.insert("--dim " + shell_word(size.name + "=N"));
  }
  const auto placeholder = [](const DeclaredSize& size) { return size.value ? cat(*size.value) : "N"; };
  return cat("input '", input.name, "' is ", show_type(input), ", with an unbound size; fix it with ",
             all_named ? join(flags, " ") + " or " : "", "--shape ",
             shell_word(cat(input.name, "=", input.shape ? join(*input.shape, "x", placeholder) : "NxN...")),
             all_named ? "; --dim NAME=LO..HI leaves a size to run time" : "");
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

Input from_example(const DeclaredInput& input, const Tensor& array, const ReadOptions& options,
                   std::vector<Size>& sizes, std::vector<std::string>& notes) {
  const std::string what = array_for(input.name);
  require(fits(array.shape(), input), what, " is ", array.type(), ", but the model takes ", show_type(input));
  const Tensor example = fit_array(array, input.dtype, what, notes);
  const Type type{input.dtype, graph_shape(input, example.shape(), options, sizes)};
  if (is_open(input, options)) {
    notes.push_back(cat("input '", input.name, "' is ", show_type(input), "; took ", type, " from its array"));
  }
  return {input.name, input.dtype, type.shape, std::nullopt, example};
}

}  // namespace

std::string listed(const Names& names) {
  return names.empty() ? "none" : join(names, ", ", [](const std::string& name) { return cat("'", name, "'"); });
}

std::string what_there_is(const std::string& typed, const Names& names) {
  return cat("; the model has ", listed(names), did_you_mean(typed, names));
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
  for (const auto& [input, shape] : options.shapes) {
    for (const auto& size : shape) {
      if (const auto* name = std::get_if<std::string>(&size)) sizes.insert(*name);
    }
  }
  const auto check_size = [&](const std::string& name, int64_t least) {
    if (!sizes.contains(name)) fail("--dim names '", name, "', which is no symbolic size", what_there_is(name, sizes));
    require(least >= 0, "--dim ", name, "=", least, " is negative");
  };
  for (const auto& [name, size] : options.dims) check_size(name, size);
  for (const auto& [name, range] : options.ranges) {
    check_size(name, range.lo);
    require(range.lo < range.hi && !options.dims.contains(name), "--dim ", name, " needs one range, such as 1..64");
  }
  const auto check_input = [&](const char* flag, const std::string& name) {
    if (!inputs.contains(name)) fail(flag, " names '", name, "', which is no input", what_there_is(name, inputs));
  };
  for (const auto& shape : options.shapes) check_input("--shape", shape.first);
  for (const auto& constant : options.constants) check_input("--const", constant.first);
}

// The pair is parted at the first `=` that has an input before it.
std::map<std::string, std::string> state_pairs(const std::vector<DeclaredInput>& declared, const ReadOptions& options) {
  Names inputs;
  for (const DeclaredInput& input : declared) inputs.insert(input.name);
  std::map<std::string, std::string> pairs;
  for (const std::string& text : options.states) {
    size_t at = text.find('=');
    while (at != std::string::npos && !inputs.contains(text.substr(0, at))) at = text.find('=', at + 1);
    if (at == std::string::npos)
      fail("--state ", text, " names no input", what_there_is(text.substr(0, text.find('=')), inputs));
    const std::string input = text.substr(0, at), output = text.substr(at + 1);
    require(pairs.emplace(input, output).first->second == output, "--state names '", input, "' twice");
    require(!options.constants.contains(input), "'", input, "' cannot be both --state and --const");
  }
  return pairs;
}

// Positions skip state, and the inputs given by --const unless there is an array for every input.
Examples match_examples(std::vector<DeclaredInput> declared, const ReadOptions& options,
                        std::map<std::string, std::string>& input_of) {
  if (!options.examples) return {};
  const auto states = state_pairs(declared, options);
  for (const NamedTensor& array : *options.examples) {
    require(!states.contains(array.name), "there is an array for '", array.name,
            "', but that is state, which starts from its reset; remove the array or the --state");
  }
  std::erase_if(declared, [&](const DeclaredInput& input) { return states.contains(input.name); });
  Names inputs;
  const auto needed = std::ranges::count(declared, false, &DeclaredInput::is_seed);
  for (const DeclaredInput& input : declared) {
    inputs.insert(input.name);
    if (std::ssize(*options.examples) >= needed || !options.constants.contains(input.name)) {
      input_of.emplace(cat("arr_", input_of.size()), input.name);
    }
  }
  for (const std::string& name : inputs) input_of[name] = name;

  Examples examples;
  for (const auto& [name, tensor] : *options.examples) {
    const auto input = input_of.find(name);
    if (input == input_of.end() && !options.grads.empty()) continue;  // It may be a weight or a gradient.
    if (input == input_of.end()) fail("the array '", name, "' matches no input", what_there_is(name, inputs));
    require(examples.emplace(input->second, tensor).second, "two arrays are given for input '", input->second, "'");
  }
  for (const DeclaredInput& input : declared) {
    require(input.is_seed || examples.contains(input.name) || options.constants.contains(input.name),
            "no array is given for input '", input.name, "'");
  }
  return examples;
}

std::vector<Input> settle(const std::vector<DeclaredInput>& declared, const ReadOptions& options,
                          std::vector<Size>& sizes, Model& model) {
  check_flags(declared, options);
  const Examples examples = match_examples(declared, options, model.input_of);
  Sizes shared_sizes = sizes_from_shapes(declared, options);
  shared_sizes.merge(sizes_from_examples(declared, examples, options));
  std::vector<Input> inputs;
  std::vector<std::string> complaints;
  for (const DeclaredInput& original : declared) {
    const DeclaredInput flagged = apply_flags(original, options);
    const DeclaredInput input = with_sizes(flagged, shared_sizes);
    if (const auto text = options.constants.find(input.name); text != options.constants.end()) {
      const Tensor constant = parse_constant(input, text->second);
      inputs.push_back({input.name, input.dtype, to_shape(constant.shape()), constant, std::nullopt});
      if (examples.contains(input.name) && examples.at(input.name).bytes() != constant.bytes()) {
        model.notes.push_back(cat("--const overrides the array for input '", input.name, "'"));
      }
    } else if (examples.contains(input.name)) {
      inputs.push_back(from_example(flagged, examples.at(input.name), options, sizes, model.notes));
    } else if (is_open(input, options)) {
      complaints.push_back(open_size_complaint(input, options));
      continue;
    } else {
      inputs.push_back({input.name, input.dtype, graph_shape(input, fixed_shape(input), options, sizes)});
    }
    inputs.back().is_seed = original.is_seed;
  }
  require(complaints.empty(), join(complaints, "\n  "));
  return inputs;
}

void check_sizes(const std::vector<Input>& inputs, std::vector<Size> sizes) {
  std::vector<Type> declared;
  std::vector<Type> given;
  for (const Input& input : inputs) {
    if (!input.example) continue;
    declared.push_back({input.dtype, input.shape});
    given.push_back(input.example->type());
  }
  // The length of a cache is in no array.
  std::erase_if(sizes, [&](const Size& size) {
    return llvm::none_of(declared, [&](const Type& type) { return llvm::is_contained(type.shape, size.variable()); });
  });
  bind_sizes(sizes, declared, given);
}

ReadOptions with_empty_caches(const std::vector<DeclaredInput>& declared, ReadOptions options) {
  const auto states = state_pairs(declared, options);
  for (const DeclaredInput& input : declared) {
    if (!states.contains(input.name)) continue;
    for (const DeclaredSize& size : apply_flags(input, options).shape.value_or(std::vector<DeclaredSize>{})) {
      if (is_ranged(size, options) && options.ranges.at(size.name).hi > 0) options.ranges.at(size.name).lo = 0;
    }
  }
  return options;
}

}  // namespace ingot::frontend
