// Streams a WAV file through the code that `ingot compile model.onnx --name denoise --stream samples=64` emits.

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <sndfile.hh>
#include <stdexcept>
#include <string>
#include <vector>

#include "denoise.h"

namespace {

constexpr int kSampleRate = 16000;
constexpr sf_count_t kHop = DENOISE_IN_NOISY_HOP;
constexpr sf_count_t kDelay = DENOISE_OUT_CLEAN_DELAY;
constexpr double kLeastGainDecibels = 9;

SndfileHandle open_wav(const std::string& path, int mode) {
  SndfileHandle file(path, mode, mode == SFM_WRITE ? SF_FORMAT_WAV | SF_FORMAT_FLOAT : 0, 1, kSampleRate);
  if (file.error() != SF_ERR_NO_ERROR) throw std::runtime_error(path + ": " + file.strError());
  if (file.channels() != 1 || file.samplerate() != kSampleRate)
    throw std::runtime_error(path + ": the model takes one channel at 16 kHz");
  return file;
}

/// Holds one hop at a time, as an audio callback would.
void denoise(SndfileHandle in, SndfileHandle out) {
  alignas(DENOISE_ARENA_ALIGNMENT) unsigned char arena[DENOISE_ARENA_BYTES];
  alignas(DENOISE_ARENA_ALIGNMENT) denoise_state state;
  denoise_reset(&state);

  // `first` is the place in the file of a step's first output. Silence after the input flushes the delay.
  for (sf_count_t first = -kDelay; first < in.frames(); first += kHop) {
    float noisy[kHop] = {};
    float clean[kHop];
    in.readf(noisy, kHop);
    if (denoise_run(arena, &state, noisy, clean) != DENOISE_OK) throw std::runtime_error("a step failed");
    const sf_count_t begin = std::clamp<sf_count_t>(-first, 0, kHop);
    const sf_count_t count = std::min(kHop, in.frames() - first) - begin;
    if (out.writef(clean + begin, count) != count) throw std::runtime_error(out.strError());
  }
}

std::vector<float> read_all(const std::string& path) {
  SndfileHandle file = open_wav(path, SFM_READ);
  std::vector<float> samples(static_cast<size_t>(file.frames()));
  file.readf(samples.data(), file.frames());
  return samples;
}

double signal_to_noise_decibels(const std::vector<float>& clean, const std::string& path) {
  const std::vector<float> other = read_all(path);
  if (other.size() != clean.size()) throw std::runtime_error(path + " is not as long as the clean signal");
  double signal = 0, noise = 0;
  for (size_t k = 0; k < clean.size(); ++k) {
    signal += std::pow(clean[k], 2);
    noise += std::pow(other[k] - clean[k], 2);
  }
  return 10 * std::log10(signal / noise);
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 3 && argc != 4) {
    std::fprintf(stderr, "usage: denoise IN.wav OUT.wav [CLEAN.wav]\n");
    return 2;
  }
  const SndfileHandle in = open_wav(argv[1], SFM_READ);
  denoise(in, open_wav(argv[2], SFM_WRITE));
  std::printf("Wrote %s in steps of %d samples, with a delay of %d and %zu bytes of state.\n", argv[2],
              DENOISE_IN_NOISY_HOP, DENOISE_OUT_CLEAN_DELAY, sizeof(denoise_state));
  if (argc == 3) return 0;

  const std::vector<float> clean = read_all(argv[3]);
  const double before = signal_to_noise_decibels(clean, argv[1]);
  const double after = signal_to_noise_decibels(clean, argv[2]);
  std::printf("The signal-to-noise ratio went from %.1f dB to %.1f dB.\n", before, after);
  return after - before >= kLeastGainDecibels ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "denoise: %s\n", error.what());
  return 1;
}
