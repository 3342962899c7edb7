// A device array whose type is chosen at run time, for the transcripts.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>
#include <cuda_runtime.h>
#include <library_types.h>

#include <cmath>
#include <cstdint>
#include <string>
#include <type_traits>
#include <vector>

class Buffer {
 public:
  // It holds whole numbers from -2 to 2, so that the order of a sum does not show. It begins
  // `offset` bytes after an address that is well aligned.
  Buffer(cudaDataType type, size_t count, int seed, size_t offset = 0)
      : type_(type), count_(count), offset_(offset) {
    with_type([&](auto zero) { cudaMalloc(&block_, count * sizeof zero + offset); });
    fill(
        [seed](size_t index) { return (index * index * 7 + index * seed + seed) % 101 % 5 - 2.F; });
  }
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer() { cudaFree(block_); }

  operator void*() const { return static_cast<char*>(block_) + offset_; }

  template <typename Value>
  void fill(const Value& value_at) const {
    with_type([&](auto zero) {
      using T = decltype(zero);
      std::vector<T> values(count_);
      for (size_t index = 0; index < count_; ++index) {
        const float value = value_at(index);
        values[index] =
            static_cast<T>(std::is_unsigned_v<T> ? 50 * (value + 2) + index % 7 : value);
      }
      cudaMemcpy(*this, values.data(), count_ * sizeof(T), cudaMemcpyHostToDevice);
    });
  }

  // A sum in which each element is rounded to a sixteenth, and has its own weight.
  std::string digest() const {
    double sum = 0;
    with_type([&](auto zero) {
      std::vector<decltype(zero)> values(count_);
      cudaMemcpy(values.data(), *this, count_ * sizeof zero, cudaMemcpyDeviceToHost);
      for (size_t index = 0; index < count_; ++index) {
        sum += std::round(static_cast<float>(values[index]) * 16) * (index % 97 + 1.0);
      }
    });
    return " " + (std::isfinite(sum) ? std::to_string(std::llround(sum)) : "nan");
  }

 private:
  template <typename Visit>
  void with_type(const Visit& visit) const {
    if (type_ == CUDA_R_64F) return visit(double{});
    if (type_ == CUDA_R_16F) return visit(__half{});
    if (type_ == CUDA_R_16BF) return visit(__nv_bfloat16{});
    if (type_ == CUDA_R_8F_E4M3) return visit(__nv_fp8_e4m3{});
    if (type_ == CUDA_R_8F_E5M2) return visit(__nv_fp8_e5m2{});
    if (type_ == CUDA_R_8I) return visit(int8_t{});
    if (type_ == CUDA_R_8U) return visit(uint8_t{});
    if (type_ == CUDA_R_32I) return visit(int32_t{});
    visit(float{});
  }

  cudaDataType type_;
  size_t count_;
  size_t offset_;
  void* block_ = nullptr;
};
