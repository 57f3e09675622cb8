// Watches an accelerometer and names the gestures in it. Nothing here uses floating point at run time.
#include <stdalign.h>
#include <stdbool.h>
#include <string.h>

#include "board.h"
#include "gestures.h"
#include "gestures_self_test.h"
#include "recording.h"

static const char* const kNames[GESTURES_OUT_SCORES_ELEMENTS] = {"rest", "circle", "shake", "flip", "knock"};

enum {
  kRest = 0,
  kWindow = GESTURES_IN_ACCELERATION_ELEMENTS / 3,
  kHop = 4,       // Samples between two runs of the model.
  kAgreeing = 2,  // Runs in a row that must see a gesture.
};

// The compiler works these out from the model's own scales.
static const int32_t kStepsPerCountQ12 = (int32_t)(4096 / (kCountsPerG * GESTURES_IN_ACCELERATION_SCALE) + 0.5f);
static const int32_t kConfident = (int32_t)(0.8f / GESTURES_OUT_SCORES_SCALE) + GESTURES_OUT_SCORES_ZERO_POINT;

static int8_t window[kWindow][3];

static int8_t quantize(int8_t counts) {
  const int32_t value = ((counts * kStepsPerCountQ12 + 2048) >> 12) + GESTURES_IN_ACCELERATION_ZERO_POINT;
  return (int8_t)(value < INT8_MIN ? INT8_MIN : value > INT8_MAX ? INT8_MAX : value);
}

static void add_sample(const int8_t counts[3]) {
  memmove(window, window + 1, sizeof window - sizeof window[0]);
  for (int axis = 0; axis < 3; ++axis) window[kWindow - 1][axis] = quantize(counts[axis]);
}

static int classify(void) {
  int8_t scores[GESTURES_OUT_SCORES_ELEMENTS];
  if (gestures_run(gestures_arena, &window[0][0], scores) != GESTURES_OK) return kRest;
  for (int gesture = 0; gesture < GESTURES_OUT_SCORES_ELEMENTS; ++gesture) {
    if (scores[gesture] >= kConfident) return gesture;
  }
  return kRest;
}

// A gesture stays in the window for a while, and is reported once.
static int detect(const int8_t counts[3]) {
  static int wait = kWindow, last = kRest, agreeing = 0;
  add_sample(counts);
  if (--wait > 0) return kRest;
  const int gesture = classify();
  agreeing = gesture == last ? agreeing + 1 : 1;
  const bool found = gesture != kRest && agreeing >= kAgreeing;
  last = found ? kRest : gesture;
  wait = found ? kWindow : kHop;
  return found ? gesture : kRest;
}

static void report(int sample, int gesture) {
  const int tenths = sample * 10 / kSamplesPerSecond;
  char time[] = " 0.0 s  ";
  if (tenths >= 100) time[0] = (char)('0' + tenths / 100 % 10);
  time[1] = (char)('0' + tenths / 10 % 10);
  time[3] = (char)('0' + tenths % 10);
  print(time);
  print(kNames[gesture]);
  print("\n");
}

int main(void) {
  alignas(GESTURES_ARENA_ALIGNMENT) static unsigned char memory[GESTURES_SELF_TEST_BYTES];
  const bool healthy = gestures_self_test(memory) == GESTURES_OK;
  print(healthy ? "The self-test passed.\n" : "The self-test failed.\n");

  int found = 0, right = 0;
  for (int sample = 0; sample < kRecordingLength; ++sample) {
    const int gesture = detect(kRecording[sample]);
    if (gesture == kRest) continue;
    report(sample, gesture);
    right += found < kPerformedCount && gesture == kPerformed[found];
    ++found;
  }
  const bool all_right = right == kPerformedCount && found == right;
  print(all_right ? "Those are the gestures in the recording.\n" : "The recording has other gestures.\n");
  return healthy && all_right ? 0 : 1;
}
