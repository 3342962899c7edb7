#include "sim/cli/run/watchdog.hpp"

#include <csignal>
#include <fstream>
#include <string>

#include "sim/protocol/signals.hpp"

namespace heddle::sim {
namespace {

constexpr double kSecondsToAnswer = 1;

uint64_t resident_bytes(int process) {
  uint64_t pages = 0;
  std::ifstream("/proc/" + std::to_string(process) + "/statm") >> pages >> pages;
  return pages * 4096;
}

uint64_t written_bytes(int process) {
  std::string name;
  uint64_t bytes = 0;
  std::ifstream("/proc/" + std::to_string(process) + "/io") >> name >> bytes >> name >> bytes;
  return bytes;
}

}  // namespace

void Watchdog::look_for_flood(int process) {
  constexpr double kLongStep = 0.1;
  constexpr uint64_t kFloodBytes = 64 << 10;
  if (since_pulse_.seconds() < kLongStep) return;
  const uint64_t written = written_bytes(process);
  if (!written_at_stall_) written_at_stall_ = written;
  saw_flood_ = written > *written_at_stall_ + kFloodBytes;
}

Watchdog::Complaint Watchdog::check() {
  if (status_->pulse != pulse_) {
    pulse_ = status_->pulse;
    since_pulse_ = {};
    written_at_stall_.reset();
    saw_flood_ = false;
  }
  const int process = status_->process;
  const bool overweight = process > 0 && resident_bytes(process) > most_memory_;
  if (!overweight && since_pulse_.seconds() < stall_seconds_) {
    look_for_flood(process);
    since_healthy_ = {};
    return Complaint::kNone;
  }
  if (since_healthy_.seconds() > kSecondsToAnswer) {
    return overweight ? Complaint::kOverweight : Complaint::kStalled;
  }
  if (process > 0) kill(process, overweight ? kOverweightSignal : kStalledSignal);
  return Complaint::kNone;
}

}  // namespace heddle::sim
