// Streams, events and host functions.
#include "sim/abi/cudart/front.hpp"
#include "sim/device/capture.hpp"
#include "sim/device/host_functions.hpp"

namespace {

cudaError_t create(const char* name, cudaStream_t* handle, unsigned flags, int priority) {
  return call(name, [&] {
    required(handle);
    *handle = create_stream(flags, priority).handle<cudaStream_t>();
  });
}

cudaError_t create(const char* name, cudaEvent_t* handle, unsigned flags) {
  return call(name, [&] {
    required(handle);
    *handle = create_event(flags).handle<cudaEvent_t>();
  });
}

Event& event_named(cudaEvent_t handle) {
  return driver().events.get(handle);
}

}  // namespace

HEDDLE_EXPORT cudaError_t cudaStreamCreate(cudaStream_t* stream) {
  return create(__func__, stream, cudaStreamDefault, 0);
}

HEDDLE_EXPORT cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  return create(__func__, stream, flags, 0);
}

HEDDLE_EXPORT cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned flags,
                                                       int priority) {
  return create(__func__, stream, flags, priority);
}

HEDDLE_EXPORT cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  return call(__func__, [&] { destroy_stream(stream); });
}

HEDDLE_EXPORT cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return call(__func__, [&] { synchronize_stream(stream_named(stream)); });
}
HEDDLE_PER_THREAD(cudaStreamSynchronize, (cudaStream_t stream), own(stream))

HEDDLE_EXPORT cudaError_t cudaStreamQuery(cudaStream_t stream) {
  return call(__func__, CallType::kQuery, [&] { return query_stream(stream_named(stream)); });
}
HEDDLE_PER_THREAD(cudaStreamQuery, (cudaStream_t stream), own(stream))

HEDDLE_EXPORT cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event,
                                              unsigned flags) {
  return call(__func__, [&] {
    require(flags <= cudaEventWaitExternal);
    wait_for_event(stream_named(stream), event_named(event), flags == cudaEventWaitExternal);
  });
}
HEDDLE_PER_THREAD(cudaStreamWaitEvent, (cudaStream_t stream, cudaEvent_t event, unsigned flags),
                  own(stream), event, flags)

HEDDLE_EXPORT cudaError_t cudaStreamGetFlags(cudaStream_t stream, unsigned* flags) {
  return call(__func__, [&] {
    const bool blocking = stream_named(stream).type() != Stream::Type::kNonBlocking;
    required(flags) = blocking ? cudaStreamDefault : cudaStreamNonBlocking;
  });
}
HEDDLE_PER_THREAD(cudaStreamGetFlags, (cudaStream_t stream, unsigned* flags), own(stream), flags)

HEDDLE_EXPORT cudaError_t cudaStreamGetPriority(cudaStream_t stream, int* priority) {
  return call(__func__, [&] { required(priority) = stream_named(stream).priority; });
}
HEDDLE_PER_THREAD(cudaStreamGetPriority, (cudaStream_t stream, int* priority), own(stream),
                  priority)

HEDDLE_EXPORT cudaError_t cudaStreamGetDevice(cudaStream_t stream, int* device) {
  return call(__func__, [&] { required(device) = stream_named(stream).device().ordinal; });
}
HEDDLE_PER_THREAD(cudaStreamGetDevice, (cudaStream_t stream, int* device), own(stream), device)

HEDDLE_EXPORT cudaError_t cudaStreamGetId(cudaStream_t stream, unsigned long long* id) {
  return call(__func__, [&] { required(id) = stream_named(stream).index() + 1; });
}
HEDDLE_PER_THREAD(cudaStreamGetId, (cudaStream_t stream, unsigned long long* id), own(stream), id)

// Every attribute of a stream is a hint, which changes no result.
HEDDLE_EXPORT cudaError_t cudaStreamSetAttribute(cudaStream_t stream, cudaStreamAttrID attribute,
                                                 const cudaStreamAttrValue* value) {
  return call(__func__, [&] { stream_named(stream).attributes[attribute] = required(value); });
}
HEDDLE_PER_THREAD(cudaStreamSetAttribute,
                  (cudaStream_t stream, cudaStreamAttrID id, const cudaStreamAttrValue* value),
                  own(stream), id, value)

HEDDLE_EXPORT cudaError_t cudaStreamGetAttribute(cudaStream_t handle, cudaStreamAttrID attribute,
                                                 cudaStreamAttrValue* value) {
  return call(__func__, [&] {
    Stream& stream = stream_named(handle);
    required(value) = stream.attributes[attribute];
    if (attribute == cudaLaunchAttributePriority) value->priority = stream.priority;
  });
}
HEDDLE_PER_THREAD(cudaStreamGetAttribute,
                  (cudaStream_t stream, cudaStreamAttrID id, cudaStreamAttrValue* value),
                  own(stream), id, value)

HEDDLE_EXPORT cudaError_t cudaStreamCopyAttributes(cudaStream_t to, cudaStream_t from) {
  return call(__func__, [&] { stream_named(to).attributes = stream_named(from).attributes; });
}
HEDDLE_PER_THREAD(cudaStreamCopyAttributes, (cudaStream_t to, cudaStream_t from), own(to),
                  own(from))

HEDDLE_EXPORT cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function,
                                             void* argument) {
  return call(__func__, [&] {
    submit(stream_named(stream), host_function_work(function, argument), cudaGraphNodeTypeHost);
  });
}
HEDDLE_PER_THREAD(cudaLaunchHostFunc, (cudaStream_t stream, cudaHostFn_t function, void* argument),
                  own(stream), function, argument)

HEDDLE_EXPORT cudaError_t cudaStreamAddCallback(cudaStream_t handle, cudaStreamCallback_t callback,
                                                void* argument, unsigned flags) {
  return call(__func__, [&] {
    require(callback != nullptr && flags == 0);
    Stream& stream = stream_named(handle);
    forbid_in_capture(stream);
    const auto body = [=](cudaError_t status) {
      const ProgramScope scope;
      callback(handle, status, argument);
    };
    enqueue(stream, host_function_work(body, true));
  });
}
HEDDLE_PER_THREAD(cudaStreamAddCallback,
                  (cudaStream_t stream, cudaStreamCallback_t callback, void* data, unsigned flags),
                  own(stream), callback, data, flags)

HEDDLE_EXPORT cudaError_t cudaEventCreate(cudaEvent_t* event) {
  return create(__func__, event, cudaEventDefault);
}

HEDDLE_EXPORT cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  return create(__func__, event, flags);
}

HEDDLE_EXPORT cudaError_t cudaEventDestroy(cudaEvent_t handle) {
  return call(__func__, [&] {
    Event& event = event_named(handle);
    event.destroy();
    event.record = nullptr;
  });
}

HEDDLE_EXPORT cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return call(__func__, [&] { record_event(event_named(event), stream_named(stream)); });
}
HEDDLE_PER_THREAD(cudaEventRecord, (cudaEvent_t event, cudaStream_t stream), event, own(stream))

HEDDLE_EXPORT cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t stream,
                                                   unsigned flags) {
  return call(__func__, [&] {
    require(flags <= cudaEventRecordExternal);
    record_event(event_named(event), stream_named(stream), flags == cudaEventRecordExternal);
  });
}
HEDDLE_PER_THREAD(cudaEventRecordWithFlags,
                  (cudaEvent_t event, cudaStream_t stream, unsigned flags), event, own(stream),
                  flags)

HEDDLE_EXPORT cudaError_t cudaEventQuery(cudaEvent_t event) {
  return call(__func__, CallType::kQuery, [&] { return query_event(event_named(event)); });
}

HEDDLE_EXPORT cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  return call(__func__, [&] { synchronize_event(event_named(event)); });
}

HEDDLE_EXPORT cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start,
                                               cudaEvent_t end) {
  return call(__func__, CallType::kQuery, [&] {
    return elapsed_time(event_named(start), event_named(end), required(milliseconds));
  });
}
