// A loop that takes consecutive kernels through their rows together. In each trip, each kernel computes whatever rows
// those before it have made possible, so no row is computed twice and few need be held.
#pragma once

#include "passes/memory/sweep.h"

namespace ingot {

/// `height` more rows every `period` trips. It runs on before the first row and after the last, as padding does.
struct Pace {
  int64_t height = 1, period = 1, phase = 0, start = 0;

  int64_t rows_after(int64_t trip) const;
  /// The first trip after which there are this many.
  int64_t trip_for(int64_t rows) const;
};

class BandLoop {
 public:
  struct Member {
    const Sweep* sweep;
    int result;
    Pace pace;
  };

  /// A buffer that the loop writes.
  struct Stream {
    std::vector<size_t> writers;
    int axis = -1;
    int64_t held_rows = 0;  ///< That its readers so far need at once.
    bool carried = false;   ///< Some row is read in a later trip than it is written.
  };

  /// Kernels take about `height` rows at a time.
  BandLoop(const Sweep& first, int result, int64_t height);

  /// Adds the next kernel, unless none of its sweeps keeps pace with the loop.
  bool add(const std::vector<Sweep>& sweeps, int result);

  const std::vector<Member>& members() const { return members_; }
  const std::map<int, Stream>& streams() const { return streams_; }
  /// From the first in which a kernel has work to the last.
  Interval trips() const;
  /// A buffer that nothing outside the loop uses, cut down to the rows that are needed at once.
  Buffer narrowed(int id, const Program& program) const;

 private:
  /// The rows of an operand that a kernel must wait for.
  struct Supply {
    Pace pace;
    RowReach reach;
  };

  std::vector<Supply> supplies(const Sweep& sweep) const;
  std::optional<Pace> keep_up(const std::vector<Supply>& supplies) const;
  void admit(const Member& member);

  int64_t height_;
  std::vector<Member> members_;
  std::map<int, Stream> streams_;
  /// For operands from outside, the axis and pace at which their first reader goes through them.
  std::map<int, std::pair<int, Pace>> outside_;
};

/// A loop, and the step of its first kernel.
struct PlacedLoop {
  int first;
  BandLoop loop;
};

/// The program with these loops, which must be in order and apart.
Program with_loops(Program program, const std::vector<PlacedLoop>& loops);
/// As `admit_rewrite`.
bool admit_loop(const PlacedLoop& placed, const Program& program);

/// The axis to have innermost in a buffer that is taken in bands of `rows`. With none, given as -1, the wrap is in the
/// innermost loop, and little runs in vectors.
int inner_axis_beside(const Buffer& buffer, int rows);

/// Whether only the steps in `span` use the buffer.
bool is_private(int id, Interval span, const std::vector<std::optional<Interval>>& lives, const Program& program);

}  // namespace ingot
