#include "frontend/custom/library.h"

#include <llvm/ADT/ScopeExit.h>

#include <algorithm>

#include "frontend/custom/signature.h"
#include "frontend/custom/stub.h"
#include "ir/evaluate.h"

namespace ingot::frontend::custom {
namespace {

using Kind = Definition::Kind;

// Naming the target counts for more than having a condition, and naming it alone for more than its family.
int rank_of(const Definition& definition, const Target& target) {
  const int by_target = definition.targets.contains(target.name) ? 2 : definition.targets.empty() ? 0 : 1;
  return 2 * by_target + (definition.has_condition ? 1 : 0);
}

std::string reasons(const Choice& choice) {
  return join(choice.passed_over, "",
              [](const auto& it) { return cat("\n  ", it.first->describe(), ": ", it.second); });
}

}  // namespace

Library::Candidates Library::candidates(const std::string& op, bool is_built_in, int gradient_of) const {
  Candidates found;
  for (const Definition& definition : definitions_) {
    const bool named = definition.op == op || (!is_built_in && op.ends_with("." + definition.op));
    if (named && definition.gradient_of == gradient_of && !llvm::is_contained(expanding_, &definition))
      found.push_back(&definition);
  }
  std::ranges::stable_sort(found, {}, [&](const Definition* definition) { return rank_of(*definition, target_); });
  return found;
}

bool Library::defines(const std::string& op, bool is_built_in) const {
  return !candidates(op, is_built_in, -1).empty() || (stub_wanted && (!is_built_in || stub_wanted == op));
}

void Library::check_usable(const Definition& definition, const Use& use, bool has_graph) const {
  require(
      definition.targets.empty() || llvm::any_of(definition.targets, [&](auto& word) { return covers(word, target_); }),
      "it is for ", join(definition.targets), ", not ", target_.name);
  if (!has_graph || definition.kind == Kind::Graph) return;
  require(!needs.evaluation, "it cannot be evaluated");
  require(!needs.streaming || definition.kind == Kind::Scalar, "--stream cannot look into it");
  const auto is_gradient = [&](const Definition& other) { return other.op == use.op && other.gradient_of >= 0; };
  require(!needs.gradients || llvm::any_of(definitions_, is_gradient), "it has no gradient, which --grad needs");
}

Values Library::expand(const Definition& definition, Builder& b, const Use& use) {
  expanding_.push_back(&definition);
  const auto leave = llvm::make_scope_exit([&, sources = b.sources] {
    expanding_.pop_back();
    b.sources = sources;
  });
  Values made = definition.apply(b, use, *this);
  require(made.size() >= use.outputs, "it has ", made.size(), " outputs, but the node has ", use.outputs);
  for (const auto& [value, type] : llvm::zip(made, use.results))
    require(type == *value, "it gives ", *value, ", but the node's result is ", type);
  return made;
}

// Each definition that fits is appended, from the most general on, so that it settles the types for the later ones.
// Those that lose are dead code.
Values Library::choose(Builder& b, Use use, const Candidates& candidates, Values made, Choice& choice) {
  bool has_graph = !made.empty();
  const Definition* rival = nullptr;
  for (const Definition* definition : candidates) {
    if (!made.empty()) use.results = types_of(made);
    try {
      check_usable(*definition, use, has_graph);
      made = expand(*definition, b, use);
    } catch (const Error& error) {
      choice.passed_over.emplace_back(definition, error.what());
      continue;
    }
    has_graph |= definition->kind == Kind::Graph;
    const Definition* last = std::exchange(choice.chosen, definition);
    rival = last != nullptr && rank_of(*last, target_) == rank_of(*definition, target_) ? last : nullptr;
    if (last != nullptr) choice.passed_over.emplace_back(last, cat(definition->name, " is more specific"));
  }
  if (rival != nullptr) {
    fail("two implementations tie: ", rival->describe(), " and ", choice.chosen->describe(),
         "; tell them apart with INGOT_TARGET or INGOT_WHEN");
  }
  return made;
}

Values Library::apply(Builder& b, Use use, const BuiltIn& built_in) {
  const Candidates found = candidates(use.op, built_in != nullptr, -1);
  if (stub_wanted && (found.empty() || stub_wanted == use.op)) return stand_in(b, use, built_in);
  Choice choice{b.sources.empty() ? "" : b.sources.back(), use.op};
  Values made;
  std::exception_ptr refusal;
  try {
    if (built_in) made = built_in(use);
  } catch (const Error&) {
    refusal = std::current_exception();
  }
  // What the compiler works out for itself, such as a shape, must stay known to it.
  Constants constants;
  if (!made.empty() && llvm::all_of(made, [&](Value x) { return constants.is_constant(x); })) return made;

  made = choose(b, use, found, made, choice);
  if (made.empty() && refusal) std::rethrow_exception(refusal);
  require(!made.empty(), "no definition fits it:", reasons(choice));
  // A model may be read several times over, as its sizes are settled.
  std::erase_if(choices_, [&](const Choice& old) { return old.node == choice.node && old.op == choice.op; });
  choices_.push_back(choice);
  return made;
}

Values Library::stand_in(Builder& b, Use use, const BuiltIn& built_in) {
  const Values known = built_in ? built_in(use) : Values{};
  if (built_in) use.results = types_of(known);
  const bool is_guessed = use.results.empty();
  const auto first = llvm::find_if(use.inputs, [](Value x) { return x != nullptr; });
  if (is_guessed) use.results.assign(use.outputs, first == use.inputs.end() ? Type{} : Type(**first));
  if (stub_wanted == "" || stub_wanted == use.op)
    stubs.emplace(use.op, write_stub(use, built_in != nullptr, is_guessed));
  Values made = known;
  for (const Type& type : llvm::drop_begin(use.results, known.size()))
    made.push_back(b.broadcast(b.scalar(type.dtype, 0), type.shape));
  return made;
}

Extern::Gradient Library::gradient(const Use& forward, int input, size_t operands, const Type& type) {
  const Candidates found = candidates(forward.op, /*is_built_in=*/false, input);
  if (found.empty()) return {};
  return [=, library = shared_from_this()](Builder& b, const Values& given) {
    Use use = forward;
    auto next = given.begin();
    for (Value& value : use.inputs) value = value != nullptr ? *next++ : nullptr;
    llvm::append_range(use.inputs, llvm::drop_begin(given, operands));
    for (const auto& [name, setting] : use.attributes) use.optional.insert(name);
    use.outputs = 1;
    use.results = {type};
    use.is_dumped = false;
    Choice choice;
    const Values made = library->choose(b, use, found, {}, choice);
    require(!made.empty(), "no gradient of ", use.op, " fits:", reasons(choice));
    return made[0];
  };
}

ExternMaker Library::extern_maker() {
  return [this](Builder& b, const std::string& name, const OperatorCall& call, const std::vector<Type>& results) {
    Use use{call, name, results.size(), results};
    Candidates overloads;
    for (const Definition& definition : definitions_) {
      const bool repeats = !overloads.empty() && overloads.back()->place == definition.place;
      if (definition.name == name && definition.op != name && !repeats) overloads.push_back(&definition);
    }
    if (overloads.empty()) {
      require(defines(name, /*is_built_in=*/false), "no file of --ops defines ", name, kHowToDefine);
      return apply(b, use, nullptr);
    }
    use.op = overloads[0]->op;
    use.is_dumped = true;
    Choice choice;
    const Values made = choose(b, use, overloads, {}, choice);
    require(!made.empty(), "it does not fit:", reasons(choice));
    return made;
  };
}

}  // namespace ingot::frontend::custom
