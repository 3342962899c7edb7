// What every file of NCCL's front includes. NVIDIA's prototypes check our signatures.
#pragma once

#include <nccl.h>

#include <map>
#include <set>

#include "sim/abi/export.hpp"
#include "sim/libraries/handles.hpp"
#include "sim/libraries/nccl/groups.hpp"

namespace heddle::sim::nccl {

using namespace libraries;
using namespace libraries::nccl;

// An operator from ncclRedOpCreatePreMulSum.
struct UserOperator {
  Reduction reduction;
  DataType type;
};

struct Handle : Rank {
  std::map<int, UserOperator> operators;
  std::set<const void*> registrations;  // The handles of its buffers and windows.
};

inline constexpr HandleType<ncclComm_t, Handle> kHandles{"NCCL communicator"};

static_assert(kInProgress == ncclInProgress && kInvalidArgument.value == ncclInvalidArgument &&
              kInvalidUsage.value == ncclInvalidUsage);

template <typename Body>
ncclResult_t run_call(std::string_view name, CallType type, const Body& body) {
  return library_call<ncclResult_t>(kLibrary, name, type, body);
}

// A call that takes part in the thread's group.
template <typename Body>
ncclResult_t grouped_call(std::string_view name, const Body& body,
                          CallType type = CallType::kDevice) {
  bool goes_on = false;
  const ncclResult_t status = run_call(name, type, [&] { goes_on = in_group(body); });
  return goes_on ? ncclInProgress : status;
}

template <typename T>
T& result_at(T* pointer) {
  demand(pointer != nullptr, "a pointer is null");
  return *pointer;
}

// Fails the call unless the rank's earlier calls have all succeeded.
Handle& ready_rank(ncclComm_t comm);

}  // namespace heddle::sim::nccl

// The exported functions are at global scope.
using namespace heddle::sim;
using namespace heddle::sim::nccl;
