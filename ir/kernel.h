// The kernel level: a fused group of nodes, held as one scalar expression over a loop domain.
#pragma once

#include "ir/access.h"
#include "ir/scalar_op.h"

namespace ingot {

struct Extern;
enum class Idiom : uint8_t;

struct Axis {
  std::string name;
  IndexExpr extent;

  IndexExpr variable() const { return counter(name, extent); }
  int64_t max_extent() const { return extent.range().hi; }
  bool operator==(const Axis&) const = default;
};

/// One step of a kernel's expression.
struct Term {
  enum class Kind : uint8_t {
    Literal,    ///< `literal`.
    Index,      ///< The value of `access.index[0]`.
    Subscript,  ///< Its operand, checked against and then known as `axes[0]`.
    Load,       ///< `buffer[access]`, or `literal` where the guard fails. Its operands are the subscripts that it uses.
    Map,        ///< `op` of its operands.
    Reduce,     ///< Its operand, combined by `op` over `axes`. Where the guard fails, the operand would change nothing.
    Store,      ///< Writes its first operand to `buffer[access]`. The others are subscripts.
  };
  Kind kind = Kind::Literal;
  DType dtype = DType::F32;
  ScalarOp op = ScalarOp::Add;
  std::vector<int> operands;  ///< Earlier terms.
  int buffer = -1;
  Access access;
  Tensor literal;
  std::vector<Axis> axes;
  int lanes = 1;                         ///< Above 1, a reduction runs in vectors along its last axis.
  bool padded = false;                   ///< A load that may read a whole vector past the end of an axis.
  bool checked = true;                   ///< A subscript that is not known to be in range.
  std::shared_ptr<const Extern> callee;  ///< Of a `Call`.
  Idiom idiom{};                         ///< If set, it says what the term does. See ir/idiom.h.

  bool touches_memory() const { return kind == Kind::Load || kind == Kind::Store; }
  bool operator==(const Term&) const = default;
};

/// How a kernel's domain is walked. The axes nest in their order, each in steps of one tile.
struct Schedule {
  std::string vector_axis;  ///< Empty for scalar code.
  int lanes = 1;
  int vectors = 1;  ///< Along the vector axis, in one register tile.
  /// Empty if a tile has one row. Without an anchor, operands that lie along it are transposed a tile at a time.
  std::string row_axis;
  int rows = 1;
  /// If there are any, the kernel is only a roll by one shift per axis, and is done by block copies.
  Shape roll_shifts;

  int64_t step(const std::string& axis) const;
  /// The narrowest vector that serves for the last few elements of the vector axis.
  int lanes_for(int64_t elements) const;
};

/// From the lightest to the weightiest. A fused kernel is of the kind of its weightiest part.
enum class KernelKind : uint8_t {
  Copy,
  Roll,
  Map,
  Gather,
  Scatter,
  Cumulate,
  Reduce,
  Pool,
  Sort,
  Extern,
  Depthwise,
  Conv,
  Matmul
};

/// The rows that one call computes, in a loop that takes several kernels through their rows together.
struct Band {
  std::string axis;
  int64_t rows = 0;    ///< Of all calls together.
  int64_t height = 1;  ///< The most in one call.
  /// By the loop's trip. There is no call in a trip where they are equal.
  IndexExpr first, end;

  /// The kernel's function knows them by its parameters `$first` and `$rows`.
  IndexExpr first_row() const { return IndexExpr::variable("$first", {0, rows - 1}); }
  IndexExpr row_count() const { return IndexExpr::variable("$rows", {1, height}); }
  IndexExpr end_row() const { return first_row() + row_count(); }
  Bindings arguments() const { return {{"$first", first}, {"$rows", end - first}}; }
};

/// How a hand-written routine uses memory. Its kernel keeps one index for each axis of a buffer.
struct Footprint {
  /// Once it has stored element `a`, it reads nothing that only the elements below `a - lead` need. -1 promises
  /// nothing.
  int64_t lead = -1;
  int scratch = -1;  ///< An arena buffer whose contents matter only during the call.
};

struct Grid;
struct Layer;
struct Sharing;

struct Kernel {
  KernelKind kind = KernelKind::Copy;
  std::vector<std::string> sources;  ///< The model's own nodes.
  std::vector<Axis> axes;
  std::vector<Term> terms;  ///< The last is the store. Only an extern has others.
  Schedule schedule;
  bool in_place = false;  ///< It writes over something that it reads.
  std::optional<Band> band;
  std::optional<Footprint> footprint;
  std::shared_ptr<const Layer> layer;      ///< Set if the 8-bit routines of a microcontroller compute its sums.
  std::shared_ptr<const Grid> grid;        ///< Set if a GPU's threads share its work.
  std::shared_ptr<const Sharing> sharing;  ///< Set if a processor's threads share its work.
  /// If there are any, they do the work, once for each value of the symbols `blocks`. The terms only say what it is.
  std::vector<Kernel> stages;
  std::vector<Axis> blocks;

  /// The stages, or else the kernel itself.
  std::span<const Kernel> parts() const { return stages.empty() ? std::span(this, 1) : stages; }
  std::span<Kernel> parts() { return stages.empty() ? std::span(this, 1) : stages; }
  const Term& store() const { return terms.back(); }
  /// Whether it reads what it has itself stored, or stores twice to one element, so that its loops must keep their
  /// order.
  bool is_ordered() const { return kind == KernelKind::Scatter || kind == KernelKind::Cumulate; }
  /// Whether its terms only say which buffers it reads and writes, each of them whole and row-major.
  bool is_opaque() const { return kind == KernelKind::Sort || kind == KernelKind::Extern; }
  bool contracts() const { return kind >= KernelKind::Depthwise; }
  int scratch() const { return footprint ? footprint->scratch : -1; }
  /// The load, if the kernel only moves elements.
  const Term* copied() const;
  /// The reduction that is computed anew for every stored element, or -1.
  int anchor() const;
  /// For each term, the variables that its value depends on, leaving out symbols.
  std::vector<Names> dependencies() const;
  /// Which terms `root` is computed from, itself included.
  std::vector<bool> needed_by(int root) const;
  Names symbols() const;
  /// Whether a term can be computed a vector at a time. The rest go lane by lane.
  bool has_vector_form(const Term& term) const;
  /// Whether a term is a load of floats that lie next to each other along `row`, and evenly apart along `vector`.
  static bool can_transpose(const Term& term, const std::string& row, const std::string& vector);
  /// Whether a subscript may be out of range.
  bool can_fail() const;
  void substitute(const Bindings& bindings);
  /// Keeps one copy of what the term `root` needs, with operands before their users.
  void compact(int root);
  int add(Term term);
  /// The name `<prefix><number>` that follows all those of the kernel's axes.
  std::string fresh_name(char prefix) const;
};

const char* name_of(KernelKind kind);
/// The axes `<prefix>0`, `<prefix>1`, ... of these extents, leaving out those of 1.
std::vector<Axis> make_axes(char prefix, const Shape& extents);
std::vector<Axis> without_ones(std::vector<Axis> axes);
/// Those of the axes that are not named.
std::vector<Axis> axes_outside(std::vector<Axis> axes, const Names& names);
Shape extents_of(const std::vector<Axis>& axes);
Shape variables_of(const std::vector<Axis>& axes);
/// Whether vectors of this type exist. Integers are widened to 32 bits in them.
bool fits_a_lane(DType dtype);
/// The most points that the axes can have.
double max_points(const std::vector<Axis>& axes);

}  // namespace ingot
