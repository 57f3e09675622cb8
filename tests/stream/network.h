// Builds networks over [batch, channels, time] layer by layer, and compares their streamed and offline results.
#pragma once

#include <random>

#include "tests/frontend/onnx_builder.h"

namespace ingot::test {

struct Layer {
  std::string name;
  int64_t channels = 1;
};

struct Taps {
  int64_t size = 1, stride = 1, dilation = 1, before = 0, after = 0, groups = 1;
};

/// Its input is `x`. Each node is named after its operator and its number: `Conv1`.
class Network : public OnnxGraph {
 public:
  explicit Network(const Texts& sizes = {"1", "2", "T"}, unsigned seed = 0);

  Tensor noise(const Ints& shape);
  /// Gives the name of the result.
  std::string add(const std::string& op, const Texts& inputs, const Attrs& attrs = {});
  std::string constant(const Tensor& value);
  Layer apply(const std::string& op, const Layer& in, const Texts& others = {}, const Attrs& attrs = {});

  Layer conv(const Layer& in, int64_t channels, const Taps& taps);
  Layer conv_transposed(const Layer& in, int64_t channels, const Taps& taps);
  Layer pool(const std::string& op, const Layer& in, const Taps& taps);
  Layer pad(const Layer& in, int64_t before, int64_t after, const char* mode = "constant", double fill = 0);
  Layer slice(const Layer& in, int64_t start, int64_t end, int64_t step = 1);
  /// To the length of `other`, from its end or else its middle.
  Layer crop(const Layer& in, const Layer& other, bool centred);
  Layer resize(const Layer& in, double scale, const char* mode);
  Layer reshape(const Layer& in, const Ints& shape);
  Layer transpose(const Layer& in, const Ints& order);
  /// The outputs of all steps of an RNN, GRU or LSTM. Its last hidden state is called `last`.
  Layer recurrent(const std::string& op, const Layer& in, int64_t units, const std::string& initial = "",
                  const char* direction = "forward");
  std::string length_of(const Layer& in);
  /// The file of a model with these outputs.
  std::string giving(const std::vector<Layer>& results) const;

  const Layer x;
  std::string last;

 private:
  std::mt19937 random_;
  int count_ = 0;
};

/// Expects whole signals to give what `offline` gives, as far as they settle it. Gives the model of one step.
Model expect_streams(const std::string& bytes, const Tensors& signals, ReadOptions options, const Tensors& offline);
/// Streams along `T`, against the model itself. Gives the delay of the first output.
int64_t streamed_delay(const std::string& bytes, const Tensors& signals, int64_t hop);

}  // namespace ingot::test
