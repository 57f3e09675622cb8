// Files as users really have them. tests/driver/data/make_data.py has had NumPy write the arrays.
#include <llvm/ADT/StringExtras.h>

#include "frontend/fit_array.h"
#include "tests/driver/command_line.h"

namespace ingot {
namespace {

using testing::AllOf;
using testing::HasSubstr;

constexpr const char* kModel = R"(ingot-ir 1
// Adds k to each row.
input %x: f32[2, 3] "x"
input %k: i8[2] "k"
%f: f32[2] = cast %k
%c: f32[2, 1] = reshape %f[i0]
%y: f32[2, 3] = add %x, %c
output %y "y"
)";

std::string arrays(const std::string& name) { return data_file("inputs/" + name); }

/// As Notepad saves it.
std::string from_windows(llvm::StringRef text) { return "\xEF\xBB\xBF" + join(llvm::split(text, '\n'), "\r\n"); }

class BadInput : public CommandLine {
 protected:
  static Words with_inputs(Words words, const Words& files) {
    for (const std::string& source : files) llvm::append_range(words, Words{"--inputs", source});
    return words;
  }

  std::vector<Words> commands() const {
    return {{"run", model, "--target", "portable", "--outputs", folder / "y.npy"},
            {"verify", model, "--target", "portable", "--expected", arrays("y.npy")},
            {"bench", model, "--target", "portable", "--seconds", "0"},
            {"compile", model, "-o", out, "--self-test"}};
  }

  /// It holds the inputs and the outputs, and needs no build.
  std::string self_test(const Words& files) const {
    EXPECT_THAT(ingot(with_inputs(commands().back(), files)), succeeds());
    return read_file(out + "/model_self_test.cpp");
  }

  const std::string model = file("model.ir", kModel);
};

TEST_F(BadInput, EveryFormOfFileGivesTheSame) {
  const std::string clean = self_test({arrays("clean.npz")});
  for (const char* name : {"compressed.npz", "fortran.npz", "big_endian.npz", "wide.npz"})
    EXPECT_EQ(self_test({arrays(name)}), clean) << name;
  EXPECT_EQ(self_test({arrays("x.npy"), arrays("k.npy")}), clean);
  EXPECT_EQ(self_test({"k=" + arrays("k.npy"), "x=" + arrays("x.npy")}), clean);
}

TEST_F(BadInput, EachCommandRoundsFloat64WithANote) {
  for (const Words& command : commands()) {
    EXPECT_THAT(ingot(with_inputs(command, {arrays("x.npy"), arrays("k.npy")})),
                Ends(0, "note: the array for input 'x' is f64; rounded it to f32"));
  }
  EXPECT_EQ(read_npz(folder / "y.npy").at(0).tensor,
            floats({-128, 0.1F - 128, 0.2F - 128, 0.3F + 127, 0.4F + 127, 127.5}).reshaped({2, 3}));
}

TEST_F(BadInput, EachCommandNamesTheInputAndBothTypes) {
  const std::pair<const char*, const char*> faults[] = {
      {"overflow.npz", "'x' is f64[2, 3], but the model takes f32: its element [1, 1], 4e+38, overflows f32"},
      {"fraction.npz", "'k' is f64[2], but the model takes i8: its element [1], 2.5, is not a whole number"},
      {"nan.npz", "'k' is f64[2], but the model takes i8: its element [0], nan, is not a whole number"},
      {"range.npz",
       "'k' is i64[2], but the model takes i8: its element [1], 128, is outside the range from -128 to 127"},
      {"shape.npz", "'x' is f64[3, 2], but the model takes f32[2, 3]"}};
  for (Words command : commands()) {
    for (const auto& [name, message] : faults)
      EXPECT_THAT(ingot(with_inputs(command, {arrays(name)})), Ends(1, message));
    command.emplace_back("--steps");
    EXPECT_THAT(ingot(with_inputs(command, {arrays("late_fraction.npz")})), Ends(1, "[1, 1], 0.5, is not a whole"));
  }
}

TEST(FitArray, KeepsToTheLimitsOfEachType) {
  std::vector<std::string> notes;
  const auto fit = [&](const Tensor& array, DType wanted) { return frontend::fit_array(array, wanted, "it", notes); };
  const auto wide = [](double value) { return Tensor::scalar(DType::F64, value); };
  EXPECT_EQ(fit(wide(-0x1p63), DType::I64).as_int(), INT64_MIN);
  EXPECT_EQ(fit(wide(HUGE_VAL), DType::F32).as_double(), HUGE_VAL);
  EXPECT_EQ(fit(wide(65519), DType::F16).as_double(), 65504);
  EXPECT_EQ(fit(wide(1), DType::Bool).as_int(), 1);
  EXPECT_THAT([&] { fit(wide(0x1p63), DType::I64); }, refuses("outside the range"));
  EXPECT_THAT([&] { fit(wide(HUGE_VAL), DType::I32); }, refuses("outside the range"));
  EXPECT_THAT([&] { fit(Tensor::of_ints({-1}), DType::U64); }, refuses("from 0 to 18446744073709551615"));
  EXPECT_THAT([&] { fit(wide(2), DType::Bool); }, refuses("from false to true"));
  EXPECT_THAT([&] { fit(Tensor::scalar(DType::I8, 8), DType::I4); }, refuses("from -8 to 7"));
  EXPECT_THAT([&] { fit(wide(65520), DType::F16); }, refuses("overflows f16"));
  EXPECT_THAT([&] { fit(wide(7), DType::F4E2M1); }, refuses("overflows f4e2m1"));
  notes.clear();
  fit(Tensor::of_ints({1 << 24}), DType::F32);
  fit(Tensor::of_ints({(1 << 24) + 1}), DType::F32);
  EXPECT_THAT(notes, testing::ElementsAre("it is i64; converted it to f32", "it is i64; rounded it to f32"));
}

TEST_F(BadInput, PathsMayHaveSpacesAndAnyLetters) {
  const std::string place = "größe, 模型 = 'a b'";
  make_folder(folder / place);
  const std::string own = file(place + "/моя модель.ir", kModel);
  const std::string x = file(place + "/é x.npy", read_file(arrays("x.npy")));
  const Words inputs = {"x=" + x, "k=" + arrays("k.npy")}, settings = {"TMPDIR=" + folder / place};
  for (const char* target : {"portable", "cortex-m4"}) {
    const std::string result = folder / (place + "/résultat " + target);
    EXPECT_THAT(
        ingot(with_inputs({"run", own, "--target", target, "--outputs", result, "--dump-ir", result + " ir"}, inputs),
              settings),
        succeeds());
    EXPECT_EQ(read_npz(result).at(0).tensor.as_double(5), 127.5);
  }
  EXPECT_THAT(ingot(with_inputs({"compile", own, "-o", folder / (place + "/出力"), "--self-test"}, inputs), settings),
              Ends(0, "_self_test.cpp"));
}

TEST_F(BadInput, TextMayHaveCrlfAndAByteOrderMark) {
  const std::string windows = file("windows.ir", from_windows(R"(ingot-ir 1
// A comment
input %x: f32[2] "x"
%a: f32[2] = extern "Twice" (%x)
%y: f32[2] = extern "Next" (%a)
output %y "y"
)"));
  const std::string graph = file("größe a.ir", from_windows(R"(ingot-ir 1
operator "Twice"
input %x: f32[2]
%y: f32[2] = add %x, %x
output %y
)"));
  const std::string cpp = file("größe a.cpp", from_windows(R"(#include <ingot/op.h>
#define ONE \
  1.0f
// A comment
INGOT_OP("Next")
float next(float x) { return x + ONE; }
)"));
  EXPECT_THAT(ingot({"verify", windows, "--ops", graph, "--ops", cpp, "--target", "portable", "--inputs",
                     npz("x.npz", {{"x", floats({1, 2})}}), "--expected", npz("y.npz", {{"y", floats({3, 5})}})}),
              succeeds());

  const std::string network = file("windows.nntxt", from_windows(R"(network {
  name: "net"  # A comment
  batch_size: 1
  variable { name: "x" type: "Buffer" shape { dim: 2 } }
  variable { name: "y" type: "Buffer" shape { dim: 2 } }
  function { name: "scale" type: "MulScalar" input: "x" output: "y" mul_scalar_param { val: 3 } }
}
)"));
  EXPECT_THAT(ingot({"opt", network}).output, AllOf(HasSubstr("const [3]"), HasSubstr("from \"scale\"")));
}

}  // namespace
}  // namespace ingot
