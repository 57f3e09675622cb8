// Past these, a file is refused. docs/limits.md lists them, with the rank and the elements that ir/type.h limits.
#pragma once

#include <array>

#include "ir/type.h"

namespace ingot {

// Under the fuzzers, what is allowed takes so little time and memory that anything more shows a missing limit.
#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
constexpr int64_t kLimitDivisor = 1024;
#else
constexpr int64_t kLimitDivisor = 1;
#endif

constexpr int64_t kGibibyte = (int64_t{1} << 30) / kLimitDivisor;
/// Of one file, of what an .npz file unpacks to, and of one array.
constexpr int64_t kMaxFileBytes = 16 * kGibibyte;
/// The most that Protocol Buffers reads, and so also what an nnabla file may unpack to.
constexpr int64_t kMaxMessageBytes = 2 * kGibibyte;
/// Of all the arrays that are made while a model is read.
constexpr int64_t kMaxModelBytes = 32 * kGibibyte;
/// Once functions are expanded and loops unrolled. Both the model's own nodes and their primitives count.
constexpr int64_t kMaxNodes = (int64_t{1} << 21) / kLimitDivisor;
/// Of the functions, and of the variables, that an nnabla network's blocks unroll to.
constexpr int64_t kMaxCopies = 100'000 / kLimitDivisor;
/// The elements that are computed from constants, beyond one for each that is stored.
constexpr int64_t kMaxFoldingSteps = (int64_t{1} << 28) / kLimitDivisor;
/// Of a tensor that is read as a list of sizes or axes.
constexpr int64_t kMaxListLength = (int64_t{1} << 24) / kLimitDivisor;
/// Of the variables and operations in the formula for a size or an index.
constexpr int64_t kMaxFormulaTerms = kLimitDivisor == 1 ? 4096 : 256;
/// Of subgraphs, function calls and brackets.
constexpr int kMaxNesting = 200;
/// Of the processor's time for one HDF5 file.
constexpr int kMaxHdf5Seconds = kLimitDivisor == 1 ? 60 : 1;

class PastLimit : public Error {
 public:
  using Error::Error;
};

/// A result's axes, with those that are reduced.
constexpr size_t kMaxDomainRank = size_t{2} * kMaxRank;

void check_rank(size_t rank, size_t most = kMaxRank);
/// Sizes of 0 count as 1, so that no product of a tensor's sizes can overflow, even if it is empty.
void check_size(const Type& type, size_t most_axes = kMaxRank);
/// Does nothing outside a Budget: passes give up on a long formula by themselves.
void check_formula(const IndexExpr& left, const IndexExpr& right);

/// While it lives, what this thread spends is added up, so that a small file cannot ask for endless work. Without one,
/// each amount is checked alone.
class Budget {
 public:
  enum Kind : uint8_t { Bytes, Nodes, FoldingSteps };

  Budget();
  Budget(const Budget&) = delete;
  Budget& operator=(const Budget&) = delete;
  ~Budget();

  /// Call it before the work. Throws PastLimit.
  static void spend(Kind kind, int64_t amount);

 private:
  Budget* outer_;
  std::array<int64_t, 3> spent_{};
};

/// One level of a recursion whose depth a file decides.
class Nesting {
 public:
  Nesting();
  Nesting(const Nesting&) = delete;
  Nesting& operator=(const Nesting&) = delete;
  ~Nesting();
};

}  // namespace ingot
