#include "sim/libraries/cufft/fourier.hpp"

#include <algorithm>
#include <complex>
#include <cstring>
#include <kissfft/kissfft.hh>

namespace heddle::sim::libraries::cufft {
namespace {

using Complex = std::complex<double>;
using Fft = kissfft<double>;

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
        fft.transform(&numbers[first], line.data(), 0, 1, stride);
        for (size_t index = 0; index < size; ++index) numbers[first + index * stride] = line[index];
      }
    }
    stride *= size;
  }
}

}  // namespace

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
