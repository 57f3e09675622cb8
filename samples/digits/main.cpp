// Classifies handwritten digits with the code that `ingot compile model.onnx --name digits` emits.

#include <algorithm>
#include <cstdio>
#include <fstream>
#include <vector>

#include "digits.h"

namespace {

constexpr int kSide = 8;
constexpr int kClasses = 10;
constexpr size_t kDrawn = 4;
constexpr double kLeastAccuracy = 0.95;

struct Sample {
  int label = 0;
  float image[kSide * kSide] = {};
  int guess = 0;
  float confidence = 0;
};

/// Each line holds a label, then the pixels from 0 to 16.
std::vector<Sample> read_samples(const char* path) {
  std::ifstream file(path);
  std::vector<Sample> samples;
  for (Sample sample; file >> sample.label;) {
    for (float& pixel : sample.image) file >> pixel;
    if (file) samples.push_back(sample);
  }
  return samples;
}

bool classify(Sample& sample) {
  alignas(DIGITS_ARENA_ALIGNMENT) unsigned char arena[DIGITS_ARENA_BYTES];
  float probabilities[kClasses];
  if (digits_run(arena, sample.image, probabilities) != DIGITS_OK) return false;
  const float* best = std::max_element(probabilities, probabilities + kClasses);
  sample.guess = static_cast<int>(best - probabilities);
  sample.confidence = *best;
  return true;
}

void draw_side_by_side(const std::vector<Sample>& samples) {
  for (int row = 0; row < kSide; ++row) {
    for (const Sample& sample : samples) {
      for (int column = 0; column < kSide; ++column) {
        const char shade = " .+#@"[std::clamp(static_cast<int>(sample.image[row * kSide + column]) / 4, 0, 4)];
        std::printf("%c%c", shade, shade);
      }
      std::printf("   ");
    }
    std::printf("\n");
  }
  for (const Sample& sample : samples) std::printf("   %d (%5.1f%%)      ", sample.guess, 100.0 * sample.confidence);
  std::printf("\n\n");
}

}  // namespace

int main(int argc, char** argv) {
  std::vector<Sample> samples = argc == 2 ? read_samples(argv[1]) : std::vector<Sample>();
  if (samples.size() < kDrawn) {
    std::fprintf(stderr, "usage: digits held_out.txt\n");
    return 2;
  }
  size_t right = 0;
  for (Sample& sample : samples) {
    if (!classify(sample)) return 1;
    right += sample.guess == sample.label;
  }
  draw_side_by_side({samples.begin(), samples.begin() + kDrawn});
  std::printf("%zu of %zu held-out digits are classified correctly.\n", right, samples.size());
  return static_cast<double>(right) >= kLeastAccuracy * static_cast<double>(samples.size()) ? 0 : 1;
}
