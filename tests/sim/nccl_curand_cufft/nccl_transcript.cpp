// NCCL with one rank, which is all that one GPU allows.
#include <nccl.h>

#include <array>

#include "tests/sim/nccl_curand_cufft/transcript.hpp"

namespace {

void collectives(ncclComm_t comm, cudaStream_t stream) {
  const Buffer<float> source(16);
  float* in = source.data();
  for (int number = 0; number <= ncclBfloat16; ++number) {
    const auto type = static_cast<ncclDataType_t>(number);
    std::printf("= type %d:", type);
    const auto show = [](const auto& call) {
      Buffer<float> out(16, 2);
      const int status = call(out.data());
      std::printf(" %d/%08x", status, out.digest());
    };
    for (const ncclRedOp_t op : {ncclSum, ncclProd, ncclMax, ncclMin, ncclAvg}) {
      show([&](float* out) { return ncclAllReduce(in, out, 5, type, op, comm, stream); });
    }
    show([&](float* out) { return ncclReduce(in, out, 3, type, ncclSum, 0, comm, stream); });
    show([&](float* out) { return ncclReduceScatter(out, out, 3, type, ncclAvg, comm, stream); });
    show([&](float* out) { return ncclBroadcast(in, out, 7, type, 0, comm, stream); });
    show([&](float* out) { return ncclBcast(out, 7, type, 0, comm, stream); });
    show([&](float* out) { return ncclAllGather(in, out, 2, type, comm, stream); });
    show([&](float* out) { return ncclAlltoAll(in, out, 4, type, comm, stream); });
    show([&](float* out) { return ncclGather(in, out, 1, type, 0, comm, stream); });
    show([&](float* out) { return ncclScatter(in, out, 6, type, 0, comm, stream); });
    for (const auto residence : {ncclScalarHostImmediate, ncclScalarDevice}) {
      // It is an ordinary number in every type.
      std::array<unsigned, 2> factor = {0x4040'4203, 0x4008'0000};
      const Buffer<unsigned> on_device(2);
      cudaMemcpy(on_device.data(), factor.data(), sizeof factor, cudaMemcpyHostToDevice);
      ncclRedOp_t op{};
      ncclRedOpCreatePreMulSum(&op,
                               residence == ncclScalarDevice ? on_device.data() : factor.data(),
                               type, residence, comm);
      show([&](float* out) { return ncclAllReduce(in, out, 8, type, op, comm, stream); });
      ncclRedOpDestroy(op, comm);
    }
    std::printf("\n");
  }
}

void messages(ncclComm_t comm, cudaStream_t stream) {
  const Buffer<float> in(16);
  Buffer<float> out(16, 2);
  const auto exchange = [&](int chunk) {
    ncclGroupStart();
    ncclRecv(out.data() + 4 * chunk, 2, ncclFloat, 0, comm, stream);
    ncclRecv(out.data() + 4 * chunk + 2, 1, ncclFloat, 0, comm, stream);
    ncclSend(in.data() + 5, 8, ncclChar, 0, comm, stream);
    ncclSend(in.data(), 1, ncclFloat, 0, comm, stream);
    return ncclGroupEnd();
  };
  SHOW(exchange(0));
  SHOW(out.digest());
  run_as_graph(stream, 2, [&] { return exchange(1); });
  run_as_graph(stream, 1, [&] {
    return ncclAllReduce(in.data(), out.data() + 8, 4, ncclFloat, ncclSum, comm, stream);
  });
  SHOW(out.digest());
  SHOW(ncclSend(in.data(), 1, ncclFloat, 1, comm, stream));
  SHOW(ncclSend(in.data(), 1, ncclFloat, 0, comm, stream));
  SHOW(ncclRecv(out.data(), 1, ncclFloat, 0, comm, stream));
}

void wrong_calls(ncclComm_t comm, cudaStream_t stream) {
  Buffer<float> buffer(16);
  float* data = buffer.data();
  SHOW(ncclAllReduce(data, data, 4, ncclFloat, ncclSum, nullptr, stream));
  SHOW(ncclAllReduce(data, data, 4, ncclNumTypes, ncclSum, comm, stream));
  SHOW(ncclAllReduce(data, data, 4, ncclFloat, ncclNumOps, comm, stream));
  SHOW(ncclAllReduce(nullptr, nullptr, 0, ncclFloat, ncclSum, comm, stream));
  SHOW(ncclBcast(data, 4, ncclFloat, 1, comm, stream));
  SHOW(ncclBcast(data, 0, ncclFloat, -1, comm, stream));
  SHOW(ncclGroupEnd());

  SHOW(ncclGroupStart());
  SHOW(ncclGroupStart());
  SHOW(ncclSend(data, 4, ncclFloat, 0, comm, stream));
  SHOW(ncclRecv(data + 4, 4, ncclFloat, 0, comm, stream));
  SHOW(ncclBcast(data, 4, ncclFloat, 3, comm, stream));
  SHOW(ncclGroupEnd());
  SHOW(ncclGroupEnd());
  SHOW(buffer.digest());

  float factor = 2;
  ncclRedOp_t op{};
  SHOW(ncclRedOpCreatePreMulSum(&op, &factor, ncclFloat, ncclScalarHostImmediate, comm));
  SHOW(ncclAllReduce(data, data, 4, ncclInt, op, comm, stream));
  SHOW(ncclRedOpDestroy(ncclSum, comm));
  SHOW(ncclRedOpDestroy(op, comm));
  SHOW(ncclRedOpDestroy(op, comm));
  SHOW(ncclAllReduce(data, data, 4, ncclFloat, op, comm, stream));
}

void buffers(ncclComm_t comm) {
  void* memory = nullptr;
  void* handle = nullptr;
  SHOW(ncclMemAlloc(nullptr, 8));
  SHOW(ncclMemAlloc(&memory, 4096));
  SHOW(cudaMemset(memory, 0, 4096));
  SHOW(ncclCommRegister(comm, memory, 4096, &handle));
  SHOW(ncclCommDeregister(comm, handle));
  SHOW(ncclCommDeregister(comm, handle));
  SHOW(ncclCommDeregister(comm, nullptr));
  cudaDeviceSynchronize();
  SHOW(ncclMemFree(memory));
  SHOW(ncclMemFree(nullptr));
}

void communicators(ncclComm_t comm) {
  int value = -1;
  ncclResult_t status = ncclInternalError;
  SHOW(ncclCommCount(comm, &value) + 10 * value);
  SHOW(ncclCommUserRank(comm, &value) + 10 * value);
  SHOW(ncclCommCuDevice(comm, &value) + 10 * value);
  SHOW(ncclCommCount(comm, nullptr));
  SHOW(ncclCommCount(nullptr, &value));
  SHOW(ncclCommGetAsyncError(comm, &status));
  SHOW(status);

  std::array<ncclComm_t, 2> other{};
  SHOW(ncclCommSplit(comm, NCCL_SPLIT_NOCOLOR, 0, other.data(), nullptr));
  SHOW(other[0] == nullptr);
  SHOW(ncclCommSplit(comm, 3, 5, other.data(), nullptr));
  SHOW(ncclCommFinalize(other[0]));
  SHOW(ncclCommFinalize(other[0]));
  SHOW(ncclCommDestroy(other[0]));
  SHOW(ncclCommDestroy(nullptr));
  SHOW(ncclCommAbort(nullptr));

  const std::array twice = {0, 0};
  const int absent = 99;
  SHOW(ncclCommInitAll(nullptr, 1, nullptr));
  SHOW(ncclCommInitAll(other.data(), -1, nullptr));
  SHOW(ncclCommInitAll(other.data(), 0, nullptr));
  SHOW(ncclCommInitAll(other.data(), 2, twice.data()));
  SHOW(ncclCommInitAll(other.data(), 1, &absent));

  ncclUniqueId id;
  SHOW(ncclGetUniqueId(nullptr));
  SHOW(ncclGetUniqueId(&id));
  SHOW(ncclCommInitRank(other.data(), 1, id, 1));
  SHOW(ncclCommInitRank(other.data(), 0, id, 0));
  SHOW(ncclCommInitRank(nullptr, 1, id, 0));
  ncclConfig_t config{};
  SHOW(ncclCommInitRankConfig(other.data(), 1, id, 0, &config));
  config = NCCL_CONFIG_INITIALIZER;
  config.blocking = 2;
  SHOW(ncclCommInitRankConfig(other.data(), 1, id, 0, &config));
  config.blocking = 0;
  SHOW(ncclCommInitRankConfig(other.data(), 1, id, 0, &config));
  for (status = ncclInProgress; status == ncclInProgress;) ncclCommGetAsyncError(other[0], &status);
  SHOW(status);
  SHOW(ncclCommAbort(other[0]));
}

}  // namespace

void nccl_transcript(cudaStream_t stream) {
  for (int status = 0; status <= ncclNumResults; ++status) {
    std::printf("= %s\n", ncclGetErrorString(static_cast<ncclResult_t>(status)));
  }
  SHOW(ncclGetVersion(nullptr));
  ncclComm_t comm = nullptr;
  SHOW(ncclCommInitAll(&comm, 1, nullptr));
  collectives(comm, stream);
  wrong_calls(comm, stream);
  buffers(comm);
  communicators(comm);
  messages(comm, stream);
  SHOW(ncclCommDestroy(comm));
}
