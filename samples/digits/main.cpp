// Classifies handwritten digits with the code that `ingot compile model.onnx --name digits` emits.

#include <algorithm>
#include <cstdio>
#include <vector>

#include "digits.h"
#include "images.h"

namespace {

constexpr size_t kDrawn = 4;
constexpr double kLeastAccuracy = 0.95;

struct Classified : Sample {
  int guess = 0;
  float confidence = 0;
};

bool classify(Classified& sample) {
  alignas(DIGITS_ARENA_ALIGNMENT) unsigned char arena[DIGITS_ARENA_BYTES];
  float probabilities[kClasses];
  if (digits_run(arena, sample.image, probabilities) != DIGITS_OK) return false;
  const float* best = std::max_element(probabilities, probabilities + kClasses);
  sample.guess = static_cast<int>(best - probabilities);
  sample.confidence = *best;
  return true;
}

void draw_side_by_side(const std::vector<Classified>& samples) {
  for (int row = 0; row < kSide; ++row) {
    for (const Classified& sample : samples) {
      for (int column = 0; column < kSide; ++column) {
        const char shade = " .+#@"[std::clamp(static_cast<int>(sample.image[row * kSide + column]) / 4, 0, 4)];
        std::printf("%c%c", shade, shade);
      }
      std::printf("   ");
    }
    std::printf("\n");
  }
  for (const Classified& sample : samples)
    std::printf("   %d (%5.1f%%)      ", sample.guess, 100.0 * sample.confidence);
  std::printf("\n\n");
}

}  // namespace

int main(int argc, char** argv) {
  std::vector<Classified> samples;
  for (const Sample& sample : argc == 2 ? read_samples(argv[1]) : std::vector<Sample>()) samples.push_back({sample});
  if (samples.size() < kDrawn) {
    std::fprintf(stderr, "usage: digits held_out.txt\n");
    return 2;
  }
  size_t right = 0;
  for (Classified& sample : samples) {
    if (!classify(sample)) return 1;
    right += sample.guess == sample.label;
  }
  draw_side_by_side({samples.begin(), samples.begin() + kDrawn});
  std::printf("%zu of %zu held-out digits are classified correctly.\n", right, samples.size());
  return static_cast<double>(right) >= kLeastAccuracy * static_cast<double>(samples.size()) ? 0 : 1;
}
