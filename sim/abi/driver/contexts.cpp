// Starting the driver, its errors, devices and contexts.
#include <cstdio>
#include <cstring>

#include "sim/abi/driver/front.hpp"
#include "sim/device/properties.hpp"

namespace {

Context& context_named(CUcontext handle) {
  require(handle != nullptr);
  return driver().contexts.get(handle);
}

// A dormant primary context still answers questions about itself.
Context& context_or_current(CUcontext handle) {
  if (handle != nullptr) return context_named(handle);
  Context* context = current_context();
  require(context != nullptr, cudaErrorDeviceUninitialized);
  require(!context->destroyed(), cudaErrorContextIsDestroyed);
  return *context;
}

CUcontext handle_of(const Context* context) {
  return context != nullptr ? context->handle<CUcontext>() : nullptr;
}

// For what involves nothing that other threads change.
template <typename Body>
CUresult local_call(const char* name, Needs needs, const Body& body) {
  return driver_call(name, needs, body, CallType::kLocal);
}

CUresult describe_error(CUresult code, const char** result, const char* text) {
  if (result == nullptr) return CUDA_ERROR_INVALID_VALUE;
  *result = driver_error_name(static_cast<cudaError_t>(code)) != nullptr ? text : nullptr;
  return *result != nullptr ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

}  // namespace

HEDDLE_EXPORT CUresult cuInit(unsigned flags) {
  const SimulatorScope scope;
  if (flags != 0) return CUDA_ERROR_INVALID_VALUE;
  start_runtime();
  return local_call(__func__, kInit, [] {});
}

HEDDLE_EXPORT CUresult cuDriverGetVersion(int* version) {
  if (version == nullptr) return CUDA_ERROR_INVALID_VALUE;
  *version = CUDA_VERSION;
  return CUDA_SUCCESS;
}

HEDDLE_EXPORT CUresult cuGetErrorName(CUresult code, const char** name) {
  return describe_error(code, name, driver_error_name(static_cast<cudaError_t>(code)));
}

HEDDLE_EXPORT CUresult cuGetErrorString(CUresult code, const char** text) {
  return describe_error(code, text, error_text(static_cast<cudaError_t>(code)));
}

HEDDLE_DRIVER(cuDeviceGetCount, kInit, (int* count), cudaGetDeviceCount(count))
HEDDLE_DRIVER(cuDeviceGetAttribute, kInit, (int* value, CUdevice_attribute which, CUdevice device),
              cudaDeviceGetAttribute(value, static_cast<cudaDeviceAttr>(which), device))
HEDDLE_DRIVER(cuDeviceGetPCIBusId, kInit, (char* text, int size, CUdevice device),
              cudaDeviceGetPCIBusId(text, size, device))
HEDDLE_DRIVER(cuDeviceGetByPCIBusId, kInit, (CUdevice * device, const char* text),
              cudaDeviceGetByPCIBusId(device, text))
HEDDLE_DRIVER(cuDeviceCanAccessPeer, kInit, (int* possible, CUdevice device, CUdevice peer),
              cudaDeviceCanAccessPeer(possible, device, peer))

HEDDLE_EXPORT CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  return local_call(__func__, kInit, [&] { required(device) = device_numbered(ordinal).ordinal; });
}

HEDDLE_EXPORT CUresult cuDeviceGetName(char* name, int size, CUdevice device) {
  return local_call(__func__, kInit, [&] {
    require(name != nullptr && size > 0);
    std::snprintf(name, size, "%s", properties_of(device_numbered(device)).name);
  });
}

HEDDLE_EXPORT CUresult cuDeviceGetUuid(CUuuid* uuid, CUdevice device) {
  return local_call("cuDeviceGetUuid", kInit,
                    [&] { required(uuid) = properties_of(device_numbered(device)).uuid; });
}

HEDDLE_EXPORT CUresult cuDeviceTotalMem(size_t* bytes, CUdevice device) {
  return local_call("cuDeviceTotalMem", kInit, [&] {
    required(bytes) = properties_of(device_numbered(device)).totalGlobalMem;
  });
}

HEDDLE_EXPORT CUresult cuDevicePrimaryCtxRetain(CUcontext* handle, CUdevice device) {
  return driver_call(__func__, kInit, [&] {
    required(handle);
    *handle = handle_of(&retain_primary_context(device_numbered(device)));
  });
}

HEDDLE_EXPORT CUresult cuDevicePrimaryCtxRelease(CUdevice device) {
  const auto release = [&] {
    require(!driver().unloaded, cudaErrorCudartUnloading);
    release_primary_context(device_numbered(device));
  };
  return driver_call("cuDevicePrimaryCtxRelease", kInit, release, CallType::kRecovery);
}

HEDDLE_EXPORT CUresult cuDevicePrimaryCtxReset(CUdevice device) {
  const auto reset = [&] {
    require(!driver().unloaded, cudaErrorCudartUnloading);
    reset_device(device_numbered(device));
  };
  return driver_call("cuDevicePrimaryCtxReset", kInit, reset, CallType::kRecovery);
}

HEDDLE_EXPORT CUresult cuDevicePrimaryCtxSetFlags(CUdevice device, unsigned flags) {
  return driver_call("cuDevicePrimaryCtxSetFlags", kInit, [&] {
    require((flags & ~CU_CTX_FLAGS_MASK) == 0);
    if ((flags & CU_CTX_SYNC_MEMOPS) != 0) refuse("CU_CTX_SYNC_MEMOPS");
    device_numbered(device).flags = flags;
  });
}

HEDDLE_EXPORT CUresult cuDevicePrimaryCtxGetState(CUdevice ordinal, unsigned* flags, int* active) {
  return driver_call(__func__, kInit, [&] {
    Device& device = device_numbered(ordinal);
    required(flags) = device.flags;
    required(active) = primary_context(device).dormant ? 0 : 1;
  });
}

HEDDLE_EXPORT CUresult cuCtxCreate(CUcontext* handle, CUctxCreateParams* parameters, unsigned flags,
                                   CUdevice device) {
  return driver_call("cuCtxCreate", kInit, [&] {
    require(handle != nullptr && (flags & ~CU_CTX_FLAGS_MASK) == 0);
    if ((flags & CU_CTX_SYNC_MEMOPS) != 0) refuse("CU_CTX_SYNC_MEMOPS");
    if (parameters != nullptr &&
        (parameters->numExecAffinityParams != 0 || parameters->cigParams != nullptr)) {
      refuse("a context on a part of the device, or one shared with graphics");
    }
    const int ordinal = device_numbered(device).ordinal;
    Context& context = driver().contexts.create();
    context.device = ordinal;
    context.flags = flags;
    push_context(context);
    *handle = handle_of(&context);
  });
}

HEDDLE_EXPORT CUresult cuCtxCreate_v2(CUcontext* handle, unsigned flags, CUdevice device) {
  return cuCtxCreate(handle, nullptr, flags, device);
}

HEDDLE_EXPORT CUresult cuCtxDestroy(CUcontext handle) {
  const auto destroy = [&] {
    require(!driver().unloaded, cudaErrorCudartUnloading);
    destroy_context(context_named(handle));
  };
  return driver_call("cuCtxDestroy", kInit, destroy, CallType::kRecovery);
}

HEDDLE_EXPORT CUresult cuCtxPushCurrent(CUcontext handle) {
  return local_call("cuCtxPushCurrent", kInit, [&] { push_context(context_named(handle)); });
}

HEDDLE_EXPORT CUresult cuCtxPopCurrent(CUcontext* handle) {
  return local_call("cuCtxPopCurrent", kInit, [&] {
    const Context* popped = pop_context();
    require(popped != nullptr, cudaErrorDeviceUninitialized);
    if (handle != nullptr) *handle = handle_of(popped);
  });
}

HEDDLE_EXPORT CUresult cuCtxSetCurrent(CUcontext handle) {
  return local_call(__func__, kInit, [&] {
    Context* context = handle != nullptr ? &context_named(handle) : nullptr;
    pop_context();
    if (context != nullptr) push_context(*context);
  });
}

HEDDLE_EXPORT CUresult cuCtxGetCurrent(CUcontext* handle) {
  return local_call(__func__, kInit, [&] { required(handle) = handle_of(current_context()); });
}

HEDDLE_EXPORT CUresult cuCtxGetDevice_v2(CUdevice* device, CUcontext handle) {
  return local_call("cuCtxGetDevice", kInit,
                    [&] { required(device) = context_or_current(handle).device; });
}

HEDDLE_EXPORT CUresult cuCtxGetDevice(CUdevice* device) {
  return cuCtxGetDevice_v2(device, nullptr);
}

HEDDLE_EXPORT CUresult cuCtxSynchronize_v2(CUcontext handle) {
  return driver_call("cuCtxSynchronize", {handle == nullptr}, [&] {
    synchronize_device(device_numbered(context_or_current(handle).device));
  });
}

HEDDLE_EXPORT CUresult cuCtxSynchronize() {
  return cuCtxSynchronize_v2(nullptr);
}

HEDDLE_EXPORT CUresult cuCtxGetId(CUcontext handle, unsigned long long* id) {
  return local_call(__func__, kInit,
                    [&] { required(id) = context_or_current(handle).index() + 1; });
}

HEDDLE_EXPORT CUresult cuCtxGetApiVersion(CUcontext handle, unsigned* version) {
  constexpr unsigned kSinceWideAddresses = 3020;
  return local_call(__func__, kInit, [&] {
    context_or_current(handle);
    required(version) = kSinceWideAddresses;
  });
}

HEDDLE_EXPORT CUresult cuCtxGetFlags(unsigned* flags) {
  return driver_call(__func__, kContext, [&] {
    const Context* created = owning_context();
    required(flags) =
        created != nullptr ? created->flags : current_device().flags | CU_CTX_MAP_HOST;
  });
}

HEDDLE_DRIVER(cuCtxGetLimit, kContext, (size_t * value, CUlimit limit),
              cudaDeviceGetLimit(value, static_cast<cudaLimit>(limit)))
HEDDLE_DRIVER(cuCtxSetLimit, kContext, (CUlimit limit, size_t value),
              cudaDeviceSetLimit(static_cast<cudaLimit>(limit), value))
HEDDLE_DRIVER(cuCtxGetStreamPriorityRange, kContext, (int* least, int* greatest),
              cudaDeviceGetStreamPriorityRange(least, greatest))

HEDDLE_EXPORT CUresult cuCtxEnablePeerAccess(CUcontext peer, unsigned flags) {
  return driver_call(__func__, kContext, [&] {
    const int other = context_named(peer).device;
    require(flags == 0);
    require(other != current_device().ordinal, cudaErrorPeerAccessUnsupported);
    require(current_device().peers.insert(other).second, cudaErrorPeerAccessAlreadyEnabled);
  });
}

HEDDLE_EXPORT CUresult cuCtxDisablePeerAccess(CUcontext peer) {
  return driver_call(__func__, kContext, [&] {
    require(current_device().peers.erase(context_named(peer).device) == 1,
            cudaErrorPeerAccessNotEnabled);
  });
}
