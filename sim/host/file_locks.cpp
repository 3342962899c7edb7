#include "sim/host/file_locks.hpp"

#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <list>

#include "sim/host/files.hpp"
#include "sim/host/overlay.hpp"
#include "sim/host/pipes.hpp"
#include "sim/host/thread.hpp"

namespace heddle::sim::host {
namespace {

constexpr Range kWholeFile = {0, ~Address{0}};

struct FileLock {
  const OpenFile* owner;  // Null for the process, whose locks all its threads share.
  bool is_of_flock;       // Those of flock and those of fcntl never conflict with each other.
  short type;             // F_RDLCK or F_WRLCK; in a request also F_UNLCK.
  Range bytes;
  AgentId taker{};
};

struct LockedFile {
  // The real file and its private copy count as one.
  std::vector<struct stat> versions;
  std::string path;
  bool has_private_version = false;
  std::vector<FileLock> locks;
  order::VectorClock released;
};

struct FileLocks {
  std::list<LockedFile> files;
};

LockedFile& locked_file_at(int descriptor) {
  struct stat status = {};
  fstat(descriptor, &status);
  std::list<LockedFile>& files = state<FileLocks>().files;
  const auto is_this = [&](const struct stat& version) { return is_same_file(version, status); };
  for (LockedFile& file : files) {
    if (std::ranges::any_of(file.versions, is_this)) return file;
  }
  const std::string place = path_of(descriptor);
  const std::string path(path_as_known(place));
  const bool is_private = path != place;
  const auto twin = std::ranges::find_if(files, [&](const LockedFile& file) {
    return file.path == path && file.versions.size() == 1 && file.has_private_version != is_private;
  });
  LockedFile& file = twin != files.end() ? *twin : files.emplace_back(LockedFile{.path = path});
  file.versions.push_back(status);
  file.has_private_version = file.has_private_version || is_private;
  return file;
}

const FileLock* conflict_with(const LockedFile& file, const FileLock& wanted) {
  const auto found = std::ranges::find_if(file.locks, [&](const FileLock& held) {
    return held.is_of_flock == wanted.is_of_flock && held.owner != wanted.owner &&
           held.bytes.overlaps(wanted.bytes) && (held.type == F_WRLCK || wanted.type == F_WRLCK);
  });
  return found != file.locks.end() ? &*found : nullptr;
}

// Takes those bytes out of the locks that the same owner holds.
void unlock_file_bytes(LockedFile& file, const FileLock& gone) {
  std::vector<FileLock> kept;
  bool has_changed = false;
  for (const FileLock& held : file.locks) {
    if (held.owner != gone.owner || held.is_of_flock != gone.is_of_flock ||
        !held.bytes.overlaps(gone.bytes)) {
      kept.push_back(held);
      continue;
    }
    has_changed = true;
    if (held.bytes.begin < gone.bytes.begin) kept.emplace_back(held).bytes.end = gone.bytes.begin;
    if (gone.bytes.end < held.bytes.end) kept.emplace_back(held).bytes.begin = gone.bytes.end;
  }
  if (!has_changed) return;
  file.locks = std::move(kept);
  self().release(file.released);
  wake_descriptor_waiters();
}

int set_file_lock(LockedFile& file, FileLock wanted, bool waits) {
  begin_descriptor_step();
  // flock gives up the old lock before it waits for the new one.
  if (wanted.is_of_flock || wanted.type == F_UNLCK) unlock_file_bytes(file, wanted);
  if (wanted.type == F_UNLCK) return 0;
  if (conflict_with(file, wanted) != nullptr) {
    if (!waits) {
      note_fruitless_call();
      return EAGAIN;
    }
    const auto explain = [&]() -> Wait {
      const FileLock* held = conflict_with(file, wanted);
      if (held == nullptr) return "for a lock on a file";
      return {"for a lock on a file that " + scheduler().agent(held->taker).name() + " took",
              {held->taker}};
    };
    wait_for_descriptor([&] { return conflict_with(file, wanted) == nullptr; }, explain);
  }
  unlock_file_bytes(file, wanted);
  wanted.taker = self().id();
  file.locks.push_back(wanted);
  // The process's own locks keep none of its threads out, so they order nothing.
  if (wanted.owner != nullptr) self().acquire(file.released);
  return 0;
}

// Empty if the range is not valid.
Range bytes_to_lock(int descriptor, const struct flock& range) {
  off_t start = range.l_start;
  if (range.l_whence == SEEK_CUR) {
    start += lseek(descriptor, 0, SEEK_CUR);
  } else if (struct stat status = {}; range.l_whence == SEEK_END) {
    fstat(descriptor, &status);
    start += status.st_size;
  } else if (range.l_whence != SEEK_SET) {
    return {};
  }
  if (range.l_len < 0) start += range.l_len;
  if (start < 0) return {};
  if (range.l_len == 0) return {static_cast<Address>(start), kWholeFile.end};
  return Range::sized(start, std::abs(range.l_len));
}

void describe_conflict(const FileLock* held, struct flock& answer) {
  if (held == nullptr) {
    answer.l_type = F_UNLCK;
    return;
  }
  answer = {.l_type = held->type,
            .l_whence = SEEK_SET,
            .l_start = static_cast<off_t>(held->bytes.begin),
            .l_len = held->bytes.end == kWholeFile.end ? 0 : static_cast<off_t>(held->bytes.size()),
            .l_pid = held->owner == nullptr ? kProcessId : -1};
}

}  // namespace

int lock_whole_file(int descriptor, int operation) {
  const OpenFile* owner = open_file(descriptor);
  const int kind = operation & ~LOCK_NB;
  if (kind != LOCK_SH && kind != LOCK_EX && kind != LOCK_UN) return EINVAL;
  if (owner == nullptr) return EBADF;
  const short type = kind == LOCK_SH ? F_RDLCK : kind == LOCK_EX ? F_WRLCK : F_UNLCK;
  return set_file_lock(locked_file_at(descriptor), {owner, true, type, kWholeFile},
                       (operation & LOCK_NB) == 0);
}

bool is_lock_command(int command) {
  return command == F_GETLK || command == F_SETLK || command == F_SETLKW ||
         command == F_OFD_GETLK || command == F_OFD_SETLK || command == F_OFD_SETLKW;
}

int lock_file_range(int descriptor, int command, struct flock& range) {
  const OpenFile* opened = open_file(descriptor);
  if (opened == nullptr) return EBADF;
  const bool is_of_process = command == F_GETLK || command == F_SETLK || command == F_SETLKW;
  const FileLock wanted = {is_of_process ? nullptr : opened, false, range.l_type,
                           bytes_to_lock(descriptor, range)};
  if (wanted.bytes.empty() || (!is_of_process && range.l_pid != 0) ||
      (wanted.type != F_RDLCK && wanted.type != F_WRLCK && wanted.type != F_UNLCK)) {
    return EINVAL;
  }
  LockedFile& file = locked_file_at(descriptor);
  if (command == F_GETLK || command == F_OFD_GETLK) {
    begin_descriptor_step();
    const FileLock* held = conflict_with(file, wanted);
    if (held != nullptr) note_fruitless_call();
    describe_conflict(held, range);
    return 0;
  }
  const int mode = fcntl(descriptor, F_GETFL) & O_ACCMODE;
  if ((wanted.type == F_RDLCK && mode == O_WRONLY) ||
      (wanted.type == F_WRLCK && mode == O_RDONLY)) {
    return EBADF;
  }
  return set_file_lock(file, wanted, command == F_SETLKW || command == F_OFD_SETLKW);
}

void release_process_locks(int descriptor) {
  const auto has_any = [](const LockedFile& file) {
    return std::ranges::find(file.locks, nullptr, &FileLock::owner) != file.locks.end();
  };
  if (std::ranges::any_of(state<FileLocks>().files, has_any) && open_file(descriptor) != nullptr) {
    unlock_file_bytes(locked_file_at(descriptor), {nullptr, false, F_UNLCK, kWholeFile});
  }
}

void release_file_locks(const OpenFile& file) {
  for (LockedFile& locked : state<FileLocks>().files) {
    for (const bool is_of_flock : {true, false}) {
      unlock_file_bytes(locked, {&file, is_of_flock, F_UNLCK, kWholeFile});
    }
  }
}

}  // namespace heddle::sim::host
