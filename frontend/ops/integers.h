// Sees the elements of small integer tensors as index expressions, so that shape arithmetic needs no tensors.
#pragma once

#include "frontend/ops/fraction.h"
#include "ir/builder.h"
#include "ir/evaluate.h"

namespace ingot::frontend {

class Integers {
 public:
  explicit Integers(Builder& builder) : builder_(&builder) {}

  /// The elements in row-major order, or nothing if one is run-time data.
  std::optional<Shape> known(Value x);
  /// Nothing if the value is known only at run time.
  std::optional<Tensor> constant(Value x);
  /// One element, kept within `range`. Run-time data becomes a symbol, the same one wherever the same is computed.
  IndexExpr clamped(Value x, int64_t position, Interval range);

  struct Origins {
    std::set<Value> arguments;  ///< Of any region.
    Names symbols;
    bool is_arithmetic = true;  ///< On the way, elements are only moved and mapped.
  };
  /// What these values and symbols are computed from.
  Origins origins(Values values, const Names& symbols) const;

 private:
  struct Element {
    std::optional<IndexExpr> value;
    size_t key = 0;                    ///< Equal for elements that are computed alike.
    std::optional<Fraction> fraction;  ///< The value of a float, or again that of an integer.
  };
  struct Walk {
    bool makes_symbols = false;
    std::map<std::pair<Value, int64_t>, Element> seen;
  };
  struct Symbol {
    IndexExpr variable;
    const Region* region;
  };

  Element element(Value x, int64_t position, Walk& walk);
  std::optional<Element> look_through(const Node& node, int64_t position, Walk& walk);
  std::optional<Element> element_at(Value x, const Shape& index, Walk& walk);
  std::optional<Element> viewed(const Node& node, const Shape& index, Walk& walk);
  std::optional<Element> gathered(const Node& node, const Shape& index, Walk& walk);
  std::optional<Element> reduced(const Node& node, const Shape& index, Walk& walk);
  std::optional<Element> mapped(const Node& node, const Shape& index, Walk& walk);
  Element exactly(const IndexExpr& value) { return {value, key_of(cat("=", value)), Fraction{value}}; }
  size_t key_of(const std::string& description) { return keys_.emplace(description, keys_.size()).first->second; }
  IndexExpr symbol_for(Value x, int64_t position, size_t key, Interval range, bool clamps);

  Builder* builder_;
  Constants constants_;
  std::map<std::string, size_t> keys_;
  std::map<std::tuple<size_t, int64_t, int64_t>, Symbol> symbols_;
  std::map<std::string, Value> symbol_values_;
};

}  // namespace ingot::frontend
