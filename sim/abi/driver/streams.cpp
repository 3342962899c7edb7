// Streams, events, capture and the launching of graphs.
#include "sim/abi/driver/front.hpp"

namespace {

cudaError_t get_context(CUstream handle, CUcontext* context, CUgreenCtx* green) {
  return call("cuStreamGetCtx", [&] {
    required(context) = context_of(stream_named(handle)).handle<CUcontext>();
    if (green != nullptr) *green = nullptr;
  });
}

cudaStreamCallback_t as_runtime_callback(CUstreamCallback callback) {
  return reinterpret_cast<cudaStreamCallback_t>(reinterpret_cast<void*>(callback));
}

}  // namespace

HEDDLE_DRIVER(cuStreamCreate, kContext, (CUstream * stream, unsigned flags),
              cudaStreamCreateWithFlags(stream, flags))
HEDDLE_DRIVER(cuStreamCreateWithPriority, kContext,
              (CUstream * stream, unsigned flags, int priority),
              cudaStreamCreateWithPriority(stream, flags, priority))
HEDDLE_DRIVER(cuStreamDestroy, kInit, (CUstream stream), cudaStreamDestroy(stream))

HEDDLE_DRIVER_IN_STREAM(cuStreamSynchronize, (CUstream stream), cudaStreamSynchronize(stream))
HEDDLE_DRIVER_IN_STREAM(cuStreamQuery, (CUstream stream), cudaStreamQuery(stream))
HEDDLE_DRIVER_IN_STREAM(cuStreamWaitEvent, (CUstream stream, CUevent event, unsigned flags),
                        cudaStreamWaitEvent(stream, event, flags))
HEDDLE_DRIVER_IN_STREAM(cuStreamGetFlags, (CUstream stream, unsigned* flags),
                        cudaStreamGetFlags(stream, flags))
HEDDLE_DRIVER_IN_STREAM(cuStreamGetPriority, (CUstream stream, int* priority),
                        cudaStreamGetPriority(stream, priority))
HEDDLE_DRIVER_IN_STREAM(cuStreamGetId, (CUstream stream, unsigned long long* id),
                        cudaStreamGetId(stream, id))
HEDDLE_DRIVER_IN_STREAM(cuStreamGetDevice, (CUstream stream, CUdevice* device),
                        cudaStreamGetDevice(stream, device))
HEDDLE_DRIVER_IN_STREAM(cuStreamGetCtx, (CUstream stream, CUcontext* context),
                        get_context(stream, context, nullptr))
HEDDLE_DRIVER_IN_STREAM(cuStreamGetCtx_v2, (CUstream stream, CUcontext* context, CUgreenCtx* green),
                        get_context(stream, context, green))
HEDDLE_DRIVER_IN_STREAM(cuLaunchHostFunc, (CUstream stream, CUhostFn function, void* argument),
                        cudaLaunchHostFunc(stream, function, argument))
HEDDLE_DRIVER_IN_STREAM(cuStreamAddCallback,
                        (CUstream stream, CUstreamCallback callback, void* data, unsigned flags),
                        cudaStreamAddCallback(stream, as_runtime_callback(callback), data, flags))

HEDDLE_DRIVER(cuEventCreate, kContext, (CUevent * event, unsigned flags),
              cudaEventCreateWithFlags(event, flags))
HEDDLE_DRIVER(cuEventDestroy, kInit, (CUevent event), cudaEventDestroy(event))
HEDDLE_DRIVER(cuEventQuery, kInit, (CUevent event), cudaEventQuery(event))
HEDDLE_DRIVER(cuEventSynchronize, kInit, (CUevent event), cudaEventSynchronize(event))
HEDDLE_DRIVER(cuEventElapsedTime, kInit, (float* milliseconds, CUevent start, CUevent end),
              cudaEventElapsedTime(milliseconds, start, end))
HEDDLE_DRIVER_IN_STREAM(cuEventRecord, (CUevent event, CUstream stream),
                        cudaEventRecord(event, stream))
HEDDLE_DRIVER_IN_STREAM(cuEventRecordWithFlags, (CUevent event, CUstream stream, unsigned flags),
                        cudaEventRecordWithFlags(event, stream, flags))

// Before CUDA 12.8 it had this name, and did not report other work's errors.
HEDDLE_EXPORT CUresult first_elapsed_time(float*, CUevent, CUevent) asm("cuEventElapsedTime");
CUresult first_elapsed_time(float* milliseconds, CUevent start, CUevent end) {
  return cuEventElapsedTime(milliseconds, start, end);
}

HEDDLE_DRIVER_IN_STREAM(cuStreamBeginCapture, (CUstream stream, CUstreamCaptureMode mode),
                        cudaStreamBeginCapture(stream, static_cast<cudaStreamCaptureMode>(mode)))
HEDDLE_DRIVER_IN_STREAM(cuStreamEndCapture, (CUstream stream, CUgraph* graph),
                        cudaStreamEndCapture(stream, graph))
HEDDLE_DRIVER_IN_STREAM(cuStreamIsCapturing, (CUstream stream, CUstreamCaptureStatus* status),
                        cudaStreamIsCapturing(stream, twin_of<cudaStreamCaptureStatus>(status)))
HEDDLE_DRIVER(cuThreadExchangeStreamCaptureMode, kInit, (CUstreamCaptureMode * mode),
              cudaThreadExchangeStreamCaptureMode(twin_of<cudaStreamCaptureMode>(mode)))

HEDDLE_DRIVER(cuGraphInstantiate, kContext,
              (CUgraphExec * executable, CUgraph graph, unsigned long long flags),
              cudaGraphInstantiate(executable, graph, flags))
HEDDLE_DRIVER_IN_STREAM(cuGraphLaunch, (CUgraphExec executable, CUstream stream),
                        cudaGraphLaunch(executable, stream))
HEDDLE_DRIVER(cuGraphExecDestroy, kInit, (CUgraphExec executable), cudaGraphExecDestroy(executable))
HEDDLE_DRIVER(cuGraphDestroy, kInit, (CUgraph graph), cudaGraphDestroy(graph))
