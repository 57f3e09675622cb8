#include "frontend/nnabla/unroll.h"

#include <llvm/ADT/STLExtras.h>

#include "ir/limits.h"

namespace ingot::frontend::nnabla {
namespace {

/// Which turn of each block it is.
using Turns = std::map<std::string, int64_t>;

Turns with_turn(Turns turns, const std::string& block, int64_t turn) {
  turns[block] = turn;
  return turns;
}

/// `{block}` in the name stands for the turn. Without it, the turn is appended.
std::string name_in_turn(std::string name, const Texts& blocks, const Turns& turns) {
  for (const std::string& block : blocks) {
    require(turns.contains(block), "'", name, "' is used outside its block '", block, "'");
    const std::string mark = cat("{", block, "}"), turn = cat("[", turns.at(block), "]");
    if (name.find(mark) == std::string::npos) name += cat("_", block, turn);
    for (size_t at = 0; (at = name.find(mark, at)) != std::string::npos; ++at) name.replace(at, mark.size(), turn);
  }
  return name;
}

class Unroller {
 public:
  explicit Unroller(const NetworkDef& network) : network_(network), flat_{network.name, network.batch_size} {}

  NetworkDef run() {
    require_few_copies();
    for (const auto& [name, variable] : network_.variables) {
      for (const Turns& turns : all_turns(variable.repeats))
        flat_.variables[name_in_turn(name, variable.repeats, turns)] = variable;
    }
    for (const FunctionDef& function : network_.functions) {
      for (const Turns& turns : all_turns(function.repeats)) add(function, turns);
    }
    return std::move(flat_);
  }

 private:
  int64_t times(const std::string& block) const {
    require(network_.repeats.contains(block) && network_.repeats.at(block) > 0, "network '", network_.name,
            "' does not say how often its block '", block, "' runs");
    return network_.repeats.at(block);
  }

  void require_few_copies() const {
    const auto copies = [&](const Texts& blocks) {
      IndexExpr count = 1;
      for (const std::string& block : blocks) count = count * times(block);
      return blocks.empty() ? 0 : count;
    };
    IndexExpr functions, variables;
    for (const FunctionDef& function : network_.functions) functions = functions + copies(function.repeats);
    for (const auto& entry : network_.variables) variables = variables + copies(entry.second.repeats);
    require(at_most(max(functions, variables), kMaxCopies), "the blocks of network '", network_.name,
            "' unroll to more than the limit of ", kMaxCopies, " functions or variables");
  }

  std::vector<Turns> all_turns(const Texts& blocks) const {
    std::vector<Turns> all(1);
    for (const std::string& block : blocks) {
      for (const Turns& outer : std::exchange(all, {})) {
        Budget::spend(Budget::Nodes, times(block));
        for (int64_t turn = 0; turn < times(block); ++turn) all.push_back(with_turn(outer, block, turn));
      }
    }
    return all;
  }

  std::string in_turn(const std::string& variable, const Turns& turns) const {
    return name_in_turn(variable, network_.variable(variable).repeats, turns);
  }

  Texts in_each_turn(const std::string& variable, const std::string& block, const Turns& turns) const {
    Texts names;
    for (const Turns& own : all_turns({block}))
      names.push_back(in_turn(variable, with_turn(turns, block, own.at(block))));
    return names;
  }

  void add(const FunctionDef& function, const Turns& turns) {
    static const Names controls = {"RepeatStart", "RepeatEnd", "RecurrentInput", "RecurrentOutput", "Delay"};
    if (controls.contains(function.type)) return add_control(function, turns);
    FunctionDef& copy = flat_.functions.emplace_back(function);
    copy.name = name_in_turn(function.name, function.repeats, turns);
    for (std::string& name : llvm::concat<std::string>(copy.inputs, copy.outputs)) name = in_turn(name, turns);
  }

  /// What leads into a block, out of it, or from one turn to the next.
  void add_control(const FunctionDef& function, const Turns& turns) {
    const auto& [name, type, inputs, outputs, repeats, groups, attributes] = function;
    const bool carries = type == "RepeatStart" || type == "Delay", inside = carries || type == "RecurrentInput";
    const std::string block = attributes.contains("repeat_id") ? attributes.at("repeat_id").text : "";
    require(inputs.size() == (carries ? 2U : 1U) && outputs.size() == 1 && !block.empty() &&
                turns.contains(block) == inside,
            "function '", name, "' (", type, ") has the wrong inputs, outputs or block");
    if (type == "RecurrentInput" && turns.at(block) > 0) return;

    FunctionDef plain{name_in_turn(name, repeats, turns), "Identity", {}, {in_turn(outputs[0], turns)}};
    if (carries) {
      const int64_t turn = turns.at(block), first = type == "Delay" ? 1 : 0;
      plain.inputs = {turn == 0 ? in_turn(inputs[first], turns)
                                : in_turn(inputs[1 - first], with_turn(turns, block, turn - 1))};
    } else if (type == "RepeatEnd") {
      plain.inputs = {in_turn(inputs[0], with_turn(turns, block, times(block) - 1))};
    } else {
      plain.type = inside ? "Split" : "Stack";
      plain.inputs = inside ? Texts{in_turn(inputs[0], turns)} : in_each_turn(inputs[0], block, turns);
      if (inside) plain.outputs = in_each_turn(outputs[0], block, turns);
      if (attributes.contains("axis")) plain.attributes["axis"] = attributes.at("axis");
    }
    flat_.functions.push_back(std::move(plain));
  }

  const NetworkDef& network_;
  NetworkDef flat_;
};

}  // namespace

NetworkDef unrolled(const NetworkDef& network) {
  const Budget budget;
  return Unroller(network).run();
}

}  // namespace ingot::frontend::nnabla
