// Plans for random lifetimes, checked by running the program on an arena whose bytes remember who wrote them.
#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "passes/passes.h"

namespace ingot {
namespace {

using Kind = Step::Kind;

/// Each kernel reads up to three of the buffers in sight, and fills a new one.
class RandomProgram {
 public:
  explicit RandomProgram(unsigned seed) : random_(seed) { fill_region({}, 0); }

  Program program;

 private:
  int call(const std::vector<int>& in_sight) {
    constexpr std::array kTypes = {DType::U8, DType::I16, DType::F32, DType::I64};
    Step step;
    for (size_t reads = in_sight.empty() ? 0 : random_() % 4; reads > 0; --reads)
      step.kernel.add({.kind = Term::Kind::Load, .buffer = in_sight[random_() % in_sight.size()]});
    const DType dtype = kTypes[random_() % kTypes.size()];
    const size_t most = random_() % 2 == 0 ? 4 : 80;
    const int result = program.add_buffer({.type = {dtype, {static_cast<int64_t>(1 + random_() % most)}}});
    step.kernel.add({.kind = Term::Kind::Store, .buffer = result});
    program.steps.push_back(step);
    return result;
  }

  /// Gives the last buffer that it fills.
  int fill_region(std::vector<int> in_sight, int depth) {
    for (size_t count = random_() % (depth == 0 ? 12 : 4); count > 0; --count) {
      const size_t choice = depth < 2 && !in_sight.empty() ? random_() % 8 : 7;
      if (choice == 0) {
        program.steps.push_back({.kind = Kind::Loop, .trips = 3});
        in_sight.push_back(fill_region(in_sight, depth + 1));
      } else if (choice == 1) {
        program.steps.push_back({.kind = Kind::If, .buffer = in_sight[random_() % in_sight.size()]});
        fill_region(in_sight, depth + 1);
        program.steps.push_back({.kind = Kind::Else});
        fill_region(in_sight, depth + 1);
      } else {
        in_sight.push_back(call(in_sight));
      }
      if (choice <= 1) program.steps.push_back({.kind = Kind::End});
    }
    return call(in_sight);
  }

  std::mt19937 random_;
};

/// Takes both arms of each branch, one after the other. Neither reads what the other wrote.
class Rehearsal {
 public:
  explicit Rehearsal(const Program& program) : program_(program), writers_(program.arena_bytes, -1) { run(0); }

  bool is_sound = true;

 private:
  std::span<int> bytes_of(int id) {
    const Buffer& buffer = program_.buffers[id];
    require(buffer.offset >= 0 && buffer.offset + buffer.bytes() <= program_.arena_bytes, "it leaves the arena");
    require(buffer.offset % size_of(buffer.type.dtype) == 0, "it is not aligned");
    return std::span(writers_).subspan(buffer.offset, buffer.bytes());
  }

  void read(int id) {
    if (id >= 0) is_sound &= std::ranges::count(bytes_of(id), id) == std::ssize(bytes_of(id));
  }

  /// Up to the end of the region, which it gives.
  size_t run(size_t now) {
    for (; now < program_.steps.size() && program_.steps[now].kind != Kind::End; ++now) {
      const Step& step = program_.steps[now];
      read(step.buffer);
      if (step.kind == Kind::Loop) run(now + 1);
      if (step.kind == Kind::Loop || step.kind == Kind::If) now = run(now + 1);
      if (step.kind != Kind::Call) continue;
      // The last element is read after the first is written.
      std::ranges::fill(bytes_of(step.kernel.store().buffer), step.kernel.store().buffer);
      for (const Term& term : step.kernel.terms) read(term.buffer);
    }
    return now;
  }

  const Program& program_;
  std::vector<int> writers_;
};

Program planned(unsigned seed) {
  Program program = RandomProgram(seed).program;
  plan_arena(program, {.target = target_named(seed % 2 == 0 ? "cortex-m4" : "avx2")});
  return program;
}

TEST(PlanProperties, NoByteIsLostBeforeItsLastRead) {
  for (unsigned seed = 0; seed < 100; ++seed) {
    const Program program = planned(seed);
    ASSERT_TRUE(Rehearsal(program).is_sound) << seed;
    ASSERT_GE(program.arena_bytes, arena_lower_bound(program)) << seed;
  }
}

TEST(PlanProperties, TheValidatorRefusesEachPlanThatLosesOne) {
  int losses = 0;
  for (unsigned seed = 0; seed < 30; ++seed) {
    const Program sound = planned(seed);
    ASSERT_NO_THROW(validate_plan(sound)) << seed;
    for (size_t moved = 0; moved < sound.buffers.size(); ++moved) {
      Program program = sound;
      program.buffers[moved].offset = 0;
      if (Rehearsal(program).is_sound) continue;
      ++losses;
      ASSERT_THROW(validate_plan(program), Error) << seed << ", buffer " << moved;
    }
  }
  EXPECT_GT(losses, 100);
}

}  // namespace
}  // namespace ingot
