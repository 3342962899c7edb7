// Executes a launch only to learn which bytes it touches. It changes nothing, and can be done long
// after the launch's turn.
//
// Every value in global memory counts as unknown. So what it finds is certain, and it gives up at
// the first such value that decides a branch or an address.
#pragma once

#include <array>
#include <map>
#include <memory>
#include <set>
#include <string>

#include "sim/ptx/launch.hpp"

namespace heddle::sim::device {

class DryRun final : private ptx::Environment, private ptx::Outside {
 public:
  // The end of each run of bytes, by its beginning. No two runs touch.
  using Runs = std::map<Address, Address>;

  DryRun(const ptx::Kernel& kernel, ptx::LaunchConfig config)
      : kernel_(kernel), config_(std::move(config)) {}

  // Goes a little further. False if there was nothing left that it could do.
  bool advance();
  // Why it stopped short of the end, completing "because ..."; empty if it has not.
  const std::string& obstacle() const { return obstacle_; }
  const Runs& touched(Access access) const { return touched_[static_cast<size_t>(access)]; }
  // The handles of the texture and surface objects that it has used.
  const std::set<uint64_t>& textures() const { return textures_; }

 private:
  ptx::Window resolve(Range range, Access access, const ptx::Origin& origin) override;
  bool read(const ptx::Window& window, Range range, const ptx::Origin& origin) override;
  void write(const ptx::Window& window, Range range, const ptx::Origin& origin) override;
  void record(const ptx::GlobalAccess& access) override;
  void on_undefined_steering() override;
  void report(const ptx::Fault& fault) override;
  const ptx::Texture* texture(uint64_t handle, const ptx::Origin& origin) override;
  Address allocate(uint64_t bytes, const ptx::Origin& origin) override;

  ptx::Outside& outside() override { return *this; }
  bool trusts_gpus() override { return true; }
  void set_defined(const ptx::Window& /*window*/, Range /*range*/, bool /*defined*/) override {}
  bool is_defined(const ptx::Window& /*window*/, Range /*range*/) override { return false; }
  std::string describe(Address /*address*/) override { return "global memory"; }
  bool wants(Kind kind) override { return kind == Kind::kUninitialized; }
  void release(Address /*address*/, const ptx::Origin& /*origin*/) override {}
  void print(std::string_view /*text*/) override {}
  uint64_t now_nanoseconds() override { return 0; }

  void add(Range range, Access access);
  void give_up(std::string why);

  const ptx::Kernel& kernel_;
  ptx::LaunchConfig config_;
  std::unique_ptr<ptx::Launch> launch_;
  std::array<Runs, 4> touched_;
  std::set<uint64_t> textures_;
  uint64_t effort_ = 0;
  bool ended_ = false;
  std::string obstacle_;
};

// The first bytes of `range` that are in `runs`; empty if none is.
Range first_overlap(const DryRun::Runs& runs, Range range);

}  // namespace heddle::sim::device
