#include "ir/diagram.h"

#include <llvm/ADT/STLExtras.h>

#include "ir/listing.h"

namespace ingot {
namespace {

using Role = Diagram::Role;

class GraphDrawer {
 public:
  Diagram draw(const Graph& graph) {
    for (const auto& [name, input] : llvm::zip(graph.input_names, graph.body.arguments)) {
      const char* title = graph.is_state_input(name) ? "state" : "input";
      makers_[input.get()] = diagram_.add({Role::Input, title, cat(*input), {name}});
    }
    for (const auto& node : graph.body.nodes) draw(*node, -1);
    for (const auto& [name, output] : llvm::zip(graph.output_names, graph.body.results)) {
      const char* title = graph.is_state_output(name) ? "next state" : "output";
      read({output}, diagram_.add({Role::Output, title, cat(*output), {name}}));
    }
    return std::move(diagram_);
  }

 private:
  void read(const Values& values, int box) {
    for (const Value value : values) diagram_.connect(makers_.at(value), box);
  }

  void draw(const Node& node, int group) {
    const std::string type = join(node.results, ", ", [](const auto& result) { return cat(*result); });
    int box = diagram_.add({node.op == Op::Const ? Role::Constant : Role::Work, keyword_of(node),
                            node.regions.empty() ? type : "", node.sources, -1, group});
    read(node.inputs, box);
    if (!node.regions.empty()) {
      for (const Region& region : node.regions) draw(region, box);
      const int end = diagram_.add({Role::End, "end " + keyword_of(node), type, node.sources, -1, group});
      diagram_.connect(std::exchange(box, end), end);
      for (const Region& region : node.regions) read(region.results, end);
    }
    for (const Value result : node.result_values()) makers_[result] = box;
  }

  void draw(const Region& region, int start) {
    const int group = static_cast<int>(diagram_.boxes.size());
    for (const auto& argument : region.arguments) makers_[argument.get()] = start;
    for (const auto& node : region.nodes) draw(*node, group);
  }

  Diagram diagram_;
  std::unordered_map<Value, int> makers_;
};

class ProgramDrawer {
 public:
  explicit ProgramDrawer(const Program& program) : program_(program), writers_(program.buffers.size()) {}

  Diagram draw() {
    for (const int id : program_.inputs) writers_[id] = {add_port(Role::Input, "input", id, program_.buffers[id].name)};
    for (const StateBuffers& state : program_.states)
      writers_[state.before] = {add_port(Role::Input, "state", state.before, state.input)};
    const std::vector<int> regions = program_.regions();
    for (const auto& [step, region] : llvm::zip(program_.steps, regions)) draw(step, region);
    for (const int id : program_.outputs) read(id, add_port(Role::Output, "output", id, program_.buffers[id].name));
    for (const StateBuffers& state : program_.states)
      read(state.after, add_port(Role::Output, "next state", state.after, state.output));
    return std::move(diagram_);
  }

 private:
  int add_port(Role role, const char* title, int buffer, const std::string& name) {
    return diagram_.add({role, title, cat(program_.buffers[buffer].type), {name}});
  }

  void read(int buffer, int box) {
    for (const int writer : writers_[buffer]) diagram_.connect(writer, box);
  }

  void write(int buffer, int box) {
    // Writers that replace each other form a chain, so that arrows stay as few as kernels.
    if (program_.buffers[buffer].rewritten) {
      read(buffer, box);
      writers_[buffer].clear();
    }
    writers_[buffer].push_back(box);
  }

  void draw(const Step& step, int group) {
    if (step.buffer >= 0)
      read(step.buffer, diagram_.add({.title = step.kind == Step::Kind::If ? "if" : "while", .group = group}));
    if (!step.has_kernel()) return;
    const Kernel& kernel = step.kernel;
    const bool is_call = step.kind == Step::Kind::Call;
    const int box = diagram_.add({Role::Work, is_call ? name_of(kernel.kind) : "symbol " + step.symbol,
                                  cat(program_.buffers[kernel.store().buffer].type), kernel.sources,
                                  is_call ? kernels_++ : -1, group});
    for (const Term& term : kernel.terms) {
      if (term.kind == Term::Kind::Load) read(term.buffer, box);
      if (term.kind == Term::Kind::Store) write(term.buffer, box);
    }
  }

  const Program& program_;
  Diagram diagram_;
  std::vector<std::vector<int>> writers_;
  int kernels_ = 0;
};

}  // namespace

int Diagram::add(Box box) {
  boxes.push_back(std::move(box));
  return static_cast<int>(boxes.size()) - 1;
}

void Diagram::connect(int from, int to) {
  if (from >= 0 && from < to) arrows.emplace(from, to);
}

Diagram diagram_of(const Graph& graph) { return GraphDrawer().draw(graph); }

Diagram diagram_of(const Program& program) { return ProgramDrawer(program).draw(); }

}  // namespace ingot
