// Discrete Fourier transforms of a batch of packed signals, by KISS FFT. None is normalised.
//
// A complex number is two doubles. The spectrum of a real signal keeps only n / 2 + 1 numbers of
// its last dimension.
#pragma once

#include <span>
#include <vector>

#include "sim/libraries/view.hpp"

namespace heddle::sim::libraries::cufft {

// Whether cuFFT has no radix for some factor, and so pads the size for Bluestein's algorithm.
bool has_large_prime_factor(uint64_t size);

std::vector<double> complex_transforms(std::span<const double> values, const Extents& sizes,
                                       bool is_inverse);
std::vector<double> transforms_from_real(std::span<const double> values, const Extents& sizes);
// As in cuFFT, the imaginary parts that a real signal cannot have are left out last.
std::vector<double> transforms_to_real(std::span<const double> values, const Extents& sizes);

}  // namespace heddle::sim::libraries::cufft
