// Correct uses of NCCL with several ranks, which check their own results.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cstdint>
#include <utility>

#include "tests/sim/nccl_curand_cufft/ranks.hpp"

namespace {

constexpr const char* kTwo = "--devices 2";
constexpr const char* kThree = "--devices 3";

// Reduces one element of three ranks, in place.
template <typename T>
T reduced(Ranks& ranks, ncclDataType_t type, ncclRedOp_t op, const std::array<T, 3>& values) {
  ranks.grouped([&](Rank& rank) {
    cudaMemcpyAsync(rank.out, &values[rank.number], sizeof(T), cudaMemcpyDefault, rank.stream);
    ncclAllReduce(rank.out, rank.out, 1, type, op, rank.comm, rank.stream);
  });
  return ranks[2].read<T>(ranks[2].out, 0);
}

ncclResult_t outcome_of(ncclComm_t comm) {
  ncclResult_t status = ncclInProgress;
  while (status == ncclInProgress) ncclCommGetAsyncError(comm, &status);
  return status;
}

}  // namespace

CORRECT(nccl_collectives, kThree) {
  Ranks& ranks = Ranks::unconnected(3);
  ranks.in_threads([](Rank& rank) {
    const auto [number, comm, stream, other_stream, in, out] = rank;
    const auto mine = static_cast<float>(number * kCount);
    rank.all_reduce();
    REQUIRE(rank.read(out, 3) == 609);
    rank.broadcast(1);
    REQUIRE(rank.read(out, 2) == 202);
    ncclReduce(in, number == 2 ? out : nullptr, kCount, ncclFloat, ncclMax, 2, comm, stream);
    REQUIRE(rank.read(out, 1) == (number == 2 ? 301 : 201));
    ncclReduceScatter(in, out, kCount, ncclFloat, ncclMin, comm, stream);
    REQUIRE(rank.read(out, 1) == 101 + mine);
    ncclAllGather(in, out, kCount, ncclFloat, comm, stream);
    REQUIRE(rank.read(out, 1) == 101 && rank.read(out, 2 * kCount + 3) == 303);
    ncclAlltoAll(in, out, kCount, ncclFloat, comm, stream);
    REQUIRE(rank.read(out, kCount + 1) == 201 + mine);
    ncclScatter(number == 1 ? in : nullptr, out, kCount, ncclFloat, 1, comm, stream);
    REQUIRE(rank.read(out, 0) == 200 + mine);
    ncclGather(in + 1, number == 0 ? out : nullptr, kCount, ncclFloat, 0, comm, stream);
    REQUIRE(number != 0 || rank.read(out, 2 * kCount) == 301);

    float* own = in + number * kCount;
    ncclReduceScatter(in, own, kCount, ncclFloat, ncclSum, comm, stream);
    ncclAllGather(own, in, kCount, ncclFloat, comm, stream);
    REQUIRE(rank.read(in, 0) == 600 && rank.read(in, 11) == 633);
    REQUIRE(ncclCommFinalize(comm) == ncclSuccess && ncclCommDestroy(comm) == ncclSuccess);
  });
}

CORRECT(nccl_types_and_operators, kThree) {
  Ranks& ranks = Ranks::unconnected(3);
  REQUIRE(reduced<int8_t>(ranks, ncclInt8, ncclSum, {100, 100, 1}) == -55);
  REQUIRE(reduced<int8_t>(ranks, ncclInt8, ncclMin, {1, -2, 3}) == -2);
  REQUIRE(reduced<uint8_t>(ranks, ncclUint8, ncclMax, {1, 254, 3}) == 254);
  REQUIRE(reduced<int32_t>(ranks, ncclInt32, ncclAvg, {-1, -2, -5}) == -2);
  REQUIRE(reduced<uint32_t>(ranks, ncclUint32, ncclMin, {~0U, 7, 9}) == 7);
  REQUIRE(reduced<int64_t>(ranks, ncclInt64, ncclSum, {int64_t{1} << 60, 1, 2}) % 8 == 3);
  REQUIRE(reduced<uint64_t>(ranks, ncclUint64, ncclProd, {1ULL << 63, 3, 1}) == 1ULL << 63);
  REQUIRE(reduced<double>(ranks, ncclFloat64, ncclAvg, {3, 6, 12}) == 7);
  REQUIRE(reduced<float>(ranks, ncclFloat32, ncclProd, {2, -3, 0.5}) == -3);
  // 2,049 is no half, so each step rounds back to 2,048.
  REQUIRE(__half2float(reduced<__half>(ranks, ncclFloat16, ncclSum, {2048.F, 1.F, 1.F})) == 2048);
  REQUIRE(__bfloat162float(
              reduced<__nv_bfloat16>(ranks, ncclBfloat16, ncclMax, {1.F, 4.F, -8.F})) == 4);
  // 1 + 1 + 2 = 4 in both formats.
  REQUIRE(reduced<uint8_t>(ranks, ncclFloat8e4m3, ncclSum, {0x38, 0x38, 0x40}) == 0x48);
  REQUIRE(reduced<uint8_t>(ranks, ncclFloat8e5m2, ncclSum, {0x3c, 0x3c, 0x40}) == 0x44);

  ranks.grouped([](Rank& rank) {
    float factor = 2;
    const bool on_host = rank.number != 1;
    ncclRedOp_t op{};
    ncclRedOpCreatePreMulSum(&op, on_host ? &factor : rank.in + 1, ncclFloat,
                             on_host ? ncclScalarHostImmediate : ncclScalarDevice, rank.comm);
    ncclAllReduce(rank.in, rank.out, 1, ncclFloat, op, rank.comm, rank.stream);
    ncclRedOpDestroy(op, rank.comm);
  });
  REQUIRE(ranks[0].read(ranks[0].out, 0) == 2 * 100 + 201 * 200 + 2 * 300);
  ranks.wait();
}

CORRECT(nccl_ring_in_nested_groups, kThree) {
  Ranks& ranks = Ranks::unconnected(3);
  ranks.grouped([](Rank& rank) {
    ncclGroupStart();
    rank.send((rank.number + 1) % 3);
    rank.receive((rank.number + 2) % 3);
    ncclGroupEnd();
  });
  REQUIRE(ranks[0].read(ranks[0].out, 1) == 301 && ranks[1].read(ranks[1].out, 1) == 101);
  ranks.wait();
}

CORRECT(nccl_default_streams_are_each_ranks_own, kTwo) {
  Ranks& ranks = Ranks::unconnected();
  ncclGroupStart();
  for (int number : {0, 1}) {
    const Rank& rank = ranks[number];
    ncclAllReduce(rank.in, rank.out, 1, ncclFloat, ncclSum, rank.comm, nullptr);
  }
  REQUIRE(ncclGroupEnd() == ncclSuccess);
  ranks.wait();
  REQUIRE(ranks[0].read(ranks[0].out, 0) == 300);
}

CORRECT(nccl_split, kThree) {
  Ranks& ranks = Ranks::without_communicator(3);
  ncclUniqueId id;
  ncclGetUniqueId(&id);
  ranks.in_threads([&](Rank& rank) {
    ncclComm_t whole = nullptr;
    REQUIRE(ncclCommInitRank(&whole, 3, id, rank.number) == ncclSuccess);
    const int color = rank.number == 1 ? NCCL_SPLIT_NOCOLOR : 7;
    REQUIRE(ncclCommSplit(whole, color, -rank.number, &rank.comm, nullptr) == ncclSuccess);
    REQUIRE((rank.comm == nullptr) == (rank.number == 1));
    if (rank.comm != nullptr) {
      int number = -1;
      int count = 0;
      ncclCommUserRank(rank.comm, &number);
      ncclCommCount(rank.comm, &count);
      REQUIRE(count == 2 && number == (rank.number == 2 ? 0 : 1));
      rank.broadcast(0);
      REQUIRE(rank.read(rank.out, 0) == 300);
    }
    ncclCommDestroy(std::exchange(rank.comm, whole));
    rank.all_reduce();
    REQUIRE(rank.read(rank.out, 0) == 600);
    ncclCommDestroy(whole);
  });
}

CORRECT(nccl_graph_repeats_a_collective, kTwo) {
  Ranks::unconnected().in_threads([](Rank& rank) {
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t executable = nullptr;
    cudaStreamBeginCapture(rank.stream, cudaStreamCaptureModeThreadLocal);
    ncclAllReduce(rank.in, rank.in, 1, ncclFloat, ncclSum, rank.comm, rank.stream);
    REQUIRE(cudaStreamEndCapture(rank.stream, &graph) == cudaSuccess);
    cudaGraphInstantiate(&executable, graph);
    for (int launch = 0; launch < 2; ++launch) cudaGraphLaunch(executable, rank.other_stream);
    rank.all_reduce();  // NCCL orders it after the graph's calls.
    REQUIRE(rank.read(rank.out, 0) == 1200);
    cudaGraphExecDestroy(executable);
    cudaGraphDestroy(graph);
    ncclCommDestroy(rank.comm);
  });
}

CORRECT(nccl_one_thread_without_blocking, kTwo) {
  Ranks& ranks = Ranks::without_communicator(2);
  ncclUniqueId id;
  ncclGetUniqueId(&id);
  ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
  config.blocking = 0;
  const auto finish = [](Rank& rank) { REQUIRE(outcome_of(rank.comm) == ncclSuccess); };
  ranks.in_turn([&](Rank& rank) {
    REQUIRE(ncclCommInitRankConfig(&rank.comm, 2, id, rank.number, &config) == ncclInProgress);
    REQUIRE(rank.number == 1 || rank.all_reduce() == ncclInvalidArgument);
  });
  ranks.in_turn(finish);
  ranks.in_turn([](Rank& rank) { REQUIRE(rank.all_reduce() == ncclInProgress); });
  ranks.in_turn(finish);
  REQUIRE(ranks[1].read(ranks[1].out, 0) == 300);
  ranks.in_turn([](Rank& rank) { REQUIRE(ncclCommDestroy(rank.comm) == ncclSuccess); });
}

CORRECT(nccl_abort_ends_a_wait, kTwo) {
  Ranks& ranks = Ranks::connected();
  ranks[0].all_reduce();
  std::jthread watchdog([&] { ncclCommAbort(ranks[0].comm); });
  ranks[0].wait();
}

CORRECT(nccl_two_ranks_on_one_gpu_fail, kTwo) {
  ncclUniqueId id;
  ncclGetUniqueId(&id);
  std::array<ncclComm_t, 2> comms{};
  ncclGroupStart();
  for (int rank : {0, 1}) ncclCommInitRank(&comms[rank], 2, id, rank);
  REQUIRE(ncclGroupEnd() == ncclInvalidUsage);
}

CORRECT(nccl_stream_of_another_device_fails, kTwo) {
  Ranks& ranks = Ranks::connected();
  ranks[0].stream = ranks[1].stream;
  REQUIRE(ranks[0].all_reduce() == ncclUnhandledCudaError);
}

CORRECT(nccl_windows, kTwo) {
  Ranks::unconnected().in_threads([](Rank& rank) {
    void* buffer = nullptr;
    ncclWindow_t window = nullptr;
    ncclMemAlloc(&buffer, 4096);
    ncclCommWindowRegister(rank.comm, buffer, 4096, &window, NCCL_WIN_COLL_SYMMETRIC);
    REQUIRE(window != nullptr && ncclCommWindowDeregister(rank.comm, window) == ncclSuccess);
    ncclMemFree(buffer);
  });
}
