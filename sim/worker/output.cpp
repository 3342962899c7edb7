#include "sim/worker/output.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "sim/host/captured_output.hpp"
#include "sim/host/files.hpp"

namespace heddle::sim {
namespace {

int own_copy_of(int descriptor) {
  return fcntl(descriptor, F_DUPFD, host::kFirstOwnDescriptor);
}

}  // namespace

void fix_stream_buffers() {
  constexpr size_t kBytes = 1024;
  static std::array<char, kBytes> input;
  static std::array<char, kBytes> output;
  setvbuf(stdin, input.data(), _IOFBF, kBytes);
  // By lines, so that output and errors keep their order and a crash loses little.
  setvbuf(stdout, output.data(), _IOLBF, kBytes);
}

OutputRedirect::OutputRedirect(bool keep)
    : saved_{own_copy_of(STDOUT_FILENO), own_copy_of(STDERR_FILENO)} {
  target_ = host::move_to_own_number(keep ? host::make_output_file() : open("/dev/null", O_WRONLY));
  apply();
}

OutputRedirect::~OutputRedirect() {
  dup2(saved_[0], STDOUT_FILENO);
  dup2(saved_[1], STDERR_FILENO);
  for (const int descriptor : {saved_[0], saved_[1], target_}) close(descriptor);
}

void OutputRedirect::apply() const {
  dup2(target_, STDOUT_FILENO);
  dup2(target_, STDERR_FILENO);
}

std::string OutputRedirect::tail(size_t bytes) const {
  const off_t end = lseek(target_, 0, SEEK_CUR);
  std::string text(std::clamp<off_t>(end, 0, static_cast<off_t>(bytes)), '\0');
  const auto size = static_cast<off_t>(text.size());
  text.resize(std::max<ssize_t>(0, pread(target_, text.data(), size, end - size)));
  return text;
}

}  // namespace heddle::sim
