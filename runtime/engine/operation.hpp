// An operation: a body, the variables that it uses, and where it runs.
#pragma once

#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "runtime/engine/prefetch.hpp"
#include "runtime/engine/variable.hpp"

namespace heddle::runtime {

class Engine;
struct Scope;
struct WorkerGroup;

enum class Lane : uint8_t {
  kCompute,  // A worker of the GPU, with a stream. The body enqueues work there and returns.
  kCopy,     // Likewise, but the body may block on its stream.
  kHost,     // A worker with no stream, once earlier GPU work on the variables has finished.
  kInline,   // Whichever thread frees the last variable. Waits for no GPU work; must not block.
};

struct Request {
  const char* name = "operation";  // Must outlive the operation.
  Lane lane = Lane::kHost;
  int device = 0;
  std::vector<Use> uses;  // A variable may appear more than once.
  // Lasts until Run::completion is called. Its body may throw only before handing that on.
  bool asynchronous = false;
  // Runs even if a variable is poisoned or the device has faulted, finds the error in
  // Run::inherited, and passes it on.
  bool never_skipped = false;
  // The body may be destroyed late, by a thread that pushes or waits. Memory is freed fastest by
  // the thread that allocated it. Not for an asynchronous operation.
  bool lingers = false;
  std::array<std::span<const std::byte>, 2> body_memory;  // What the body points at, to prefetch.
};

// Ends an asynchronous operation. Call it exactly once, from any thread.
class Completion {
 public:
  Completion(Engine& engine, Operation& operation) : engine_(&engine), operation_(&operation) {}

  // `after` names GPU work that belongs to the operation but is not on its stream.
  void operator()(std::shared_ptr<Failure> failure = nullptr, Mark after = {}) const;

 private:
  Engine* engine_;
  Operation* operation_;
};

// What a body is given.
struct Run {
  Stream* stream;  // Already ordered after earlier work on the variables. Null off the GPU lanes.
  std::shared_ptr<Failure> inherited;
  Completion completion;
};

// The engine's record of a pushed operation.
class Operation {
 public:
  explicit Operation(Request request) : request_(std::move(request)) {}
  virtual ~Operation() = default;
  Operation(const Operation&) = delete;
  Operation& operator=(const Operation&) = delete;

 protected:
  bool lingers() const { return request_.lingers; }

 private:
  friend class Engine;
  friend class Completion;
  friend struct WorkerGroup;

  // Both destroy the body, unless it lingers, so that what it captured is gone before a wait
  // returns.
  virtual void run(Run& run) = 0;
  virtual void skip() = 0;
  virtual size_t size() const = 0;

  Request request_;
  size_t ungranted_ = 0;
  Scope* scope_ = nullptr;
  WorkerGroup* group_ = nullptr;
  Stream* stream_ = nullptr;
  bool deletes_ = false;       // Its variable is gone once the body has run.
  bool* completed_ = nullptr;  // Set if a thread waits for this very operation.
  Operation* next_spent_ = nullptr;
  Prefetch successors_;  // Under the engine's mutex.
};

template <typename Body>
class OperationWith final : public Operation {
 public:
  OperationWith(Request request, Body body)
      : Operation(std::move(request)), body_(std::move(body)) {}

 private:
  void run(Run& run) override {
    if (lingers()) return (*body_)(run);
    // An asynchronous operation may complete, and this record die, while the body still runs.
    Body body = std::move(*body_);
    body_.reset();
    body(run);
  }

  void skip() override { body_.reset(); }
  size_t size() const override { return sizeof(*this); }

  std::optional<Body> body_;
};

}  // namespace heddle::runtime
