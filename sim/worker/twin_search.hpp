// Decides which executions of a search get twins (twins.hpp), and in which process those run.
//
// The first execution always gets them, and so does a failure that undefined memory could explain.
// Of the others a sample does, which thins out so that it takes little from the search. A search
// that may call itself exhaustive leaves none out.
#pragma once

#include <optional>
#include <set>

#include "sim/protocol/channel.hpp"
#include "sim/worker/twins.hpp"

namespace heddle::sim {

// Like a runner, it must live in the persistent heap.
class TwinSearch {
 public:
  // See Twins::Hooks for `is_new`.
  TwinSearch(ProcessRunner& runner, const Job& job, WorkerStatus& status,
             std::function<bool(const Execution&)> is_new);
  TwinSearch(const TwinSearch&) = delete;
  TwinSearch& operator=(const TwinSearch&) = delete;
  ~TwinSearch();

  bool is_on() const;

  // Follows each execution of the search. If its schedule uses undefined memory, the execution that
  // reports this takes its place. `output` holds what it printed, if that was kept.
  void follow(Execution& execution, uint64_t index, const OutputRedirect* output);

  // Comes before the runner skips the shared start, whose blocks need the fill too. A copy of this
  // process stays behind at the start, and runs all later twins.
  void stay_at_start();

 private:
  std::optional<Execution> ask_copy(const Script& schedule, uint32_t fill);
  [[noreturn]] void serve();

  ProcessRunner& runner_;
  const Job& job_;
  WorkerStatus& status_;
  Twins twins_;
  bool follows_all_;
  long copy_ = 0;  // The process that stayed at the start.
  Channel channel_;

  std::set<uint64_t> examined_;  // Hashes of schedules.
};

}  // namespace heddle::sim
