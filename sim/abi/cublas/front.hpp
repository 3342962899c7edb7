// What every file of cuBLAS's front includes. NVIDIA's own prototypes keep the definitions honest.
#pragma once

// Not cublas_v2.h, whose macros would rename what we define.
#define CUBLASAPI
#include <cublas_api.h>

#include <string_view>

#include "sim/abi/export.hpp"
#include "sim/device/library.hpp"
#include "sim/libraries/context.hpp"
#include "sim/libraries/operation.hpp"

namespace heddle::sim::cublas {

using namespace libraries;
using device::CallType;

struct Handle : Context {
  cublasPointerMode_t pointer_mode = CUBLAS_POINTER_MODE_HOST;
  cublasMath_t math_mode = CUBLAS_DEFAULT_MATH;
  cublasAtomicsMode_t atomics_mode = CUBLAS_ATOMICS_NOT_ALLOWED;
  device::Box workspace;

  // By the pointer mode.
  Scalar scalar(const void* pointer, Element element) const;
};

Handle& handle_named(cublasHandle_t handle);

struct Failure {
  cublasStatus_t status;
  const char* why;
};

// `why` completes "because ...".
inline void require(bool condition, const char* why,
                    cublasStatus_t status = CUBLAS_STATUS_INVALID_VALUE) {
  if (!condition) throw Failure{status, why};
}

// Runs `body` as the call `name`, and returns how it ended.
cublasStatus_t run_call(std::string_view name, CallType type, const std::function<void()>& body);

template <typename Body>
cublasStatus_t call(std::string_view name, cublasHandle_t handle, const Body& body) {
  const SimulatorScope scope;
  return run_call(name, CallType::kDevice, [&] { body(handle_named(handle)); });
}

// As BLAS lays one out: with a negative step it begins at its last element.
inline View vector_at(const void* pointer, Element element, int64_t count, int64_t step) {
  View view = View{0, element, {1, 1, 1, count}, {0, 0, 0, step}}.at(pointer);
  if (step < 0) view.address -= (count - 1) * step * size_of(element);
  return view;
}

// cuBLAS takes a step of zero here, though its manual says otherwise. What the one element then
// holds depends on the card.
inline View result_vector_at(const void* pointer, Element element, int64_t count, int64_t step) {
  if (step == 0 && count > 1) refuse("a cuBLAS call with a step of zero in its result");
  return vector_at(pointer, element, count, step);
}

}  // namespace heddle::sim::cublas

// The fronts are C functions at global scope, and consist of calls into these.
using namespace heddle::sim;
using namespace heddle::sim::cublas;

// Applies DEFINE(letter, type, element, suffix, integer) to both precisions and both index widths.
#define HEDDLE_EACH_BLAS_FORM(DEFINE)             \
  DEFINE(S, float, Element::kFloat, , int)        \
  DEFINE(S, float, Element::kFloat, _64, int64_t) \
  DEFINE(D, double, Element::kDouble, , int)      \
  DEFINE(D, double, Element::kDouble, _64, int64_t)
