#include "sim/device/capture.hpp"

#include <algorithm>
#include <set>

#include "sim/base/assert.hpp"
#include "sim/device/machine.hpp"
#include "sim/device/process.hpp"

namespace heddle::sim::device {
namespace {

[[noreturn]] void invalidate(Capture& capture, cudaError_t code) {
  capture.invalidated = true;
  fail(code);
}

template <typename Predicate>
void invalidate_all(const Predicate& offends, cudaError_t code) {
  bool any = false;
  for (Capture* capture : this_process().open_captures) {
    if (offends(*capture)) any = capture->invalidated = true;
  }
  require(!any, code);
}

Capture& valid_capture(const Stream& stream) {
  require(!stream.capture->invalidated, cudaErrorStreamCaptureInvalidated);
  return *stream.capture;
}

// Work on the legacy stream would have to wait for such a capture's streams.
bool holds_up_legacy_stream(const Capture& capture, const Device& device) {
  return std::ranges::any_of(capture.streams, [&](const Stream* stream) {
    return &stream->device() == &device && stream->type() == Stream::Type::kBlocking;
  });
}

bool all_joined(const Capture& capture) {
  std::vector<GraphNode*> pending = capture.streams.front()->captured_tail;
  std::set<const GraphNode*> joined;
  while (!pending.empty()) {
    const GraphNode* node = pending.back();
    pending.pop_back();
    if (!joined.insert(node).second) continue;
    pending.insert(pending.end(), node->dependencies.begin(), node->dependencies.end());
  }
  return std::ranges::all_of(capture.streams, [&](const Stream* stream) {
    return std::ranges::all_of(stream->captured_tail,
                               [&](const GraphNode* node) { return joined.contains(node); });
  });
}

void close(Capture& capture) {
  HEDDLE_ASSERT(!capture.ended);
  capture.ended = true;
  std::erase(this_process().open_captures, &capture);
  for (Stream* stream : capture.streams) {
    HEDDLE_ASSERT(stream->capture == &capture);
    stream->capture = nullptr;
    stream->captured_tail.clear();
  }
  if (capture.invalidated && capture.owns_graph) capture.graph->destroy_with_nodes();
}

}  // namespace

void begin_capture(Stream& stream, cudaStreamCaptureMode mode, Graph* graph,
                   std::vector<GraphNode*> dependencies) {
  require(static_cast<unsigned>(mode) <= cudaStreamCaptureModeRelaxed);
  require(stream.type() != Stream::Type::kLegacy, cudaErrorStreamCaptureUnsupported);
  require(stream.capture == nullptr, cudaErrorIllegalState);
  Process& process = this_process();
  process.captures.push_back(std::make_unique<Capture>(
      Capture{.graph = graph != nullptr ? graph : &process.graphs.create(),
              .owns_graph = graph == nullptr,
              .mode = mode,
              .thread = scheduler().current().id(),
              .id = ++process.serial,
              .streams = {&stream}}));
  stream.capture = process.captures.back().get();
  stream.captured_tail = std::move(dependencies);
  process.open_captures.push_back(stream.capture);
}

Graph& end_capture(Stream& stream) {
  require(stream.capture != nullptr, cudaErrorIllegalState);
  Capture& capture = *stream.capture;
  if (capture.streams.front() != &stream) invalidate(capture, cudaErrorStreamCaptureUnmatched);
  const bool wrong_thread =
      capture.mode != cudaStreamCaptureModeRelaxed && capture.thread != scheduler().current().id();
  const cudaError_t code = wrong_thread           ? cudaErrorStreamCaptureWrongThread
                           : capture.invalidated  ? cudaErrorStreamCaptureInvalidated
                           : !all_joined(capture) ? cudaErrorStreamCaptureUnjoined
                                                  : cudaSuccess;
  capture.invalidated = code != cudaSuccess;
  close(capture);
  require(code == cudaSuccess, code);
  return *capture.graph;
}

void abandon_capture(Stream& stream) {
  if (stream.capture == nullptr || stream.capture->streams.front() != &stream) return;
  stream.capture->invalidated = true;
  close(*stream.capture);
}

cudaStreamCaptureStatus capture_status(const Stream& stream) {
  if (stream.type() == Stream::Type::kLegacy) {
    for (const Capture* capture : this_process().open_captures) {
      require(!holds_up_legacy_stream(*capture, stream.device()), cudaErrorStreamCaptureImplicit);
    }
  }
  if (stream.capture == nullptr) return cudaStreamCaptureStatusNone;
  return stream.capture->invalidated ? cudaStreamCaptureStatusInvalidated
                                     : cudaStreamCaptureStatusActive;
}

void exchange_capture_mode(cudaStreamCaptureMode& mode) {
  require(static_cast<unsigned>(mode) <= cudaStreamCaptureModeRelaxed);
  std::swap(mode, this_thread().capture_mode);
}

GraphNode& capture_action(Stream& stream, NodeAction action) {
  GraphNode& node =
      valid_capture(stream).graph->add(std::move(action), std::move(stream.captured_tail));
  stream.captured_tail = {&node};
  return node;
}

void capture_record(Event& event, Stream& stream, bool external) {
  if (external) {
    capture_action(stream, {cudaGraphNodeTypeEventRecord, work_of_call(), &event});
    return;
  }
  event.capture = &valid_capture(stream);
  event.captured_tail = stream.captured_tail;
}

void capture_wait(Stream& stream, Event& event, bool external) {
  if (external) {
    require(stream.capture != nullptr, cudaErrorIllegalState);
    capture_action(stream, {cudaGraphNodeTypeWaitEvent, work_of_call(), &event});
    return;
  }
  if (event.capture == nullptr) {
    Capture& capture = valid_capture(stream);
    if (event.record != nullptr) invalidate(capture, cudaErrorStreamCaptureIsolation);
    return;
  }

  Capture& capture = *event.capture;
  require(!capture.ended);
  if (stream.type() == Stream::Type::kLegacy) invalidate(capture, cudaErrorStreamCaptureImplicit);
  if (stream.capture == nullptr) {
    stream.capture = &capture;
    capture.streams.push_back(&stream);
  } else if (stream.capture != &capture) {
    stream.capture->invalidated = true;
    invalidate(capture, cudaErrorStreamCaptureMerge);
  }
  valid_capture(stream);
  std::vector<GraphNode*>& tail = stream.captured_tail;
  for (GraphNode* node : event.captured_tail) {
    if (std::ranges::find(tail, node) == tail.end()) tail.push_back(node);
  }
}

void require_capturable(const Stream& stream) {
  if (stream.capture != nullptr) {
    valid_capture(stream);
  } else if (stream.type() == Stream::Type::kLegacy) {
    invalidate_all(
        [&](const Capture& capture) { return holds_up_legacy_stream(capture, stream.device()); },
        cudaErrorStreamCaptureImplicit);
  }
}

void forbid_in_capture(const Stream& stream) {
  require_capturable(stream);
  if (stream.capture != nullptr) invalidate(*stream.capture, cudaErrorStreamCaptureUnsupported);
}

void forbid_in_capture(const Device& device) {
  invalidate_all(
      [&](const Capture& capture) { return &capture.streams.front()->device() == &device; },
      cudaErrorStreamCaptureUnsupported);
}

void forbid_in_capture(const Event& event) {
  if (event.capture == nullptr) return;
  require(!event.capture->ended);
  invalidate(*event.capture, cudaErrorCapturedEvent);
}

void forbid_unsafe_call() {
  const cudaStreamCaptureMode own_mode = this_thread().capture_mode;
  if (own_mode == cudaStreamCaptureModeRelaxed) return;
  invalidate_all(
      [&](const Capture& capture) {
        return capture.thread == scheduler().current().id()
                   ? capture.mode != cudaStreamCaptureModeRelaxed
                   : capture.mode == cudaStreamCaptureModeGlobal && own_mode == capture.mode;
      },
      cudaErrorStreamCaptureUnsupported);
}

}  // namespace heddle::sim::device
