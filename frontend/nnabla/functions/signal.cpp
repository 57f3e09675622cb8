// Fourier transforms, whole and in frames.
#include <cmath>

#include "frontend/nnabla/function_table.h"
#include "frontend/ops/fourier.h"
#include "frontend/ops/rearrange.h"
#include "frontend/ops/windows.h"

namespace ingot::frontend::nnabla {
namespace {

/// The last axis holds the real and imaginary parts.
Function transform(bool inverse) {
  return [=](Call& call) {
    Array x = call[0];
    const int64_t axes = call.count("signal_ndim", 0);
    require(axes < x.rank() && x.size(-1) == 2, "the input is ", *x.value(), ", which has no ", axes, " complex axes");
    double points = 1;
    for (int axis = x.rank() - 1 - static_cast<int>(axes); axis < x.rank() - 1; ++axis) {
      points *= static_cast<double>(x.size(axis).constant());
      x = fourier_transform(x, {axis, x.size(axis).constant(), inverse});
    }
    return call.flag("normalized") ? x * std::pow(points, inverse ? 0.5 : -0.5) : x;
  };
}

/// In the middle of a frame.
Array window_of(Call& call) {
  const std::vector<Reals> kinds = {{0.5, -0.5}, {0.54, -0.46}, {1}};
  const int64_t size = call.count("window_size", 0), room = call.count("fft_size", 0) - size;
  require(room >= 0, "the window is longer than the transform");
  const Reals& coefficients = kinds[call.choice("window_type", {"hanning", "hamming", "rectangular"})];
  const Array window = cosine_window(call.stored(0), size, coefficients, /*periodic=*/true).cast(DType::F32);
  return pad(window, {room / 2}, {room - room / 2});
}

/// Gives the real and the imaginary parts, each as [batch, bins, frames].
Arrays short_time_transform(Call& call) {
  const Array x = call[0], window = window_of(call);
  require_rank(x, 2, "the signal");
  const int64_t length = call.integer("fft_size");
  const Shape margin = {0, call.flag("center") ? length / 2 : 0};
  const PadMode mode = call.choice("pad_mode", {"reflect", "constant"}) == 0 ? PadMode::Reflect : PadMode::Constant;
  const Array frames = frames_of(pad(x, margin, margin, mode).unsqueeze(2), length, call.count("stride", 0));
  const Array spectra =
      fourier_transform(frames * window.unsqueeze(1), {.axis = 2, .length = length, .one_sided = true});
  const Array by_bin = spectra.transpose({3, 0, 2, 1});
  return {by_bin.pick(0, 0), by_bin.pick(0, 1)};
}

Array inverse_short_time_transform(Call& call) {
  const Array window = window_of(call).unsqueeze(1);
  const int64_t length = call.integer("fft_size"), bins = length / 2 + 1;
  call.ignore({"pad_mode"});
  Array spectra = stack({call[0], call[1]}, 3);
  require_shape(spectra, {spectra.size(0), bins, spectra.size(2), 2}, "the spectrum");
  // nnabla counts the last bin once, even where it is not its own mirror image.
  if (length % 2 == 1)
    spectra = spectra * where(equal(spectra.positions(1), static_cast<double>(bins - 1)), window.like(0.5), 1);
  const Array frames = fourier_transform(spectra, {1, length, /*inverse=*/true, /*one_sided=*/true}).pick(3, 0);
  const Window hops = {{length, call.count("stride", 0)}};
  const Shape samples = {hops[0].covered(frames.size(2))};
  const Array energy = columns_to_image((window * window).broadcast({1, length, frames.size(2)}), hops, samples);
  const Array signal = (columns_to_image(frames * window, hops, samples) / energy).pick(1, 0);
  const int64_t margin = call.flag("center") ? length / 2 : 0;
  return signal.slice(1, margin, max(samples[0] - 2 * margin, 0));
}

}  // namespace

Functions signal_functions() {
  return {
      {"FFT", transform(false)},
      {"IFFT", transform(true)},
      {"ISTFT", inverse_short_time_transform},
      {"STFT", short_time_transform},
  };
}

}  // namespace ingot::frontend::nnabla
