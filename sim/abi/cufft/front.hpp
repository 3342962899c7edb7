// What every file of cuFFT's front includes. NVIDIA's prototypes check our signatures.
#pragma once

#include <cufftXt.h>

#include <optional>

#include "sim/abi/export.hpp"
#include "sim/libraries/call.hpp"
#include "sim/libraries/cufft/transform.hpp"
#include "sim/libraries/library_memory.hpp"
#include "sim/libraries/misuse.hpp"

namespace heddle::sim::cufft {

using namespace libraries;
using namespace libraries::cufft;

inline constexpr const StandIn& kLibrary = stand_in_named("cuFFT");
inline constexpr StatusCode kInvalidPlan = {CUFFT_INVALID_PLAN, "CUFFT_INVALID_PLAN"};
inline constexpr StatusCode kInvalidType = {CUFFT_INVALID_TYPE, "CUFFT_INVALID_TYPE"};
inline constexpr StatusCode kInvalidSize = {CUFFT_INVALID_SIZE, "CUFFT_INVALID_SIZE"};

struct Plan {
  std::optional<Transform> transform;  // None until it is made.
  int device = 0;
  cudaStream_t stream = nullptr;
  bool allocates = true;
  LibraryMemory own_area;
  const void* given_area = nullptr;
  SoleUser user;
};

// cuFFT checks its handles, which are small numbers, so a bad one only fails the call.
Plan& plan_named(cufftHandle handle);
// The same for a call that needs the plan to have been made.
Plan& made_plan_named(cufftHandle handle);

// Fails the call for a type that there is not. The result has only a form and an element.
Transform transform_of(cufftType type);

template <typename Body>
cufftResult call(std::string_view name, const Body& body, CallType type = CallType::kDevice) {
  return library_call<cufftResult>(kLibrary, name, type, body);
}

}  // namespace heddle::sim::cufft

// The exported functions are at global scope.
using namespace heddle::sim;
using namespace heddle::sim::cufft;
