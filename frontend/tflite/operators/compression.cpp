// TFLite Micro's DECODE, which expands compressed weights. Here that happens at compile time.
#include <cstring>

#include "frontend/tflite/operator_table.h"

namespace ingot::frontend::tflite {
namespace {

/// The first bit is a byte's highest.
struct Bits {
  llvm::StringRef bytes;
  size_t position = 0;

  /// A decoder may look a little past the last code.
  uint32_t take(size_t count) {
    require(position < 8 * bytes.size(), "its compressed data is cut short");
    uint32_t bits = 0;
    for (const size_t end = position + count; position < end; ++position)
      bits =
          bits << 1 | (position / 8 < bytes.size() ? (bytes.bytes_begin()[position / 8] >> (7 - position % 8)) & 1 : 0);
    return bits;
  }
};

class Expander {
 public:
  /// `extra` is a header of 16 bytes, and then a table.
  Expander(llvm::StringRef packed, llvm::StringRef extra, const TensorDef& output)
      : bits_{packed},
        header_(extra.bytes_begin()),
        table_(extra.substr(kHeaderBytes)),
        output_(output),
        result_(output.dtype, output.shape) {
    require(extra.size() >= kHeaderBytes && header_[1] == 1 && header_[4] == 1, "its header is not of version 1");
  }

  Tensor run() {
    const int64_t size = size_of(output_.dtype);
    for (int64_t k = 0; k < result_.size(); ++k) std::memcpy(result_.mutable_data() + k * size, next(k).data(), size);
    return result_;
  }

 private:
  static constexpr size_t kHeaderBytes = 16;

  Tensor next(int64_t position) {
    const auto inner = [&] {
      return max_elements({output_.shape.begin() + output_.scaled_axis + 1, output_.shape.end()});
    };
    const size_t channel = output_.scales.size() > 1 ? position / inner() % output_.scales.size() : 0;
    switch (header_[0]) {
      case 0: return entry(output_.dtype, channel * header_[6] + bits_.take(header_[5] & 7));
      case 1: return Tensor::scalar(output_.dtype, huffman());
      case 2:
        if (bits_.take(1) != 0) return entry(output_.dtype, kept_++);
        return Tensor::scalar(output_.dtype,
                              output_.is_quantized() ? static_cast<double>(output_.zero_points[channel]) : 0);
      default: fail("its kind of compression, number ", int{header_[0]}, ", is not supported");
    }
  }

  Tensor entry(DType dtype, size_t index) const {
    const size_t size = size_of(dtype);
    require((index + 1) * size <= table_.size(), "its table is cut short");
    return Tensor::from_bytes(dtype, {}, table_.substr(index * size, size));
  }

  /// An entry is a flag for a symbol, four bits of a count, and then the symbol or the distance to the next table.
  int huffman() {
    const bool wide = (header_[5] & 1) != 0;
    const int field = wide ? 27 : 11;
    size_t width = (header_[5] >> 4) + 1;
    for (size_t place = 0;;) {
      place += bits_.take(width);
      const int64_t word = entry(wide ? DType::U32 : DType::U16, place).as_int();
      const size_t count = (word >> field) & 15;
      if ((word >> (field + 4)) != 0) {
        bits_.position -= width - std::min(width, count);
        return output_.dtype == DType::I8 ? static_cast<int8_t>(word) : static_cast<int16_t>(word);
      }
      place += word & ((1 << field) - 1);
      width = count + 1;
    }
  }

  Bits bits_;
  const uint8_t* header_;
  llvm::StringRef table_;
  const TensorDef& output_;
  Tensor result_;
  size_t kept_ = 0;  // How many weights that were not pruned have been read.
};

Results decode(const Call& call) {
  Arrays results;
  for (size_t k = 0; k < call.op.outputs.size(); ++k) {
    const Tensor packed = call.constant(2 * k), extra = call.constant(2 * k + 1);
    require(max_elements(to_shape(call.output(k).shape)) <= 8 * std::ssize(packed.bytes()),
            "its compressed data is cut short");
    results.push_back(call.array(Expander(packed.bytes(), extra.bytes(), call.output(k)).run()));
  }
  return results;
}

}  // namespace

Operators compression_operators() { return {{"TFLM_DECODE", decode}}; }

}  // namespace ingot::frontend::tflite
