// Adapts the digit classifier to a scanner whose images lie one pixel too far left, with the code of
//
//   ingot compile model.onnx --name tuned --grad 'hidden_*' --grad 'output_*'

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <vector>

#include "images.h"
#include "tuned.h"

namespace {

constexpr int kEpochs = 10;
constexpr float kLearningRate = 0.02F;
constexpr float kLeastProbability = 1e-30F;

struct Weights {
  float hidden_weight[TUNED_WEIGHT_HIDDEN_WEIGHT_ELEMENTS], hidden_bias[TUNED_WEIGHT_HIDDEN_BIAS_ELEMENTS];
  float output_weight[TUNED_WEIGHT_OUTPUT_WEIGHT_ELEMENTS], output_bias[TUNED_WEIGHT_OUTPUT_BIAS_ELEMENTS];
};

struct Score {
  double loss = 0, accuracy = 0;
};

alignas(TUNED_ARENA_ALIGNMENT) unsigned char arena[TUNED_ARENA_BYTES];

void check(int status) {
  if (status != TUNED_OK) std::abort();
}

void predict(const Weights& w, const Sample& sample, float* probabilities) {
  check(tuned_run(arena, sample.image, w.hidden_weight, w.hidden_bias, w.output_weight, w.output_bias, probabilities));
}

template <size_t N>
void descend(float (&weights)[N], const float (&gradient)[N]) {
  for (size_t k = 0; k < N; ++k) weights[k] -= kLearningRate * gradient[k];
}

/// One step of gradient descent on the loss -log(probabilities[label]).
void learn(Weights& w, const Sample& sample) {
  float probabilities[kClasses], slope[kClasses] = {};
  predict(w, sample, probabilities);
  slope[sample.label] = -1 / std::max(probabilities[sample.label], kLeastProbability);
  Weights g;
  check(tuned_backward(arena, sample.image, w.hidden_weight, w.hidden_bias, w.output_weight, w.output_bias, slope,
                       g.hidden_weight, g.hidden_bias, g.output_weight, g.output_bias));
  descend(w.hidden_weight, g.hidden_weight);
  descend(w.hidden_bias, g.hidden_bias);
  descend(w.output_weight, g.output_weight);
  descend(w.output_bias, g.output_bias);
}

Score score(const Weights& w, const std::vector<Sample>& samples) {
  Score sum;
  for (const Sample& sample : samples) {
    float probabilities[kClasses];
    predict(w, sample, probabilities);
    sum.loss -= std::log(std::max(probabilities[sample.label], kLeastProbability));
    sum.accuracy += std::max_element(probabilities, probabilities + kClasses) - probabilities == sample.label;
  }
  const auto count = static_cast<double>(samples.size());
  return {sum.loss / count, sum.accuracy / count};
}

void shift_left(Sample& sample) {
  for (float* row = sample.image; row < std::end(sample.image); row += kSide) *std::copy(row + 1, row + kSide, row) = 0;
}

}  // namespace

int main(int argc, char** argv) {
  std::vector<Sample> samples = argc == 2 ? read_samples(argv[1]) : std::vector<Sample>();
  if (samples.size() < 2) {
    std::fprintf(stderr, "usage: fine_tune held_out.txt\n");
    return 2;
  }
  std::for_each(samples.begin(), samples.end(), shift_left);
  const auto middle = samples.begin() + static_cast<std::ptrdiff_t>(samples.size() / 2);
  const std::vector<Sample> training(samples.begin(), middle), held_out(middle, samples.end());

  Weights w;
  tuned_initial_weights(w.hidden_weight, w.hidden_bias, w.output_weight, w.output_bias);
  const double first_loss = score(w, training).loss, first_accuracy = score(w, held_out).accuracy;
  std::printf("Learning from %zu shifted images, and testing on %zu others.\n\n", training.size(), held_out.size());
  std::printf("Epoch  Training loss  Held-out accuracy\n");
  for (int epoch = 0;; ++epoch) {
    const double loss = score(w, training).loss, accuracy = score(w, held_out).accuracy;
    std::printf("%5d  %13.3f  %16.0f%%\n", epoch, loss, 100 * accuracy);
    if (epoch == kEpochs) return loss < first_loss && accuracy > first_accuracy ? 0 : 1;
    for (const Sample& sample : training) learn(w, sample);
  }
}
