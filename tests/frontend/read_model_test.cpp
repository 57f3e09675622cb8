// Files, graph structure and inputs.
#include <llvm/Support/FileSystem.h>

#include "ir/evaluate.h"
#include "ir/text.h"
#include "tests/frontend/onnx_builder.h"

namespace ingot::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

OnnxGraph sum_of(const Texts& sizes) {
  return OnnxGraph().input("a", sizes).input("b", sizes).node("Add", {"a", "b"}, {"y"}).outputs({"y"});
}

TEST(File, SaysWhatItIsInstead) {
  const Folder folder;
  EXPECT_REFUSED(read_model(folder.path("gone.onnx"), {}), "gone.onnx: cannot read the file");
  EXPECT_REFUSED(read_model(folder.path(""), {}), "this is a folder");
  EXPECT_REFUSED(read_model(folder.write("net.nntxt", "network {}"), {}), "net.nntxt: network '' has no outputs");
  EXPECT_REFUSED(read(""), "model.onnx: the file is empty");
  EXPECT_REFUSED(read("<!DOCTYPE html>"), "model.onnx: this is neither an ONNX model nor IR text");
  EXPECT_REFUSED(read("version https://git-lfs.github.com/spec/v1\noid sha256:00\n"), "git lfs pull");
  EXPECT_REFUSED(read("1234TFL3"), "this is not a whole TFLite model");
  EXPECT_REFUSED(read("PK\x03\x04"), "this is a zip archive");
}

TEST(File, IsRefusedWhereverItIsCut) {
  const std::string bytes = sum_of({"2"}).model();
  for (size_t length = 2; length < bytes.size(); ++length) EXPECT_REFUSED(read(bytes.substr(0, length)), "truncated");
}

TEST(File, MayBeIrText) {
  const std::string text = print_graph(read(sum_of({"2"}).model()).graph);
  EXPECT_THAT(run(text, {floats({1, 2}), floats({3, 4})})[0], is(floats({4, 6})));
  const Model fixed = read(text, {.constants = {{"a", "10"}}});
  EXPECT_THAT(fixed.graph.input_names, ElementsAre("b"));
  EXPECT_THAT(evaluate(fixed.graph, {floats({3, 4})})[0], is(floats({13, 14})));
}

TEST(File, HoldsOneTensor) {
  const Folder folder;
  const std::string typed = tensor_header("t", DType::I8, {2}) + number_field(5, -3) + number_field(5, 7);
  const NamedTensor found = read_onnx_tensor(folder.write("t.pb", typed));
  EXPECT_EQ(found.name, "t");
  EXPECT_THAT(found.tensor, is(tensor(DType::I8, {2}, {-3, 7})));
  EXPECT_REFUSED(read_onnx_tensor(folder.write("t.pb", "text")), "t.pb: this is not an ONNX tensor");
}

std::string with_weight(const std::string& message, int field = 5) {
  return OnnxGraph().field(field, message).node("Neg", {"w"}, {"y"}).outputs({"y"}).model();
}

TEST(Weights, MustFillTheirShape) {
  EXPECT_REFUSED(read(with_weight(tensor_header("w", DType::F32, {2}) + bytes_field(9, "1234"))),
                 "tensor 'w': it holds 4 bytes, but needs 8");
  EXPECT_REFUSED(read(with_weight(tensor_header("w", DType::I64, {1 << 30}))), "it holds 0 elements");
  EXPECT_REFUSED(read(with_weight(tensor_header("w", DType::F32, {-1}))), "negative size");
  EXPECT_REFUSED(read(with_weight(bytes_field(8, "w") + number_field(2, 14))),
                 "element type complex64 is not supported");
}

TEST(Weights, MayBeSparse) {
  const auto sparse = [](const Tensor& indices) {
    return with_weight(bytes_field(1, tensor_message("w", floats({5}))) + bytes_field(2, tensor_message("", indices)) +
                           number_field(3, 2) + number_field(3, 2),
                       15);
  };
  EXPECT_THAT(run(sparse(ints({2})), {})[0], is(floats({2, 2}, {0, 0, -5, 0})));
  EXPECT_THAT(run(sparse(ints({1, 2}, {0, 1})), {})[0], is(floats({2, 2}, {0, -5, 0, 0})));
  EXPECT_REFUSED(read(sparse(ints({4}))), "sparse index 4 is out of range");
}

class ExternalData : public testing::Test {
 protected:
  void SetUp() override { ASSERT_FALSE(llvm::sys::fs::create_directory(folder.path("model"))); }

  Model read_from(const std::string& location) const {
    const auto setting = [](const std::string& key, const std::string& value) {
      return bytes_field(13, bytes_field(1, key) + bytes_field(2, value));
    };
    const std::string weight = tensor_header("w", DType::F32, {2}) + setting("location", location) +
                               setting("offset", "4") + number_field(14, 1);
    return read_model(folder.write("model/m.onnx", with_weight(weight)), {});
  }

  Folder folder;
  std::string three = floats({1, 2, 3}).bytes().str();
};

TEST_F(ExternalData, IsReadFromItsOffsetAndHashed) {
  folder.write("model/w.bin", three);
  const Model model = read_from("w.bin");
  EXPECT_THAT(evaluate(model.graph, {})[0], is(floats({-2, -3})));
  EXPECT_EQ(model.hash.size(), 64);
  EXPECT_EQ(model.hash, read_from("w.bin").hash);
  folder.write("model/w.bin", floats({1, 2, 4}).bytes().str());
  EXPECT_NE(model.hash, read_from("w.bin").hash);
}

TEST_F(ExternalData, MustBeThere) {
  EXPECT_REFUSED(read_from("w.bin"), "tensor 'w': its external data 'w.bin' is missing");
  folder.write("model/w.bin", three.substr(1));
  EXPECT_REFUSED(read_from("w.bin"), "'w.bin' is too short");
  folder.write("model/w.bin", "version https://git-lfs.github.com/spec/v1\n");
  EXPECT_REFUSED(read_from("w.bin"), "'w.bin' is a Git LFS pointer");
}

TEST_F(ExternalData, MustBeInTheModelsFolder) {
  const std::string outside = folder.write("model.bin", three);
  ASSERT_FALSE(llvm::sys::fs::create_link(outside, folder.path("model/link.bin")));
  ASSERT_FALSE(llvm::sys::fs::create_link("..", folder.path("model/up")));
  for (const std::string& location : Texts{"../model.bin", "a/../../model.bin", outside, "link.bin", "up/model.bin"}) {
    EXPECT_REFUSED(read_from(location), "'" + location + "' is outside the model's folder");
  }
}

TEST(Structure, NodesMayBeUnsortedAndWeightsListedAsInputs) {
  OnnxGraph graph;
  graph.input("x", {"2"}).input("w", {"2"}).weight("w", floats({10, 20}));
  graph.node("Neg", {"t"}, {"y"}, {}, "last").node("Add", {"x", "w"}, {"t"}).outputs({"y"});
  const Model model = read(graph.model());
  EXPECT_THAT(model.graph.input_names, ElementsAre("x"));
  EXPECT_THAT(evaluate(model.graph, {floats({1, 2})})[0], is(floats({-11, -22})));
  const Node& last = *model.graph.body.results[0]->node;
  EXPECT_THAT(last.sources, ElementsAre("last"));
  EXPECT_THAT(last.inputs[0]->node->sources, ElementsAre("Add_t"));
}

TEST(Structure, NamesMustBeDefinedOnce) {
  EXPECT_REFUSED(read(sum_of({}).node("Neg", {"z"}, {"q"}).model()), "node 'Neg_q' (Neg): nothing defines 'z'");
  EXPECT_REFUSED(read(sum_of({}).node("Neg", {"a"}, {"y"}).model()), "defines 'y' a second time");
  EXPECT_REFUSED(read(sum_of({}).node("Neg", {"p"}, {"q"}).node("Neg", {"q"}, {"p"}).model()), "cycle");
}

TEST(Structure, UnsupportedOperatorsAreAllListedFirst) {
  const OnnxGraph branch = OnnxGraph().node("acme:Fold", {"x"}, {"z"}, {}, "inner").outputs({"z"});
  OnnxGraph graph;
  graph.input("x", {"open"}).field(5, tensor_header("short", DType::F32, {9}));
  graph.node("Frob", {"x"}, {"a"}, {}, "first").node("Frob", {"a"}, {"b"}, {}, "second").node("Gelu", {"b"}, {"c"});
  graph.node("If", {"c"}, {"y"}, {{"then_branch", branch}, {"else_branch", branch}}).outputs({"y"});
  EXPECT_THAT(refusal([&] { read(graph.model(18)); }),
              AllOf(HasSubstr("model.onnx: unsupported operators"), HasSubstr("Frob: nodes 'first', 'second'"),
                    HasSubstr("acme.Fold: nodes 'inner'"), HasSubstr("Gelu in opset 18: node 'Gelu_c'")));
}

TEST(Structure, NothingIsIgnored) {
  const Tensor x = floats({1});
  EXPECT_REFUSED(run_node("Relu", 18, {x}, {{"alpha", 1.0}}), "(Relu): attribute 'alpha' is not supported in opset 18");
  EXPECT_REFUSED(run_node("ReduceMax", 18, {x}, {{"axes", Ints{0}}}), "attribute 'axes' is not supported");
  EXPECT_REFUSED(run_node("Relu", 18, {x, x}), "its input 1, 'in1', is not supported");
  EXPECT_REFUSED(run_node("Relu", 18, {x}, {}, 2), "its output 1, 'out1', is not supported");
  EXPECT_REFUSED(run_node("Relu", 99, {x}), "the model uses opset 99");
  EXPECT_REFUSED(run_node("Add", 18, {x}), "input 1 is missing");
  EXPECT_REFUSED(run_node("Elu", 18, {x}, {{"alpha", "big"}}), "attribute 'alpha' has the wrong type");
  EXPECT_REFUSED(run_node("Gelu", 20, {x}, {{"approximate", "fast"}}), "must be one of none, tanh");
}

/// `local:Leak(x)`, whose attribute `slope` is 0.5 by default, and whose one node is given.
std::string function_with(const std::string& node) {
  return bytes_field(25, bytes_field(1, "Leak") + bytes_field(10, "local") + bytes_field(4, "p") + bytes_field(5, "q") +
                             bytes_field(11, Attr("slope", 0.5).message) + bytes_field(9, number_field(2, 18)) +
                             bytes_field(7, node));
}

TEST(Structure, FunctionsAreExpanded) {
  OnnxGraph graph;
  graph.input("x", {"2"}).node("local:Leak", {"x"}, {"t"}).node("local:Leak", {"t"}, {"y"}, {{"slope", 0.1}}, "call");
  const std::string caller = graph.outputs({"y"}).model();
  const std::string reference = bytes_field(5, bytes_field(1, "alpha") + bytes_field(21, "slope"));
  const Model model = read(caller + function_with(node_message("LeakyRelu", {"p"}, {"q"}, {}, "body") + reference));
  EXPECT_THAT(evaluate(model.graph, {floats({-20, 3})})[0], is(floats({-1, 3})));
  EXPECT_THAT(model.graph.body.results[0]->node->sources, ElementsAre("call/body"));
  EXPECT_REFUSED(read(caller + function_with(node_message("local:Leak", {"p"}, {"q"}))), "'Leak' calls itself");
}

TEST(Inputs, OpenSizesNeedAFlag) {
  const std::string bytes = sum_of({"batch", "3"}).model();
  EXPECT_REFUSED(read(bytes),
                 "input 'a' is f32[batch, 3], with an unbound size; fix it with --dim batch=N or --shape a=Nx3");
  EXPECT_REFUSED(read(sum_of({"-1"}).model()), "fix it with --shape b=N");
  EXPECT_EQ(cat(*read(bytes, {.dims = {{"batch", 4}}}).graph.body.results[0]), "f32[4, 3]");
  EXPECT_EQ(cat(*read(bytes, {.shapes = {{"a", {5, 3}}}}).graph.body.arguments[1]), "f32[5, 3]");
}

TEST(Inputs, FlagsMustFitTheModel) {
  const std::string bytes = sum_of({"n", "3"}).model();
  EXPECT_REFUSED(read(bytes, {.dims = {{"m", 1}}}), "--dim names 'm', which is no symbolic size; the model has 'n'");
  EXPECT_REFUSED(read(bytes, {.shapes = {{"c", {1}}}}), "--shape names 'c', which is no input; the model has 'a', 'b'");
  EXPECT_REFUSED(read(bytes, {.constants = {{"c", "1"}}}), "--const names 'c', which is no input");
  EXPECT_REFUSED(read(bytes, {.shapes = {{"a", {1, 4}}}}), "--shape a=1x4 does not fit input 'a', which is f32[n, 3]");
  EXPECT_REFUSED(read(bytes, {.constants = {{"a", "1,2"}}}), "--const a gives 2 values");
  EXPECT_REFUSED(read(bytes, {.constants = {{"a", "one"}}}), "--const a: 'one' is no value of type f32");
}

TEST(Inputs, ConstantsTakeNoArray) {
  ReadOptions options = with_examples({floats({10, 20})});
  options.constants["a"] = "1, 2";
  const Model model = read(sum_of({"n"}).model(), options);
  EXPECT_THAT(model.graph.input_names, ElementsAre("b"));
  EXPECT_THAT(evaluate(model.graph, model.inputs)[0], is(floats({11, 22})));
}

TEST(Examples, MatchByNameAndBindSizes) {
  const Model model = read(sum_of({"n"}).model(), {.examples = {{{"b", floats({3, 4})}, {"a", floats({1, 2})}}}});
  EXPECT_THAT(model.inputs, ElementsAre(is(floats({1, 2})), is(floats({3, 4}))));
  EXPECT_THAT(model.notes, testing::Contains("input 'a' is f32[n]; took f32[2] from its array"));
}

TEST(Examples, MustFitTheInputs) {
  const std::string bytes = sum_of({"2"}).model();
  const Tensor pair = floats({1, 2});
  EXPECT_REFUSED(run(bytes, {pair}), "no array is given for input 'b'");
  EXPECT_REFUSED(run(bytes, {pair, pair, pair}), "the array 'arr_2' matches no input");
  EXPECT_REFUSED(run(bytes, {pair, ints({1, 2, 3})}), "the array for input 'b' is i64[3], but the model takes f32[2]");
  EXPECT_REFUSED(run(bytes, {pair, floats({1})}), "the array for input 'b' is f32[1]");
  EXPECT_REFUSED(read(bytes, {.examples = {{{"a", pair}, {"arr_0", pair}}}}), "two arrays are given for input 'a'");
}

TEST(Examples, BindOnlyWhatDecidesAShape) {
  OnnxGraph graph;
  graph.input("x", {"4"}).input("index", {"2"}, DType::I64).input("shape", {"2"}, DType::I64);
  graph.node("Gather", {"x", "index"}, {"t"}).node("Reshape", {"t", "shape"}, {"y"}).outputs({"y"});
  const Model model = read(graph.model(), with_examples({counting({4}), ints({3, 0}), ints({2, 1})}));
  EXPECT_THAT(model.graph.input_names, ElementsAre("x", "index"));
  EXPECT_THAT(model.notes, ElementsAre(HasSubstr("--const shape=2,1")));
  EXPECT_THAT(evaluate(model.graph, model.inputs)[0], is(floats({2, 1}, {4, 1})));
  EXPECT_REFUSED(read(graph.model()),
                 "(Reshape): its input 'shape' must be known at compile time; fix it with --const shape=VALUE");
}

TEST(Examples, NeverBindData) {
  OnnxGraph graph;
  graph.input("tokens", {"100"}, DType::I64).node("ReduceMax", {"tokens"}, {"n"});
  graph.node("ConstantOfShape", {"n"}, {"y"}).outputs({"y"});
  EXPECT_REFUSED(run(graph.model(), {Tensor(DType::I64, {100})}), "depends on the data in input 'tokens'");
}

}  // namespace
}  // namespace ingot::test
