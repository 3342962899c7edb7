#include "sim/process/write_guard.hpp"

#include <fcntl.h>
#include <linux/landlock.h>
#include <sys/prctl.h>

#include "sim/base/system_call.hpp"

namespace heddle::sim {
namespace {

// Older headers lack these two. Landlock's version 2 brought the first, and version 3 the second.
constexpr uint64_t kMoveBetweenFolders = 1 << 13;
constexpr uint64_t kTruncateFile = 1 << 14;

constexpr uint64_t kChangeFolders = LANDLOCK_ACCESS_FS_REMOVE_DIR | LANDLOCK_ACCESS_FS_REMOVE_FILE |
                                    LANDLOCK_ACCESS_FS_MAKE_CHAR | LANDLOCK_ACCESS_FS_MAKE_DIR |
                                    LANDLOCK_ACCESS_FS_MAKE_REG | LANDLOCK_ACCESS_FS_MAKE_SOCK |
                                    LANDLOCK_ACCESS_FS_MAKE_FIFO | LANDLOCK_ACCESS_FS_MAKE_BLOCK |
                                    LANDLOCK_ACCESS_FS_MAKE_SYM | kMoveBetweenFolders;

bool allow_beneath(long rules, const char* path, uint64_t rights) {
  const auto place = static_cast<int>(system_call(SYS_open, path, O_PATH));
  const landlock_path_beneath_attr rule = {.allowed_access = rights, .parent_fd = place};
  const long result =
      system_call(SYS_landlock_add_rule, rules, LANDLOCK_RULE_PATH_BENEATH, &rule, 0);
  system_call(SYS_close, place);
  return result == 0;
}

}  // namespace

void forbid_writes_outside(const std::string& folder) {
  const long version =
      system_call(SYS_landlock_create_ruleset, 0, 0, LANDLOCK_CREATE_RULESET_VERSION);
  // Version 1 would forbid every rename between two folders, even private ones.
  if (version < 2) return;
  const uint64_t write_files = LANDLOCK_ACCESS_FS_WRITE_FILE | (version > 2 ? kTruncateFile : 0);
  const landlock_ruleset_attr guarded = {.handled_access_fs = write_files | kChangeFolders};
  const long rules = system_call(SYS_landlock_create_ruleset, &guarded, sizeof(guarded), 0);
  // These keep nothing of what is written to them.
  for (const char* path : {"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom",
                           "/dev/tty", "/dev/ptmx", "/dev/pts", "/proc"}) {
    allow_beneath(rules, path, write_files);
  }
  if (allow_beneath(rules, folder.c_str(), guarded.handled_access_fs)) {
    system_call(SYS_prctl, PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    system_call(SYS_landlock_restrict_self, rules, 0);
  }
  system_call(SYS_close, rules);
}

}  // namespace heddle::sim
