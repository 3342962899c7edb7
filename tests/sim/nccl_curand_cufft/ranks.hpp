// The ranks of a communicator, each with a device, streams and buffers, for the NCCL scenarios.
#pragma once

#include <cuda_runtime.h>
#include <nccl.h>

#include <array>
#include <thread>
#include <vector>

#include "tests/support/scenario.hpp"

inline constexpr int kCount = 4;   // Of floats in a chunk.
inline constexpr int kChunks = 4;  // In a buffer.

struct Rank {
  int number = 0;
  ncclComm_t comm = nullptr;
  cudaStream_t stream = nullptr;
  cudaStream_t other_stream = nullptr;
  float* in = nullptr;   // Element i is 100 * (number + 1) + i.
  float* out = nullptr;  // It has no values.

  ncclResult_t all_reduce(size_t count = kCount) const {
    return ncclAllReduce(in, out, count, ncclFloat, ncclSum, comm, stream);
  }
  ncclResult_t broadcast(int root = 0) const {
    return ncclBroadcast(in, out, kCount, ncclFloat, root, comm, stream);
  }
  ncclResult_t send(int peer) const { return ncclSend(in, kCount, ncclFloat, peer, comm, stream); }
  ncclResult_t receive(int peer) const {
    return ncclRecv(out, kCount, ncclFloat, peer, comm, stream);
  }
  void clear(float* buffer, cudaStream_t on) const {
    cudaSetDevice(number);
    cudaMemsetAsync(buffer, 0, kCount * sizeof(float), on);
  }
  void wait() const { REQUIRE(cudaStreamSynchronize(stream) == cudaSuccess); }

  template <typename T = float>
  T read(const void* buffer, int index) const {
    T value{};
    cudaMemcpyAsync(&value, static_cast<const T*>(buffer) + index, sizeof value, cudaMemcpyDefault,
                    stream);
    wait();
    return value;
  }
};

// It frees nothing, and so must be kept until exit.
class Ranks {
 public:
  static Ranks& without_communicator(int count) {
    static Ranks* ranks = new Ranks(count);
    return *ranks;
  }
  static Ranks& unconnected(int count = 2) {
    Ranks& ranks = without_communicator(count);
    const std::vector<ncclComm_t> comms = ranks.new_communicator();
    for (Rank& rank : ranks.all_) rank.comm = comms[rank.number];
    return ranks;
  }
  // Their first collective is behind them, so no later one blocks on the host.
  static Ranks& connected(int count = 2) {
    Ranks& ranks = unconnected(count);
    ranks.grouped([](Rank& rank) { connect(rank, rank.comm); });
    ranks.wait();
    return ranks;
  }
  static void connect(const Rank& rank, ncclComm_t comm) {
    ncclBcast(rank.in + kCount * kChunks, 1, ncclFloat, 0, comm, rank.stream);
  }

  Rank& operator[](int number) { return all_[number]; }

  std::vector<ncclComm_t> new_communicator() const {
    std::vector<ncclComm_t> comms(all_.size());
    REQUIRE(ncclCommInitAll(comms.data(), static_cast<int>(comms.size()), nullptr) == ncclSuccess);
    return comms;
  }

  // Three ways to make a call for each rank.

  template <typename Body>
  void in_turn(const Body& body) {
    for (Rank& rank : all_) {
      cudaSetDevice(rank.number);
      body(rank);
    }
  }
  template <typename Body>
  void grouped(const Body& body) {
    ncclGroupStart();
    in_turn(body);
    REQUIRE(ncclGroupEnd() == ncclSuccess);
  }
  template <typename Body>
  void in_threads(const Body& body) {
    std::vector<std::jthread> threads;
    for (Rank& rank : all_) {
      threads.emplace_back([&] {
        cudaSetDevice(rank.number);
        body(rank);
      });
    }
  }

  void wait() {
    in_turn([](Rank&) { REQUIRE(cudaDeviceSynchronize() == cudaSuccess); });
  }

 private:
  explicit Ranks(int count) : all_(count) {
    for (int number = 0; number < count; ++number) {
      Rank& rank = all_[number];
      rank.number = number;
      REQUIRE(cudaSetDevice(number) == cudaSuccess);
      cudaStreamCreateWithFlags(&rank.stream, cudaStreamNonBlocking);
      cudaStreamCreateWithFlags(&rank.other_stream, cudaStreamNonBlocking);
      std::array<float, kCount * kChunks + 1> values{};
      for (size_t index = 0; index < values.size(); ++index) {
        values[index] = static_cast<float>(100 * (number + 1) + index);
      }
      cudaMalloc(&rank.in, sizeof values);
      cudaMalloc(&rank.out, sizeof(float) * kCount * kChunks);
      cudaMemcpy(rank.in, values.data(), sizeof values, cudaMemcpyHostToDevice);
      cudaDeviceSynchronize();
    }
  }

  std::vector<Rank> all_;
};
