#include "sim/host/files.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>

#include "sim/core/controller.hpp"
#include "sim/host/entropy.hpp"

namespace heddle::sim::host {
namespace {

namespace fs = std::filesystem;

struct Overlay {
  std::string folder;
  std::set<std::string> redirected;
};

constinit Overlay* overlay = nullptr;

bool is_under(std::string_view path, std::string_view folder) {
  return path.starts_with(folder) && (path.size() == folder.size() || path[folder.size()] == '/');
}

// One spelling for each path. A final symbolic link is not followed: it may be what is removed.
fs::path full_path(int directory, const fs::path& path) {
  std::error_code error;
  const fs::path base = directory == AT_FDCWD
                            ? fs::current_path(error)
                            : fs::read_symlink("/proc/self/fd/" + std::to_string(directory), error);
  fs::path full = (base / path).lexically_normal();
  if (!full.has_filename()) full = full.parent_path();
  return fs::weakly_canonical(full.parent_path(), error) / full.filename();
}

std::string copy_of(const fs::path& real) {
  return overlay->folder + "/changed" + real.string();
}

void make_copy(const fs::path& real, FileUse use) {
  std::error_code error;
  const fs::path copy = copy_of(real);
  if (!overlay->redirected.contains(real.parent_path()) && fs::exists(real.parent_path(), error)) {
    fs::create_directories(copy.parent_path(), error);
  }
  if (fs::is_directory(real, error)) {
    fs::create_directory(copy, error);
  } else if (fs::exists(real, error)) {
    if (use == FileUse::kChange) fs::copy_file(real, copy, error);
    close(open(copy.c_str(), O_CREAT | O_WRONLY, 0666));
  }
}

std::string entropy_file() {
  std::vector<std::byte> bytes(256 << 10);
  draw_entropy(bytes);
  const int file = memfd_create("entropy", MFD_CLOEXEC);
  if (write(file, bytes.data(), bytes.size()) < 0) return "";
  return "/proc/self/fd/" + std::to_string(file);
}

std::set<std::string> list_private_files() {
  std::set<std::string> paths;
  std::error_code error;
  if (overlay == nullptr) return paths;
  for (fs::recursive_directory_iterator entry(overlay->folder, error), end; entry != end;
       entry.increment(error)) {
    paths.insert(entry->path());
  }
  return paths;
}

}  // namespace

void keep_files_in(std::string folder) {
  overlay = new Overlay{std::move(folder)};
}

std::string redirect(int directory, const char* path, FileUse use) {
  controller::will_use_files();
  const std::string_view text = path;
  if (use == FileUse::kRead && (text == "/dev/urandom" || text == "/dev/random")) {
    return entropy_file();
  }
  if (overlay == nullptr || text.empty() ||
      (use == FileUse::kRead && overlay->redirected.empty())) {
    return path;
  }
  const int saved_errno = errno;
  const fs::path real = full_path(directory, path);
  std::error_code error;
  std::string result = path;
  if (overlay->redirected.contains(real)) {
    result = copy_of(real);
  } else if (use != FileUse::kRead && !is_under(real.native(), overlay->folder) &&
             !is_under(real.native(), "/proc") && !text.starts_with("/dev/std") &&
             !fs::is_character_file(real, error)) {
    make_copy(real, use);
    overlay->redirected.insert(real);
    result = copy_of(real);
  }
  errno = saved_errno;
  return result;
}

FileCheckpoint::FileCheckpoint() : private_files_(list_private_files()) {
  std::vector<int> numbers;
  for (const fs::directory_entry& entry : fs::directory_iterator("/proc/self/fd")) {
    numbers.push_back(std::stoi(entry.path().filename()));
  }
  for (const int number : numbers) {
    struct stat status = {};
    if (number >= kFirstOwnDescriptor || fstat(number, &status) != 0) continue;
    const bool is_output = number == STDOUT_FILENO || number == STDERR_FILENO;
    const long position = S_ISREG(status.st_mode) && !is_output ? lseek(number, 0, SEEK_CUR) : -1;
    descriptors_.push_back({number, fcntl(number, F_DUPFD, kFirstOwnDescriptor), position});
    has_positions_ = has_positions_ || position >= 0;
  }
  const int directory = open(".", O_PATH);
  working_directory_ = fcntl(directory, F_DUPFD, kFirstOwnDescriptor);
  close(directory);
}

FileCheckpoint::~FileCheckpoint() {
  for (const Descriptor& descriptor : descriptors_) close(descriptor.copy);
  close(working_directory_);
}

void FileCheckpoint::restore() const {
  if (close_range(0, kFirstOwnDescriptor - 1, 0) != 0) {
    for (int number = 0; number < kFirstOwnDescriptor; ++number)
      close(number);  // Before Linux 5.9.
  }
  for (const Descriptor& descriptor : descriptors_) {
    dup2(descriptor.copy, descriptor.number);
    if (descriptor.position >= 0) lseek(descriptor.number, descriptor.position, SEEK_SET);
  }
  [[maybe_unused]] const int lost = fchdir(working_directory_);
  std::error_code error;
  for (const std::string& path : list_private_files()) {
    if (!private_files_.contains(path)) fs::remove_all(path, error);
  }
}

}  // namespace heddle::sim::host
