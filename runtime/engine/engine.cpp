// The life of an operation: pushed, granted, dispatched, executed, completed.
#include "runtime/engine/engine.hpp"

#include <heddle/annotate.h>

#include <algorithm>

#include "runtime/base/defects.hpp"
#include "runtime/base/device.hpp"
#include "runtime/base/error.hpp"
#include "runtime/base/spinning.hpp"
#include "runtime/engine/caller.hpp"
#include "runtime/engine/workers.hpp"

namespace heddle::runtime {
namespace {

// Listed twice, a variable would make the operation wait for itself. Keeps the order of first
// mention, since the first input decides the stream.
void merge_duplicates(std::vector<Use>& uses) {
  if (planted(Defect::kDuplicateVariable)) return;
  auto end = uses.begin();
  for (const Use& use : uses) {
    const auto earlier = std::find_if(
        uses.begin(), end, [&](const Use& other) { return other.variable == use.variable; });
    if (earlier == end) {
      *end++ = use;
    } else if (earlier->access != use.access) {
      earlier->access = Access::kWrite;
    }
  }
  uses.erase(end, uses.end());
}

std::shared_ptr<Failure> current_failure() {
  return std::make_shared<Failure>(Failure{std::current_exception()});
}

void remember(Scope& scope, const std::shared_ptr<Failure>& failure) {
  auto& failures = scope.failures;
  if (failures.size() == failures.capacity()) {
    std::erase_if(failures, [](const auto& earlier) { return earlier->reported; });
  }
  failures.push_back(failure);
}

}  // namespace

Engine::Engine(const EngineOptions& options) : options_(options), root_{.engine = this} {
  if (std::min({options.compute_workers, options.copy_workers, options.host_workers}) < 1 ||
      options.max_pending < 1) {
    reject("an engine needs at least one worker in each lane and room for one pending operation");
  }
  spin_before_sleeping(mutex_);
}

Engine::~Engine() {
  drain();
  for (const auto& group : groups_) group->stop();
}

Scope& Engine::caller_scope() {
  Scope* scope = this_caller.scope;
  return scope != nullptr && scope->engine == this ? *scope : root_;
}

WorkerGroup& Engine::group_for(Lane lane, int device) {
  if (lane == Lane::kHost) device = 0;
  auto found = std::find_if(groups_.begin(), groups_.end(), [&](const auto& group) {
    return group->lane == lane && group->device == device;
  });
  if (found == groups_.end()) {
    found = groups_.insert(found, std::make_unique<WorkerGroup>(*this, lane, device));
  }
  if (options_.kind == EngineKind::kThreaded) (*found)->start();
  return **found;
}

void Engine::submit(std::unique_ptr<Operation> owned, bool await) {
  Request& request = owned->request_;
  merge_duplicates(request.uses);
  const bool may_block = !this_caller.inside_body && request.lane != Lane::kInline;
  await = await || (may_block && options_.kind == EngineKind::kNaive);
  bool completed = false;
  Ready ready;

  std::unique_lock lock(mutex_);
  if (request.lane != Lane::kInline) owned->group_ = &group_for(request.lane, request.device);
  if (const Scope& scope = caller_scope(); may_block && scope.own() >= options_.max_pending) {
    // Resuming at half the limit wakes the pusher once for many operations.
    progress_.wait(lock, [&] { return scope.own() <= options_.max_pending / 2; });
  }
  if (await) owned->completed_ = &completed;
  tell_predecessor(*owned);
  admit(*owned.release(), lock, ready);
  // One for one, so that the allocator hands its memory straight to the next push.
  std::unique_ptr<Operation> spent(spent_);
  if (spent) spent_ = spent->next_spent_;
  lock.unlock();

  execute_all(ready);
  spent.reset();
  if (!await) return;
  lock.lock();
  progress_.wait(lock, [&] { return completed; });
}

void Engine::tell_predecessor(Operation& operation) {
  const Request& request = operation.request_;
  if (newest_ != nullptr) {
    Prefetch& prefetch = newest_->successors_;
    prefetch.add(&operation, operation.size());
    prefetch.add(request.uses.data(), request.uses.size() * sizeof(Use));
    for (const auto memory : request.body_memory) prefetch.add(memory.data(), memory.size());
    // The last use is usually a new array; the others are warm already.
    if (!request.uses.empty()) prefetch.add(request.uses.back().variable, sizeof(Variable));
  }
  if (operation.group_ != nullptr) newest_ = &operation;
}

// Queues on all variables in one critical section, so that every variable sees the same order.
void Engine::admit(Operation& operation, std::unique_lock<std::mutex>& lock, Ready& ready) {
  operation.scope_ = &caller_scope();
  ++operation.scope_->pending;
  operation.ungranted_ = operation.request_.uses.size() + 1;
  for (Use& use : operation.request_.uses) {
    use.operation = &operation;
    use.variable->enqueue(use);
    grant(*use.variable, ready);
    if (planted(Defect::kUnorderedPush)) {
      lock.unlock();
      lock.lock();
    }
  }
  if (--operation.ungranted_ == 0) dispatch(operation, ready);
}

void Engine::retire(Variable& variable, std::function<void(std::span<const Mark>)> deleter) {
  // The use is granted and never released: nothing can follow it.
  auto body = [&variable, deleter = std::move(deleter)](Run& /*run*/) {
    if (planted(Defect::kSkipDeletion) && variable.poison_) return;
    const auto& reads = variable.reads_;
    if (reads.size() <= 1) {
      return deleter(std::array{variable.last_write_, reads.empty() ? Mark{} : reads[0]});
    }
    std::vector<Mark> work = {variable.last_write_};
    work.insert(work.end(), reads.begin(), reads.end());
    deleter(work);
  };
  auto operation = std::make_unique<OperationWith<decltype(body)>>(
      Request{.name = "delete",
              .lane = Lane::kInline,
              .uses = {{&variable, Access::kOverwrite}},
              .lingers = true},
      std::move(body));
  operation->deletes_ = true;
  submit(std::move(operation), false);
}

void Engine::grant(Variable& variable, Ready& ready) {
  while (const Use* use = variable.grant_next()) {
    if (--use->operation->ungranted_ == 0) dispatch(*use->operation, ready);
  }
}

void Engine::dispatch(Operation& operation, Ready& ready) {
  WorkerGroup* group = operation.group_;
  if (group == nullptr) return ready.push_back(&operation);
  Worker* worker = nullptr;
  for (const Use& use : operation.request_.uses) {
    worker = group->owner_of(use.variable->last_write_.stream);
    if (worker != nullptr) break;
  }
  if (worker == nullptr) worker = &group->next_in_turn();
  operation.stream_ = worker->stream.get();
  if (options_.kind == EngineKind::kNaive) return ready.push_back(&operation);
  worker->queue.push_back(&operation);
  if (std::exchange(worker->asleep, false)) worker->wake.notify_one();
}

void Engine::execute_all(const Ready& ready) {
  for (Operation* operation : ready) execute(*operation);
}

void Engine::order_after_earlier_work(const Operation& operation) {
  if (operation.request_.lane == Lane::kInline) return;
  const auto follow = [stream = operation.stream_](Mark mark) {
    if (stream == nullptr) return mark.synchronize();
    stream->wait_for(mark);
  };
  for (const Use& use : operation.request_.uses) {
    if (planted(Defect::kMissingStreamWait) && !use.writes()) continue;
    follow(use.variable->last_write_);
    if (use.writes()) std::ranges::for_each(use.variable->reads_, follow);
  }
}

// Returns what was thrown, if anything.
std::shared_ptr<Failure> Engine::run_body(Operation& operation, Run& run) {
  const CallerGuard caller({operation.scope_, true});
  const bool borrows_stream = options_.kind == EngineKind::kNaive && run.stream != nullptr;
  const bool synchronizes = borrows_stream && !operation.request_.asynchronous;
  try {
    std::optional<DeviceGuard> device;
    try {
      if (borrows_stream) device.emplace(run.stream->device());
      order_after_earlier_work(operation);
    } catch (const Error&) {
      // The device has faulted. This body may be all that can complete another operation.
      if (!operation.request_.never_skipped) throw;
      if (!run.inherited) run.inherited = current_failure();
    }
    operation.run(run);
    if (synchronizes) run.stream->synchronize();
    return nullptr;
  } catch (...) {
    operation.skip();
    return current_failure();
  }
}

void Engine::execute(Operation& operation) {
  const Request& request = operation.request_;
  Run run{operation.stream_, nullptr, Completion(*this, operation)};
  for (const Use& use : request.uses) {
    if (use.access != Access::kOverwrite && !run.inherited) run.inherited = use.variable->poison_;
  }
  const bool abandoned = planted(Defect::kExitWithoutDrain) && operation.group_ && abandoned_;
  if ((run.inherited && !request.never_skipped) || abandoned) {
    {
      const CallerGuard caller({operation.scope_, true});
      operation.skip();
    }
    return complete(operation, {.ran = false, .failure = run.inherited});
  }

  // An asynchronous operation may be gone as soon as its body has begun; its scope must not be.
  const bool asynchronous = request.asynchronous;
  Scope* scope = operation.scope_;
  if (asynchronous) {
    heddle_task_begin(&operation, request.name);
    const std::lock_guard lock(mutex_);
    ++scope->pending;
  }
  const std::shared_ptr<Failure> failure = run_body(operation, run);
  if (failure || !asynchronous) complete(operation, {.failure = failure ? failure : run.inherited});
  if (asynchronous) {
    const std::lock_guard lock(mutex_);
    leave(scope);
  }
}

void Completion::operator()(std::shared_ptr<Failure> failure, Mark after) const {
  try {
    if (operation_->stream_ != nullptr) {
      operation_->stream_->wait_for(after);
    } else {
      after.synchronize();
    }
  } catch (...) {
    if (!failure) failure = current_failure();
  }
  engine_->complete(*operation_, {.failure = std::move(failure)});
}

void Engine::complete(Operation& operation, const Outcome& outcome) {
  std::unique_ptr<Operation> owned(&operation);
  Request& request = operation.request_;
  if (request.asynchronous && outcome.ran) heddle_task_complete(&operation);
  if (operation.deletes_) request.uses.clear();
  const bool ordered = outcome.ran && request.lane != Lane::kInline;
  const Mark end = ordered && operation.stream_ != nullptr ? operation.stream_->mark() : Mark{};
  Ready ready;
  {
    const std::lock_guard lock(mutex_);
    if (outcome.ran && outcome.failure) remember(*operation.scope_, outcome.failure);
    for (const Use& use : request.uses) {
      Variable& variable = *use.variable;
      if (ordered) variable.stamp(use, end);
      if (use.writes()) variable.poison_ = outcome.failure;
      variable.release(use);
      grant(variable, ready);
    }
    if (operation.completed_ != nullptr) {
      *operation.completed_ = true;
      progress_.notify_all();
    }
    leave(operation.scope_);
    if (newest_ == &operation) newest_ = nullptr;
    if (request.lingers) operation.next_spent_ = std::exchange(spent_, owned.release());
  }
  if (planted(Defect::kReadAfterRelease)) {
    for (const Use& use : request.uses) {
      if (use.writes() && use.variable->poison_) remember(root_, use.variable->poison_);
    }
  }
  execute_all(ready);
}

void Engine::leave(Scope* scope) {
  while (--scope->pending == 0 && scope->parent != nullptr) {
    const std::unique_ptr<Scope> finished(scope);
    scope = finished->parent;
    for (const auto& failure : finished->failures) remember(*scope, failure);
  }
  if (scope->own() == 0 || scope->own() == options_.max_pending / 2) progress_.notify_all();
}

}  // namespace heddle::runtime
