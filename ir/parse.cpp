#include "ir/limits.h"
#include "ir/node_parser.h"
#include "ir/text.h"
#include "ir/verify.h"

namespace ingot {
namespace {

class GraphParser : NodeParser {
 public:
  using NodeParser::NodeParser;

  Graph parse() {
    const Budget budget;
    return located([&] { return graph(); });
  }

 private:
  Graph graph() {
    Graph graph;
    in_.expect("ingot-ir");
    require(in_.integer() == 1, "this Ingot reads version 1 of the IR");
    while (in_.accept("size")) {
      Size& size = graph.sizes.emplace_back(Size{.symbol = symbol_name()});
      size.range = range(size.symbol);
      size.name = in_.string();
    }
    while (in_.accept("input")) {
      argument(graph.body);
      graph.input_names.push_back(port(graph, /*is_output=*/false));
    }
    while (!in_.at_end() && !in_.sees("output")) node(graph.body);
    do {
      in_.expect("output");
      graph.body.results.push_back(value());
      graph.output_names.push_back(port(graph, /*is_output=*/true));
      if (const bool of_columns = in_.accept("columns"); of_columns || in_.accept("labels")) {
        Labels& labels = graph.labels[graph.output_names.back()] = {.of_columns = of_columns};
        list("[", "]", [&] { labels.names.push_back(in_.string()); });
      }
    } while (in_.sees("output"));
    while (in_.accept("state")) graph.states.push_back(state(graph));
    while (!in_.at_end()) data();
    if (!awaited_.empty()) fail("the data ", awaited_.begin()->first, " is missing");
    verify(graph);
    return graph;
  }

  std::string port(Graph& graph, bool is_output) {
    std::string name = in_.string();
    if (in_.accept("scale")) {
      const auto scale = static_cast<float>(element(DType::F32).as_double());
      in_.expect("zero");
      graph.quantization.side(is_output)[name] = {scale, in_.integer()};
    }
    if (in_.accept("streams")) {
      Stream& stream = graph.streams.side(is_output)[name];
      stream.axis = axis();
      in_.expect("delay");
      stream.delay = in_.integer();
    }
    return name;
  }

  State state(const Graph& graph) {
    using enum State::Form;
    State state{in_.string()};
    in_.expect("=");
    state.output = in_.string();
    for (const State::Form form : {Ring, Position, Cache, Length}) {
      if (in_.accept(name_of(form))) state.form = form;
    }
    if (in_.accept("of")) state.part_of = in_.string();
    const DType dtype = graph.input(state.input)->dtype;
    state.start = in_.accept("start") ? constant({dtype, indices()}) : Tensor(dtype, {});
    return state;
  }
};

}  // namespace

Graph parse_graph(llvm::StringRef text, llvm::StringRef file_name) { return GraphParser(text, file_name).parse(); }

Graph parse_graph(llvm::StringRef text, llvm::StringRef file_name, const ExternMaker& make_extern) {
  return GraphParser(text, file_name, make_extern).parse();
}

}  // namespace ingot
