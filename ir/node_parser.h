// The part of IR text that graphs and operators share: nodes, with their types, indices and constants.
#pragma once

#include "ir/operator_text.h"
#include "ir/scanner.h"

namespace ingot {

class NodeParser {
 public:
  NodeParser(llvm::StringRef text, llvm::StringRef file_name, ExternMaker make_extern = {})
      : in_(text, file_name), make_extern_(std::move(make_extern)) {}

 protected:
  template <class Parse>
  std::invoke_result_t<Parse> located(const Parse& parse) {
    try {
      return parse();
    } catch (const Error& error) {
      fail(in_.describe(in_.position(), error.what()));
    }
  }

  template <class Item>
  void list(llvm::StringRef open, llvm::StringRef close, Item item) {
    in_.expect(open);
    if (in_.accept(close)) return;
    do item();
    while (in_.accept(","));
    in_.expect(close);
  }

  Tensor numbers();
  int axis();
  void data();
  Shape indices(llvm::StringRef open = "[", llvm::StringRef close = "]");
  std::pair<std::string, Type> declaration();
  void argument(Region& region);
  Value value();
  Tensor element(DType dtype);
  static Tensor element(DType dtype, llvm::StringRef text);
  Tensor constant(const Type& type);
  std::string symbol_name();
  Interval range(const std::string& symbol);
  void node(Region& into);

  Scanner in_;
  std::map<std::string, Value> values_;
  std::map<std::string, Tensor> awaited_;
  Bindings symbols_, axes_;
  ExternMaker make_extern_;
  // Of an operator, as it is expanded for one node.
  std::vector<std::string> sources_;
  std::string symbol_suffix_;
  std::map<std::string, Tensor> settings_;
  std::optional<DType> any_type_;
  std::optional<Shape> any_axes_;

 private:
  Values call_extern(Region& into, const std::vector<Type>& types);
  std::vector<std::string> sources();
  IndexExpr call(IndexExpr (*function)(const IndexExpr&, const IndexExpr&));
  IndexExpr factor();
  IndexExpr product();
  IndexExpr index();
  Access access();
  ScalarOp scalar_op(llvm::StringRef name);
  void operands(Node& node);
  Shape scatter_domain();
  void over(Node& node);
  void symbol(Node& node);
  void operation(Node& node);
  void attributes(Node& node, const Type& type);
  Ties ties(const Node& node);
  Region region();
  Values primitive(Region& into, const char* start, const std::vector<Type>& types);
};

}  // namespace ingot
