// The k greatest or least elements along an axis.
#include "kernels/topk.hpp"

#include "runtime/array/invoke.hpp"
#include "runtime/base/defects.hpp"
#include "runtime/base/error.hpp"
#include "runtime/operators/registry.hpp"
#include "runtime/storage/scratch.hpp"

namespace heddle::runtime {
namespace {

struct SortWorkspace {
  explicit SortWorkspace(const kernels::TopK& problem) {
    const int64_t count = kernels::topk_scratch(problem);
    WorkspaceLayout layout;
    for (const int side : {0, 1}) {
      keys.at(side) = layout.add(count, sizeof(uint32_t));
      positions.at(side) = layout.add(count, sizeof(int64_t));
    }
    bytes = layout.bytes();
    if (planted(Defect::kWorkspaceInt32)) bytes = static_cast<int32_t>(bytes);
  }

  kernels::SortedRuns runs(const Scratch::Lease& lease, int side) const {
    return {lease.at<uint32_t>(keys.at(side)), lease.at<int64_t>(positions.at(side))};
  }

  std::array<size_t, 2> keys{};
  std::array<size_t, 2> positions{};
  size_t bytes;
};

void select(const Launch& launch, const kernels::TopK& problem, const Tensor* values,
            const Tensor* indices) {
  const SortWorkspace workspace(problem);
  const Scratch::Lease lease(launch.scratch, workspace.bytes, launch.stream);
  kernels::topk(launch.inputs[0].floats(), problem, values != nullptr ? values->floats() : nullptr,
                indices != nullptr ? indices->data : nullptr,
                indices != nullptr ? indices->dtype : DType::kInt64, workspace.runs(lease, 0),
                workspace.runs(lease, 1), launch.cuda_stream());
}

class TopK final : public Operator {
 public:
  explicit TopK(const Attributes& attributes)
      : Operator("topk"),
        k_(attributes.integer("k", 1)),
        axis_(attributes.integer("axis", -1)),
        flattens_(attributes.is_none("axis")),
        ascending_(attributes.flag("is_ascend", false)),
        returns_(static_cast<Returns>(attributes.choice("ret_typ", {"indices", "value", "both"}))),
        index_type_(static_cast<DType>(attributes.choice("dtype", {"float32", "int32", "int64"}))) {
  }

  Types infer(const Types& inputs) const override {
    expect_floats(inputs, 1);
    const Shape& shape = inputs[0].shape;
    const kernels::TopK problem = describe(shape);
    const int64_t extent = problem.axis.extent;
    if (problem.k > extent) reject("cannot pick ", k_, " of ", extent, " elements");
    if (!kernels::topk_fits_grid(problem)) reject(shape, " has too many lines to sort at once");
    const Shape result = flattens_ ? Shape{problem.k} : shape.with(axis_, problem.k);
    if (returns_ == kValues) return {{result}};
    constexpr std::array<int64_t, 3> kExactUpTo = {1 << 24, INT32_MAX, INT64_MAX};
    if (extent - 1 > kExactUpTo.at(static_cast<size_t>(index_type_))) {
      reject(name_of(index_type_), " cannot hold indices up to ", extent - 1, "; use dtype int64");
    }
    if (returns_ == kIndices) return {{result, index_type_}};
    return {{result}, {result, index_type_}};
  }

  size_t workspace(const Types& inputs) const override {
    return SortWorkspace(describe(inputs[0].shape)).bytes;
  }

  void forward(const Launch& launch) const override {
    select(launch, describe(launch.inputs[0].shape),
           returns_ != kIndices ? &launch.outputs.front() : nullptr,
           returns_ != kValues ? &launch.outputs.back() : nullptr);
  }

  // Selects again, since the forward pass may have kept no indices.
  Arrays gradient(const Backward& pass) const override {
    if (returns_ == kIndices) return {};
    const Array& dy = pass.output_gradients[0];
    const kernels::TopK problem = describe(pass.inputs[0].shape());
    const Array indices =
        compute(name(), pass.inputs, {dy.shape(), DType::kInt64}, [problem](const Launch& launch) {
          select(launch, problem, nullptr, launch.outputs.data());
        });
    return {compute(name(), {dy, indices}, pass.inputs[0].type(), [problem](const Launch& launch) {
      kernels::topk_gradient(launch.inputs[0].floats(),
                             static_cast<const int64_t*>(launch.inputs[1].data),
                             launch.outputs[0].floats(), problem, launch.cuda_stream());
    })};
  }

 private:
  enum Returns : uint8_t { kIndices, kValues, kBoth };

  // A k below 1 means a full sort.
  kernels::TopK describe(const Shape& shape) const {
    const kernels::Axis axis =
        flattens_ ? kernels::Axis{.extent = shape.size()} : shape.around(axis_);
    return {axis, k_ < 1 ? axis.extent : k_, ascending_};
  }

  int64_t k_;
  int64_t axis_;
  bool flattens_;
  bool ascending_;
  Returns returns_;
  DType index_type_;
};

}  // namespace

OperatorTable topk_operators() {
  static constexpr OperatorRow kRows[] = {
      {"topk", make_from<TopK>, "k axis is_ascend ret_typ dtype"}};
  return kRows;
}

}  // namespace heddle::runtime
