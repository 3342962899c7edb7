#include "sim/libraries/nccl/launch.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "sim/device/capture.hpp"
#include "sim/device/machine.hpp"
#include "sim/device/ordering.hpp"
#include "sim/device/process.hpp"
#include "sim/libraries/nccl/payload.hpp"
#include "sim/libraries/nccl/waits.hpp"

namespace heddle::sim::libraries::nccl {

// One collective, or one send with its receive, as streams reach it.
struct Exchange {
  struct Arrival {
    Transfer transfer;
    const device::Stream* stream = nullptr;
    Payload payload;
    order::VectorClock clock;  // What happens before anybody gets the payload.
  };

  std::vector<int> absent() const {
    std::vector<int> ranks;
    for (size_t seat = 0; seat < members.size(); ++seat) {
      if (!arrivals[seat]) ranks.push_back(members[seat]);
    }
    return ranks;
  }

  uint64_t number = 0;  // On its route, from 0.
  std::vector<int> members;
  std::vector<std::optional<Arrival>> arrivals;  // One for each member.
};

namespace {

using device::Progress;
using device::Stream;

// Programs divide by the time between two events, so it must not be zero.
constexpr Time kNanosecondsOfLaunch = 5000;

size_t seat_of(const Transfer& transfer) {
  if (transfer.is_collective()) return transfer.rank;
  return transfer.pattern == kSend ? 0 : 1;
}

void check_agreement(const Communicator& communicator, const Exchange& exchange,
                     const Exchange::Arrival& earlier, const Exchange::Arrival& later) {
  const Agreement agreement = agreement_of(earlier.transfer, later.transfer);
  if (agreement == Agreement::kAgree) return;
  const bool hangs = agreement == Agreement::kHang;
  const bool is_in_order = seat_of(earlier.transfer) < seat_of(later.transfer);
  RawFinding finding = {
      hangs ? Cause::kCollectivesOutOfOrder : Cause::kCollectiveArgumentsDiffer,
      fmt::format("The ranks of communicator {} disagree about {} {}:", communicator.number,
                  later.transfer.is_collective() ? "its collective" : "their message",
                  exchange.number + 1)};
  for (const auto* arrival : {is_in_order ? &earlier : &later, is_in_order ? &later : &earlier}) {
    const Transfer& transfer = arrival->transfer;
    finding.message += fmt::format(" rank {} calls {}{}", transfer.rank, transfer.description(),
                                   finding.parties.empty() ? ", and" : ".");
    finding.parties.push_back(party(*arrival->stream, hangs ? Role::kWaits : Role::kActs,
                                    fmt::format("runs {} as rank {}", transfer.call, transfer.rank),
                                    transfer.site));
  }
  hangs ? report_and_stop(std::move(finding)) : report(std::move(finding));
}

// A graph runs a fresh copy at each launch.
class Launch {
 public:
  Launch(Rank& rank, std::vector<Transfer> transfers)
      : rank_(&rank), transfers_(std::move(transfers)) {
    std::stable_partition(transfers_.begin(), transfers_.end(),
                          std::mem_fn(&Transfer::is_collective));
  }

  bool has_collective() const { return transfers_.front().is_collective(); }

  // NCCL does not promise that the kernels of two communicators run on one GPU at the same time.
  // So this one may have to wait for that of `other`, which gives it no order.
  void queue_behind(device::CompletionPointer end, const Rank& other) {
    ahead_ = std::move(end);
    rank_ahead_ = &other;
  }

  Progress operator()(Stream& stream) {
    stop_waiting(stream);
    if (ahead_ != nullptr && !ahead_->done && !rank_->is_aborted()) {
      return hold(stream, [this] { return explain_queue(); });
    }
    while (finished_ < transfers_.size()) {
      if (finished_ == exchanges_.size() && !begin_stage(stream)) return Progress::kMore;
      if (stream.device().failure != cudaSuccess) break;
      const Transfer& transfer = transfers_[finished_];
      stream.attribute_work_to(transfer.call, transfer.site);
      if (exchanges_[finished_]->absent().empty()) {
        receive(stream, transfer, *exchanges_[finished_]);
      } else if (rank_->is_aborted()) {
        spoil_output(stream, transfer);
      } else {
        return hold(stream, [this] { return explain_exchange(); });
      }
      exchanges_[finished_++].reset();
    }
    scheduler().spend(kNanosecondsOfLaunch);
    return Progress::kDone;
  }

 private:
  // Arrives at all the collectives, or after those at all the sends and receives. False if it lets
  // other streams go first.
  bool begin_stage(Stream& stream) {
    const auto rest = std::span(transfers_).subspan(finished_);
    const auto end = std::ranges::find(rest, !rest[0].is_collective(), &Transfer::is_collective);
    const std::span stage(rest.begin(), end);
    const auto is_early = [&](const Transfer& one) { return should_delay_input(stream, one); };
    if (patience_-- > 0 && std::ranges::any_of(stage, is_early)) return false;
    for (const Transfer& transfer : stage) arrive(stream, transfer);
    wake_waiters();
    return true;
  }

  void arrive(Stream& stream, const Transfer& transfer) {
    stream.attribute_work_to(transfer.call, transfer.site);
    Exchange::Arrival arrival = {transfer, &stream};
    // A rank that gets only a chunk of the input does not know that the rest has been read.
    if (transfer.pattern.splits) stream.release(arrival.clock);
    arrival.payload = read_input(stream, transfer);
    if (stream.device().failure != cudaSuccess) return;
    if (!transfer.pattern.splits) stream.release(arrival.clock);

    Communicator& communicator = *rank_->communicator;
    const Route route = Route::of(transfer);
    const std::pair key(route, rank_->begun[{route, seat_of(transfer)}]++);
    std::shared_ptr<Exchange>& open = communicator.exchanges[key];
    if (open == nullptr) {
      open = std::make_shared<Exchange>(Exchange{key.second, route.members(transfer.ranks)});
      open->arrivals.resize(open->members.size());
    }
    Exchange& exchange = *exchanges_.emplace_back(open);
    const auto earlier =
        std::ranges::find_if(exchange.arrivals, [](const auto& seat) { return seat.has_value(); });
    if (earlier != exchange.arrivals.end()) {
      check_agreement(communicator, exchange, **earlier, arrival);
    }
    exchange.arrivals[seat_of(transfer)] = std::move(arrival);
    if (exchange.absent().empty()) communicator.exchanges.erase(key);
  }

  static void receive(Stream& stream, const Transfer& transfer, const Exchange& exchange) {
    if (transfer.output().empty()) return;
    std::vector<const Payload*> payloads;
    for (const int source : transfer.sources()) {
      const Exchange::Arrival& arrival = *exchange.arrivals[transfer.is_collective() ? source : 0];
      if (!transfer.is_collective() && arrival.transfer.from == transfer.to &&
          source == transfer.rank) {
        return;
      }
      stream.acquire(arrival.clock);
      payloads.push_back(&arrival.payload);
    }
    write_output(stream, transfer, payloads);
  }

  Impasse explain_queue() const {
    return {Cause::kCollectivesOutOfOrder,
            rank_->name(),
            fmt::format("to start {} until its GPU's earlier call on communicator {} ends, "
                        "since their kernels need not run at the same time",
                        transfers_[0].call, rank_ahead_->communicator->number),
            {ahead_->stream->id()}};
  }

  Impasse explain_exchange() const {
    const Transfer& transfer = transfers_[finished_];
    const Exchange& exchange = *exchanges_[finished_];
    const std::vector<int> absent = exchange.absent();
    Impasse impasse = {.who = rank_->name(),
                       .what = fmt::format("in {} ({} {}) for {}", transfer.description(),
                                           transfer.is_collective() ? "collective" : "message",
                                           exchange.number + 1, ranks_in_words(absent))};
    for (const int number : absent) {
      const device::CompletionPointer& last =
          rank_->communicator->ranks[number]->resources->last_launch.record;
      if (last != nullptr && !last->done) impasse.awaited.push_back(last->stream->id());
    }
    impasse.what += impasse.awaited.empty() ? ", where no such call is pending"
                                            : ", whose stream is held up before any such call";
    return impasse;
  }

  Rank* rank_;
  std::vector<Transfer> transfers_;  // The collectives come first.
  device::CompletionPointer ahead_;
  const Rank* rank_ahead_ = nullptr;

  std::vector<std::shared_ptr<Exchange>> exchanges_;  // For each transfer that has begun.
  size_t finished_ = 0;
  int patience_ = device::kPatienceForWriters;
};

device::Work work_of(const Transfer& first, std::function<Progress(Stream&)> run) {
  device::Work work = device::work_of_call(std::move(run));
  work.name = first.call;
  work.site = first.site;
  return work;
}

// Makes `later` wait for the work that `earlier` has now.
void follow(Stream& later, Stream& earlier) {
  if (earlier.capture == nullptr) {
    device::enqueue(later, device::work_of_call(),
                    {device::enqueue(earlier, device::work_of_call())});
    return;
  }
  device::Event mark;
  device::capture_record(mark, earlier, false);
  device::capture_wait(later, mark, false);
}

}  // namespace

void launch(Rank& rank, std::vector<Transfer> transfers, const std::vector<Stream*>& streams) {
  Stream& stream = *streams.front();
  device::require(stream.device().ordinal == rank.device->ordinal, cudaErrorInvalidResourceHandle);
  const auto others = std::span(streams).subspan(1);
  for (Stream* other : others) follow(stream, *other);

  device::Work work = work_of(transfers.front(), nullptr);
  work.reach = device::Work::Reach::kDriver;
  Launch run(rank, std::move(transfers));
  device::Event& last_launch = rank.resources->last_launch;
  if (stream.capture != nullptr) {
    work.run = std::move(run);
    device::capture_wait(stream, last_launch, true);
    device::submit(stream, std::move(work), cudaGraphNodeTypeKernel);
    device::capture_record(last_launch, stream, true);
    rank.capturing_graphs.insert(stream.capture->graph);
  } else {
    const bool has_collective = run.has_collective();
    auto& [ahead, rank_ahead] = library().last_collective[&stream.device()];
    if (has_collective && ahead != nullptr) run.queue_behind(ahead, *rank_ahead);
    work.run = std::move(run);
    std::vector<device::CompletionPointer> after;
    if (last_launch.record != nullptr) after.push_back(last_launch.record);
    last_launch.record = device::enqueue(stream, std::move(work), std::move(after));
    if (has_collective) std::tie(ahead, rank_ahead) = std::pair(last_launch.record, &rank);
  }
  for (Stream* other : others) follow(*other, stream);
}

void launch_alone(const Transfer& transfer, Stream& stream) {
  auto run = [transfer, patience = device::kPatienceForWriters](Stream& runner) mutable {
    if (patience-- > 0 && should_delay_input(runner, transfer)) return Progress::kMore;
    const Payload payload = read_input(runner, transfer);
    write_output(runner, transfer, {&payload});
    scheduler().spend(kNanosecondsOfLaunch);
    return Progress::kDone;
  };
  device::submit(stream, work_of(transfer, std::move(run)), cudaGraphNodeTypeKernel);
}

}  // namespace heddle::sim::libraries::nccl
