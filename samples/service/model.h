// The compiled model, for any number of threads, with weights that can change while they run.
#pragma once

#include <array>
#include <fstream>
#include <memory>
#include <mutex>
#include <stdexcept>
#include <string>

#include "classifier.h"

using Image = std::array<float, CLASSIFIER_IN_IMAGE_ELEMENTS>;
using Probabilities = std::array<float, CLASSIFIER_OUT_PROBABILITIES_ELEMENTS>;

class Model {
 public:
  /// If it throws, the earlier weights stay. Calls in progress finish with those in any case.
  void load(const std::string& path) {
    std::ifstream file(path, std::ios::binary);
    if (!file) throw std::runtime_error("cannot read " + path);
    auto fresh = std::make_shared<Weights>();
    file.read(fresh->bytes, sizeof fresh->bytes);
    const int status = classifier_load(&fresh->loaded, fresh->bytes, static_cast<size_t>(file.gcount()));
    if (status == CLASSIFIER_WEIGHTS_FOR_OTHER_CODE) throw std::runtime_error(path + " is for another model");
    if (status != CLASSIFIER_OK) throw std::runtime_error(path + " is damaged, or is no weights file");
    const std::lock_guard lock(mutex_);
    weights_ = std::move(fresh);
  }

  Probabilities classify(const Image& image) const {
    // One arena for each worker, so calls neither allocate nor wait for each other.
    alignas(CLASSIFIER_ARENA_ALIGNMENT) thread_local unsigned char arena[CLASSIFIER_ARENA_BYTES];
    const std::shared_ptr<const Weights> weights = current();
    Probabilities probabilities;
    if (classifier_run(weights->loaded, arena, image.data(), probabilities.data()) != CLASSIFIER_OK)
      throw std::runtime_error("the model failed");
    return probabilities;
  }

 private:
  // A copy rather than a mapping, so the file may be overwritten. The spare byte shows one that is too long.
  struct Weights {
    alignas(CLASSIFIER_ARENA_ALIGNMENT) char bytes[CLASSIFIER_WEIGHT_FILE_BYTES + 1];
    const classifier_weights* loaded;
  };

  std::shared_ptr<const Weights> current() const {
    const std::lock_guard lock(mutex_);
    return weights_;
  }

  mutable std::mutex mutex_;
  std::shared_ptr<const Weights> weights_;
};
