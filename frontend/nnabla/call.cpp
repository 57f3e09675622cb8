#include "frontend/nnabla/call.h"

#include <llvm/ADT/STLExtras.h>

#include <cmath>

#include "frontend/ops/random.h"
#include "frontend/ops/size_checks.h"

namespace ingot::frontend::nnabla {
namespace {

/// nnabla's own integers have 32 bits.
int64_t whole(const std::string& name, double number) {
  require(std::abs(number) <= INT32_MAX && number == std::floor(number), "attribute '", name, "' is out of range");
  return static_cast<int64_t>(number);
}

/// `ReLU` has its attributes in `relu_param`, and `MaxPooling` in `max_pooling_param`.
bool is_group_of(std::string group, llvm::StringRef type) {
  std::erase(group, '_');
  return llvm::StringRef(group).equals_insensitive(cat(type, "param"));
}

}  // namespace

Array Scope::next_key() {
  if (seed == nullptr) {
    seed = graph.body.add_argument({DType::U64});
    graph.input_names.push_back(seed_name);
  }
  return derive_key({builder, seed}, draws++);
}

Shape Scope::stated_shape(const std::string& variable) const {
  Shape shape;
  for (const int64_t size : network.variable(variable).shape) shape.push_back(size < 1 ? batch : size);
  return shape;
}

Array Call::stored(int position) {
  require(position < input_count(), "it has ", input_count(), " inputs, but needs more");
  read_inputs_.insert(position);
  return {scope_.builder, scope_.variables.at(function_.inputs[position])};
}

std::optional<Array> Call::optional(int position) {
  return position < input_count() ? std::optional((*this)[position]) : std::nullopt;
}

Arrays Call::inputs() {
  Arrays all = {(*this)[0]};
  for (int position = 1; position < input_count(); ++position) all.push_back((*this)[position]);
  return all;
}

void Call::write(int position, const Array& value) {
  const Array before = stored(position);
  scope_.variables[function_.inputs[position]] = fitted(value, before.shape(), "the new value").value();
  scope_.written.insert(function_.inputs[position]);
}

const Attribute& Call::attribute(const std::string& name) {
  static const Attribute absent;
  read_attributes_.insert(name);
  return function_.attributes.contains(name) ? function_.attributes.at(name) : absent;
}

Reals Call::reals(const std::string& name) { return attribute(name).numbers; }

std::string Call::text(const std::string& name) { return attribute(name).text; }

double Call::real(const std::string& name, double instead_of_zero) {
  defaults_.emplace(name,
                    Attribute{.numbers = {instead_of_zero}, .is_real = instead_of_zero != std::floor(instead_of_zero)});
  const Reals numbers = reals(name);
  return numbers.empty() || numbers[0] == 0 ? instead_of_zero : numbers[0];
}

int64_t Call::integer(const std::string& name, int64_t instead_of_zero) {
  return whole(name, real(name, static_cast<double>(instead_of_zero)));
}

int64_t Call::count(const std::string& name, int64_t instead_of_zero) {
  const int64_t number = integer(name, instead_of_zero);
  require(number > 0, "attribute '", name, "' is ", number, ", but must be positive");
  return number;
}

Ints Call::ints(const std::string& name, const Ints& instead_of_none) {
  defaults_.emplace(name, Attribute{.numbers = {instead_of_none.begin(), instead_of_none.end()}});
  Ints numbers;
  for (const double number : reals(name)) numbers.push_back(whole(name, number));
  return numbers.empty() ? instead_of_none : numbers;
}

Ints Call::per_axis(const std::string& name, size_t length, int64_t least) {
  Ints numbers = ints(name, Ints(length, least));
  require(numbers.size() == length && llvm::all_of(numbers, [&](int64_t number) { return number >= least; }),
          "attribute '", name, "' is [", join(numbers), "], but must be ", length, " numbers of at least ", least);
  return numbers;
}

int Call::position_of(const std::string& name, const Texts& choices) {
  defaults_.emplace(name, Attribute{.text = choices.front()});
  const std::string given = text(name);
  const auto found = given.empty() ? choices.begin() : llvm::find(choices, given);
  require(found != choices.end(), "attribute '", name, "' is '", given, "', but must be one of ", join(choices));
  return static_cast<int>(found - choices.begin());
}

Shape Call::shape(const std::string& name) {
  Shape sizes;
  for (const int64_t size : ints(name)) sizes.push_back(size < 0 ? scope_.batch : size);
  return sizes;
}

void Call::note_whole_batch() const {
  scope_.notes.insert(cat("function '", function_.name, "' (", function_.type,
                          ") keeps the whole batch, where nnabla keeps to the saved batch size of ",
                          scope_.network.batch_size));
}

Array Call::scalar(double number, DType dtype) const { return {scope_.builder, scope_.builder.scalar(dtype, number)}; }

Array Call::key() {
  const Array next = scope_.next_key();
  return derive_key(next, integer("seed") + 1);
}

void Call::require_all_read() const {
  for (const std::string& group : function_.groups)
    require(is_group_of(group, function_.type), "its attributes are in '", group,
            "', which is another function's; in a binary file, that means another version than nnabla 1.39's");
  for (const auto& entry : function_.attributes)
    require(read_attributes_.contains(entry.first), "attribute '", entry.first, "' is not supported");
  for (int position = 0; position < input_count(); ++position)
    require(read_inputs_.contains(position), "it has no use for its input '", function_.inputs[position], "'");
}

}  // namespace ingot::frontend::nnabla
