// A variable stands for something that operations read and write, usually an array's memory.
//
// It grants its uses in the order in which they were pushed: readers together, a writer alone. A
// use ends once its GPU work is enqueued, not finished, so the variable also remembers where in
// which streams that work lies. The engine's mutex guards all changes; the holder of a grant may
// read without it what no other holder can change.
#pragma once

#include <cstdint>
#include <exception>
#include <memory>
#include <vector>

#include "runtime/engine/stream.hpp"

namespace heddle::runtime {

class Operation;
class Variable;

enum class Access : uint8_t {
  kRead,
  kWrite,      // May also read, or write only a part.
  kOverwrite,  // Replaces everything, and so cures a poisoned variable.
};

struct Use {
  Variable* variable;
  Access access;
  Operation* operation = nullptr;  // The engine's.
  Use* next = nullptr;             // The engine's.

  bool writes() const { return access != Access::kRead; }
};

// One error, shared by all the variables that it has poisoned.
struct Failure {
  std::exception_ptr error;
  bool reported = false;  // Some wait has thrown it.
};

class Variable {
 public:
  Variable() = default;
  // For memory that earlier GPU work may still be using.
  explicit Variable(Mark last_write) : last_write_(last_write) {}
  Variable(const Variable&) = delete;
  Variable& operator=(const Variable&) = delete;

  // For the holder of a grant. Each write on a GPU leaves another mark.
  Mark last_write() const { return last_write_; }

 private:
  friend class Engine;

  void enqueue(Use& use) {
    (first_ == nullptr ? first_ : last_->next) = &use;
    last_ = &use;
  }

  // Grants the oldest waiting use and returns it, or returns null if it must go on waiting.
  Use* grant_next() {
    Use* use = first_;
    if (use == nullptr || writing_ || (use->writes() && readers_ > 0)) return nullptr;
    first_ = use->next;
    if (use->writes()) {
      writing_ = true;
    } else {
      ++readers_;
    }
    return use;
  }

  void release(const Use& use) {
    if (use.writes()) {
      writing_ = false;
    } else {
      --readers_;
    }
  }

  // Notes where the GPU work of a use ends. A writer has waited for all that is forgotten here.
  void stamp(const Use& use, Mark end) {
    if (use.writes()) {
      last_write_ = end;
      reads_.clear();
      return;
    }
    if (end.stream == nullptr) return;
    for (Mark& read : reads_) {
      if (read.stream != end.stream) continue;
      if (read.position < end.position) read = end;
      return;
    }
    reads_.push_back(end);
  }

  Use* first_ = nullptr;
  Use* last_ = nullptr;
  int readers_ = 0;
  bool writing_ = false;
  Mark last_write_;
  std::vector<Mark> reads_;  // Since the last write; at most one for each stream.
  std::shared_ptr<Failure> poison_;
};

}  // namespace heddle::runtime
