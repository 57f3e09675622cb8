#include "driver/npz.h"

#include <numeric>

#include "driver/npy.h"
#include "frontend/archive.h"
#include "tests/driver/support.h"

namespace ingot {
namespace {

using testing::ElementsAre;

Tensor counting() {
  std::vector<int32_t> values(24);
  std::iota(values.begin(), values.end(), 0);
  return tensor_of(DType::I32, {2, 3, 4}, values);
}

std::string npy(const std::string& header, const std::string& elements) {
  return std::string("\x93NUMPY\1\0", 8) + static_cast<char>(header.size()) + '\0' + header + elements;
}

TEST(Npz, ReadsEveryElementType) {
  const std::vector<NamedTensor> arrays = read_npz(data_file("types.npz"));
  ASSERT_EQ(arrays.size(), 11U);
  for (const auto& [name, tensor] : arrays) {
    EXPECT_EQ(name_of(tensor.dtype()), name);
    EXPECT_EQ(tensor.as_double(2), name == "bool" ? 1 : 100) << name;
  }
}

TEST(Npz, ReadsCompressedArraysOfEveryForm) {
  const std::vector<NamedTensor> arrays = read_npz(data_file("compressed.npz"));
  ASSERT_THAT(names_of(arrays), ElementsAre("plain", "fortran", "big_endian", "both", "scalar", "empty", "größe/a:0"));
  for (size_t i = 0; i < 4; ++i) EXPECT_EQ(arrays[i].tensor, counting()) << arrays[i].name;
  EXPECT_EQ(arrays[4].tensor, Tensor::scalar(DType::F32, 2.5));
  EXPECT_EQ(arrays[5].tensor, Tensor(DType::F32, {2, 0}));
}

TEST(Npz, ReadsEveryFormatVersion) {
  const std::vector<NamedTensor> arrays = read_npz(data_file("versions.npz"));
  ASSERT_EQ(arrays.size(), 3U);
  for (const auto& [name, tensor] : arrays) EXPECT_EQ(tensor, counting()) << name;
}

TEST(Npz, ReadsAFileWithoutArrays) { EXPECT_TRUE(read_npz(data_file("nothing.npz")).empty()); }

TEST(Npz, KeepsNamesAndOrder) {
  const TemporaryFolder folder;
  const std::vector<NamedTensor> arrays = {{"z", counting()},
                                           {"/head/Conv:0", Tensor::scalar(DType::Bool, 1)},
                                           {"../a\\b=ü/", Tensor(DType::U16, {0})},
                                           {"not \xFF UTF-8", floats({1})}};
  write_npz(folder / "out.npz", arrays);
  const std::vector<NamedTensor> read = read_npz(folder / "out.npz");
  ASSERT_THAT(names_of(read), ElementsAre("z", "/head/Conv:0", "__/a\\b=ü/", "not \uFFFD UTF-8"));
  for (size_t i = 0; i < arrays.size(); ++i) EXPECT_EQ(read[i].tensor, arrays[i].tensor);
}

TEST(Npz, RefusesANameThatIsTooLongForAnArchive) {
  const TemporaryFolder folder;
  const std::string longest(65531, 'a');
  write_npz(folder / "out.npz", {{longest, counting()}});
  EXPECT_THAT([&] { write_npz(folder / "out.npz", {{longest + "a", counting()}}); }, refuses("' has 65536"));
  EXPECT_THAT(names_of(read_npz(folder / "out.npz")), ElementsAre(longest));
  EXPECT_THAT([] { zip_up({{"", "bytes"}}); }, refuses("'' has 0"));
}

TEST(Npz, HoldsHalvesAsTheyAreAndOtherNarrowTypesAsStorage) {
  const TemporaryFolder folder;
  write_npz(folder / "out.npz", {{"half", Tensor::scalar(DType::F16, 1)}, {"brain", Tensor::scalar(DType::BF16, 1)}});
  const std::vector<NamedTensor> read = read_npz(folder / "out.npz");
  EXPECT_EQ(read[0].tensor, Tensor::scalar(DType::F16, 1));
  EXPECT_EQ(read[1].tensor, Tensor::scalar(DType::U16, 0x3F80));
}

TEST(Npz, NamesTheFileAndArrayThatItRefuses) {
  EXPECT_THAT([] { read_npz(data_file("missing.npz")); }, refuses("missing.npz: cannot read the file: No such file"));
  EXPECT_THAT([] { read_npz(data_file("make_data.py")); }, refuses("make_data.py: it is not an .npz file"));
  EXPECT_THAT([] { read_npz(data_file("complex.npz")); }, refuses("complex.npz: array 'x': its element type '<c8'"));
}

TEST(Npz, RefusesAFileCutShortInAnyArray) {
  const TemporaryFolder folder;
  const std::string bytes = read_file(data_file("compressed.npz"));
  const size_t directory = bytes.find("PK\1\2");  // It follows the last array.
  for (size_t size = 0; size <= directory; ++size) {
    write_file(folder / "cut.npz", bytes.substr(0, size));
    ASSERT_THAT([&] { read_npz(folder / "cut.npz"); }, refuses("cut.npz")) << size;
  }
}

TEST(Npy, WritesTheSameBytesAsNumpy) {
  const std::string stored = read_file(data_file("types.npz"));
  for (const auto& [name, tensor] : read_npz(data_file("types.npz"))) {
    EXPECT_NE(stored.find(print_npy(tensor)), std::string::npos) << name;
  }
}

TEST(Npy, TakesAnyByteButZeroAsTrue) {
  const Tensor tensor = parse_npy(npy("{'descr': '|b1', 'fortran_order': False, 'shape': (1,)}", "\xFF"));
  EXPECT_EQ(tensor.bytes(), "\1");
}

TEST(Npy, RefusesShapesThatTheElementsDoNotFill) {
  for (const char* shape :
       {"3,", "", "-2,", "x,", "1099511627776,", "4294967296, 4294967296", "99999999999999999999,"}) {
    const std::string bytes = npy(cat("{'descr': '|u1', 'fortran_order': False, 'shape': (", shape, ")}"), "ab");
    EXPECT_THROW(parse_npy(bytes), Error) << shape;
  }
}

TEST(Npy, RefusesRecords) {
  const std::string bytes = npy("{'descr': [('a', '|u1')], 'fortran_order': False, 'shape': (1,)}", "a");
  EXPECT_THAT([&] { parse_npy(bytes); }, refuses("plain array"));
}

}  // namespace
}  // namespace ingot
