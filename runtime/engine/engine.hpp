// The dependency engine. Its rules:
//
// - Operations that share a variable, one of them writing it, take effect in the order pushed.
// - GPU work is ordered by events. Only a wait, or a host operation, blocks on a stream.
// - An operation follows its inputs to the stream that wrote them; others take streams in turn.
// - An error poisons what the operation writes. An operation that needs a poisoned variable is
//   skipped, and poisons what it writes in turn. Deletions are never skipped.
// - A push blocks while too many operations are pending, unless it comes from an operation's body.
// - A body must not wait: its worker may be the one that the awaited work needs. Code that waits
//   belongs on a thread of its own, inside a Nested scope.
//
// One mutex guards all queues. It is never held while a body runs.
#pragma once

#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <functional>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "runtime/engine/operation.hpp"

namespace heddle::runtime {

enum class EngineKind : uint8_t {
  kThreaded,
  kNaive,  // No workers: a push returns when its operation has finished, on the GPU too.
};

struct EngineOptions {
  EngineKind kind = EngineKind::kThreaded;
  int compute_workers = 2;    // For each GPU.
  int copy_workers = 2;       // For each GPU.
  int host_workers = 2;       // Internal: no operator on arrays uses them.
  size_t max_pending = 1024;  // About what CUDA's own launch queue holds.
};

// The operations pushed by one party: the program itself, or one run of a user-defined operator.
struct Scope {
  Engine* engine = nullptr;
  Scope* parent = nullptr;
  size_t pending = 0;  // Its operations and nested scopes, and 1 while a Nested holds it open.
  std::vector<std::shared_ptr<Failure>> failures;

  // What a thread inside the scope can wait for.
  size_t own() const { return parent == nullptr ? pending : pending - 1; }
};

class Engine {
 public:
  class Nested;

  explicit Engine(const EngineOptions& options = {});
  ~Engine();  // Finishes all that was pushed.
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;

  // Runs `body(Run&)` when its variables allow. They must live until it has completed.
  template <typename Body>
  void push(Request request, Body body) {
    submit(std::make_unique<OperationWith<Body>>(std::move(request), std::move(body)), false);
  }

  // Pushes, waits for that operation and its GPU work, and throws its error.
  void push_and_wait(Request request, const std::function<void(Run&)>& body);

  // Calls `deleter` after all pushed uses of the variable, which it may destroy, with the GPU work
  // that may still touch it. Never blocks. The deleter lingers, as `Request` explains.
  void retire(Variable& variable, std::function<void(std::span<const Mark>)> deleter);

  // Waits for the writes pushed so far, on the GPU too. Throws the variable's poison.
  void wait(Variable& variable);
  // Waits for everything in the caller's scope, on the GPU too. Throws the first error that no wait
  // has thrown yet, and forgets the others.
  void wait_all();
  // The same, but throws nothing.
  void drain() noexcept;
  // Waits until the caller's scope has enqueued all its GPU work. Does nothing inside a body.
  void settle();

  // From now on, operations that have not begun are skipped.
  void abandon_pending();

  EngineKind kind() const { return options_.kind; }

 private:
  friend class Completion;
  friend struct WorkerGroup;

  using Ready = std::vector<Operation*>;  // To be run by this thread once it has unlocked.

  struct Outcome {
    bool ran = true;
    std::shared_ptr<Failure> failure;
  };

  void submit(std::unique_ptr<Operation> owned, bool await);
  void admit(Operation& operation, std::unique_lock<std::mutex>& lock, Ready& ready);
  void tell_predecessor(Operation& operation);
  void grant(Variable& variable, Ready& ready);
  void dispatch(Operation& operation, Ready& ready);
  void execute(Operation& operation);
  std::shared_ptr<Failure> run_body(Operation& operation, Run& run);
  void execute_all(const Ready& ready);
  void order_after_earlier_work(const Operation& operation);
  void complete(Operation& operation, const Outcome& outcome);
  void leave(Scope* scope);
  void synchronize_streams();
  static void refuse_inside_body(const char* call);
  Scope& caller_scope();
  WorkerGroup& group_for(Lane lane, int device);

  const EngineOptions options_;
  std::mutex mutex_;
  std::condition_variable progress_;
  Scope root_;
  std::vector<std::unique_ptr<WorkerGroup>> groups_;  // Started on first use.
  Operation* newest_ = nullptr;  // The last one pushed for a worker, while it is pending.
  Operation* spent_ = nullptr;   // The completed ones that linger.
  std::atomic<bool> abandoned_ = false;
};

// A scope for code that works on behalf of an operation, and may push and wait. Its limit on
// pending work and its wait_all cover only what it pushed, so they cannot wait for that operation.
// Create it in the operation's body; the enclosing scope is not finished until this one is.
class Engine::Nested {
 public:
  explicit Nested(Engine& engine);
  ~Nested();
  Nested(const Nested&) = delete;
  Nested& operator=(const Nested&) = delete;

  // Runs `code` on the calling thread, inside this scope.
  void enter(const std::function<void()>& code);

 private:
  Scope* scope_;  // Deleted by the engine when nothing in it is pending.
};

}  // namespace heddle::runtime
