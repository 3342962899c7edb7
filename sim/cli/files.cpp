#include "sim/cli/files.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <iconv.h>

#include <csignal>
#include <cstring>
#include <random>

#include "sim/base/input_error.hpp"
#include "sim/cli/run/descriptor.hpp"

namespace heddle::sim {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void cannot(std::string_view verb, const fs::path& path, int error) {
  throw InputError(fmt::format("cannot {} {}: {}", verb, path.string(), std::strerror(error)));
}

std::string from_utf16(std::string text, const fs::path& path) {
  std::string result(2 * text.size(), '\0');
  char* in = text.data();
  char* out = result.data();
  size_t in_left = text.size();
  size_t out_left = result.size();
  iconv_t converter = iconv_open("UTF-8", "UTF-16");
  const size_t status = iconv(converter, &in, &in_left, &out, &out_left);
  iconv_close(converter);
  if (status == static_cast<size_t>(-1)) cannot("read", path, EILSEQ);
  result.resize(result.size() - out_left);
  return result;
}

bool write_all(int descriptor, std::string_view rest) {
  while (!rest.empty()) {
    const ssize_t count = write(descriptor, rest.data(), rest.size());
    if (count < 0 && errno != EINTR) return false;
    if (count > 0) rest.remove_prefix(count);
  }
  return true;
}

// Beyond `ulimit -f`, a write must fail like any other, and not end the process.
class IgnoredSizeLimit {
 public:
  IgnoredSizeLimit() : outer_(std::signal(SIGXFSZ, SIG_IGN)) {}
  IgnoredSizeLimit(const IgnoredSizeLimit&) = delete;
  IgnoredSizeLimit& operator=(const IgnoredSizeLimit&) = delete;
  ~IgnoredSizeLimit() { std::signal(SIGXFSZ, outer_); }

 private:
  sighandler_t outer_;
};

}  // namespace

bool is_stream(const fs::path& path) {
  std::error_code error;
  const fs::path whole = fs::absolute(path, error).lexically_normal();
  const fs::path folder = whole.parent_path();
  // These name a descriptor, which may well lead to an ordinary file.
  const bool is_descriptor = whole == "/dev/stdout" || whole == "/dev/stderr" ||
                             folder == "/dev/fd" ||
                             (folder.native().starts_with("/proc/") && folder.filename() == "fd");
  return is_descriptor || fs::is_other(path, error);
}

std::string read_text_file(const fs::path& path) {
  constexpr size_t kMostBytes = 256 << 20;
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (file.get() < 0) cannot("read", path, errno);
  std::string text;
  std::string buffer(1 << 16, '\0');
  for (ssize_t count = 0; (count = read(file.get(), buffer.data(), buffer.size())) != 0;) {
    if (count < 0) cannot("read", path, errno);
    text.append(buffer, 0, count);
    if (text.size() > kMostBytes)
      throw InputError(path.string() + " is over 256 MiB, the most that Heddle reads");
  }
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff")) return from_utf16(text, path);
  return text.starts_with("\xef\xbb\xbf") ? text.substr(3) : text;
}

void write_file(const fs::path& path, std::string_view contents) {
  const IgnoredSizeLimit ignored;
  if (is_stream(path)) {
    const Descriptor stream(open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
    if (stream.get() < 0 || !write_all(stream.get(), contents)) cannot("write", path, errno);
    return;
  }
  std::error_code error;
  const fs::path target = fs::weakly_canonical(fs::absolute(path), error);
  // The machines of a cluster share folders, and repeat each other's process ids.
  const fs::path draft =
      target.parent_path() / fmt::format(".heddle-{}-{:x}.part", getpid(), std::random_device()());
  const Descriptor file(open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  if (file.get() < 0 || !write_all(file.get(), contents) ||
      rename(draft.c_str(), target.c_str()) != 0) {
    const int cause = errno;
    unlink(draft.c_str());
    cannot("write", path, cause);
  }
}

void require_writable(const fs::path& path) {
  std::error_code error;
  if (fs::is_directory(path, error)) cannot("write", path, EISDIR);
  const fs::path tested = is_stream(path) ? path : fs::absolute(path).parent_path() / ".";
  if (access(tested.c_str(), W_OK) != 0) cannot("write", path, errno);
}

TemporaryFolder::TemporaryFolder() {
  std::error_code error;
  const fs::path parent = fs::temp_directory_path(error);
  std::string pattern = fs::weakly_canonical(error ? "/tmp" : parent, error) / "heddle-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) cannot("make", pattern, errno);
  path_ = pattern;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code error;
  fs::remove_all(path_, error);
}

}  // namespace heddle::sim
