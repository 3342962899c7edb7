// Thread block clusters: their registers, their addresses, and how many of them fit.
#include <cooperative_groups.h>

#include <array>

#include "tests/conformance/litmus.hpp"

using namespace litmus;

namespace {

using Cluster = cooperative_groups::cluster_group;

constexpr int kFacts = 12;
using Facts = std::array<int, kFacts>;

__global__ void tell_facts(int* all) {
  __shared__ int own;
  own = blockIdx.x + 10 * blockIdx.y;
  Cluster::sync();
  int* volatile first = Cluster::map_shared_rank(&own, 0);
  const int facts[kFacts] = {static_cast<int>(Cluster::block_rank()),
                             static_cast<int>(Cluster::num_blocks()),
                             static_cast<int>(__clusterDimIsSpecified()),
                             static_cast<int>(__clusterIdx().x + 10 * __clusterIdx().y),
                             static_cast<int>(__clusterGridDimInClusters().x),
                             static_cast<int>(Cluster::block_index().y),
                             *first,
                             first == &own,
                             static_cast<int>(__isShared(first)),
                             static_cast<int>(__isClusterShared(first)),
                             static_cast<int>(Cluster::query_shared_rank(first)),
                             static_cast<int>(Cluster::query_shared_rank(&own))};
  memcpy(all + (blockIdx.x + gridDim.x * blockIdx.y) * kFacts, facts, sizeof facts);
  Cluster::sync();
}

__global__ void any_cluster() {}
__global__ void __cluster_dims__(2) in_pairs() {}

__global__ void __cluster_dims__(2) read_from_rank(int rank, int* out) {
  __shared__ int own;
  own = 1;
  Cluster::sync();
  out[blockIdx.x] = *Cluster::map_shared_rank(&own, rank);
  Cluster::sync();
}

struct Config {
  // With a width of 0 it has no clusters.
  Config(dim3 grid, dim3 cluster, unsigned threads = 1)
      : launch{grid, threads, 0, nullptr, &attribute, cluster.x != 0 ? 1U : 0U} {
    attribute.id = cudaLaunchAttributeClusterDimension;
    attribute.val.clusterDim = {cluster.x, cluster.y, cluster.z};
  }

  cudaLaunchAttribute attribute{};
  cudaLaunchConfig_t launch;
};

// Of the last block of a grid of 4 x 4.
void expect_facts(const std::string& label, const Facts& expected) {
  Facts facts{};
  EXPECT_CODE(cudaMemcpy(facts.data(), fixture.device[0] + 15 * sizeof facts, sizeof facts,
                         cudaMemcpyDefault));
  for (int index = 0; index < kFacts; ++index) {
    expect_value(label + " " + std::to_string(index), facts[index], expected[index]);
  }
}

void launch_facts(dim3 cluster, cudaStream_t stream = nullptr) {
  Config config({4, 4}, cluster);
  config.launch.stream = stream;
  EXPECT_CODE(
      cudaLaunchKernelEx(&config.launch, tell_facts, reinterpret_cast<int*>(fixture.device[0])));
}

// A count, or the error as a negative number.
template <class Ask>
int answer_of(Ask ask, void (*kernel)(), const Config& config) {
  int count = 0;
  const cudaError_t code = ask(&count, reinterpret_cast<const void*>(kernel), &config.launch);
  return code == cudaSuccess ? count : -code;
}

}  // namespace

LITMUS(clusters, registers_and_addresses) {
  launch_facts(0);
  expect_facts("no clusters", {0, 1, 0, 33, 4, 0, 33, 1, 1, 1, 0, 0});
  launch_facts(1);
  expect_facts("clusters of one", {0, 1, 1, 33, 4, 0, 33, 1, 1, 1, 0, 0});
  launch_facts({2, 4});
  expect_facts("clusters of 2 x 4", {7, 8, 1, 1, 2, 3, 2, 0, 0, 1, 0, 7});
}

LITMUS(clusters, graphs_keep_them) {
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  EXPECT_CODE(cudaStreamBeginCapture(fixture.blocking[0], cudaStreamCaptureModeGlobal));
  launch_facts({2, 2}, fixture.blocking[0]);
  EXPECT_CODE(cudaStreamEndCapture(fixture.blocking[0], &graph));
  const auto run = [&] {
    EXPECT_CODE(cudaGraphInstantiate(&executable, graph));
    EXPECT_CODE(cudaGraphLaunch(executable, fixture.blocking[0]));
    EXPECT_CODE(cudaGraphExecDestroy(executable));
  };
  run();
  expect_facts("captured", {3, 4, 1, 11, 2, 1, 22, 0, 0, 1, 0, 3});
  cudaGraphNode_t node = nullptr;
  size_t count = 1;
  EXPECT_CODE(cudaGraphGetNodes(graph, &node, &count));
  const Config wider({}, 4);
  EXPECT_CODE(cudaGraphKernelNodeSetAttribute(node, wider.attribute.id, &wider.attribute.val));
  run();
  expect_facts("changed", {3, 4, 1, 30, 1, 0, 30, 0, 0, 1, 0, 3});
  EXPECT_CODE(cudaGraphDestroy(graph));
}

LITMUS(clusters, occupancy) {
  int multiprocessors = 0;
  EXPECT_CODE(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0));
  using Ask = cudaError_t (*)(int*, const void*, const cudaLaunchConfig_t*);
  const auto expect = [](const char* label, void (*kernel)(), const Config& config, int active,
                         int largest) {
    expect_value(label, answer_of<Ask>(cudaOccupancyMaxActiveClusters, kernel, config), active);
    expect_value(label, answer_of<Ask>(cudaOccupancyMaxPotentialClusterSize, kernel, config),
                 largest);
  };
  constexpr int kBadSize = -cudaErrorInvalidClusterSize;
  expect("no clusters", any_cluster, {16, 0}, 0, 8);
  expect("small blocks", any_cluster, {16, 1}, 8 * multiprocessors, 8);
  expect("large blocks", any_cluster, {16, 2, 1024}, multiprocessors, 8);
  expect("blocks too large", any_cluster, {16, 2, 2048}, 0, 0);
  expect("empty grid", any_cluster, {0, 2}, -cudaErrorInvalidValue, -cudaErrorInvalidValue);
  expect("ragged grid", any_cluster, {3, 2}, kBadSize, kBadSize);
  expect("not portable", any_cluster, {16, 16}, kBadSize, kBadSize);
  expect("declared", in_pairs, {16, 0}, 4 * multiprocessors, 8);
  expect("not as declared", in_pairs, {16, 4}, kBadSize, kBadSize);
  EXPECT_CODE(cudaFuncSetAttribute(any_cluster, cudaFuncAttributeNonPortableClusterSizeAllowed, 1));
  expect("allowed to be large", any_cluster, {16, 0}, 0, 16);
}

LITMUS(absent_block, stops_the_kernel) {
  read_from_rank<<<2, 1>>>(2, reinterpret_cast<int*>(fixture.device[0]));
  EXPECT_CODE(cudaDeviceSynchronize(), cudaErrorLaunchFailure);
}
