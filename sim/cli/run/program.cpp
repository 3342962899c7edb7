#include "sim/cli/run/program.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <vector>

#include "sim/base/input_error.hpp"
#include "sim/cli/installation.hpp"
#include "sim/protocol/stand_ins.hpp"

namespace heddle::sim {
namespace {

namespace fs = std::filesystem;

ElfFile examine(const fs::path& path) {
  const auto reject = [&](std::string_view reason) {
    throw InputError(fmt::format("{} {}", path.string(), reason));
  };
  const std::optional<ElfFile> elf = read_elf(path);
  if (!elf) {
    reject("is not a compiled program. If it is a script, name the program that it starts");
  }
  if (elf->is_cut_short)
    reject("is cut short: part of the file is missing. Build or copy it again");
  if (!elf->is_x86_64) reject("is not an x86-64 program, which is all that Heddle runs");
  if (!elf->has_interpreter) {
    reject(
        "is statically linked, or is a library. Heddle needs a dynamically linked program: "
        "build it without -static");
  }
  if (elf->has_stripped_cuda_runtime()) {
    reject(
        "has the CUDA runtime linked in statically and is stripped, so Heddle cannot find the "
        "runtime's functions. Do not strip it, or build it with `heddle nvcc`, give nvcc "
        "`-cudart shared`, or in CMake link CUDA::cudart");
  }
  for (const std::string& library : elf->needed) {
    if (library.starts_with("libtsan.") || library.starts_with("libasan.")) {
      reject(
          "is built with a sanitizer, whose runtime cannot share a process with Heddle's. "
          "Build it with `heddle c++` or `heddle nvcc` instead");
    }
    if (const StandInMatch match = stand_in_for_file(library); match.is_other_version()) {
      reject(fmt::format("needs {}, and Heddle models {}. Build it with such a toolkit", library,
                         match.library->release));
    }
  }
  return *elf;
}

}  // namespace

fs::path find_program(const std::string& name) {
  std::error_code error;
  fs::path path = name;
  if (name.find('/') == std::string::npos) {
    // Heddle's own programs are found beside it, and as in gdb, `app` may mean `./app`.
    const fs::path beside = own_executable().replace_filename(name);
    path = find_on_path(name).value_or(fs::is_regular_file(beside, error) ? beside
                                                                          : fs::path(".") / name);
  }
  if (name.empty() || !fs::exists(path, error)) {
    throw InputError(
        fmt::format("the program '{}' was not found. Check its path, or build it first", name));
  }
  if (!fs::is_regular_file(path, error) || access(path.c_str(), X_OK) != 0) {
    throw InputError(fmt::format("{} is not an executable file. Name the built program", name));
  }
  return path;
}

Program::Program(const std::string& name) : path_(find_program(name)), elf_(examine(path_)) {}

void Program::keep_input() {
  add_input("");
  struct stat input = {};
  struct stat nothing = {};
  stat("/dev/null", &nothing);
  if (fstat(STDIN_FILENO, &input) != 0 ||
      (S_ISCHR(input.st_mode) && input.st_rdev == nothing.st_rdev)) {
    return;
  }
  has_unrepeatable_input_ = !S_ISREG(input.st_mode);
  if (has_unrepeatable_input_) return;
  std::vector<char> buffer(1 << 16);
  for (ssize_t count = 0; (count = read(STDIN_FILENO, buffer.data(), buffer.size())) > 0;) {
    add_input({buffer.data(), static_cast<size_t>(count)});
  }
}

void Program::add_input(std::string_view bytes) {
  if (input_.get() < 0) input_ = Descriptor(memfd_create("input", MFD_CLOEXEC));
  input_bytes_ += bytes.size();
  if (input_bytes_ > kMostInputBytes ||
      write(input_.get(), bytes.data(), bytes.size()) != std::ssize(bytes)) {
    throw InputError(
        "standard input is over 1 GiB or `ulimit -f`, and every execution must be given all of it. "
        "Pass it as a file, or add </dev/null");
  }
}

uint64_t Program::input_bytes() const {
  const std::optional<fs::path> kept = kept_inputs_->standard_input();
  return kept ? fs::file_size(*kept) : input_bytes_;
}

std::optional<std::string> Program::input_up_to(uint64_t most_bytes) const {
  if (input_.get() < 0 || input_bytes() > most_bytes) return std::nullopt;
  const fs::path path = kept_inputs_->standard_input().value_or(input_path());
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::string bytes(input_bytes(), '\0');
  if (read(file.get(), bytes.data(), bytes.size()) != std::ssize(bytes)) return std::nullopt;
  return bytes;
}

std::string Program::input_path() const {
  return input_bytes_ > 0 ? "/proc/self/fd/" + std::to_string(input_.get()) : "/dev/null";
}

}  // namespace heddle::sim
