// Making plans and asking their sizes. Each shape of plan has up to four calls: Plan... makes a
// handle and its plan, MakePlan... the plan of a handle, and GetSize... and Estimate... neither.
#include <algorithm>
#include <array>
#include <bit>
#include <map>
#include <numeric>

#include "sim/abi/cufft/front.hpp"
#include "sim/device/capture.hpp"
#include "sim/device/hidden_waits.hpp"
#include "sim/device/machine.hpp"
#include "sim/device/ordering.hpp"
#include "sim/device/process.hpp"

namespace heddle::sim::cufft {
namespace {

// CUFFT_PLAN_NULL, which older headers lack.
constexpr cufftHandle kNullPlan = -1;

struct Plans {
  std::map<cufftHandle, Plan> by_handle;
};

// As in cuFFT, it is the least number from 1 on that names no plan.
cufftHandle new_handle() {
  cufftHandle handle = 1;
  while (!state<Plans>().by_handle.try_emplace(handle).second) ++handle;
  return handle;
}

Transform with_sizes(Transform transform, const Extents& sizes, int64_t batch) {
  require(batch >= 1 && std::ranges::min(sizes) >= 1, "a size or the batch is not positive",
          kInvalidSize);
  constexpr double kMostElements = 0x1p48;
  require(std::accumulate(sizes.begin(), sizes.end(), static_cast<double>(batch),
                          std::multiplies()) <= kMostElements,
          "no memory could hold the signals", kInvalidSize);
  transform.sizes = sizes;
  transform.batch = batch;
  return transform;
}

Transform basic(cufftType type, const Extents& sizes, int batch = 1) {
  return with_sizes(transform_of(type), sizes, batch);
}

template <typename Integer>
struct GivenLayout {
  const Integer* embedding;
  Integer stride;
  Integer distance;
};

template <typename Integer>
std::optional<Layout> layout_of(const GivenLayout<Integer>& given, int rank) {
  if (given.embedding == nullptr) return std::nullopt;
  require(given.stride >= 1 && given.distance >= 1, "a stride or a distance is not positive");
  return Layout{Extents(given.embedding, given.embedding + rank), given.stride, given.distance};
}

template <typename Integer>
Transform many(const Transform& typed, int rank, const Integer* sizes,
               const GivenLayout<Integer>& input, const GivenLayout<Integer>& output,
               Integer batch) {
  require(rank >= 1 && rank <= 3 && sizes != nullptr, "it needs one, two or three sizes");
  require((input.embedding == nullptr) == (output.embedding == nullptr),
          "only one of inembed and onembed is null");
  Transform transform = with_sizes(typed, Extents(sizes, sizes + rank), batch);
  transform.input = layout_of(input, rank);
  transform.output = layout_of(output, rank);
  return transform;
}

struct NumberType {
  cudaDataType real;
  cudaDataType complex;
  Element element;
};

constexpr std::array kNumberTypes = {NumberType{CUDA_R_16F, CUDA_C_16F, Element::kHalf},
                                     NumberType{CUDA_R_16BF, CUDA_C_16BF, Element::kBfloat16},
                                     NumberType{CUDA_R_32F, CUDA_C_32F, Element::kFloat},
                                     NumberType{CUDA_R_64F, CUDA_C_64F, Element::kDouble}};

Transform extended(cudaDataType input, cudaDataType output, cudaDataType execution) {
  for (const auto [real, complex, element] : kNumberTypes) {
    if (execution != real && execution != complex) continue;
    if (input == complex && output == complex) return {Form::kComplex, element};
    if (input == real && output == complex) return {Form::kFromReal, element};
    if (input == complex && output == real) return {Form::kToReal, element};
  }
  reject("the three data types make no transform", kInvalidType);
}

size_t checked_size(const Transform& transform) {
  const auto is_power = [](int64_t size) { return std::has_single_bit<uint64_t>(size); };
  require(size_of(transform.element) > 2 || std::ranges::all_of(transform.sizes, is_power),
          "transforms of 16-bit numbers need sizes that are powers of two", kNotSupported);
  return work_area_size(transform);
}

size_t make(Plan& plan, const Transform& transform) {
  const size_t bytes = checked_size(transform);
  if (plan.allocates) plan.own_area.allocate(bytes, "cuFFT's work area");
  if (device::this_process().open_captures.empty()) {
    device::wait_until_idle(device::current_device(), "loads the kernels of a cuFFT plan");
  }
  plan.given_area = nullptr;
  plan.device = device::current_device().ordinal;
  plan.transform = transform;
  return bytes;
}

// Every plan has memory on the device, and freeing it waits as cudaFree does. cuFFT returns success
// even if that fails, as it does in a capture.
void release(Plan& plan) {
  try {
    device::forbid_unsafe_call();
    if (const auto wait = device::optional_wait(true)) {
      device::wait_for_device(device::device_numbered(plan.device), *wait);
    }
  } catch (const device::CudaError&) {
    return;
  }
  plan.own_area.free();
}

// In these three, `describe` returns the transform.

template <typename Describe>
cufftResult plan_call(std::string_view name, cufftHandle* handle, const Describe& describe) {
  return call(name, [&] {
    required(handle) = 0;
    Plan plan;
    make(plan, describe());
    *handle = new_handle();
    plan_named(*handle) = std::move(plan);
  });
}

template <typename Describe>
cufftResult make_call(std::string_view name, cufftHandle handle, size_t* bytes,
                      const Describe& describe) {
  return call(name, [&] {
    Plan plan = plan_named(handle);  // Another thread may destroy it while this one waits.
    require(!plan.transform, "the plan has been made already", kInvalidPlan);
    size_t& result = required(bytes);
    result = make(plan, describe());
    plan_named(handle) = std::move(plan);
  });
}

template <typename Describe>
cufftResult size_call(std::string_view name, std::optional<cufftHandle> handle, size_t* bytes,
                      const Describe& describe) {
  return call(name, [&] {
    if (handle) plan_named(*handle);
    size_t& result = required(bytes);
    result = checked_size(describe());
  });
}

}  // namespace

Plan& plan_named(cufftHandle handle) {
  const auto found = state<Plans>().by_handle.find(handle);
  require(found != state<Plans>().by_handle.end(), "the handle names no plan", kInvalidPlan);
  return found->second;
}

Plan& made_plan_named(cufftHandle handle) {
  Plan& plan = plan_named(handle);
  require(plan.transform.has_value(), "the plan has not been made", kInvalidPlan);
  return plan;
}

Transform transform_of(cufftType type) {
  switch (type) {
    case CUFFT_C2C:
      return {Form::kComplex, Element::kFloat};
    case CUFFT_R2C:
      return {Form::kFromReal, Element::kFloat};
    case CUFFT_C2R:
      return {Form::kToReal, Element::kFloat};
    case CUFFT_Z2Z:
      return {Form::kComplex, Element::kDouble};
    case CUFFT_D2Z:
      return {Form::kFromReal, Element::kDouble};
    case CUFFT_Z2D:
      return {Form::kToReal, Element::kDouble};
  }
  reject("there is no such type of transform", kInvalidType);
}

}  // namespace heddle::sim::cufft

HEDDLE_EXPORT cufftResult cufftCreate(cufftHandle* handle) {
  return call(__func__, [&] {
    cufftHandle& result = required(handle);
    result = new_handle();
  });
}

HEDDLE_EXPORT cufftResult cufftDestroy(cufftHandle plan) {
  const auto body = [&] {
    if (plan == kNullPlan) return;
    Plan destroyed = std::move(plan_named(plan));
    state<Plans>().by_handle.erase(plan);
    if (destroyed.transform) release(destroyed);
  };
  return call(__func__, body, CallType::kRecovery);
}

#define HEDDLE_LIST(...) __VA_ARGS__

// The calls that take a handle, for one shape: its parameters, and the transform that they give.
#define HEDDLE_CALLS_ON_HANDLE(shape, parameters, transform)                                 \
  HEDDLE_EXPORT cufftResult cufftMakePlan##shape(cufftHandle handle, HEDDLE_LIST parameters, \
                                                 size_t* workSize) {                         \
    return make_call(__func__, handle, workSize, [&] { return transform; });                 \
  }                                                                                          \
  HEDDLE_EXPORT cufftResult cufftGetSize##shape(cufftHandle handle, HEDDLE_LIST parameters,  \
                                                size_t* workSize) {                          \
    return size_call(__func__, handle, workSize, [&] { return transform; });                 \
  }

#define HEDDLE_ALL_CALLS(shape, parameters, transform)                                       \
  HEDDLE_CALLS_ON_HANDLE(shape, parameters, transform)                                       \
  HEDDLE_EXPORT cufftResult cufftPlan##shape(cufftHandle* plan, HEDDLE_LIST parameters) {    \
    return plan_call(__func__, plan, [&] { return transform; });                             \
  }                                                                                          \
  HEDDLE_EXPORT cufftResult cufftEstimate##shape(HEDDLE_LIST parameters, size_t* workSize) { \
    return size_call(__func__, std::nullopt, workSize, [&] { return transform; });           \
  }

// NOLINTBEGIN(bugprone-macro-parentheses): Integer is a type.
#define HEDDLE_MANY_PARAMETERS(Integer)                                                      \
  (int rank, Integer* n, Integer* inembed, Integer istride, Integer idist, Integer* onembed, \
   Integer ostride, Integer odist, cufftType type, Integer batch)
// NOLINTEND(bugprone-macro-parentheses)
#define HEDDLE_MANY(typed) \
  many(typed, rank, n, {inembed, istride, idist}, {onembed, ostride, odist}, batch)

HEDDLE_ALL_CALLS(1d, (int nx, cufftType type, int batch), basic(type, {nx}, batch))
HEDDLE_ALL_CALLS(2d, (int nx, int ny, cufftType type), basic(type, {nx, ny}))
HEDDLE_ALL_CALLS(3d, (int nx, int ny, int nz, cufftType type), basic(type, {nx, ny, nz}))
HEDDLE_ALL_CALLS(Many, HEDDLE_MANY_PARAMETERS(int), (HEDDLE_MANY(transform_of(type))))
HEDDLE_CALLS_ON_HANDLE(Many64, HEDDLE_MANY_PARAMETERS(long long), (HEDDLE_MANY(transform_of(type))))

#define HEDDLE_EXTENDED_CALL(name, frame)                                                      \
  HEDDLE_EXPORT cufftResult name(cufftHandle plan, int rank, long long* n, long long* inembed, \
                                 long long istride, long long idist, cudaDataType inputtype,   \
                                 long long* onembed, long long ostride, long long odist,       \
                                 cudaDataType outputtype, long long batch, size_t* workSize,   \
                                 cudaDataType executiontype) {                                 \
    return frame(__func__, plan, workSize,                                                     \
                 [&] { return HEDDLE_MANY(extended(inputtype, outputtype, executiontype)); }); \
  }

HEDDLE_EXTENDED_CALL(cufftXtMakePlanMany, make_call)
HEDDLE_EXTENDED_CALL(cufftXtGetSizeMany, size_call)
