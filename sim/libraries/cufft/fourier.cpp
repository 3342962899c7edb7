#include "sim/libraries/cufft/fourier.hpp"

#include <algorithm>
#include <bit>
#include <complex>
#include <cstring>
#include <kissfft/kissfft.hh>
#include <numbers>

namespace heddle::sim::libraries::cufft {
namespace {

using Complex = std::complex<double>;

// KISS FFT takes time in proportion to the largest prime factor of a length. Where that is large,
// Bluestein's algorithm makes a convolution of the transform, at a length that is a power of two.
class Fft {
 public:
  Fft(size_t size, bool is_inverse)
      : padded_(has_large_prime_factor(size) ? std::bit_ceil(2 * size) : 0),
        kiss_(padded_ != 0 ? padded_ : size, padded_ == 0 && is_inverse) {
    if (padded_ == 0) return;
    std::vector<Complex> filter(padded_);
    for (size_t index = 0; index < size; ++index) {
      const double turns =
          static_cast<double>(index * index % (2 * size)) / static_cast<double>(size);
      chirp_.push_back(std::polar(1.0, (is_inverse ? turns : -turns) * std::numbers::pi));
      filter[index] = filter[(padded_ - index) % padded_] = std::conj(chirp_.back());
    }
    filter_spectrum_.resize(padded_);
    kiss_.transform(filter.data(), filter_spectrum_.data());
  }

  // `stride` is that of the input.
  void transform(const Complex* from, Complex* to, size_t stride = 1) const {
    if (padded_ == 0) return kiss_.transform(from, to, 0, 1, stride);
    std::vector<Complex> signal(padded_);
    std::vector<Complex> spectrum(padded_);
    for (size_t index = 0; index < chirp_.size(); ++index)
      signal[index] = from[index * stride] * chirp_[index];
    kiss_.transform(signal.data(), spectrum.data());
    // Between two conjugations, the forward transform serves as the inverse.
    for (size_t index = 0; index < padded_; ++index)
      spectrum[index] = std::conj(spectrum[index] * filter_spectrum_[index]);
    kiss_.transform(spectrum.data(), signal.data());
    for (size_t index = 0; index < chirp_.size(); ++index) {
      to[index] = std::conj(signal[index]) * chirp_[index] / static_cast<double>(padded_);
    }
  }

 private:
  size_t padded_;  // Zero if the transform is direct.
  kissfft<double> kiss_;
  std::vector<Complex> chirp_;
  std::vector<Complex> filter_spectrum_;
};

std::vector<Complex> as_complex(std::span<const double> values) {
  std::vector<Complex> numbers(values.size() / 2);
  std::memcpy(static_cast<void*>(numbers.data()), values.data(), values.size_bytes());
  return numbers;
}

std::vector<double> as_parts(const std::vector<Complex>& numbers) {
  const auto* parts = reinterpret_cast<const double*>(numbers.data());
  return {parts, parts + 2 * numbers.size()};
}

// Transforms along all dimensions but the last, whose rows have `row` numbers.
void transform_outer(std::vector<Complex>& numbers, const Extents& sizes, size_t row,
                     bool is_inverse) {
  size_t stride = row;
  for (size_t axis = sizes.size() - 1; axis-- > 0;) {
    const size_t size = sizes[axis];
    const Fft fft(size, is_inverse);
    std::vector<Complex> line(size);
    for (size_t slab = 0; slab < numbers.size(); slab += size * stride) {
      for (size_t first = slab; first < slab + stride; ++first) {
        fft.transform(&numbers[first], line.data(), stride);
        for (size_t index = 0; index < size; ++index) numbers[first + index * stride] = line[index];
      }
    }
    stride *= size;
  }
}

}  // namespace

bool has_large_prime_factor(uint64_t size) {
  constexpr uint64_t kLargestRadix = 127;
  for (uint64_t factor = 2; factor <= kLargestRadix; ++factor) {
    while (size % factor == 0) size /= factor;
  }
  return size > 1;
}

std::vector<double> complex_transforms(std::span<const double> values, const Extents& sizes,
                                       bool is_inverse) {
  const size_t size = sizes.back();
  const Fft fft(size, is_inverse);
  const std::vector<Complex> signals = as_complex(values);
  std::vector<Complex> spectra(signals.size());
  for (size_t first = 0; first < signals.size(); first += size) {
    fft.transform(&signals[first], &spectra[first]);
  }
  transform_outer(spectra, sizes, size, is_inverse);
  return as_parts(spectra);
}

std::vector<double> transforms_from_real(std::span<const double> values, const Extents& sizes) {
  const size_t size = sizes.back();
  const size_t half = size / 2 + 1;
  const Fft fft(size, false);
  std::vector<Complex> row(size);
  std::vector<Complex> spectrum(size);
  std::vector<Complex> spectra;
  spectra.reserve(values.size() / size * half);
  for (size_t first = 0; first < values.size(); first += size) {
    std::ranges::copy(values.subspan(first, size), row.begin());
    fft.transform(row.data(), spectrum.data());
    if (size % 2 == 0) spectrum[size / 2].imag(0);
    std::copy_n(spectrum.begin(), half, std::back_inserter(spectra));
  }
  transform_outer(spectra, sizes, half, false);
  return as_parts(spectra);
}

std::vector<double> transforms_to_real(std::span<const double> values, const Extents& sizes) {
  const size_t size = sizes.back();
  const size_t half = size / 2 + 1;
  std::vector<Complex> spectra = as_complex(values);
  transform_outer(spectra, sizes, half, true);
  const Fft fft(size, true);
  std::vector<Complex> spectrum(size);
  std::vector<Complex> row(size);
  std::vector<double> signals;
  signals.reserve(spectra.size() / half * size);
  for (size_t first = 0; first < spectra.size(); first += half) {
    for (size_t index = 0; index < size; ++index) {
      spectrum[index] =
          index < half ? spectra[first + index] : std::conj(spectra[first + size - index]);
    }
    fft.transform(spectrum.data(), row.data());
    for (const Complex& number : row) signals.push_back(number.real());
  }
  return signals;
}

}  // namespace heddle::sim::libraries::cufft
