// Calls that change the process's user or groups.
//
// glibc has every thread make such a change, and would wait for ever for the simulated ones. A real
// change would also outlast the execution. So those that change nothing succeed, those that the
// system would forbid fail, and the others are refused.
#include <grp.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "sim/abi/libc/real.hpp"
#include "sim/base/system_call.hpp"

using namespace heddle::sim;

namespace {

using Ids = std::array<id_t, 3>;  // Real, effective and saved.
constexpr id_t kSameId = ~id_t{0};

Ids user_ids() {
  Ids ids{};
  getresuid(&ids[0], &ids[1], &ids[2]);
  return ids;
}

Ids group_ids() {
  Ids ids{};
  getresgid(&ids[0], &ids[1], &ids[2]);
  return ids;
}

int fail_or_refuse(const char* call, bool is_allowed) {
  if (!is_allowed) return static_cast<int>(with_errno(-EPERM));
  const SimulatorScope simulator;
  refuse(std::string(call) + ", to change the user or groups of the process",
         "Start `heddle` as the user that the program should run as.");
}

int change_ids(const char* call, const Ids& current, const Ids& wanted) {
  const auto stays = [](id_t now, id_t next) { return next == kSameId || next == now; };
  if (std::ranges::equal(current, wanted, stays)) return 0;
  const auto is_own = [&](id_t id) { return id == kSameId || std::ranges::count(current, id) > 0; };
  return fail_or_refuse(call, geteuid() == 0 || std::ranges::all_of(wanted, is_own));
}

}  // namespace

HEDDLE_EXPORT int setuid(uid_t user) noexcept {
  return change_ids("setuid", user_ids(), {user, user, user});
}

HEDDLE_EXPORT int seteuid(uid_t user) noexcept {
  return change_ids("seteuid", user_ids(), {kSameId, user, kSameId});
}

HEDDLE_EXPORT int setreuid(uid_t real, uid_t effective) noexcept {
  return change_ids("setreuid", user_ids(), {real, effective, kSameId});
}

HEDDLE_EXPORT int setresuid(uid_t real, uid_t effective, uid_t saved) noexcept {
  return change_ids("setresuid", user_ids(), {real, effective, saved});
}

HEDDLE_EXPORT int setgid(gid_t group) noexcept {
  return change_ids("setgid", group_ids(), {group, group, group});
}

HEDDLE_EXPORT int setegid(gid_t group) noexcept {
  return change_ids("setegid", group_ids(), {kSameId, group, kSameId});
}

HEDDLE_EXPORT int setregid(gid_t real, gid_t effective) noexcept {
  return change_ids("setregid", group_ids(), {real, effective, kSameId});
}

HEDDLE_EXPORT int setresgid(gid_t real, gid_t effective, gid_t saved) noexcept {
  return change_ids("setresgid", group_ids(), {real, effective, saved});
}

HEDDLE_EXPORT int setgroups(size_t /*count*/, const gid_t* /*groups*/) noexcept {
  return fail_or_refuse("setgroups", geteuid() == 0);
}

HEDDLE_EXPORT int initgroups(const char* /*user*/, gid_t /*group*/) {
  return fail_or_refuse("initgroups", geteuid() == 0);
}
