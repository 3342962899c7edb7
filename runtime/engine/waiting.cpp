// The engine's waits, and the scopes that bound them.
#include "runtime/base/error.hpp"
#include "runtime/engine/caller.hpp"
#include "runtime/engine/engine.hpp"
#include "runtime/engine/workers.hpp"

namespace heddle::runtime {

void Engine::refuse_inside_body(const char* call) {
  if (!this_caller.inside_body) return;
  throw Error(text(call, " was called from an operation's body, where it could wait for its own ",
                   "worker; use a user-defined operator, whose code may wait"));
}

void Engine::wait(Variable& variable) {
  refuse_inside_body("wait");
  Mark last_write;
  std::shared_ptr<Failure> poison;
  auto body = [&](Run& run) {
    last_write = variable.last_write_;
    poison = std::move(run.inherited);
  };
  submit(
      std::make_unique<OperationWith<decltype(body)>>(Request{.name = "wait",
                                                              .lane = Lane::kInline,
                                                              .uses = {{&variable, Access::kRead}},
                                                              .never_skipped = true},
                                                      body),
      true);
  if (!poison) return last_write.synchronize();
  {
    const std::lock_guard lock(mutex_);
    poison->reported = true;
  }
  std::rethrow_exception(poison->error);
}

void Engine::push_and_wait(Request request, const std::function<void(Run&)>& body) {
  refuse_inside_body("a read of an array");
  Variable done;
  request.uses.push_back({&done, Access::kOverwrite});
  push(std::move(request), std::cref(body));
  wait(done);
}

void Engine::settle() {
  if (this_caller.inside_body) return;
  std::unique_lock lock(mutex_);
  const Scope& scope = caller_scope();
  progress_.wait(lock, [&] { return scope.own() == 0; });
  Operation* spent = std::exchange(spent_, nullptr);
  lock.unlock();
  while (spent != nullptr) delete std::exchange(spent, spent->next_spent_);
}

void Engine::synchronize_streams() {
  std::vector<Stream*> streams;
  {
    const std::lock_guard lock(mutex_);
    for (const auto& group : groups_) {
      for (const auto& worker : group->workers) {
        if (worker->stream) streams.push_back(worker->stream.get());
      }
    }
  }
  for (Stream* stream : streams) stream->synchronize();
}

void Engine::wait_all() {
  refuse_inside_body("wait_all");
  settle();
  std::exception_ptr first;
  std::vector<std::shared_ptr<Failure>> failures;
  {
    const std::lock_guard lock(mutex_);
    failures.swap(caller_scope().failures);
    for (const auto& failure : failures) {
      if (!std::exchange(failure->reported, true) && !first) first = failure->error;
    }
  }
  synchronize_streams();
  if (first) std::rethrow_exception(first);
}

void Engine::drain() noexcept {
  settle();
  try {
    synchronize_streams();
  } catch (const Error&) {
    // After a device fault no work is left to wait for.
  }
}

void Engine::abandon_pending() {
  abandoned_ = true;
}

Engine::Nested::Nested(Engine& engine) {
  const std::lock_guard lock(engine.mutex_);
  scope_ = new Scope{.engine = &engine, .parent = &engine.caller_scope(), .pending = 1};
  ++scope_->parent->pending;
}

Engine::Nested::~Nested() {
  Engine& engine = *scope_->engine;
  const std::lock_guard lock(engine.mutex_);
  engine.leave(scope_);
}

void Engine::Nested::enter(const std::function<void()>& code) {
  const CallerGuard caller({scope_, false});
  code();
}

}  // namespace heddle::runtime
