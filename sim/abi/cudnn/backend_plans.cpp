// The backend API's engines, heuristics and plans, and running a plan.
//
// The model has two engines, which give the same results and have no knobs. As in cuDNN, engine 0
// needs no workspace. Engine 1 needs one, and the heuristics rank it first.
#include <fmt/core.h>

#include <algorithm>

#include "sim/abi/cudnn/backend.hpp"

namespace heddle::sim::cudnn {
namespace {

constexpr int64_t kEngines = 2;
constexpr int64_t kWorkspaceOfEngine1 = 1024;

const BackendDescriptor& child_of_type(const BackendDescriptor& self, AttributeName name,
                                       cudnnBackendDescriptorType_t type) {
  const BackendDescriptor& child = self.child(name);
  require(child.type == type, "a descriptor has the wrong type");
  return child;
}

void finalize_engine(BackendDescriptor& self) {
  require(self.children.contains(CUDNN_ATTR_ENGINE_OPERATION_GRAPH), "the engine has no graph",
          kNullPointer);
  self.graph = child_of_type(self, CUDNN_ATTR_ENGINE_OPERATION_GRAPH,
                             CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR)
                   .graph;
  const int64_t index = self.number(CUDNN_ATTR_ENGINE_GLOBAL_INDEX, -1);
  require(index >= 0, "there is no such engine", kNotSupported);
  if (index >= kEngines) refuse_option(fmt::format("the engine numbered {}", index));
}

void finalize_configuration(BackendDescriptor& self) {
  const BackendDescriptor& engine =
      child_of_type(self, CUDNN_ATTR_ENGINECFG_ENGINE, CUDNN_BACKEND_ENGINE_DESCRIPTOR);
  require(engine.graph != nullptr, "the engine does not support the graph", kNotSupported);
  if (self.children.contains(CUDNN_ATTR_ENGINECFG_KNOB_CHOICES)) refuse_option("a choice of knobs");
  self.graph = engine.graph;
  self.values[CUDNN_ATTR_ENGINECFG_WORKSPACE_SIZE] = {
      engine.number(CUDNN_ATTR_ENGINE_GLOBAL_INDEX) == 1 ? kWorkspaceOfEngine1 : 0};
}

BackendDescriptor::Child configuration_of(const BackendDescriptor::Child& graph, int64_t index) {
  auto engine = std::make_shared<BackendDescriptor>(
      BackendDescriptor{CUDNN_BACKEND_ENGINE_DESCRIPTOR,
                        true,
                        {{CUDNN_ATTR_ENGINE_GLOBAL_INDEX, {index}}},
                        {{CUDNN_ATTR_ENGINE_OPERATION_GRAPH, {graph}}}});
  finalize_engine(*engine);
  auto configuration = std::make_shared<BackendDescriptor>(BackendDescriptor{
      CUDNN_BACKEND_ENGINECFG_DESCRIPTOR, true, {}, {{CUDNN_ATTR_ENGINECFG_ENGINE, {engine}}}});
  finalize_configuration(*configuration);
  return configuration;
}

void finalize_heuristics(BackendDescriptor& self) {
  constexpr auto kGraph = CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH;
  if (child_of_type(self, kGraph, CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR).graph == nullptr) return;
  const BackendDescriptor::Child graph = self.children[kGraph].front();
  auto& results = self.children[CUDNN_ATTR_ENGINEHEUR_RESULTS];
  if (self.number(CUDNN_ATTR_ENGINEHEUR_MODE) != CUDNN_HEUR_MODE_FALLBACK) {
    results.push_back(configuration_of(graph, 1));
  }
  results.push_back(configuration_of(graph, 0));
}

void finalize_plan(BackendDescriptor& self) {
  constexpr auto kConfiguration = CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG;
  require(
      self.children.contains(kConfiguration) && self.children[kConfiguration].front()->finalized,
      "the plan has no finalised engine configuration", kNotFinalized);
  const BackendDescriptor& configuration =
      child_of_type(self, kConfiguration, CUDNN_BACKEND_ENGINECFG_DESCRIPTOR);
  self.graph = configuration.graph;
  self.values[CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE] = {
      configuration.number(CUDNN_ATTR_ENGINECFG_WORKSPACE_SIZE)};
}

void finalize(BackendDescriptor& self) {
  switch (self.type) {
    case CUDNN_BACKEND_ENGINE_DESCRIPTOR:
      return finalize_engine(self);
    case CUDNN_BACKEND_ENGINECFG_DESCRIPTOR:
      return finalize_configuration(self);
    case CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR:
      return finalize_heuristics(self);
    case CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR:
      return finalize_plan(self);
    case CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR:
      return require(self.numbers(CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS).size() ==
                         self.numbers(CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS).size(),
                     "the pack does not have a pointer for each id");
    case CUDNN_BACKEND_KNOB_CHOICE_DESCRIPTOR:
    case CUDNN_BACKEND_KNOB_INFO_DESCRIPTOR:
      return;
    case CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR:
      self.values[CUDNN_ATTR_OPERATIONGRAPH_ENGINE_GLOBAL_COUNT] = {kEngines};
      [[fallthrough]];
    default:
      return finalize_part_of_graph(self);
  }
}

const BackendDescriptor& finalized(cudnnBackendDescriptor_t handle,
                                   cudnnBackendDescriptorType_t type) {
  const BackendDescriptor& self = kBackendDescriptors.get(handle);
  constexpr const char* kWhy = "a descriptor has the wrong type or is not finalised";
  const bool is_ready = self.type == type && self.finalized;
  if (type == CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR) require(is_ready, kWhy, kNotFinalized);
  require(is_ready, kWhy);
  return self;
}

Scalar binding_of(const GraphTensor& tensor, const BackendDescriptor& pack) {
  if (tensor.is_virtual) return {};
  const std::span<const int64_t> ids = pack.numbers(CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS);
  const auto found = std::ranges::find(ids, tensor.id);
  require(found != ids.end(), "the pack has no pointer for a tensor");
  const Address address = pack.numbers(CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS)[found - ids.begin()];
  require(address != 0, "a tensor's pointer is null");
  if (tensor.is_by_value) {
    return read_host_scalar(reinterpret_cast<const void*>(address), tensor.view.element);
  }
  require(address % tensor.alignment == 0, "a pointer lacks the alignment that its tensor declares",
          kMisalignedPointer);
  return {.address = address};
}

}  // namespace
}  // namespace heddle::sim::cudnn

HEDDLE_EXPORT cudnnStatus_t cudnnBackendFinalize(cudnnBackendDescriptor_t descriptor) {
  return call("cudnnBackendFinalize", [&] {
    require(descriptor != nullptr, "the descriptor is null", kNullPointer);
    BackendDescriptor& self = kBackendDescriptors.get(descriptor);
    require(!self.finalized, "the descriptor is already finalised");
    finalize(self);
    self.finalized = true;
  });
}

HEDDLE_EXPORT cudnnStatus_t cudnnBackendExecute(cudnnHandle_t handle,
                                                cudnnBackendDescriptor_t plan_handle,
                                                cudnnBackendDescriptor_t pack_handle) {
  return call("cudnnBackendExecute", handle, [&](Context& self) {
    const BackendDescriptor& plan = finalized(plan_handle, CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR);
    const BackendDescriptor& pack = finalized(pack_handle, CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR);
    std::vector<Scalar> bindings;
    for (const GraphTensor& tensor : plan.graph->tensors) {
      bindings.push_back(binding_of(tensor, pack));
    }
    const auto* workspace = reinterpret_cast<void*>(pack.number(CUDNN_ATTR_VARIANT_PACK_WORKSPACE));
    const int64_t bytes = plan.number(CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE);
    require(bytes == 0 || workspace != nullptr, "the plan needs a workspace");
    Task task = task_of(plan.graph, std::move(bindings));
    task.add(View::bytes(workspace, bytes), Use::kScratch);
    enqueue(self.stream(), std::move(task));
  });
}
