#include "driver/npy.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Endian.h>
#include <llvm/Support/Regex.h>

#include <algorithm>

#include "ir/evaluate.h"
#include "ir/limits.h"

namespace ingot {
namespace {

constexpr llvm::StringLiteral kMagic = "\x93NUMPY";
constexpr std::pair<llvm::StringLiteral, DType> kTypeCodes[] = {
    {"f4", DType::F32}, {"f8", DType::F64}, {"i1", DType::I8},   {"i2", DType::I16},
    {"i4", DType::I32}, {"i8", DType::I64}, {"u1", DType::U8},   {"u2", DType::U16},
    {"u4", DType::U32}, {"u8", DType::U64}, {"b1", DType::Bool}, {"f2", DType::F16},
};

llvm::StringRef take(llvm::StringRef& bytes, size_t count) {
  require(count <= bytes.size(), "its header is cut short");
  const llvm::StringRef taken = bytes.take_front(count);
  bytes = bytes.drop_front(count);
  return taken;
}

/// The text of a Python dictionary. What is left in `bytes` is the elements.
llvm::StringRef take_header(llvm::StringRef& bytes) {
  require(bytes.consume_front(kMagic), "it is not a NumPy array");
  const int version = take(bytes, 2).bytes_begin()[0];
  require(version >= 1 && version <= 3, "it has the unknown format version ", version);
  using namespace llvm::support::endian;
  return take(bytes, version == 1 ? read16le(take(bytes, 2).data()) : read32le(take(bytes, 4).data()));
}

/// What the one group in `pattern` matches of the value under `key`.
llvm::StringRef field(llvm::StringRef header, llvm::StringRef key, llvm::StringRef pattern) {
  llvm::SmallVector<llvm::StringRef> groups;
  require(llvm::Regex(cat("['\"]", key, "['\"] *: *", pattern)).match(header, &groups), "its header has no '", key,
          "' of a plain array");
  return groups[1];
}

DType parse_dtype(llvm::StringRef description) {
  for (const auto& [code, dtype] : kTypeCodes) {
    if (description.ltrim("<>|=") == code) return dtype;
  }
  require(description != "|O", "it holds Python objects, such as a dictionary or a ragged list; save plain arrays, as ",
          "numpy.savez(file, **arrays) does");
  fail("its element type '", description,
       "' is not supported; convert it to a float of up to 64 bits, an integer or bool");
}

Ints parse_shape(llvm::StringRef text) {
  llvm::SmallVector<llvm::StringRef> words;
  llvm::SplitString(text, words, ", ");
  check_rank(words.size());
  Ints shape(words.size());
  for (auto [word, size] : llvm::zip(words, shape)) {
    require(llvm::to_integer(word, size, 10) && size >= 0, "its shape (", text, ") is not a list of sizes");
  }
  return shape;
}

void swap_byte_order(Tensor& tensor) {
  const int64_t width = size_of(tensor.dtype());
  char* data = tensor.mutable_data();
  for (int64_t i = 0; i < tensor.size(); ++i) std::reverse(data + i * width, data + (i + 1) * width);
}

/// NumPy takes any byte but zero as true; C++ allows only one.
void normalize_bools(Tensor& tensor) {
  for (uint8_t& byte : tensor.mutable_elements<uint8_t>()) byte = byte != 0;
}

Tensor from_fortran_order(const Tensor& stored) {
  const Ints& shape = stored.shape();
  Access access{.index = axes_of(to_shape(shape))};
  std::ranges::reverse(access.index);
  return evaluate_view(stored.reshaped({shape.rbegin(), shape.rend()}), shape, access, Tensor(stored.dtype(), {}));
}

}  // namespace

Tensor parse_npy(llvm::StringRef bytes) {
  const llvm::StringRef header = take_header(bytes);
  const llvm::StringRef description = field(header, "descr", R"(['"]([^'"]*)['"])");
  const bool fortran_order = field(header, "fortran_order", "(True|False)") == "True";
  Tensor tensor =
      Tensor::from_bytes(parse_dtype(description), parse_shape(field(header, "shape", R"(\(([^)]*)\))")), bytes);
  if (tensor.size() == 0) return tensor;
  if (description.starts_with(">")) swap_byte_order(tensor);
  if (tensor.dtype() == DType::Bool) normalize_bools(tensor);
  return fortran_order ? from_fortran_order(tensor) : tensor;
}

std::string print_npy(const Tensor& tensor) {
  // Of the narrow types, NumPy has only one.
  const DType stored = tensor.dtype() == DType::F16 ? DType::F16 : storage_of(tensor.dtype());
  const llvm::StringRef code = std::ranges::find(kTypeCodes, stored, [](auto row) { return row.second; })->first;
  std::string header =
      cat("{'descr': '", size_of(tensor.dtype()) == 1 ? '|' : '<', code, "', 'fortran_order': False, 'shape': (",
          join(tensor.shape()), tensor.shape().size() == 1 ? "," : "", "), }");
  char version_and_length[4] = {1, 0};
  // The elements start at a multiple of 64 bytes, after a newline.
  const size_t start = kMagic.size() + sizeof version_and_length;
  header.resize(llvm::alignTo(start + header.size() + 1, 64) - start, ' ');
  header.back() = '\n';
  llvm::support::endian::write16le(version_and_length + 2, header.size());
  return cat(kMagic, llvm::StringRef(version_and_length, sizeof version_and_length), header, tensor.bytes());
}

}  // namespace ingot
