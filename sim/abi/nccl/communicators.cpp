// Making, querying and ending communicators; groups; statuses and versions.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>

#include "sim/abi/nccl/front.hpp"
#include "sim/core/observer.hpp"
#include "sim/device/machine.hpp"
#include "sim/device/process.hpp"

namespace heddle::sim::nccl {
namespace {

// What the simulator's ids hold.
struct IdContents {
  static constexpr uint64_t kMark = 0x6469'656c'6464'6568;

  uint64_t mark = kMark;
  uint64_t number = 0;
};

uint64_t number_in(const ncclUniqueId& id) {
  IdContents contents;
  std::memcpy(static_cast<void*>(&contents), &id, sizeof contents);
  return contents.mark == IdContents::kMark ? contents.number : 0;
}

// NCCL's other variables choose algorithms, transports and logging.
void refuse_unmodelled_variables() {
  for (const char* name :
       {"NCCL_COMM_ID", "NCCL_COMM_BLOCKING", "NCCL_LAUNCH_MODE", "NCCL_RUNTIME_CONNECT",
        "NCCL_GRAPH_MIXING_SUPPORT", "NCCL_CHECK_POINTERS", "NCCL_COMM_SPLIT_SHARE_RESOURCES"}) {
    observe_variable(name);
    if (std::getenv(name) != nullptr) refuse_option(fmt::format("{} in the environment", name));
  }
}

// The struct of an older release is a beginning of this one.
Options options_in(const ncclConfig_t& given) {
  ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
  const unsigned magic = std::exchange(config.magic, 0);
  std::memcpy(&config, &given, std::min(given.size, sizeof config));
  demand(config.magic == magic, "the configuration lacks NCCL_CONFIG_INITIALIZER");
  const auto within = [](int value, int least, int most) {
    return value == NCCL_CONFIG_UNDEF_INT || (value >= least && value <= most);
  };
  demand(within(config.blocking, 0, 1) && within(config.splitShare, 0, 1) &&
             within(config.cgaClusterSize, 0, INT_MAX) && within(config.minCTAs, 1, INT_MAX) &&
             within(config.maxCTAs, 1, INT_MAX) && config.minCTAs <= config.maxCTAs,
         "a member of the configuration is out of range");
  return {.blocks = config.blocking != 0, .shares_with_children = config.splitShare == 1};
}

ncclComm_t new_rank(device::Device& device, const Options& options) {
  device::require(
      !settings().fail_allocations || scheduler().choose(Choice::kFailAllocation, 2) == 0,
      cudaErrorMemoryAllocation);
  ncclComm_t comm = kHandles.create();
  Handle& rank = kHandles.get(comm);
  rank.device = &device;
  rank.options = options;
  return comm;
}

void join(ncclComm_t* comm, device::Device& device, int size, uint64_t id, int number,
          const ncclConfig_t* config) {
  demand(size >= 1, "there are no ranks");
  result_at(comm) = nullptr;
  demand(number >= 0 && number < size, "the rank is out of range");
  refuse_unmodelled_variables();
  *comm = new_rank(device, config == nullptr ? Options{} : options_in(*config));
  Handle& rank = kHandles.get(*comm);
  rank.number = number;
  rank.status = ncclInProgress;
  Job job = join_job(rank, id, size);
  job.finish = [&rank, finish = std::move(job.finish)] {
    finish();
    if (rank.options.blocks) rank.status = ncclSuccess;
  };
  add_job(std::move(job));
}

std::vector<device::Device*> devices_in(const int* list, int count) {
  demand(count >= 0, "the number of devices is negative");
  std::vector<device::Device>& all = device::machine().devices;
  std::vector<device::Device*> devices;
  for (int index = 0; index < count; ++index) {
    const int ordinal = list == nullptr ? index : list[index];
    demand(ordinal >= 0 && std::cmp_less(ordinal, all.size()),
           "there is no such device (see --devices)",
           list == nullptr ? kLibrary.statuses.execution_failed : kInvalidArgument);
    demand(std::ranges::find(devices, &all[ordinal]) == devices.end(), "a device is named twice",
           kInvalidUsage);
    devices.push_back(&all[ordinal]);
  }
  return devices;
}

template <typename Body>
ncclResult_t query(std::string_view name, ncclComm_t comm, int* result, const Body& body) {
  return run_call(name, CallType::kLocal, [&] {
    const Handle& rank = ready_rank(comm);
    result_at(result) = body(rank);
  });
}

}  // namespace

Handle& ready_rank(ncclComm_t comm) {
  Handle& rank = kHandles.get(comm);
  scheduler().touch({device::this_thread().call, device::kDriverObject, false});
  demand(rank.status != ncclInProgress, "the communicator's last call is still in progress");
  demand(rank.status == ncclSuccess, "the communicator has failed",
         {rank.status, "the communicator's error"});
  scheduler().current().acquire(rank.status_clock);
  return rank;
}

}  // namespace heddle::sim::nccl

HEDDLE_EXPORT ncclResult_t ncclGetVersion(int* version) {
  return run_call(__func__, CallType::kPassive, [=] { result_at(version) = NCCL_VERSION_CODE; });
}

HEDDLE_EXPORT const char* ncclGetErrorString(ncclResult_t result) {
  static constexpr std::array kTexts = {
      "no error",
      "unhandled cuda error (run with NCCL_DEBUG=INFO for details)",
      "unhandled system error (run with NCCL_DEBUG=INFO for details)",
      "internal error - please report this issue to the NCCL developers",
      "invalid argument (run with NCCL_DEBUG=WARN for details)",
      "invalid usage (run with NCCL_DEBUG=WARN for details)",
      "remote process exited or there was a network error",
      "NCCL operation in progress"};
  return static_cast<size_t>(result) < kTexts.size() ? kTexts[result] : "unknown result code";
}

HEDDLE_EXPORT const char* ncclGetLastError(ncclComm_t /*comm*/) {
  const SimulatorScope scope;
  return library().last_error;
}

HEDDLE_EXPORT ncclResult_t ncclGetUniqueId(ncclUniqueId* uniqueId) {
  return run_call(__func__, CallType::kDevice, [=] {
    result_at(uniqueId) = {};
    const IdContents contents = {.number = new_unique_id()};
    std::memcpy(uniqueId, &contents, sizeof contents);
  });
}

HEDDLE_EXPORT ncclResult_t ncclCommInitRank(ncclComm_t* comm, int nranks, ncclUniqueId commId,
                                            int rank) {
  return grouped_call(__func__, [&] {
    join(comm, device::current_device(), nranks, number_in(commId), rank, nullptr);
  });
}

HEDDLE_EXPORT ncclResult_t ncclCommInitRankConfig(ncclComm_t* comm, int nranks, ncclUniqueId commId,
                                                  int rank, ncclConfig_t* config) {
  return grouped_call(__func__, [&] {
    join(comm, device::current_device(), nranks, number_in(commId), rank, config);
  });
}

// All ranks give the same ids, so the first tells communicators apart.
HEDDLE_EXPORT ncclResult_t ncclCommInitRankScalable(ncclComm_t* newcomm, int nranks, int myrank,
                                                    int nId, ncclUniqueId* commIds,
                                                    ncclConfig_t* config) {
  return grouped_call(__func__, [&] {
    demand(nId >= 1 && nId <= nranks, "the number of ids is out of range");
    join(newcomm, device::current_device(), nranks, number_in(result_at(commIds)), myrank, config);
  });
}

HEDDLE_EXPORT ncclResult_t ncclCommInitAll(ncclComm_t* comm, int ndev, const int* devlist) {
  return grouped_call(__func__, [&] {
    result_at(comm);
    const std::vector<device::Device*> devices = devices_in(devlist, ndev);
    const uint64_t id = new_unique_id();
    for (int rank = 0; rank < ndev; ++rank) join(comm + rank, *devices[rank], ndev, id, rank, {});
  });
}

// It returns success, and not ncclInProgress, for a communicator that does not block.
HEDDLE_EXPORT ncclResult_t ncclCommSplit(ncclComm_t comm, int color, int key, ncclComm_t* newcomm,
                                         ncclConfig_t* config) {
  const ncclResult_t status = grouped_call(__func__, [&] {
    Handle& parent = ready_rank(comm);
    check_sole_user(parent);
    result_at(newcomm) = nullptr;
    ncclComm_t child = nullptr;
    if (color != NCCL_SPLIT_NOCOLOR) {
      child = new_rank(*parent.device, config == nullptr ? parent.options : options_in(*config));
    }
    add_job(split_job(parent, child == nullptr ? nullptr : &kHandles.get(child), color, key,
                      [newcomm, child] { *newcomm = child; }));
  });
  return status == ncclInProgress ? ncclSuccess : status;
}

HEDDLE_EXPORT ncclResult_t ncclCommFinalize(ncclComm_t comm) {
  const auto body = [comm] {
    if (comm == nullptr) return;
    Handle& rank = ready_rank(comm);
    check_sole_user(rank);
    demand(!std::exchange(rank.finalized, true), "the communicator is already finalized");
    add_job(finalize_job(rank));
  };
  return grouped_call(__func__, body, CallType::kRecovery);
}

HEDDLE_EXPORT ncclResult_t ncclCommDestroy(ncclComm_t comm) {
  const auto body = [comm] {
    if (comm == nullptr) return;
    check_sole_user(ready_rank(comm));
    add_job(destroy_job(kHandles.destroy(comm)));
  };
  return grouped_call(__func__, body, CallType::kRecovery);
}

// Any thread may call it at any time, as a watchdog does.
HEDDLE_EXPORT ncclResult_t ncclCommAbort(ncclComm_t comm) {
  const auto body = [comm] {
    if (comm == nullptr) return;
    Handle& rank = kHandles.destroy(comm);
    abort_rank(rank);
    add_job(destroy_job(rank));
  };
  return grouped_call(__func__, body, CallType::kRecovery);
}

HEDDLE_EXPORT ncclResult_t ncclCommGetAsyncError(ncclComm_t comm, ncclResult_t* asyncError) {
  return run_call(__func__, CallType::kRecovery, [=] {
    const Handle& rank = kHandles.get(comm);
    result_at(asyncError) = static_cast<ncclResult_t>(rank.status);
    scheduler().current().acquire(rank.status_clock);
    scheduler().polled();
  });
}

HEDDLE_EXPORT ncclResult_t ncclCommCount(ncclComm_t comm, int* count) {
  return query(__func__, comm, count, [](const Rank& rank) { return rank.communicator->size(); });
}

HEDDLE_EXPORT ncclResult_t ncclCommCuDevice(ncclComm_t comm, int* device) {
  return query(__func__, comm, device, [](const Rank& rank) { return rank.device->ordinal; });
}

HEDDLE_EXPORT ncclResult_t ncclCommUserRank(ncclComm_t comm, int* rank) {
  return query(__func__, comm, rank, [](const Rank& member) { return member.number; });
}

HEDDLE_EXPORT ncclResult_t ncclGroupStart() {
  return run_call(__func__, CallType::kPassive, [] { start_group(); });
}

HEDDLE_EXPORT ncclResult_t ncclGroupEnd() {
  bool goes_on = false;
  const ncclResult_t status =
      run_call(__func__, CallType::kRecovery, [&] { goes_on = end_group(); });
  return goes_on ? ncclInProgress : status;
}
