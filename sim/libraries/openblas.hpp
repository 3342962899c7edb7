// OpenBLAS, loaded at its first use and confined to the calling thread.
//
// It is not linked, since every execution of every program would then have to roll its data back.
#pragma once

#include <cblas.h>

#include <type_traits>

namespace heddle::sim::libraries {

// Ends the execution as inconclusive if the library is not installed.
void* openblas_function(const char* name);

template <typename T>
auto openblas_gemm() {
  if constexpr (std::is_same_v<T, float>) {
    return reinterpret_cast<decltype(&cblas_sgemm)>(openblas_function("cblas_sgemm"));
  } else {
    return reinterpret_cast<decltype(&cblas_dgemm)>(openblas_function("cblas_dgemm"));
  }
}

}  // namespace heddle::sim::libraries
