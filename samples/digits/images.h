// Reads held_out.txt.
#pragma once

#include <fstream>
#include <vector>

constexpr int kSide = 8;
constexpr int kClasses = 10;

struct Sample {
  int label = 0;
  float image[kSide * kSide] = {};
};

/// Each line holds a label, then the pixels from 0 to 16.
inline std::vector<Sample> read_samples(const char* path) {
  std::ifstream file(path);
  std::vector<Sample> samples;
  for (Sample sample; file >> sample.label;) {
    for (float& pixel : sample.image) file >> pixel;
    if (file && sample.label >= 0 && sample.label < kClasses) samples.push_back(sample);
  }
  return samples;
}
