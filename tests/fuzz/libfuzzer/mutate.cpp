#include "tests/fuzz/libfuzzer/mutate.h"

#include <google/protobuf/unknown_field_set.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Endian.h>
#include <llvm/Support/LEB128.h>

#include <cmath>
#include <cstring>

#include "frontend/archive.h"
#include "ir/limits.h"
#include "tests/fuzz/readers.h"
#include "tflite_generated.h"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t room);

namespace ingot::fuzz {
namespace {

using Field = google::protobuf::UnknownField;
using Fields = google::protobuf::UnknownFieldSet;

/// libFuzzer's own changes, which know what the reader has compared with.
std::string blindly(std::string bytes) {
  const size_t size = bytes.size();
  bytes.resize(size + 32);
  bytes.resize(LLVMFuzzerMutate(reinterpret_cast<uint8_t*>(bytes.data()), size, bytes.size()));
  return bytes;
}

bool is_tflite(llvm::StringRef bytes) { return bytes.substr(4).starts_with("TFL3"); }

bool verifies(llvm::StringRef bytes) {
  flatbuffers::Verifier verifier(bytes.bytes_begin(), bytes.size());
  return flat::VerifyFileBuffer(verifier);
}

bool parse(const std::string& bytes, Fields& fields) { return fields.ParseFromString(bytes) && !fields.empty(); }

std::string serialized(const Fields& fields) {
  std::string bytes;
  fields.SerializeToString(&bytes);
  return bytes;
}

bool is_nested(const Field& field) { return field.type() == Field::TYPE_LENGTH_DELIMITED; }

/// Longer fields are likelier, up to a point, since they hold more numbers.
int pick(const Fields& fields, std::mt19937_64& random) {
  std::vector<double> weights;
  for (int k = 0; k < fields.field_count(); ++k) {
    const Field& field = fields.field(k);
    weights.push_back(is_nested(field) ? static_cast<double>(std::min<size_t>(field.length_delimited().size(), 300) + 1)
                                       : 12);
  }
  return std::discrete_distribution(weights.begin(), weights.end())(random);
}

/// The run of characters of one kind that starts at or after `at`.
llvm::StringRef run_at(llvm::StringRef text, size_t at, bool (*is_part)(char)) {
  at = std::min(text.find_if(is_part, at), text.size());
  while (at > 0 && at < text.size() && is_part(text[at - 1])) --at;
  return text.substr(at).take_while(is_part);
}

bool in_number(char c) { return llvm::isDigit(c) || c == '-' || c == '.'; }
bool in_word(char c) { return llvm::isAlnum(c) || c == '_' || c == '%' || c == '$'; }
bool in_line(char c) { return c != '\n'; }

std::string with(llvm::StringRef text, llvm::StringRef part, llvm::StringRef instead) {
  return text.str().replace(part.data() - text.data(), part.size(), instead);
}

}  // namespace

/// Small, or beside a power of two.
int64_t Mutator::integer() {
  constexpr int kPowers[] = {4, 5, 7, 8, 10, 15, 16, 20, 24, 30, 31, 31, 32, 40, 62, 63, 63};
  if (below(2) == 0) return static_cast<int64_t>(below(12)) - 3;
  const uint64_t near = (uint64_t{1} << kPowers[below(std::size(kPowers))]) + below(3) - 1;
  return static_cast<int64_t>(below(4) == 0 ? -near : near);
}

float Mutator::real() {
  constexpr float kOdd[] = {NAN, INFINITY, -INFINITY, 1e38F, -1e38F, 1e-38F, 1e-45F, 1e-9F, 0.5F};
  return below(2) == 0 ? kOdd[below(std::size(kOdd))] : static_cast<float>(integer());
}

std::string Mutator::file(const std::string& bytes) {
  if (below(10) == 0) return blindly(bytes);
  if (bytes.starts_with("PK")) return archive(bytes);
  if (is_tflite(bytes)) return flat_buffer(bytes);
  if (is_text(bytes) || bytes.starts_with("\x93NUMPY")) return text(bytes);
  return message(bytes);
}

std::string Mutator::archive(const std::string& bytes) {
  try {
    std::vector<ZipEntry> entries = unzip(bytes, 1 << 20);
    if (entries.empty() || below(4) == 0) return numbers(bytes);
    ZipEntry& entry = entries[below(entries.size())];
    entry.bytes = file(entry.bytes);
    return zip_up(entries);
  } catch (const Error&) {
    return blindly(bytes);
  }
}

std::string Mutator::text(std::string bytes) {
  const auto any = [&](bool (*is_part)(char)) { return run_at(bytes, below(bytes.size()), is_part); };
  const llvm::StringRef line = any(in_line);
  switch (below(10)) {
    case 0: return with(bytes, line, "");
    case 1: return with(bytes, line, cat(line, "\n", any(in_line)));
    case 2: return with(bytes, line, blindly(line.str()));
    case 3:
    case 4: return with(bytes, any(in_word), any(in_word));
    case 5: return with(bytes, any(in_number), cat(real()));
    default: return with(bytes, any(in_number), cat(integer()));
  }
}

/// Changes a small number or a float, and tries again if it was an offset.
std::string Mutator::flat_buffer(const std::string& bytes) {
  for (int attempt = 0; attempt < 100; ++attempt) {
    std::string changed = bytes;
    char* word = changed.data() + below(bytes.size() / 4) * 4;
    const auto value = static_cast<int32_t>(llvm::support::endian::read32le(word));
    if (value > -200 && value < 200) {
      llvm::support::endian::write32le(word, below(4) == 0 ? value + below(3) - 1 : integer());
    } else if ((value & 0xFFFF) == 0) {
      word[2 + below(2)] = static_cast<char>(below(2) == 0 ? below(20) : random_());
    } else if (below(8) == 0) {
      llvm::support::endian::write32le(word, std::bit_cast<uint32_t>(real()));
    }
    if (changed != bytes && verifies(changed)) return changed;
  }
  return blindly(bytes);
}

/// Without a schema, whatever parses as a message is taken for one.
std::string Mutator::message(const std::string& bytes) {
  Fields fields;
  if (!parse(bytes, fields)) return is_text(bytes) ? blindly(bytes) : numbers(bytes);
  const int position = pick(fields, random_);
  Field& field = *fields.mutable_field(position);
  if (const size_t choice = below(24); choice == 0) {
    fields.DeleteSubrange(position, 1);
  } else if (choice == 1) {
    fields.AddField(Field(field));
  } else if (field.type() == Field::TYPE_VARINT) {
    field.set_varint(below(4) == 0 ? below(30) : integer());
  } else if (field.type() == Field::TYPE_FIXED32) {
    field.set_fixed32(std::bit_cast<uint32_t>(real()));
  } else if (field.type() == Field::TYPE_FIXED64) {
    field.set_fixed64(std::bit_cast<uint64_t>(double{real()}));
  } else if (is_nested(field)) {
    field.set_length_delimited(message(field.length_delimited()));
  }
  return serialized(fields);
}

/// An array of some type, or packed varints.
std::string Mutator::numbers(std::string bytes) {
  const auto put = [&](auto value) {
    if (bytes.size() < sizeof value) return blindly(bytes);
    std::memcpy(bytes.data() + below(bytes.size() / sizeof value) * sizeof value, &value, sizeof value);
    return bytes;
  };
  if (bytes.size() % 4 == 0 && below(4) != 0) {
    if (bytes.size() % 8 == 0 && below(3) != 0) return put(integer());
    return below(2) == 0 ? put(real()) : put(static_cast<int32_t>(integer()));
  }
  if (bytes.size() > 32) return below(2) == 0 ? blindly(bytes) : put(static_cast<int8_t>(integer()));
  std::string varint;
  llvm::raw_string_ostream out(varint);
  llvm::encodeULEB128(integer(), out);
  return bytes.replace(below(bytes.size()), below(4) == 0 ? 0 : 1, varint);
}

std::string Mutator::crossed(const std::string& bytes, const std::string& other) {
  if (bytes.starts_with("PK") || is_tflite(bytes)) return file(file(bytes));
  if (!is_text(bytes)) return crossed_message(bytes, other);
  const auto is_part = below(2) == 0 ? in_line : in_word;
  return with(bytes, run_at(bytes, below(bytes.size()), is_part), run_at(other, below(other.size()), is_part));
}

/// Goes down both by fields of the same number, and at some depth adds or swaps in the other's.
std::string Mutator::crossed_message(const std::string& bytes, const std::string& other) {
  Fields own, theirs;
  if (!parse(bytes, own) || !parse(other, theirs)) return other;
  const Field& given = theirs.field(pick(theirs, random_));
  std::vector<Field*> alike;
  for (int k = 0; k < own.field_count(); ++k) {
    if (own.field(k).number() == given.number() && is_nested(own.field(k))) alike.push_back(own.mutable_field(k));
  }
  if (alike.empty() || !is_nested(given) || below(6) == 0) {
    own.AddField(given);
  } else {
    Field& field = *alike[below(alike.size())];
    field.set_length_delimited(crossed_message(field.length_delimited(), given.length_delimited()));
  }
  return serialized(own);
}

}  // namespace ingot::fuzz
