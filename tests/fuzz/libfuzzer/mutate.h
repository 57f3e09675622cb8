// Changes that keep a file's form, so that it gets past the parser and the checksums.
#pragma once

#include <random>
#include <string>

namespace ingot::fuzz {

class Mutator {
 public:
  explicit Mutator(unsigned seed) : random_(seed) {}

  /// A zip archive, text, a TFLite model or a protocol buffer, whichever it is.
  std::string file(const std::string& bytes);
  /// With a line or a field of `other`.
  std::string crossed(const std::string& bytes, const std::string& other);

 private:
  size_t below(size_t count) { return count == 0 ? 0 : random_() % count; }
  int64_t integer();
  float real();
  std::string archive(const std::string& bytes);
  std::string text(std::string bytes);
  std::string flat_buffer(const std::string& bytes);
  std::string message(const std::string& bytes);
  std::string numbers(std::string bytes);
  std::string crossed_message(const std::string& bytes, const std::string& other);

  std::mt19937_64 random_;
};

}  // namespace ingot::fuzz
