// Collectives, sends and receives, with their operators and buffers.
#include <array>
#include <cstring>

#include "sim/abi/nccl/front.hpp"
#include "sim/device/allocators.hpp"
#include "sim/device/machine.hpp"
#include "sim/device/process.hpp"
#include "sim/libraries/task.hpp"

namespace heddle::sim::nccl {
namespace {

struct KnownType {
  ncclDataType_t number;
  DataType type;
};

constexpr std::array kTypes = {
    KnownType{ncclInt8, {"ncclInt8", Element::kInt8}},
    KnownType{ncclUint8, {"ncclUint8", Element::kInt8, true}},
    KnownType{ncclInt32, {"ncclInt32", Element::kInt32}},
    KnownType{ncclUint32, {"ncclUint32", Element::kInt32, true}},
    KnownType{ncclInt64, {"ncclInt64", Element::kInt64}},
    KnownType{ncclUint64, {"ncclUint64", Element::kInt64, true}},
    KnownType{ncclFloat16, {"ncclFloat16", Element::kHalf}},
    KnownType{ncclFloat32, {"ncclFloat32", Element::kFloat}},
    KnownType{ncclFloat64, {"ncclFloat64", Element::kDouble}},
    KnownType{ncclBfloat16, {"ncclBfloat16", Element::kBfloat16}},
    KnownType{ncclFloat8e4m3, {"ncclFloat8e4m3", Element::kFloat8E4M3}},
    KnownType{ncclFloat8e5m2, {"ncclFloat8e5m2", Element::kFloat8E5M2}},
};

static_assert(static_cast<int>(Operator::kSum) == ncclSum &&
              static_cast<int>(Operator::kProduct) == ncclProd &&
              static_cast<int>(Operator::kMaximum) == ncclMax &&
              static_cast<int>(Operator::kMinimum) == ncclMin &&
              static_cast<int>(Operator::kAverage) == ncclAvg);

// Operators and registrations are numbered across all ranks, so that none is taken for another's.
struct Numbers {
  int last_operator = ncclNumOps;
  Address last_registration = device::kDriverObject;  // Nothing is mapped there.
};

DataType type_numbered(ncclDataType_t number, const StatusCode& status = kInvalidArgument) {
  const auto* known = std::ranges::find(kTypes, number, &KnownType::number);
  demand(known != kTypes.end(), "there is no such data type", status);
  return known->type;
}

// What the calls have in common. Those that lack an argument leave it as it is here.
struct Arguments {
  const void* from = nullptr;
  void* to = nullptr;
  size_t count = 0;
  ncclDataType_t type = ncclInt8;
  ncclRedOp_t op = ncclSum;
  int root = 0;
};

void require_reducible(const DataType& type) {
  const bool is_narrow = type.size() == 1 && !type.is_integer();
  demand(!is_narrow || device::machine().gpu.major >= 9,
         "8-bit floats can be reduced only from compute capability 9.0 on");
}

void issue(Handle& rank, const Pattern& pattern, const Arguments& given, cudaStream_t stream) {
  check_sole_user(rank);
  if (rank.finalized) {
    checks::report_misuse(Cause::kCommunicatorMisused, "is given a finalized communicator");
  }
  Transfer transfer = {.pattern = pattern,
                       .from = reinterpret_cast<Address>(given.from),
                       .to = reinterpret_cast<Address>(given.to),
                       .count = given.count,
                       .type = type_numbered(given.type),
                       .root = given.root,
                       .rank = rank.number,
                       .ranks = rank.communicator->size(),
                       .call = device::this_thread().call,
                       .site = device::this_thread().site};
  demand(given.root >= 0 && given.root < transfer.ranks, "the root or the peer is out of range");
  const auto own = rank.operators.find(given.op);
  demand(own != rank.operators.end() || static_cast<unsigned>(given.op) < ncclNumOps,
         "the communicator has no such operator");
  if (transfer.is_collective() && given.count == 0) return;
  demand(!checks::check_size(given.count), "the count is negative");
  if (pattern.reduces) require_reducible(transfer.type);
  if (own == rank.operators.end()) {
    transfer.reduction.how = static_cast<Operator>(given.op);
  } else {
    demand(own->second.type == transfer.type, "the operator was made for another data type");
    transfer.reduction = own->second.reduction;
  }
  add_transfer(rank, transfer, stream);
}

ncclResult_t transfer_call(std::string_view name, const Pattern& pattern, const Arguments& given,
                           ncclComm_t comm, cudaStream_t stream) {
  return grouped_call(name, [&] { issue(ready_rank(comm), pattern, given, stream); });
}

// Registration lets NCCL skip copies of its own, which changes no result and no promised order.
void* register_buffer(Handle& rank, const void* buffer, size_t size) {
  const Range range = Range::at(buffer, size);
  const device::Allocation* allocation = device::machine().memory.find(range.begin);
  if (allocation == nullptr || !allocation->held || !allocation->range.contains(range)) {
    checks::report_misuse(Cause::kCommunicatorMisused,
                          "is given a range that does not lie within one live allocation");
  }
  auto* handle = reinterpret_cast<void*>(state<Numbers>().last_registration += sizeof(void*));
  rank.registrations.insert(handle);
  return handle;
}

// NCCL unmaps the memory, which unlike cudaFree does not wait for the device.
void free_without_waiting(void* pointer) {
  device::Memory& memory = device::machine().memory;
  const auto held = memory.held().find(reinterpret_cast<Address>(pointer));
  if (held == memory.held().end() || held->second->kind != device::MemoryKind::kDevice) {
    return device::free_device_memory(pointer);  // It says what is wrong.
  }
  device::Allocation& allocation = *held->second;
  allocation.ending = device::access_of_call(Access::kWrite, device::Activity::kFree);
  memory.release(allocation);
  device::destroy_allocation(scheduler().current(), allocation, allocation.ending);
  scheduler().progress();
}

ncclResult_t deregister_call(std::string_view name, ncclComm_t comm, const void* handle) {
  return run_call(name, CallType::kRecovery, [&] {
    Handle& rank = kHandles.get(comm);
    demand(handle == nullptr || rank.registrations.erase(handle) == 1,
           "the communicator has no such registration", kInvalidUsage);
  });
}

}  // namespace
}  // namespace heddle::sim::nccl

HEDDLE_EXPORT ncclResult_t ncclAllReduce(const void* sendbuff, void* recvbuff, size_t count,
                                         ncclDataType_t datatype, ncclRedOp_t op, ncclComm_t comm,
                                         cudaStream_t stream) {
  return transfer_call(__func__, kAllReduce, {sendbuff, recvbuff, count, datatype, op}, comm,
                       stream);
}

HEDDLE_EXPORT ncclResult_t ncclReduce(const void* sendbuff, void* recvbuff, size_t count,
                                      ncclDataType_t datatype, ncclRedOp_t op, int root,
                                      ncclComm_t comm, cudaStream_t stream) {
  return transfer_call(__func__, kReduce, {sendbuff, recvbuff, count, datatype, op, root}, comm,
                       stream);
}

HEDDLE_EXPORT ncclResult_t ncclReduceScatter(const void* sendbuff, void* recvbuff, size_t recvcount,
                                             ncclDataType_t datatype, ncclRedOp_t op,
                                             ncclComm_t comm, cudaStream_t stream) {
  return transfer_call(__func__, kReduceScatter, {sendbuff, recvbuff, recvcount, datatype, op},
                       comm, stream);
}

HEDDLE_EXPORT ncclResult_t ncclBroadcast(const void* sendbuff, void* recvbuff, size_t count,
                                         ncclDataType_t datatype, int root, ncclComm_t comm,
                                         cudaStream_t stream) {
  return transfer_call(__func__, kBroadcast, {sendbuff, recvbuff, count, datatype, {}, root}, comm,
                       stream);
}

HEDDLE_EXPORT ncclResult_t ncclBcast(void* buff, size_t count, ncclDataType_t datatype, int root,
                                     ncclComm_t comm, cudaStream_t stream) {
  return transfer_call(__func__, kBroadcast, {buff, buff, count, datatype, {}, root}, comm, stream);
}

HEDDLE_EXPORT ncclResult_t ncclAllGather(const void* sendbuff, void* recvbuff, size_t sendcount,
                                         ncclDataType_t datatype, ncclComm_t comm,
                                         cudaStream_t stream) {
  return transfer_call(__func__, kAllGather, {sendbuff, recvbuff, sendcount, datatype}, comm,
                       stream);
}

HEDDLE_EXPORT ncclResult_t ncclAlltoAll(const void* sendbuff, void* recvbuff, size_t count,
                                        ncclDataType_t datatype, ncclComm_t comm,
                                        cudaStream_t stream) {
  return transfer_call(__func__, kAllToAll, {sendbuff, recvbuff, count, datatype}, comm, stream);
}

HEDDLE_EXPORT ncclResult_t ncclGather(const void* sendbuff, void* recvbuff, size_t count,
                                      ncclDataType_t datatype, int root, ncclComm_t comm,
                                      cudaStream_t stream) {
  return transfer_call(__func__, kGather, {sendbuff, recvbuff, count, datatype, {}, root}, comm,
                       stream);
}

HEDDLE_EXPORT ncclResult_t ncclScatter(const void* sendbuff, void* recvbuff, size_t count,
                                       ncclDataType_t datatype, int root, ncclComm_t comm,
                                       cudaStream_t stream) {
  return transfer_call(__func__, kScatter, {sendbuff, recvbuff, count, datatype, {}, root}, comm,
                       stream);
}

HEDDLE_EXPORT ncclResult_t ncclSend(const void* sendbuff, size_t count, ncclDataType_t datatype,
                                    int peer, ncclComm_t comm, cudaStream_t stream) {
  return transfer_call(__func__, kSend, {sendbuff, nullptr, count, datatype, {}, peer}, comm,
                       stream);
}

HEDDLE_EXPORT ncclResult_t ncclRecv(void* recvbuff, size_t count, ncclDataType_t datatype, int peer,
                                    ncclComm_t comm, cudaStream_t stream) {
  return transfer_call(__func__, kReceive, {nullptr, recvbuff, count, datatype, {}, peer}, comm,
                       stream);
}

HEDDLE_EXPORT ncclResult_t ncclRedOpCreatePreMulSum(ncclRedOp_t* op, void* scalar,
                                                    ncclDataType_t datatype,
                                                    ncclScalarResidence_t residence,
                                                    ncclComm_t comm) {
  return run_call(__func__, CallType::kDevice, [&] {
    Handle& rank = ready_rank(comm);
    check_sole_user(rank);
    UserOperator made = {{Operator::kScaledSum},
                         type_numbered(datatype, kLibrary.statuses.internal_error)};
    demand(scalar != nullptr, "the scalar's pointer is null");
    if (residence == ncclScalarHostImmediate) {
      read_host_scalar(scalar, made.type.element);  // For its checks: a double would lose bits.
      std::memcpy(made.reduction.factor.data(), scalar, made.type.size());
    } else {
      made.reduction.factor_address = reinterpret_cast<Address>(scalar);
    }
    result_at(op) = static_cast<ncclRedOp_t>(++state<Numbers>().last_operator);
    rank.operators[*op] = made;
  });
}

HEDDLE_EXPORT ncclResult_t ncclRedOpDestroy(ncclRedOp_t op, ncclComm_t comm) {
  return run_call(__func__, CallType::kRecovery, [&] {
    demand(kHandles.get(comm).operators.erase(op) == 1, "the communicator has no such operator");
  });
}

HEDDLE_EXPORT ncclResult_t ncclMemAlloc(void** ptr, size_t size) {
  return run_call(__func__, CallType::kDevice,
                  [&] { device::allocate_into(ptr, device::MemoryKind::kDevice, size); });
}

HEDDLE_EXPORT ncclResult_t ncclMemFree(void* ptr) {
  return run_call(__func__, CallType::kRecovery, [&] { free_without_waiting(ptr); });
}

HEDDLE_EXPORT ncclResult_t ncclCommRegister(ncclComm_t comm, void* buff, size_t size,
                                            void** handle) {
  return run_call(__func__, CallType::kDevice,
                  [&] { result_at(handle) = register_buffer(ready_rank(comm), buff, size); });
}

HEDDLE_EXPORT ncclResult_t ncclCommDeregister(ncclComm_t comm, void* handle) {
  return deregister_call(__func__, comm, handle);
}

HEDDLE_EXPORT ncclResult_t ncclCommWindowRegister(ncclComm_t comm, void* buff, size_t size,
                                                  ncclWindow_t* win, int /*winFlags*/) {
  return grouped_call(__func__, [&] {
    if (buff == nullptr || size == 0) return;
    Handle& rank = ready_rank(comm);
    check_sole_user(rank);
    result_at(win);
    auto* window = static_cast<ncclWindow_t>(register_buffer(rank, buff, size));
    add_job(barrier_job(rank, [win, window] { *win = window; }));
  });
}

HEDDLE_EXPORT ncclResult_t ncclCommWindowDeregister(ncclComm_t comm, ncclWindow_t win) {
  return deregister_call(__func__, comm, win);
}
