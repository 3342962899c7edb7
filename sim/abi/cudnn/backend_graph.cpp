// From the backend API's tensors and operations to the graph that they compute.
#include <algorithm>

#include "sim/abi/cudnn/backend.hpp"

namespace heddle::sim::cudnn {
namespace {

Extents extents_in(const BackendDescriptor& self, AttributeName name) {
  const std::span<const int64_t> values = self.numbers(name);
  require(values.size() <= Extents::capacity(), "there are too many dimensions");
  return {values.begin(), values.end()};
}

GraphTensor tensor_of(const BackendDescriptor& self) {
  require(self.type == CUDNN_BACKEND_TENSOR_DESCRIPTOR, "a descriptor is not a tensor's");
  if (self.number(CUDNN_ATTR_TENSOR_VECTOR_COUNT, 1) != 1) refuse_option("a vectorised tensor");
  if (self.number(CUDNN_ATTR_TENSOR_REORDERING_MODE) != CUDNN_TENSOR_REORDERING_NONE) {
    refuse_option("a reordered tensor");
  }
  const auto type = static_cast<cudnnDataType_t>(self.number(CUDNN_ATTR_TENSOR_DATA_TYPE));
  GraphTensor tensor = {self.number(CUDNN_ATTR_TENSOR_UNIQUE_ID),
                        {0, element_of(type), extents_in(self, CUDNN_ATTR_TENSOR_DIMENSIONS),
                         extents_in(self, CUDNN_ATTR_TENSOR_STRIDES)},
                        self.number(CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT),
                        self.number(CUDNN_ATTR_TENSOR_IS_VIRTUAL) != 0,
                        self.number(CUDNN_ATTR_TENSOR_IS_BY_VALUE) != 0};
  const View& view = tensor.view;
  require(!view.sizes.empty() && view.sizes.size() == view.strides.size(),
          "the tensor does not have a stride for each of its sizes");
  require(std::ranges::min(view.sizes) >= 0, "a size is negative");
  require(tensor.alignment > 0 && tensor.alignment % size_of(view.element) == 0,
          "the alignment is no multiple of the element's size");
  require(!tensor.is_by_value || view.count() == 1,
          "a tensor that is passed by value is no scalar");
  return tensor;
}

Sliding sliding_of(const BackendDescriptor& self) {
  require(self.type == CUDNN_BACKEND_CONVOLUTION_DESCRIPTOR, "a descriptor is not a convolution's");
  const int64_t axes = self.number(CUDNN_ATTR_CONVOLUTION_SPATIAL_DIMS);
  require(axes > 0, "the number of dimensions is not positive");
  if (axes > 3) refuse_option("more than three spatial dimensions");
  const auto list = [&](AttributeName name, int64_t least) {
    Extents values = extents_in(self, name);
    if (values.empty()) values.resize(axes, 0);
    require(std::ssize(values) == axes, "a list does not have a value for each dimension");
    require(std::ranges::min(values) >= least,
            "a padding is negative, or a stride or dilation is not positive");
    return values;
  };
  // Refuses a type that is not modelled.
  element_of(static_cast<cudnnDataType_t>(self.number(CUDNN_ATTR_CONVOLUTION_COMP_TYPE)));
  return {
      list(CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS, 0),
      list(CUDNN_ATTR_CONVOLUTION_POST_PADDINGS, 0),
      list(CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES, 1),
      list(CUDNN_ATTR_CONVOLUTION_DILATIONS, 1),
      1,
      self.number(CUDNN_ATTR_CONVOLUTION_CONV_MODE, CUDNN_CROSS_CORRELATION) == CUDNN_CONVOLUTION};
}

// A step with its tensors, before they have places in a graph.
struct LooseStep {
  GraphStep step;
  GraphTensor first;
  GraphTensor second;
  GraphTensor output;
  bool is_supported = true;
  int64_t mode = -1;  // Of a pointwise step.
};

// The attributes of each pass are numbered alike, from its alpha on.
LooseStep convolution_step(const BackendDescriptor& self, Pass pass, AttributeName alpha) {
  const auto name = [alpha](AttributeName forward) {
    return static_cast<AttributeName>(alpha +
                                      (forward - CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_ALPHA));
  };
  const BackendDescriptor& settings =
      self.child(name(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_CONV_DESC));
  const GraphTensor x = tensor_of(self.child(name(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_X)));
  const GraphTensor w = tensor_of(self.child(name(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_W)));
  const GraphTensor y = tensor_of(self.child(name(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_Y)));
  Convolution convolution = {x.view.sizes, w.view.sizes, y.view.sizes, sliding_of(settings)};
  auto& [input, filter, output, sliding] = convolution;
  require(input.size() == sliding.stride.size() + 2 && filter.size() == input.size(),
          "the tensors and the convolution differ in their number of dimensions");
  require(x.view.count() > 0 && w.view.count() > 0 && y.view.count() > 0, "a tensor is empty");
  sliding.groups = input[1] / filter[1];
  require(input[1] % filter[1] == 0 && filter[0] % sliding.groups == 0,
          "the channels of the input and the filter do not make groups");
  require(output == sliding.output_sizes(input, filter),
          "the output's sizes do not follow from those of the input and the filter");

  LooseStep loose = pass == Pass::kForward        ? LooseStep{{}, x, w, y}
                    : pass == Pass::kDataGradient ? LooseStep{{}, w, y, x}
                                                  : LooseStep{{}, x, y, w};
  loose.step = {.convolution = convolution,
                .pass = pass,
                .alpha = self.real(alpha, 1),
                .beta = self.real(name(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_BETA), 0)};
  const auto compute =
      static_cast<cudnnDataType_t>(settings.number(CUDNN_ATTR_CONVOLUTION_COMP_TYPE));
  const Element element = loose.first.view.element;
  loose.is_supported = element == loose.second.view.element && can_compute_in(compute, element);
  return loose;
}

LooseStep pointwise_step(const BackendDescriptor& self) {
  const BackendDescriptor& pointwise = self.child(CUDNN_ATTR_OPERATION_POINTWISE_PW_DESCRIPTOR);
  const PointwiseFunction function = function_of(pointwise);
  const bool is_gradient = function.form == PointwiseFunction::kGradient;
  const AttributeName second = is_gradient ? CUDNN_ATTR_OPERATION_POINTWISE_DYDESC
                               : function.form == PointwiseFunction::kBinary
                                   ? CUDNN_ATTR_OPERATION_POINTWISE_BDESC
                                   : CUDNN_ATTR_OPERATION_POINTWISE_XDESC;
  LooseStep loose = {{.function = function.apply,
                      .alpha = self.real(CUDNN_ATTR_OPERATION_POINTWISE_ALPHA1, 1),
                      .beta = self.real(CUDNN_ATTR_OPERATION_POINTWISE_ALPHA2, 1)},
                     tensor_of(self.child(CUDNN_ATTR_OPERATION_POINTWISE_XDESC)),
                     tensor_of(self.child(second)),
                     tensor_of(self.child(is_gradient ? CUDNN_ATTR_OPERATION_POINTWISE_DXDESC
                                                      : CUDNN_ATTR_OPERATION_POINTWISE_YDESC))};
  const Extents& sizes = loose.output.view.sizes;
  for (const GraphTensor* input : {&loose.first, &loose.second}) {
    const auto fits = [](int64_t from, int64_t to) { return from == to || from == 1; };
    if (!std::ranges::equal(input->view.sizes, sizes, fits)) {
      refuse_option("a pointwise operation whose input does not broadcast to its output");
    }
  }
  loose.mode = pointwise.number(CUDNN_ATTR_POINTWISE_MODE);
  return loose;
}

LooseStep step_of(const BackendDescriptor& operation) {
  switch (operation.type) {
    case CUDNN_BACKEND_OPERATION_CONVOLUTION_FORWARD_DESCRIPTOR:
      return convolution_step(operation, Pass::kForward,
                              CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_ALPHA);
    case CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_DATA_DESCRIPTOR:
      return convolution_step(operation, Pass::kDataGradient,
                              CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_ALPHA);
    case CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_FILTER_DESCRIPTOR:
      return convolution_step(operation, Pass::kFilterGradient,
                              CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_ALPHA);
    case CUDNN_BACKEND_OPERATION_POINTWISE_DESCRIPTOR:
      return pointwise_step(operation);
    default:
      reject("a descriptor is not an operation's");
  }
}

// The tensor's index in the graph, to which it is added if its id is new.
size_t place_in(TensorGraph& graph, const GraphTensor& tensor) {
  const auto found = std::ranges::find(graph.tensors, tensor.id, &GraphTensor::id);
  if (found == graph.tensors.end()) {
    graph.tensors.push_back(tensor);
    return graph.tensors.size() - 1;
  }
  require(found->view.sizes == tensor.view.sizes && found->view.element == tensor.view.element,
          "two different tensors have the same id");
  return found - graph.tensors.begin();
}

// The fusion that takes any layout: a convolution, one or two sums, and perhaps ReLU.
bool is_prebuilt(std::span<const LooseStep> steps) {
  const int64_t last = steps.back().mode;
  if (last == CUDNN_POINTWISE_RELU_FWD || last == CUDNN_POINTWISE_IDENTITY) {
    steps = steps.first(steps.size() - 1);
  }
  const auto is_sum = [](const LooseStep& loose) {
    return loose.mode == CUDNN_POINTWISE_ADD && loose.step.alpha == 1;
  };
  return steps.size() >= 2 && steps.size() <= 3 && steps[0].step.convolution &&
         steps[0].step.beta == 0 && std::ranges::all_of(steps.subspan(1), is_sum);
}

// Any other fusion is compiled when it is needed. It has no factors, and wants the channels last.
bool has_engine(std::span<const LooseStep> steps) {
  if (!std::ranges::all_of(steps, &LooseStep::is_supported)) return false;
  if ((steps.size() == 1 && steps[0].step.convolution) || is_prebuilt(steps)) return true;
  return std::ranges::all_of(steps, [](const LooseStep& loose) {
    const GraphStep& step = loose.step;
    if (!step.convolution) return step.alpha == 1 && (step.beta == 1 || step.first == step.second);
    return step.alpha == 1 && step.beta == 0 &&
           (step.pass != Pass::kForward || loose.first.view.strides[1] == 1);
  });
}

// Null if no engine supports the graph.
std::shared_ptr<const TensorGraph> graph_of(std::span<const BackendDescriptor::Child> operations) {
  std::vector<LooseStep> waiting;
  for (const auto& operation : operations) waiting.push_back(step_of(*operation));
  if (std::ranges::count_if(
          waiting, [](const auto& loose) { return loose.step.convolution.has_value(); }) > 1) {
    refuse_option("more than one convolution in a graph");
  }
  auto graph = std::make_shared<TensorGraph>();
  const auto is_ready = [&](const GraphTensor& input) {
    return std::ranges::none_of(waiting,
                                [&](const auto& loose) { return loose.output.id == input.id; }) &&
           (!input.is_virtual ||
            std::ranges::count(graph->tensors, input.id, &GraphTensor::id) != 0);
  };
  std::vector<LooseStep> ordered;
  while (!waiting.empty()) {
    const auto next = std::ranges::find_if(waiting, [&](const LooseStep& loose) {
      return is_ready(loose.first) && is_ready(loose.second);
    });
    require(next != waiting.end(), "the graph has a cycle, or a virtual tensor that nothing makes");
    next->step.first = place_in(*graph, next->first);
    next->step.second = place_in(*graph, next->second);
    next->step.output = place_in(*graph, next->output);
    graph->steps.push_back(next->step);
    require(!next->output.is_by_value, "a result is passed by value");
    ordered.push_back(*next);
    waiting.erase(next);
  }
  return has_engine(ordered) && !ordered.back().output.is_virtual ? graph : nullptr;
}

}  // namespace

void finalize_part_of_graph(BackendDescriptor& self) {
  if (self.type == CUDNN_BACKEND_TENSOR_DESCRIPTOR) {
    tensor_of(self);
    self.values.insert({{CUDNN_ATTR_TENSOR_DATA_TYPE, {CUDNN_DATA_FLOAT}},
                        {CUDNN_ATTR_TENSOR_VECTOR_COUNT, {1}},
                        {CUDNN_ATTR_TENSOR_VECTORIZED_DIMENSION, {-1}}});
  } else if (self.type == CUDNN_BACKEND_CONVOLUTION_DESCRIPTOR) {
    sliding_of(self);
  } else if (self.type == CUDNN_BACKEND_POINTWISE_DESCRIPTOR) {
    function_of(self);
  } else if (self.type == CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR) {
    const auto& operations = self.children[CUDNN_ATTR_OPERATIONGRAPH_OPS];
    require(!operations.empty(), "the graph has no operations");
    self.graph = graph_of(operations);
  } else {
    step_of(self);
  }
}

}  // namespace heddle::sim::cudnn
