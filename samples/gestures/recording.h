// Stands in for an accelerometer.
#pragma once

#include <stdint.h>

enum { kSamplesPerSecond = 50, kCountsPerG = 32 };

/// Counts along x, y and z.
extern const int8_t kRecording[][3];
extern const int kRecordingLength;

/// The gestures that are in the recording, in order.
extern const uint8_t kPerformed[];
extern const int kPerformedCount;
