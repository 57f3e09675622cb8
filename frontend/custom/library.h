// What the files of --ops define, and the choice among it for each node.
#pragma once

#include <deque>

#include "frontend/custom/use.h"
#include "ir/extern.h"
#include "ir/target.h"

namespace ingot::frontend::custom {

/// What one node got, and why it did not get the rest.
struct Choice {
  std::string node, op;
  const Definition* chosen = nullptr;  ///< Null for the built-in.
  std::vector<std::pair<const Definition*, std::string>> passed_over;
};

/// Gives what Ingot's own operator makes of a node. It may add the defaults of attributes to the use.
using BuiltIn = std::function<Values(Use&)>;

class Library : public std::enable_shared_from_this<Library> {
 public:
  /// What the compiler is going to do, which C++ that stands in for a graph may not allow.
  struct Needs {
    bool gradients = false, streaming = false, evaluation = false;
  };
  explicit Library(Target target) : target_(std::move(target)) {}

  Needs needs;
  std::string contents;  ///< Of all files, for the model's hash.
  /// If set, the operator to write a stub for, or nothing for all unknown ones. They are then taken as defined.
  std::optional<std::string> stub_wanted;
  std::map<std::string, std::string> stubs;  ///< By operator.

  void add(Definition definition) { definitions_.push_back(std::move(definition)); }
  /// Unless Ingot has the operator, a definition may leave out its domain.
  bool defines(const std::string& op, bool is_built_in) const;
  /// Appends the best definition that fits, or else the built-in, which may be null. Throws on a tie, or if none fits.
  Values apply(Builder& b, Use use, const BuiltIn& built_in);
  /// Empty if that input has none. `operands` counts those of the `extern`.
  Extern::Gradient gradient(const Use& forward, int input, size_t operands, const Type& type);
  /// For IR text, whose `extern` names an operator or one function.
  ExternMaker extern_maker();
  int next_number() { return ++expansions_; }
  /// In the order of the nodes.
  const std::vector<Choice>& choices() const { return choices_; }
  const std::deque<Definition>& definitions() const { return definitions_; }

 private:
  using Candidates = std::vector<const Definition*>;

  Candidates candidates(const std::string& op, bool is_built_in, int gradient_of) const;
  void check_usable(const Definition& definition, const Use& use, bool has_graph) const;
  Values expand(const Definition& definition, Builder& b, const Use& use);
  /// `made` is what the built-in has given, if anything.
  Values choose(Builder& b, Use use, const Candidates& candidates, Values made, Choice& choice);
  Values stand_in(Builder& b, Use use, const BuiltIn& built_in);

  const Target target_;
  std::deque<Definition> definitions_;
  std::vector<Choice> choices_;
  Candidates expanding_;  // Within its own body, an operator is the built-in.
  int expansions_ = 0;
};

/// What follows a list of unsupported operators.
constexpr const char* kHowToDefine =
    "\nTo define your own, start from what `ingot stub MODEL` writes, and load it with --ops";

}  // namespace ingot::frontend::custom
