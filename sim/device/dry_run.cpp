#include "sim/device/dry_run.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "sim/core/world.hpp"
#include "sim/device/textures.hpp"

namespace heddle::sim::device {
namespace {

// In accesses and virtual nanoseconds together: some seconds of real time.
constexpr uint64_t kMostEffort = uint64_t{1} << 26;
constexpr size_t kMostRuns = size_t{1} << 20;
constexpr uint64_t kWindowBytes = uint64_t{1} << 16;

// The bytes behind every window of every dry run. What they hold means nothing.
struct ScratchWindow {
  std::vector<std::byte> bytes;
};

std::byte* scratch_window() {
  std::vector<std::byte>& bytes = state<ScratchWindow>().bytes;
  bytes.resize(2 * kWindowBytes);
  return bytes.data();
}

}  // namespace

bool DryRun::advance() {
  if (ended_) return false;
  if (launch_ == nullptr) launch_ = ptx::Launch::start(kernel_, std::move(config_));
  const ptx::Slice slice = launch_->run(*this);
  effort_ += slice.nanoseconds;
  if (slice.end == ptx::SliceEnd::kFinished) {
    ended_ = true;
  } else if (slice.end != ptx::SliceEnd::kPaused) {
    give_up("it does not come to an end by itself");
  } else if (effort_ > kMostEffort) {
    give_up("it is too large to execute");
  }
  if (ended_) launch_.reset();
  return true;
}

void DryRun::give_up(std::string why) {
  if (!std::exchange(ended_, true)) obstacle_ = std::move(why);
}

void DryRun::add(Range range, Access access) {
  if (ended_) return;
  ++effort_;
  Runs& runs = touched_[static_cast<size_t>(access)];
  auto next = runs.upper_bound(range.begin);
  const bool extends = next != runs.begin() && std::prev(next)->second >= range.begin;
  const auto run = extends ? std::prev(next) : runs.emplace_hint(next, range.begin, range.end);
  run->second = std::max(run->second, range.end);
  for (; next != runs.end() && next->first <= run->second; next = runs.erase(next)) {
    run->second = std::max(run->second, next->second);
  }
  if (runs.size() > kMostRuns) give_up("its accesses are too scattered to follow");
}

ptx::Window DryRun::resolve(Range range, Access /*access*/, const ptx::Origin& /*origin*/) {
  const Range window = Range::sized(range.begin / kWindowBytes * kWindowBytes, 2 * kWindowBytes);
  if (!window.contains(range)) return {};
  return {window, scratch_window(), this, window};
}

bool DryRun::read(const ptx::Window& /*window*/, Range range, const ptx::Origin& /*origin*/) {
  add(range, Access::kRead);
  return false;
}

void DryRun::write(const ptx::Window& /*window*/, Range range, const ptx::Origin& /*origin*/) {
  add(range, Access::kWrite);
}

void DryRun::record(const ptx::GlobalAccess& access) {
  if (!is_atomic(access.access)) return add(access.range, access.access);
  give_up("it uses atomics, through which it may order itself with others");
}

void DryRun::on_undefined_steering() {
  give_up("what it touches depends on values in memory");
}

void DryRun::report(const ptx::Fault& fault) {
  if (fault.kind() != Kind::kUninitialized) give_up("it stops: " + fault.message);
}

const ptx::Texture* DryRun::texture(uint64_t handle, const ptx::Origin& /*origin*/) {
  const TextureObject* object = find_texture(handle);
  if (object == nullptr) return nullptr;
  textures_.insert(handle);
  return &object->texture;
}

Address DryRun::allocate(uint64_t /*bytes*/, const ptx::Origin& /*origin*/) {
  give_up("it allocates memory");
  return 0;
}

Range first_overlap(const DryRun::Runs& runs, Range range) {
  auto run = runs.upper_bound(range.begin);
  if (run != runs.begin() && std::prev(run)->second > range.begin) --run;
  if (run == runs.end() || run->first >= range.end) return {};
  return {std::max(run->first, range.begin), std::min(run->second, range.end)};
}

}  // namespace heddle::sim::device
