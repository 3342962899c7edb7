// Vectors and matrices to and from the device. Each is a two-dimensional copy.
#include "sim/device/transfers.hpp"

#include "sim/abi/cublas/front.hpp"
#include "sim/device/ordering.hpp"

namespace {

using device::Form;

struct Transfer {
  int64_t rows;
  int64_t columns;
  int64_t element_bytes;
  const void* from;
  int64_t from_leading;
  void* to;
  int64_t to_leading;
};

cublasStatus_t transfer(std::string_view name, const Transfer& what, cudaMemcpyKind kind,
                        cudaStream_t stream, Form form) {
  return run_call(name, CallType::kDevice, [&] {
    require(what.rows >= 0 && what.columns >= 0 && what.element_bytes > 0 &&
                what.from_leading > 0 && what.to_leading > 0,
            "a size is negative, or a step is not positive");
    if (what.rows == 0 || what.columns == 0) return;
    try {
      device::copy(device::Copy::planar(what.to, what.to_leading * what.element_bytes, what.from,
                                        what.from_leading * what.element_bytes,
                                        what.rows * what.element_bytes, what.columns, kind),
                   device::stream_named(stream), form);
    } catch (const device::CudaError& error) {
      reject(device::error_text(error.code), kCopyFailed);
    }
  });
}

// A vector with steps of one is copied as a single run, which is far quicker.
Transfer of_vector(int64_t count, int64_t element_bytes, const void* from, int64_t from_step,
                   void* to, int64_t to_step) {
  if (from_step == 1 && to_step == 1 && count > 0) {
    return {count, 1, element_bytes, from, count, to, count};
  }
  return {1, count, element_bytes, from, from_step, to, to_step};
}

}  // namespace

#define HEDDLE_TRANSFER(name, suffix, kind, what, ...)                                 \
  HEDDLE_EXPORT cublasStatus_t name##suffix(__VA_ARGS__) {                             \
    return transfer(#name, what, kind, nullptr, Form::kPlain);                         \
  }                                                                                    \
  HEDDLE_EXPORT cublasStatus_t name##Async##suffix(__VA_ARGS__, cudaStream_t stream) { \
    return transfer(#name "Async", what, kind, stream, Form::kAsync);                  \
  }

#define HEDDLE_TRANSFERS(verb, kind, suffix, Int)                                                 \
  HEDDLE_TRANSFER(cublas##verb##Vector, suffix, kind,                                             \
                  of_vector(count, bytes, from, from_step, to, to_step), Int count, Int bytes,    \
                  const void* from, Int from_step, void* to, Int to_step)                         \
  HEDDLE_TRANSFER(cublas##verb##Matrix, suffix, kind,                                             \
                  (Transfer{rows, columns, bytes, from, from_leading, to, to_leading}), Int rows, \
                  Int columns, Int bytes, const void* from, Int from_leading, void* to,           \
                  Int to_leading)

HEDDLE_TRANSFERS(Set, cudaMemcpyHostToDevice, , int)
HEDDLE_TRANSFERS(Set, cudaMemcpyHostToDevice, _64, int64_t)
HEDDLE_TRANSFERS(Get, cudaMemcpyDeviceToHost, , int)
HEDDLE_TRANSFERS(Get, cudaMemcpyDeviceToHost, _64, int64_t)
