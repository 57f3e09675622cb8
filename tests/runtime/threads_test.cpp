#include "runtime-min/threads.h"

#include <gmock/gmock.h>

#include <numeric>

#include "runtime-min/pool.h"

namespace ingot::rt {
namespace {

struct Parallel {
  void (*run)(void* context, Task task, void* data, int count);
  void* context;
};

Parallel parallel_for(Pool& pool) {
  return {[](void* own, Task task, void* data, int count) { static_cast<Pool*>(own)->run(task, data, count); }, &pool};
}

void expect_each_point_once(const Parallel* parallel, Index points, Index grain) {
  std::vector<int> visits(points);
  EXPECT_TRUE(share<4>(parallel, points, grain, [&](Index first, Index end) {
    for (; first < end; ++first) ++visits[first];
  }));
  EXPECT_THAT(visits, testing::Each(1));
}

TEST(Share, VisitsEachPointOnceWithAnyPool) {
  expect_each_point_once(nullptr, 1000, 1);
  for (const int threads : {-1, 0, 1, 2, 3, 4, 9}) {
    Pool pool(threads);
    const Parallel parallel = parallel_for(pool);
    for (const Index points : {0, 1, 2, 3, 5, 127, 1000}) {
      for (const Index grain : {1, 2, 100}) expect_each_point_once(&parallel, points, grain);
    }
  }
}

TEST(Share, ReportsAFailureInAnyPart) {
  Pool pool(3);
  const Parallel parallel = parallel_for(pool);
  for (const Index bad : {0, 50, 99})
    EXPECT_FALSE(share<4>(&parallel, 100, 1, [&](Index first, Index end) { return bad < first || bad >= end; }));
}

TEST(Share, GivesAnotherThreadTheCallersFloatModeAndThenItsOwnBack) {
  const Parallel elsewhere = {[](void*, Task task, void* data, int count) {
                                std::thread([=] {
                                  const FloatMode::Mode own = FloatMode::get() & ~FloatMode::kFlush;
                                  FloatMode::set(own);
                                  Job{task, data, 0, 1, count}.run();
                                  EXPECT_EQ(FloatMode::get(), own);
                                }).join();
                              },
                              nullptr};
  const auto flushes = [](Index, Index) { return (FloatMode::get() & FloatMode::kFlush) == FloatMode::kFlush; };
  EXPECT_EQ(with_subnormals_flushed([&] { return share<2>(&elsewhere, 10, 1, flushes); }), 1);
}

TEST(Pool, WakesItsWorkersAfterTheySleep) {
  Pool pool(2);
  for (int round = 0; round < 3; ++round) {
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
    // Neither task ends until both have begun.
    std::atomic<int> begun = 0;
    const Task meet = [](void* data, int) {
      auto& count = *static_cast<std::atomic<int>*>(data);
      for (++count; count < 2;) std::this_thread::yield();
    };
    pool.run(meet, &begun, 2);
    EXPECT_EQ(begun, 2);
  }
}

TEST(Pool, ServesSeveralCallersAtOnce) {
  Pool pool(2);
  const Parallel parallel = parallel_for(pool);
  const auto call = [&] {
    for (int round = 0; round < 200; ++round) expect_each_point_once(&parallel, 64, 1);
  };
  const std::jthread a(call), b(call);
}

TEST(RollPart, MakesUpTheWholeRoll) {
  std::array<Byte, 60> from, whole, parts;
  std::iota(from.begin(), from.end(), 0);
  roll<60>(whole.data(), from.data(), {17});
  for (const Index first : {0, 20, 40}) roll_part<60>(parts.data(), from.data(), {17}, first, first + 20);
  EXPECT_EQ(parts, whole);
  roll<6, 10>(whole.data(), from.data(), {4, 3});
  for (const Index first : {0, 3}) roll_part<6, 10>(parts.data(), from.data(), {4, 3}, first, first + 3);
  EXPECT_EQ(parts, whole);
  roll<6, 10>(whole.data(), from.data(), {0, 3});
  for (const Index first : {0, 3}) roll_part_in_place<6, 10>(from.data(), {0, 3}, first, first + 3);
  EXPECT_EQ(from, whole);
}

}  // namespace
}  // namespace ingot::rt
