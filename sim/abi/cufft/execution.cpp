// Executing plans, with their streams and work areas; versions.
#include <fmt/core.h>

#include <array>

#include "sim/abi/cufft/front.hpp"
#include "sim/device/machine.hpp"
#include "sim/device/ordering.hpp"
#include "sim/device/process.hpp"

namespace heddle::sim::cufft {
namespace {

View work_area_of(const Plan& plan) {
  const auto bytes = static_cast<int64_t>(work_area_size(*plan.transform));
  if (plan.given_area != nullptr) return View::bytes(plan.given_area, bytes);
  require(plan.own_area.view().count() == bytes, "the plan needs a work area, and has none",
          StatusCode{CUFFT_NO_WORKSPACE, "CUFFT_NO_WORKSPACE"});
  return plan.own_area.view();
}

void execute(Plan& plan, const void* input, const void* output, int direction) {
  plan.user.check("a plan of cuFFT");
  const Transform& transform = *plan.transform;
  require((direction == CUFFT_FORWARD && transform.form != Form::kToReal) ||
              (direction == CUFFT_INVERSE && transform.form != Form::kFromReal),
          "the plan has no transform in that direction");
  const Address addresses = reinterpret_cast<Address>(input) | reinterpret_cast<Address>(output);
  require(addresses % (2 * size_of(transform.element)) == 0,
          "an array is not aligned as complex numbers are");
  const int current = device::current_device().ordinal;
  if (current != plan.device) {
    checks::report_misuse(
        Cause::kLibraryHandleOfOtherDevice,
        fmt::format("is given a plan of device {}, while the current device is {}", plan.device,
                    current));
  }
  device::Stream& stream = device::stream_named(plan.stream);
  device::require(stream.device().ordinal == current, cudaErrorInvalidResourceHandle);
  enqueue(stream,
          task_for(transform, input, output, direction == CUFFT_INVERSE, work_area_of(plan)));
}

// The call gives only a direction: cuFFT does what the plan says, whatever the types of the arrays.
cufftResult typed_call(std::string_view name, cufftType type, cufftHandle handle, const void* input,
                       const void* output, int direction) {
  return call(name, [&] {
    Plan& plan = made_plan_named(handle);
    const Transform named = transform_of(type);
    if (named.form != plan.transform->form || named.element != plan.transform->element) {
      note(fmt::format("{} was given a plan of another type, and did what the plan says.", name));
    }
    execute(plan, input, output, direction);
  });
}

}  // namespace
}  // namespace heddle::sim::cufft

HEDDLE_EXPORT cufftResult cufftExecC2C(cufftHandle plan, cufftComplex* idata, cufftComplex* odata,
                                       int direction) {
  return typed_call(__func__, CUFFT_C2C, plan, idata, odata, direction);
}

HEDDLE_EXPORT cufftResult cufftExecR2C(cufftHandle plan, cufftReal* idata, cufftComplex* odata) {
  return typed_call(__func__, CUFFT_R2C, plan, idata, odata, CUFFT_FORWARD);
}

HEDDLE_EXPORT cufftResult cufftExecC2R(cufftHandle plan, cufftComplex* idata, cufftReal* odata) {
  return typed_call(__func__, CUFFT_C2R, plan, idata, odata, CUFFT_INVERSE);
}

HEDDLE_EXPORT cufftResult cufftExecZ2Z(cufftHandle plan, cufftDoubleComplex* idata,
                                       cufftDoubleComplex* odata, int direction) {
  return typed_call(__func__, CUFFT_Z2Z, plan, idata, odata, direction);
}

HEDDLE_EXPORT cufftResult cufftExecD2Z(cufftHandle plan, cufftDoubleReal* idata,
                                       cufftDoubleComplex* odata) {
  return typed_call(__func__, CUFFT_D2Z, plan, idata, odata, CUFFT_FORWARD);
}

HEDDLE_EXPORT cufftResult cufftExecZ2D(cufftHandle plan, cufftDoubleComplex* idata,
                                       cufftDoubleReal* odata) {
  return typed_call(__func__, CUFFT_Z2D, plan, idata, odata, CUFFT_INVERSE);
}

HEDDLE_EXPORT cufftResult cufftXtExec(cufftHandle plan, void* input, void* output, int direction) {
  return call(__func__, [&] { execute(made_plan_named(plan), input, output, direction); });
}

HEDDLE_EXPORT cufftResult cufftSetStream(cufftHandle plan, cudaStream_t stream) {
  return call(__func__, [&] {
    plan_named(plan).user.check("a plan of cuFFT");
    plan_named(plan).stream = stream;
  });
}

HEDDLE_EXPORT cufftResult cufftSetAutoAllocation(cufftHandle plan, int autoAllocate) {
  return call(__func__, [&] { plan_named(plan).allocates = autoAllocate != 0; });
}

HEDDLE_EXPORT cufftResult cufftSetWorkArea(cufftHandle plan, void* workArea) {
  return call(__func__, [&] {
    Plan& named = plan_named(plan);
    named.given_area = workArea;
    named.own_area.free();
  });
}

HEDDLE_EXPORT cufftResult cufftGetSize(cufftHandle handle, size_t* workSize) {
  return call(__func__,
              [&] { required(workSize) = work_area_size(*made_plan_named(handle).transform); });
}

HEDDLE_EXPORT cufftResult cufftGetVersion(int* version) {
  if (version != nullptr) *version = CUFFT_VERSION;
  return CUFFT_SUCCESS;
}

HEDDLE_EXPORT cufftResult cufftGetProperty(libraryPropertyType type, int* value) {
  const auto body = [&] {
    constexpr std::array kParts = {CUFFT_VER_MAJOR, CUFFT_VER_MINOR, CUFFT_VER_PATCH};
    require(static_cast<size_t>(type) < kParts.size(), "there is no such property", kInvalidType);
    required(value) = kParts[type];
  };
  return call(__func__, body, CallType::kPassive);
}
