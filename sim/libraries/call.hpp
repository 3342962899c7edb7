// The frame around every call of a library that runs on the device, such as cuBLAS or cuDNN.
//
// A library's front, which is its set of exported functions under abi/, wraps each body in
// `library_call`. The body fails in one of two ways: `require` rejects an argument, or the device
// throws a CudaError. Either becomes a status from the library's row in protocol/stand_ins.hpp, and
// neither reaches the thread's last CUDA error.
#pragma once

#include <algorithm>
#include <span>
#include <string>
#include <string_view>

#include "sim/device/call.hpp"
#include "sim/protocol/stand_ins.hpp"

namespace heddle::sim::libraries {

using device::CallType;

// A way to fail, as the column of the table that has each library's status for it.
using FailureKind = StatusCode StatusCodes::*;
inline constexpr FailureKind kInvalidValue = &StatusCodes::invalid_value;
inline constexpr FailureKind kNotSupported = &StatusCodes::not_supported;
inline constexpr FailureKind kCopyFailed = &StatusCodes::copy_failed;
inline constexpr FailureKind kInternalError = &StatusCodes::internal_error;

// Fails the present call, and notes in the report: "CALL returned STATUS, because WHY."
[[noreturn]] void reject(const char* why, FailureKind kind = kInvalidValue);

inline void require(bool condition, const char* why, FailureKind kind = kInvalidValue) {
  if (!condition) reject(why, kind);
}

// The same with a status that only one library has, and so has no column.
[[noreturn]] void reject(const char* why, const StatusCode& status);

inline void require(bool condition, const char* why, const StatusCode& status) {
  if (!condition) reject(why, status);
}

// What an argument points to. Null fails the call.
template <typename T>
T& required(T* pointer, const char* why = "a pointer is null") {
  require(pointer != nullptr, why);
  return *pointer;
}

// Ends the execution as inconclusive: the present call "with OPTION" is not modelled.
[[noreturn]] void refuse_option(std::string_view option, Cause cause = Cause::kLibraryOption);

// For a refusal: "the data type CUDA_R_8I". `names` lack their prefix, and are in order of number.
std::string type_name(std::string_view prefix, std::span<const char* const> names, size_t number);

// `library_call` without its types. It takes no std::function, since making one may allocate, and
// the caller is still on the program's side.
int run_library_call(const StandIn& library, std::string_view name, CallType type,
                     void (*invoke)(const void* body), const void* body);

// Runs `body` as the call `name`, which must be static text. `Code` is the library's status type.
template <typename Code, typename Body>
Code library_call(const StandIn& library, std::string_view name, CallType type, const Body& body) {
  const auto invoke = [](const void* erased) { (*static_cast<const Body*>(erased))(); };
  return static_cast<Code>(run_library_call(library, name, type, invoke, &body));
}

// Whether each status in the library's row is among `known`, with the same value and name. The row
// has bare numbers, so a front asserts this of the statuses that it takes from NVIDIA's header.
template <typename Known>
constexpr bool row_agrees_with(const StandIn& library, const Known& known) {
  const auto is_known = [&](const StatusCode& code) {
    return std::ranges::any_of(known, [&](const auto& entry) {
      return entry.status == code.value && entry.name == code.name;
    });
  };
  const auto& [value, support, handle, stream, memory, copy, execution, internal] =
      library.statuses;
  return is_known(value) && is_known(support) && is_known(handle) && is_known(stream) &&
         is_known(memory) && is_known(copy) && is_known(execution) && is_known(internal);
}

}  // namespace heddle::sim::libraries
