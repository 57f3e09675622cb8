// TfIdfVectorizer on integer tokens: every position walks a trie of the n-grams, one token a step.
#include <llvm/ADT/STLExtras.h>

#include "frontend/onnx/operator_table.h"
#include "frontend/ops/indexing.h"
#include "frontend/ops/tables.h"
#include "ir/limits.h"

namespace ingot::frontend {
namespace {

using Table = std::map<int64_t, int64_t>;

/// A key that is not in the table gives `missing`.
Array look_up(const Table& table, const Array& x, int64_t missing) {
  Ints keys;
  Ints values;
  for (const auto& [key, value] : table) {
    keys.push_back(key);
    values.push_back(value);
  }
  values.push_back(missing);
  return take(integer_table(x, values), find_in(Tensor::of_ints(keys), x), 0);
}

/// Tokens and nodes are numbered from 1, so that 0 stands for no match.
struct Trie {
  static constexpr int64_t kRoot = 1;

  Trie(const Ints& pool, const Ints& starts, const Ints& indices) {
    for (const int64_t token : pool) tokens.emplace(token, tokens.size() + 1);
    size_t count = 0;
    for (int64_t length = 1; length <= std::ssize(starts); ++length) {
      const int64_t begin = starts[length - 1];
      const int64_t end = length < std::ssize(starts) ? starts[length] : std::ssize(pool);
      require(begin >= 0 && begin <= end && end <= std::ssize(pool) && (end - begin) % length == 0,
              "attribute 'ngram_counts' does not fit the pool");
      for (int64_t first = begin; first < end; first += length) {
        require(count < indices.size() && indices[count] >= 0, "attribute 'ngram_indexes' does not fit the pool");
        columns[insert(llvm::ArrayRef(pool).slice(first, length))] = indices[count++];
      }
    }
  }

  int64_t insert(llvm::ArrayRef<int64_t> gram) {
    int64_t node = kRoot;
    for (const int64_t token : gram)
      node = edges.emplace(node * stride() + tokens.at(token), edges.size() + 2).first->second;
    return node;
  }
  int64_t stride() const { return std::ssize(tokens) + 1; }

  Table tokens;
  Table edges;    ///< By node times stride plus token.
  Table columns;  ///< Of the output, by the node at which an n-gram ends.
};

/// Of each n-gram in each row of [rows, tokens].
Array count_n_grams(NodeContext& node, const Array& rows) {
  const Ints indices = node.ints("ngram_indexes");
  const Ints starts = node.ints("ngram_counts");
  const Trie trie(node.ints("pool_int64s"), starts, indices);
  const int64_t shortest = node.integer("min_gram_length");
  const int64_t longest = std::min<int64_t>(node.integer("max_gram_length"), std::ssize(starts));
  const int64_t skips = std::min(node.integer("max_skip_count"), rows.size(1).range().hi);
  require(!indices.empty() && shortest > 0 && skips >= 0, "the pool is empty, or a length is out of range");
  require(std::ranges::min(indices) >= 0 && std::ranges::max(indices) < kMaxListLength,
          "attribute 'ngram_indexes' is negative, or past the limit of ", kMaxListLength);
  const int64_t width = std::ranges::max(indices) + 1;

  const Array tokens = look_up(trie.tokens, rows, 0);
  const Shape shape = {rows.size(0), skips + 1, rows.size(1)};
  const Shape i = axes_of(shape);
  Array counts = rows.like(0).cast(DType::F32).broadcast({rows.size(0), width + 1});  // The last takes the misses.
  Array reached = rows.like(Trie::kRoot);
  for (int64_t length = 1; length <= longest; ++length) {
    Access next{{i[0], i[2] + (length - 1) * (i[1] + 1)}};
    next.keep_within(next.index[1], rows.size(1));
    const Array token = length == 1 ? tokens.unsqueeze(1) : tokens.view(shape, next);
    reached = look_up(trie.edges, reached * static_cast<double>(trie.stride()) + token, 0);
    if (length < shortest) continue;
    const Array columns = look_up(trie.columns, reached, width).reshape({rows.size(0), token.size(1) * rows.size(1)});
    counts = scatter_along(ScalarOp::Add, counts, columns, counts.like(1).broadcast(columns.shape()), 1);
  }
  return counts.slice(1, 0, width);
}

/// The attribute has a weight for each n-gram of the pool.
Reals column_weights(NodeContext& node, const Reals& weights, int64_t width) {
  const Ints columns = node.ints("ngram_indexes");
  require(weights.size() == columns.size(), "attribute 'weights' needs one entry for each n-gram");
  std::map<int64_t, double> given;
  Reals by_column(width);
  for (const auto& [column, weight] : llvm::zip(columns, weights)) {
    require(given.emplace(column, weight).first->second == weight, "n-grams that share a column differ in weight");
    by_column[column] = weight;
  }
  return by_column;
}

Array tf_idf_vectorizer(NodeContext& node) {
  const Array x = node.input(0).cast(DType::I64);
  require(!node.attribute<Texts>("pool_strings"), "strings are not supported");
  require(x.rank() == 1 || x.rank() == 2, "the input is ", *x.value(), ", but must have rank 1 or 2");
  Array y = x.rank() == 1 ? count_n_grams(node, x.unsqueeze(0)).pick(0, 0) : count_n_grams(node, x);
  node.text("mode");  // It has no default.
  const int mode = node.choice("mode", {"TF", "IDF", "TFIDF"});
  const Reals listed = node.attribute<Reals>("weights").value_or(Reals{});
  if (mode == 1) y = minimum(y, 1);
  if (mode == 0 || listed.empty()) return y;
  const int64_t width = y.size(-1).constant();
  return y * table_like(y, {width}, column_weights(node, listed, width));
}

}  // namespace

Operators n_gram_operators() { return {{"TfIdfVectorizer", 9, tf_idf_vectorizer}}; }

}  // namespace ingot::frontend
