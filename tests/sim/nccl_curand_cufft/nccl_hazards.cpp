// Faulty uses of NCCL, most with a mode that is mended.
#define SCENARIO_MAIN
#include <unistd.h>

#include "tests/sim/nccl_curand_cufft/ranks.hpp"

namespace {

constexpr const char* kTwo = "--devices 2";
constexpr const char* kTwoInFootprint = "--devices 2 --kernels footprint";

void reduce_on(const Rank& rank, ncclComm_t comm, cudaStream_t stream, int chunk) {
  ncclAllReduce(rank.in, rank.out + chunk * kCount, kCount, ncclFloat, ncclSum, comm, stream);
}

void reduce_on_two_communicators(bool swaps, bool on_two_streams) {
  Ranks& ranks = Ranks::connected();
  const std::vector<ncclComm_t> second = ranks.new_communicator();
  ranks.grouped([&](Rank& rank) { Ranks::connect(rank, second[rank.number]); });
  ranks.in_threads([&](Rank& rank) {
    for (int turn : {0, 1}) {
      const int which = swaps && rank.number == 1 ? 1 - turn : turn;
      reduce_on(rank, which == 0 ? rank.comm : second[rank.number],
                on_two_streams && which == 1 ? rank.other_stream : rank.stream, which);
    }
    cudaDeviceSynchronize();
  });
}

void clear_input_beside_reduction(bool bug) {
  Ranks& ranks = Ranks::connected();
  ranks.grouped([](Rank& rank) { rank.all_reduce(); });
  ranks[1].clear(ranks[1].in + (bug ? kCount - 1 : kCount), ranks[1].other_stream);
  ranks.wait();
}

}  // namespace

// Hangs

BUGGY(nccl_last_collective_skipped, "deadlock", "(collective 2) for rank 1", kTwo) {
  Ranks::connected().in_threads([=](Rank& rank) {
    if (!bug || rank.number == 0) rank.all_reduce();
    rank.wait();
  });
}

BUGGY(nccl_skipped_and_polled, "deadlock", "for rank 1", kTwo) {
  Ranks::connected().in_threads([=](Rank& rank) {
    if (!bug || rank.number == 0) rank.all_reduce();
    ncclResult_t status = ncclSuccess;
    while (cudaStreamQuery(rank.stream) != cudaSuccess) ncclCommGetAsyncError(rank.comm, &status);
  });
}

BUGGY(nccl_skipped_and_never_awaited, "deadlock", "for rank 1", kTwo) {
  Ranks::connected().grouped([=](Rank& rank) {
    if (!bug || rank.number == 0) rank.all_reduce();
  });
}

BUGGY(nccl_collectives_in_other_orders, "deadlock", "rank 1 calls ncclBroadcast", kTwo) {
  Ranks::unconnected().in_threads([=](Rank& rank) {
    if (bug && rank.number == 1) rank.broadcast();
    rank.all_reduce();
    if (!bug || rank.number == 0) rank.broadcast();
    rank.wait();
  });
}

BUGGY(nccl_communicators_in_other_orders, "deadlock", "rank 1 of communicator 2", kTwo) {
  reduce_on_two_communicators(bug, false);
}

BUGGY(nccl_communicators_in_other_orders_on_two_streams, "deadlock", "same time", kTwo) {
  reduce_on_two_communicators(bug, true);
}

BUGGY(nccl_first_collective_without_group, "deadlock", "to connect to rank 1", kTwo) {
  Ranks& ranks = Ranks::unconnected();
  const auto reduce = [](Rank& rank) { rank.all_reduce(); };
  bug ? ranks.in_turn(reduce) : ranks.grouped(reduce);
  ranks.wait();
}

BUGGY(nccl_later_collective_without_group, "deadlock", "to connect to rank 1",
      "--devices 2 --cuda-rules documented") {
  Ranks& ranks = Ranks::connected();
  const auto reduce = [](Rank& rank) { rank.all_reduce(); };
  bug ? ranks.in_turn(reduce) : ranks.grouped(reduce);
  ranks.wait();
}

BUGGY(nccl_joining_without_group, "deadlock", "in ncclCommInitRank for rank 1", kTwo) {
  Ranks& ranks = Ranks::without_communicator(2);
  ncclUniqueId id;
  ncclGetUniqueId(&id);
  const auto join = [&](Rank& rank) { ncclCommInitRank(&rank.comm, 2, id, rank.number); };
  bug ? ranks.in_turn(join) : ranks.grouped(join);
}

BUGGY(nccl_both_send_first, "deadlock", "ncclSend of 4 ncclFloat32 to rank 0", kTwo) {
  Ranks::unconnected().in_threads([=](Rank& rank) {
    if (!bug) ncclGroupStart();
    rank.send(1 - rank.number);
    rank.receive(1 - rank.number);
    if (!bug) ncclGroupEnd();
    rank.wait();
  });
}

BUGGY(nccl_wait_between_the_ranks_calls, "deadlock", "no such call is pending", kTwo) {
  Ranks& ranks = Ranks::connected();
  ranks.in_turn([=](Rank& rank) {
    rank.all_reduce();
    if (bug) rank.wait();
  });
  ranks.wait();
}

BUGGY(nccl_graph_outlives_communicator, "deadlock", "a graph that captured", kTwo) {
  Ranks::connected().in_threads([=](Rank& rank) {
    cudaGraph_t graph = nullptr;
    cudaStreamBeginCapture(rank.stream, cudaStreamCaptureModeThreadLocal);
    rank.all_reduce();
    cudaStreamEndCapture(rank.stream, &graph);
    if (!bug) cudaGraphDestroy(graph);
    ncclCommDestroy(rank.comm);
  });
}

// Arguments that do not fit

BUGGY(nccl_counts_differ, "deadlock", "rank 1 calls ncclAllReduce of 3", kTwo) {
  Ranks::unconnected().grouped([=](Rank& rank) { rank.all_reduce(bug ? 4 - rank.number : 4); });
}

BUGGY(nccl_roots_differ, "deadlock", "root 1", kTwo) {
  Ranks::unconnected().grouped([=](Rank& rank) { rank.broadcast(bug ? rank.number : 0); });
}

BUGGY(nccl_types_differ, "api-misuse", "ncclInt32", kTwo) {
  Ranks::unconnected().grouped([=](Rank& rank) {
    const ncclDataType_t type = bug && rank.number == 1 ? ncclInt32 : ncclFloat;
    ncclAllReduce(rank.in, rank.out, kCount, type, ncclSum, rank.comm, rank.stream);
  });
}

BUGGY(nccl_message_sizes_differ, "deadlock", "ncclRecv of 3", kTwo) {
  Ranks::unconnected().grouped([=](Rank& rank) {
    if (rank.number == 0) rank.send(1);
    if (rank.number == 1) ncclRecv(rank.out, bug ? 3 : 4, ncclFloat, 0, rank.comm, rank.stream);
  });
}

BUGGY(nccl_one_rank_twice, "api-misuse", "like an earlier call", kTwo) {
  ncclUniqueId id;
  ncclGetUniqueId(&id);
  Ranks::without_communicator(2).grouped(
      [&](Rank& rank) { ncclCommInitRank(&rank.comm, 2, id, bug ? 0 : rank.number); });
}

BUGGY(nccl_gather_in_place_at_wrong_offset, "api-misuse", "not in place", kTwo) {
  Ranks::unconnected().grouped([=](Rank& rank) {
    const float* own = rank.in + (bug ? 0 : rank.number * kCount);
    ncclAllGather(own, rank.in, kCount, ncclFloat, rank.comm, rank.stream);
  });
}

BUGGY(nccl_gather_overruns, "out-of-bounds", "ncclAllGather", kTwo) {
  Ranks::unconnected().grouped([=](Rank& rank) {
    const size_t count = kCount * kChunks / (bug ? 1 : 2);
    ncclAllGather(rank.in, rank.out, count, ncclFloat, rank.comm, rank.stream);
  });
}

BUGGY(nccl_reduces_unwritten_input, "uninitialized", "ncclAllReduce", kTwo) {
  Ranks::unconnected().grouped([=](Rank& rank) {
    ncclAllReduce(bug ? rank.out : rank.in, rank.in, 1, ncclFloat, ncclSum, rank.comm, rank.stream);
  });
}

BUGGY(nccl_broadcast_moves_unwritten_bytes, "uninitialized", "nothing had written", kTwo) {
  Ranks& ranks = Ranks::unconnected();
  ranks[0].clear(ranks[0].out, ranks[0].stream);
  ranks.grouped([](Rank& rank) {
    ncclBroadcast(rank.out, rank.in, 2 * kCount, ncclFloat, 0, rank.comm, rank.stream);
  });
  REQUIRE(ranks[1].read(ranks[1].in, bug ? kCount : kCount - 1) == 0);
}

// Order

BUGGY(nccl_input_overwritten, "race", "ncclAllReduce", kTwo) {
  clear_input_beside_reduction(bug);
}

BUGGY(nccl_input_overwritten_in_footprint_mode, "race", "ncclAllReduce", kTwoInFootprint) {
  clear_input_beside_reduction(bug);
}

// A rank's result shows that the others have begun, and not that they have ended.
BUGGY(nccl_waits_for_only_one_rank, "race", "ncclAllReduce", kTwo) {
  Ranks& ranks = Ranks::connected();
  ranks.grouped([](Rank& rank) { rank.all_reduce(); });
  ranks[0].wait();
  ranks[1].clear(bug ? ranks[1].out : ranks[1].in, ranks[1].other_stream);
  ranks.wait();
}

BUGGY(nccl_broadcast_is_no_barrier_for_its_root, "race", "cudaMemsetAsync", kTwo) {
  Ranks& ranks = Ranks::connected();
  float* scratch = ranks[1].out + kCount;
  ranks[1].clear(scratch, ranks[1].stream);
  ranks.grouped([=](Rank& rank) { rank.broadcast(bug ? 0 : 1); });
  ranks[0].wait();
  ranks[1].clear(scratch, ranks[1].other_stream);
  ranks.wait();
}

BUGGY(nccl_orders_only_one_communicators_streams, "race", "ncclAllReduce", kTwo) {
  Ranks& ranks = Ranks::connected();
  const std::vector<ncclComm_t> second = ranks.new_communicator();
  ranks.grouped([](Rank& rank) { rank.all_reduce(); });
  ranks.grouped([&](Rank& rank) {
    reduce_on(rank, bug ? second[rank.number] : rank.comm, rank.other_stream, 0);
  });
  ranks.wait();
}

BUGGY(nccl_group_joins_its_streams, "race", "cudaMemsetAsync", kTwo) {
  Ranks& ranks = Ranks::connected();
  ranks.grouped([=](Rank& rank) {
    reduce_on(rank, rank.comm, rank.stream, 0);
    reduce_on(rank, rank.comm, bug ? rank.stream : rank.other_stream, 1);
  });
  ranks[0].clear(ranks[0].out, ranks[0].other_stream);
  ranks.wait();
}

BUGGY(nccl_receives_into_what_it_sends, "race", "in one group", kTwo) {
  Ranks::unconnected().grouped([=](Rank& rank) {
    rank.send(1 - rank.number);
    ncclRecv(bug ? rank.in : rank.out, kCount, ncclFloat, 1 - rank.number, rank.comm, rank.stream);
  });
}

BUGGY(nccl_frees_its_memory_without_waiting, "use-after-free", "ncclMemFree", "") {
  const Rank& rank = Ranks::unconnected(1)[0];
  void* buffer = nullptr;
  ncclMemAlloc(&buffer, sizeof(float));
  ncclAllReduce(rank.in, buffer, 1, ncclFloat, ncclSum, rank.comm, rank.stream);
  if (!bug) rank.wait();
  ncclMemFree(buffer);
}

BUGGY(nccl_two_threads_share_a_rank, "race", "Two threads use rank 0", "") {
  const Rank& rank = Ranks::unconnected(1)[0];
  std::jthread other([&] { rank.all_reduce(); });
  if (!bug) other.join();
  rank.all_reduce();
}

// Other processes

SCENARIO(nccl_id_from_elsewhere, "not-modelled", "did not make") {
  ncclComm_t comm = nullptr;
  ncclCommInitRank(&comm, 2, {"from a file"}, 1);
}

SCENARIO(nccl_more_ranks_than_devices, "not-modelled", "other processes") {
  ncclUniqueId id;
  ncclGetUniqueId(&id);
  ncclComm_t comm = nullptr;
  ncclCommInitRank(&comm, 2, id, 0);
}

SCENARIO(nccl_id_sent_elsewhere, "not-modelled", "other processes", kTwo) {
  ncclUniqueId id;
  ncclGetUniqueId(&id);
  std::array<int, 2> ends{};
  REQUIRE(pipe(ends.data()) == 0 && write(ends[1], &id, sizeof id) == sizeof id);
  ncclComm_t comm = nullptr;
  ncclCommInitRank(&comm, 2, id, 0);
}
