// What every file of cuBLAS's front includes. NVIDIA's prototypes check our signatures.
#pragma once

// Not cublas_v2.h, whose macros would rename what we define.
#define CUBLASAPI
#include <cublas_api.h>

#include <optional>
#include <string_view>

#include "sim/abi/export.hpp"
#include "sim/libraries/call.hpp"
#include "sim/libraries/context.hpp"
#include "sim/libraries/handles.hpp"
#include "sim/libraries/operation.hpp"

namespace heddle::sim::cublas {

using namespace libraries;

struct Handle : Context {
  cublasPointerMode_t pointer_mode = CUBLAS_POINTER_MODE_HOST;
  cublasMath_t math_mode = CUBLAS_DEFAULT_MATH;
  cublasAtomicsMode_t atomics_mode = CUBLAS_ATOMICS_NOT_ALLOWED;
  device::Box workspace;

  // Alpha or beta, which the pointer mode places on the host or on the device.
  Scalar scalar(const void* pointer, Element element) const;
};

inline constexpr const StandIn& kLibrary = stand_in_named("cuBLAS");
inline constexpr HandleType<cublasHandle_t, Handle> kHandles{"cuBLAS handle"};

template <typename Body>
cublasStatus_t run_call(std::string_view name, CallType type, const Body& body) {
  return library_call<cublasStatus_t>(kLibrary, name, type, body);
}

// A call whose body takes the value behind `handle`.
template <typename Body>
cublasStatus_t call(std::string_view name, cublasHandle_t handle, const Body& body) {
  return run_call(name, CallType::kDevice, [&] { body(kHandles.get(handle)); });
}

// Refuses all but the real types of 16, 32 and 64 bits.
Element element_of(cudaDataType type);
// The type in which cuBLAS computes, or nothing for integers and for numbers that name no type.
std::optional<Element> arithmetic_of(cublasComputeType_t compute);

// A vector as BLAS lays it out: with a negative step, `pointer` is the address of its last element.
inline View vector_at(const void* pointer, Element element, int64_t count, int64_t step) {
  View view = View{0, element, {1, 1, 1, count}, {0, 0, 0, step}}.at(pointer);
  if (step < 0) view.address -= (count - 1) * step * size_of(element);
  return view;
}

// A vector that is written. cuBLAS accepts a step of zero, though its manual says otherwise, and
// what the one element then holds depends on the card.
inline View result_vector_at(const void* pointer, Element element, int64_t count, int64_t step) {
  if (step == 0 && count > 1) {
    refuse(Cause::kLibraryOption, "a cuBLAS call with a step of zero in its result");
  }
  return vector_at(pointer, element, count, step);
}

}  // namespace heddle::sim::cublas

// The exported functions are at global scope.
using namespace heddle::sim;
using namespace heddle::sim::cublas;

// Applies DEFINE(letter, type, element, suffix, integer) to both precisions and both index widths.
#define HEDDLE_EACH_BLAS_FORM(DEFINE)             \
  DEFINE(S, float, Element::kFloat, , int)        \
  DEFINE(S, float, Element::kFloat, _64, int64_t) \
  DEFINE(D, double, Element::kDouble, , int)      \
  DEFINE(D, double, Element::kDouble, _64, int64_t)
