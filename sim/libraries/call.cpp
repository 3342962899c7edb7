#include "sim/libraries/call.hpp"

#include <fmt/core.h>

#include "sim/base/assert.hpp"
#include "sim/core/observer.hpp"
#include "sim/device/process.hpp"
#include "sim/libraries/handles.hpp"

namespace heddle::sim::libraries {
namespace {

struct Rejection {
  FailureKind kind;  // If it is null, `status` is returned.
  const char* why;
  StatusCode status;
};

FailureKind failure_kind_of(cudaError_t code) {
  if (code == kBadHandleError) return &StatusCodes::bad_handle;
  if (code == cudaErrorInvalidResourceHandle) return &StatusCodes::bad_stream;
  if (code == cudaErrorMemoryAllocation) return &StatusCodes::out_of_memory;
  return &StatusCodes::execution_failed;
}

const StatusCode& status_for(const StandIn& library, FailureKind kind) {
  const StatusCode& status = library.statuses.*kind;
  HEDDLE_ASSERT(status.value != 0);  // A column left out of the row would read as success.
  return status;
}

}  // namespace

void reject(const char* why, FailureKind kind) {
  throw Rejection{kind, why};
}

void reject(const char* why, const StatusCode& status) {
  throw Rejection{nullptr, why, status};
}

void refuse_option(std::string_view option, Cause cause) {
  refuse(cause, fmt::format("{} with {}", device::this_thread().call, option));
}

std::string type_name(std::string_view prefix, std::span<const char* const> names, size_t number) {
  return number < names.size() ? fmt::format("the data type {}{}", prefix, names[number])
                               : fmt::format("the data type numbered {}", number);
}

int run_library_call(const StandIn& library, std::string_view name, CallType type,
                     void (*invoke)(const void* body), const void* body) {
  const SimulatorScope scope;
  try {
    device::enter_call(name, type);
    // A passive call can be given a bad descriptor, and that finding needs a site.
    if (type == CallType::kPassive) device::this_thread().site = sites().here();
    invoke(body);
    return 0;
  } catch (const Rejection& rejection) {
    const StatusCode& status =
        rejection.kind == nullptr ? rejection.status : status_for(library, rejection.kind);
    // A query is the usual way to learn whether something is supported, so "no" deserves no note.
    if (rejection.kind != kNotSupported || type == CallType::kDevice) {
      note(fmt::format("{} returned {}, because {}.", name, status.name, rejection.why));
      observe_failed_call(name, status.name);
    }
    return status.value;
  } catch (const device::CudaError& error) {
    const StatusCode& status = status_for(library, failure_kind_of(error.code));
    observe_failed_call(name, status.name);
    return status.value;
  }
}

}  // namespace heddle::sim::libraries
