// Codes of a few bits, packed into words or into GGUF's quantized blocks.
#include <llvm/Support/MathExtras.h>

#include <bit>

#include "frontend/onnx/operator_table.h"
#include "frontend/ops/rearrange.h"
#include "frontend/ops/size_checks.h"

namespace ingot::frontend {
namespace {

using enum ScalarOp;

/// Groups of digits, each stored as one number of `bits` bits.
struct Code {
  explicit Code(NodeContext& node) {
    const std::optional<int64_t> plain = node.attribute<int64_t>("bits");
    require(!plain || (*plain >= 1 && *plain <= 8), "attribute 'bits' must be from 1 to 8");
    radix = plain ? int64_t{1} << *plain : node.integer("radix");
    const int64_t digits = plain ? 1 : node.integer("group_size");
    require(radix >= 2 && radix <= 256 && digits > 0, "the radix or the group's size is out of range");
    int64_t place = 1;
    while (std::ssize(places) < digits) {
      places.push_back(place);
      require(llvm::MulOverflow(places.back(), radix, place) == 0, "a group does not fit 63 bits");
    }
    bits = std::bit_width(static_cast<uint64_t>(place - 1));
  }

  int64_t radix = 0;
  Ints places;  ///< The value of each digit.
  int64_t bits = 0;
};

Ints powers_of_two(int64_t count) {
  Ints powers;
  for (int64_t k = 0; k < count; ++k) powers.push_back(int64_t{1} << k);
  return powers;
}

// These work along the last axis, on i64.

/// One number for each run of digits. Those missing from the last run are zero.
Array join_digits(const Array& x, const Ints& places) {
  const int axis = x.rank() - 1;
  const IndexExpr count = ceil_div(x.size(axis), std::ssize(places));
  const Shape none(x.rank());
  const Array runs = pad(x, none, replaced(none, axis, count * std::ssize(places) - x.size(axis)))
                         .reshape(joined({part(x.shape(), 0, axis), {count, std::ssize(places)}}));
  return (runs * x.with(x.builder().constant(Tensor::of_ints(places)))).sum({axis + 1}, /*keep_axes=*/false);
}

/// The first `count` digits of all the numbers.
Array split_digits(const Array& x, const Ints& places, int64_t radix, const IndexExpr& count) {
  const Array shifted = x.unsqueeze(x.rank()) / x.with(x.builder().constant(Tensor::of_ints(places)));
  const Array digits = combine(Rem, shifted, static_cast<double>(radix));
  return digits.reshape(replaced(x.shape(), -1, x.size(-1) * std::ssize(places))).slice(x.rank() - 1, 0, count);
}

int64_t word_bits(DType dtype) {
  require(dtype == DType::U8 || dtype == DType::U32, "the words are of type ", dtype, ", but must be u8 or u32");
  return 8 * size_of(dtype);
}

Array pack(NodeContext& node) {
  const Array x = node.input(0);
  const int axis = node.axis(x.rank(), -1);
  const DType word = node.dtype("output_type", DType::U8);
  const Code code(node);
  const Array groups = join_digits(x.move_axis(axis, x.rank() - 1).cast(DType::I64), code.places);
  const Array bits = split_digits(groups, powers_of_two(code.bits), 2, groups.size(-1) * code.bits);
  return join_digits(bits, powers_of_two(word_bits(word))).cast(word).move_axis(x.rank() - 1, axis);
}

Array unpack(NodeContext& node) {
  const Array x = node.input(0);
  const int axis = node.axis(x.rank(), -1);
  const IndexExpr count = node.index_input(1);
  const Code code(node);
  const IndexExpr length = ceil_div(count, std::ssize(code.places)) * code.bits;
  require(check_at_most(node.builder(), 0, count) &&
              check_equal(node.builder(), ceil_div(length, word_bits(x.dtype())), x.size(axis)),
          *x.value(), " does not hold ", count, " codes");
  const Array words = x.move_axis(axis, x.rank() - 1).cast(DType::I64);
  const Array bits = split_digits(words, powers_of_two(word_bits(x.dtype())), 2, length);
  const Array codes = split_digits(join_digits(bits, powers_of_two(code.bits)), code.places, code.radix, count);
  return codes.cast(DType::U8).move_axis(x.rank() - 1, axis);
}

/// Reads the fields of every block at once, for each element `j` of a block.
class Blocks {
 public:
  Blocks(const Array& bytes, int64_t elements) : bytes_(bytes), shape_{bytes.size(0), elements} {}

  IndexExpr j() const { return axes_of(shape_)[1]; }
  Array bits(const IndexExpr& offset, const IndexExpr& shift, int width) const {
    const Array shifted = combine(ShiftRight, byte(offset), bytes_.iota(DType::U8, {1, shape_[1]}, shift));
    return combine(And, shifted, (1 << width) - 1).cast(DType::F32);
  }
  /// In runs of `run` bytes, which hold first the lowest `width` bits of each, then the next.
  Array codes(int64_t offset, int64_t run, int width) const {
    const int64_t per_byte = 8 / width;
    return bits(offset + floor_div(j(), run * per_byte) * run + mod(j(), run),
                mod(floor_div(j(), run), per_byte) * width, width);
  }
  Array signed_byte(const IndexExpr& offset) const { return byte(offset).cast(DType::I8).cast(DType::F32); }
  Array half(int64_t offset) const {
    const Array word = byte(offset).cast(DType::I32) + byte(offset + 1).cast(DType::I32) * 256;
    return word.with(word.builder().bit_cast(word.cast(DType::U16).value(), DType::F16)).cast(DType::F32);
  }

 private:
  Array byte(const IndexExpr& offset) const {
    const Shape shape = offset.is_constant() ? Shape{shape_[0], 1} : shape_;
    return bytes_.view(shape, {{axes_of(shape)[0], offset}});
  }

  Array bytes_;
  Shape shape_;
};

/// Q4_K and Q5_K have a 6-bit scale and minimum for each 32 elements, in twelve bytes.
Array scale_with_minimum(const Blocks& b, const Array& codes) {
  const IndexExpr at = 4 + mod(floor_div(b.j(), 32), 4);
  const Array early = less(codes.positions(1), 128);
  const auto field = [&](int64_t which) {
    return where(early, b.bits(at + 4 * which, 0, 6), b.bits(at + 8, 4 * which, 4) + b.bits(at + 4 * which, 6, 2) * 16);
  };
  return b.half(0) * field(0) * codes - b.half(2) * field(1);
}

Array q2_k(const Blocks& b) {
  const IndexExpr group = floor_div(b.j(), 16);
  return b.half(80) * b.bits(group, 0, 4) * b.codes(16, 32, 2) - b.half(82) * b.bits(group, 4, 4);
}

Array q3_k(const Blocks& b) {
  const IndexExpr group = floor_div(b.j(), 16);
  const Array low = b.bits(96 + mod(group, 8), 4 * floor_div(group, 8), 4);
  const Array scale = low + b.bits(104 + mod(group, 4), 2 * floor_div(group, 4), 2) * 16 - 32;
  return b.half(108) * scale * (b.codes(32, 32, 2) + b.codes(0, 32, 1) * 4 - 4);
}

Array q6_k(const Blocks& b) {
  return b.half(208) * b.signed_byte(192 + floor_div(b.j(), 16)) * (b.codes(0, 64, 4) + b.codes(128, 32, 2) * 16 - 32);
}

struct Format {
  int64_t elements;
  int64_t bytes;
  Array (*decode)(const Blocks&);
};

const Format& format_named(const std::string& name) {
  using B = const Blocks&;
  static const std::map<std::string, Format> formats = {
      {"gguf:q4_0", {32, 18, [](B b) { return b.half(0) * (b.codes(2, 16, 4) - 8); }}},
      {"gguf:q4_1", {32, 20, [](B b) { return b.half(0) * b.codes(4, 16, 4) + b.half(2); }}},
      {"gguf:q5_0", {32, 22, [](B b) { return b.half(0) * (b.codes(6, 16, 4) + b.codes(2, 1, 1) * 16 - 16); }}},
      {"gguf:q5_1", {32, 24, [](B b) { return b.half(0) * (b.codes(8, 16, 4) + b.codes(4, 1, 1) * 16) + b.half(2); }}},
      {"gguf:q8_0", {32, 34, [](B b) { return b.half(0) * b.signed_byte(2 + b.j()); }}},
      {"gguf:q8_1", {32, 36, [](B b) { return b.half(0) * b.signed_byte(4 + b.j()); }}},
      {"gguf:q2_k", {256, 84, q2_k}},
      {"gguf:q3_k", {256, 110, q3_k}},
      {"gguf:q4_k", {256, 144, [](B b) { return scale_with_minimum(b, b.codes(16, 32, 4)); }}},
      {"gguf:q5_k",
       {256, 176, [](B b) { return scale_with_minimum(b, b.codes(48, 32, 4) + b.codes(16, 32, 1) * 16); }}},
      {"gguf:q6_k", {256, 210, q6_k}},
  };
  require(formats.contains(name), "the format '", name,
          "' is not supported; these are: ", join(formats, ", ", [](const auto& entry) { return entry.first; }));
  return formats.at(name);
}

Array dequantize_packed(NodeContext& node) {
  const Format& format = format_named(node.text("format"));
  const Shape shape = to_shape(node.ints("shape"));
  require(!shape.empty() && node.input(0).dtype() == DType::U8, "it takes bytes, and a shape of rank 1 or more");
  const IndexExpr count = element_count(replaced(shape, -1, exact_div(shape.back(), format.elements, "the last size")));
  const Array bytes = fitted(node.input(0), {count * format.bytes}, "the input").reshape({count, format.bytes});
  return format.decode(Blocks(bytes, format.elements)).reshape(shape).cast(node.dtype("output_dtype", DType::F32));
}

}  // namespace

Operators packing_operators() {
  return {{"DequantizePacked", 29, dequantize_packed}, {"Pack", 29, pack}, {"Unpack", 29, unpack}};
}

}  // namespace ingot::frontend
