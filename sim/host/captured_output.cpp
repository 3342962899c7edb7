#include "sim/host/captured_output.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "sim/base/system_call.hpp"

namespace heddle::sim::host {
namespace {

constexpr rlim_t kMostOutputKept = 64 << 20;

}  // namespace

int make_output_file() {
  rlimit limit = {};
  getrlimit(RLIMIT_FSIZE, &limit);
  const int file = memfd_create("output", MFD_ALLOW_SEALING);
  if (ftruncate(file, static_cast<off_t>(std::min(kMostOutputKept, limit.rlim_cur))) == 0) {
    fcntl(file, F_ADD_SEALS, F_SEAL_GROW);
  }
  return file;
}

bool make_room_for_output(int descriptor) {
  struct stat status = {};
  if (system_call(SYS_fcntl, descriptor, F_GET_SEALS) != F_SEAL_GROW ||
      fstat(descriptor, &status) != 0) {
    return false;
  }
  // A write stops at the start of a piece that does not fit, which can be short of the file's end.
  const off_t end = lseek(descriptor, 0, SEEK_CUR);
  const off_t kept = status.st_size / 2;
  if (end <= kept) return false;
  std::array<char, 4096> piece{};
  for (off_t done = 0; done < kept;) {
    const long count = pread(descriptor, piece.data(), std::min<off_t>(piece.size(), kept - done),
                             end - kept + done);
    if (count <= 0 || pwrite(descriptor, piece.data(), count, done) != count) return false;
    done += count;
  }
  return lseek(descriptor, kept, SEEK_SET) == kept;
}

}  // namespace heddle::sim::host
