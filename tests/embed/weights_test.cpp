// External weights: the file's format, which files code accepts, and the commands that take the option.
#include <llvm/Support/xxhash.h>

#include "codegen/weights_file.h"
#include "ir/text.h"
#include "runtime-min/weights_file.h"
#include "tests/driver/command_line.h"
#include "tests/emitted/against_evaluator.h"

namespace ingot {
namespace {

using namespace weights_file;
using testing::HasSubstr;

// It was written from the table in docs/embedding.md, with Python's struct and the xxhash package.
class StoredFile : public testing::Test {
 protected:
  Status status_of(llvm::StringRef bytes) const {
    return check(bytes.data(), bytes.size(), fingerprint.data(), stored.size(), 1);
  }

  const std::string stored = read_file(INGOT_SOURCE_DIR "/tests/embed/data/version_1.weights");
  const std::string fingerprint = std::string(32, 'f') + std::string(32, '0'), model_hash = std::string(64, 'a');
};

TEST_F(StoredFile, IsStillAcceptedAndStillWritten) {
  EXPECT_EQ(status_of(stored), Ok);
  const Tensor bytes = tensor_of<int8_t>(DType::I8, {3}, {-1, 2, 3});
  EXPECT_EQ(pack_weights_file({{0, floats({1.5, -2})}, {64, bytes}}, fingerprint, model_hash), stored);
}

TEST_F(StoredFile, IsRefusedWithAnyBitChanged) {
  for (size_t bit = 0; bit < 8 * stored.size(); ++bit) {
    const size_t at = bit / 8;
    std::string changed = stored;
    changed[at] ^= static_cast<char>(1 << bit % 8);
    const bool in_fingerprint = at >= kFingerprintAt && at < kModelAt;
    EXPECT_EQ(status_of(changed), at < kLengthAt ? UnknownFormat : in_fingerprint ? ForOtherCode : Damaged) << bit;
  }
}

TEST_F(StoredFile, IsRefusedAtAnyOtherLength) {
  for (size_t length = 0; length < stored.size(); ++length)
    EXPECT_EQ(status_of(stored.substr(0, length)), length < kVersionAt ? UnknownFormat : Damaged) << length;
  EXPECT_EQ(status_of(stored + '\0'), Damaged);
  EXPECT_EQ(check(nullptr, stored.size(), fingerprint.data(), stored.size(), 1), UnknownFormat);
}

TEST_F(StoredFile, MustBeAligned) {
  alignas(64) char memory[512];
  for (const size_t start : {0, 1, 32, 64}) {
    std::ranges::copy(stored, memory + start);
    EXPECT_EQ(check(memory + start, stored.size(), fingerprint.data(), stored.size(), 64),
              start % 64 ? Misaligned : Ok);
  }
}

TEST(Checksum, IsXxh64) {
  std::vector<unsigned char> bytes;
  while (bytes.size() < 4096) {
    for (size_t k = 0; k < kStripe; ++k) bytes.push_back(bytes.size() * 167 % 251);
    EXPECT_EQ(checksum(bytes.data(), bytes.size()), llvm::xxHash64(bytes));
  }
}

TEST(ExternalWeights, GiveWhatTheEvaluatorDoes) {
  const Target& target = target_named("portable");
  std::vector<Graph (*)(uint32_t)> makers = {[](uint32_t seed) { return random_graph(seed); },
                                             [](uint32_t seed) { return random_stream(seed).graph; }};
  std::vector<EmittedModel> models;
  for (uint32_t seed = 0; seed < 8; ++seed) {
    EmittedModel& model = models.emplace_back(cat("seed", seed), run_pipeline(makers[seed % 2](seed), {target}));
    model.files = emit_cpp(model.program, {.name = model.name, .target = target, .external_weights = true});
  }
  const Harness harness(models, strict_flags());
  for (uint32_t seed = 0; seed < models.size(); ++seed) {
    const Graph graph = makers[seed % 2](seed);
    const Steps steps = {seed % 2 ? random_steps(graph, seed, 1)[0] : random_inputs(graph, seed)};
    std::vector<Tensor> got;
    for (const NamedTensor& output : harness.run(seed, steps[0])) got.push_back(output.tensor);
    EXPECT_EQ(differences(got, evaluate_steps(graph, steps)[0]), "") << "seed " << seed;
  }
}

struct Layer {
  std::string weights = "1, 2, 3, 4", bias = "0.25", scale = "2", activation = "neg", node = "dense";

  std::string text() const {
    return cat("ingot-ir 1\ninput %x: f32[4] \"x\"\n%w: f32[1, 4] = const [", weights, "]\n%b: f32[1] = const [", bias,
               "]\n%s: f32[] = const [", scale, "]\n%p: f32[1] = contract over [4] %x[r0], %w[i0, r0] from \"", node,
               "\"\n%q: f32[1] = add %p, %b\n%r: f32[1] = ", activation,
               " %q\n%y: f32[1] = max %r, %s\noutput %y \"y\"\n");
  }
};

class WeightCommands : public CommandLine {
 protected:
  /// Compiles a layer, and gives the path of its weights.
  std::string weights_of(const Layer& layer) const {
    EXPECT_THAT(
        ingot({"compile", file("other.ir", layer.text()), "-o", out, "--weights=external", "--target=portable"}),
        succeeds());
    return out + "/other.weights";
  }

  Outcome run_with(const std::string& weights) const {
    return ingot({"run", file("layer.ir", Layer().text()), "--weights-file", weights, "--target=portable", "--inputs",
                  npz("in.npz", {{"x", floats({-1, -10, -100, -1000})}}), "--outputs", folder / "out.npz"});
  }

  static Outcome on_digits(Words words, const Words& settings = {}) {
    words.insert(words.begin() + 1, {INGOT_SOURCE_DIR "/samples/digits/model.onnx", "--weights=external"});
    return ingot(words, settings);
  }
};

TEST_F(WeightCommands, ARetrainedModelFitsTheSameCode) {
  ASSERT_THAT(run_with(weights_of({.weights = "8, 7, 6, 5", .bias = "0.5", .node = "dense_1"})), succeeds());
  EXPECT_EQ(read_npz({folder / "out.npz"})[0].tensor, floats({5677.5}));
}

TEST_F(WeightCommands, OtherGraphsAndFoldedValuesAreRefused) {
  for (const Layer& layer : {Layer{.activation = "abs"}, Layer{.scale = "3"}, Layer{.weights = "0, 0, 0, 0"}})
    EXPECT_THAT(run_with(weights_of(layer)), Ends(1, "other.weights: these weights are for other code"));
}

TEST_F(WeightCommands, DamagedFilesAreRefused) {
  const std::string whole = read_file(weights_of({}));
  EXPECT_THAT(run_with(file("short", whole.substr(0, whole.size() - 1))), Ends(1, "short: the file is damaged"));
  EXPECT_THAT(run_with(file("text", "weights")), Ends(1, "text: this is no weights file"));
}

TEST_F(WeightCommands, TheHeaderRecordsTheOption) {
  weights_of({});
  EXPECT_THAT(read_file(out + "/other.h"), HasSubstr("--weights external"));
}

TEST_F(WeightCommands, GoWithOtherOptions) {
  const Words strict = {"CXXFLAGS=" + join(strict_flags(), " ")};
  EXPECT_THAT(on_digits({"verify", "--target=avx2,portable", "--grad=output_*", "--threads=2"}, strict), succeeds());
  EXPECT_THAT(on_digits({"verify", "--target=cortex-m0", "--io-in-arena"}, strict), succeeds());
  EXPECT_THAT(
      run_process({INGOT_SIM_PROGRAM, "verify", INGOT_SOURCE_DIR "/samples/digits/model.onnx", "--weights=external"}),
      succeeds());
}

TEST_F(WeightCommands, ABoardCountsTheFileButNotItsCheck) {
  const llvm::json::Object cost =
      json_from({"bench", file("layer.ir", Layer().text()), "--target=cortex-m4", "--weights=external", "--json"});
  EXPECT_LT(cost.getInteger("instructions"), 200);
  EXPECT_GT(cost.getInteger("flash_bytes"), static_cast<int64_t>(kDataAt));
}

TEST_F(WeightCommands, WrongUsageIsNamed) {
  EXPECT_THAT(on_digits({"compile", "-o", out, "--weights-section=.w"}), Ends(2, "cannot go with --weights external"));
  EXPECT_THAT(ingot({"compile", "m.onnx", "-o", out, "--weights=extrenal"}), Ends(2, "did you mean 'external'"));
}

}  // namespace
}  // namespace ingot
