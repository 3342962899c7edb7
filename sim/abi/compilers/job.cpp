#include "sim/abi/compilers/job.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <map>

#include "sim/abi/compilers/fronts.hpp"
#include "sim/abi/libc/real.hpp"
#include "sim/abi/program_file.hpp"
#include "sim/host/services.hpp"
#include "sim/process/heap.hpp"
#include "sim/process/modules.hpp"

namespace heddle::sim::compilers {
namespace {

// A file in memory, which the helper reads or writes.
class MemoryFile {
 public:
  MemoryFile() : descriptor_(host::move_to_own_number(memfd_create("compilation", MFD_CLOEXEC))) {}
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;
  ~MemoryFile() { close(descriptor_); }

  int descriptor() const { return descriptor_; }
  std::string path() const { return fmt::format("/proc/self/fd/{}", descriptor_); }

 private:
  int descriptor_;
};

std::string run_helper(const std::string& request, const std::filesystem::path& library) {
  const MemoryFile input;
  const MemoryFile output;
  if (pwrite(input.descriptor(), request.data(), request.size(), 0) != std::ssize(request)) {
    host::report_no_room(errno);
  }
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, input.descriptor(), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&files, output.descriptor(), 3);
  std::string helper =
      std::filesystem::path(module_at(own_module().begin)->path).replace_filename(kCompileHelper);
  // NVRTC loads its built-in headers from a library beside it, and would keep a cache of its own.
  std::string folder = "LD_LIBRARY_PATH=" + library.parent_path().string();
  std::string cache = "CUDA_CACHE_DISABLE=1";
  const char* given = getenv("TMPDIR");
  std::string scratch = fmt::format("TMPDIR={}", given != nullptr ? given : "/tmp");
  const std::array<char*, 2> arguments = {helper.data()};
  const std::array<char*, 4> variables = {folder.data(), cache.data(), scratch.data()};
  pid_t child = 0;
  int status = REAL(posix_spawn)(&child, helper.c_str(), &files, nullptr, arguments.data(),
                                 variables.data());
  posix_spawn_file_actions_destroy(&files);
  if (status == 0) {
    while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
    }
  }
  if (status != 0) {
    report_and_stop(
        {Cause::kRunTimeCompiler,
         fmt::format("{} failed to run {}, with status {}.", helper, library.string(), status),
         {checks::calling_thread()}});
  }
  return contents_of_file(output.path()).value();
}

const std::string* product_of(const CompileReply& reply, const char* product) {
  const auto found = reply.products.find(product);
  return found != reply.products.end() ? &found->second : nullptr;
}

int status_of(const CompileReply& reply, const char* product) {
  const auto failure = reply.failures.find(product);
  return failure != reply.failures.end() ? failure->second : 0;
}

}  // namespace

int Job::give_size(const char* product, size_t* size) const {
  const std::string* bytes = product_of(reply, product);
  libraries::required(size) = bytes != nullptr ? bytes->size() : 0;
  return status_of(reply, product);
}

int Job::give(const char* product, void* bytes) const {
  libraries::require(bytes != nullptr, "a pointer is null");
  if (const std::string* found = product_of(reply, product)) {
    host::access(scheduler().current(), Range::at(bytes, found->size()), Access::kWrite,
                 sites().here());
    found->copy(static_cast<char*>(bytes), found->size());
  }
  return status_of(reply, product);
}

std::vector<std::string> options_in(const char* const* options, int64_t count) {
  libraries::require(count == 0 || (count > 0 && options != nullptr), "the options are missing");
  libraries::require(std::count(options, options + count, nullptr) == 0, "an option is null");
  return {options, options + count};
}

const CompileReply& ask_compiler(const CompileRequest& request) {
  auto& replies = persistent<std::map<std::string, CompileReply>>(PersistentRoot::kCompilations);
  const std::string question = encode(request);
  // A header that the program writes is part of the request only while files are private.
  const bool may_reuse = host::files_are_private() || request.links || request.inputs.empty();
  if (const auto known = replies.find(question); known != replies.end() && may_reuse)
    return known->second;
  const std::string answer = run_helper(question, request.library);
  const PersistentScope scope;
  return replies.insert_or_assign(question, decode_compile_reply(answer)).first->second;
}

Fronts::Fronts(const std::string& library) {
  LoadedCompilers& loaded = state<LoadedCompilers>();
  const bool links = std::filesystem::path(library).filename().string().starts_with("libnvJitLink");
  std::vector<std::string>& copies = links ? loaded.nvjitlink : loaded.nvrtc;
  if (copies.size() == kMostCopies) {
    refuse(Cause::kRunTimeCompiler, fmt::format("more than {} copies of {}", kMostCopies, library));
  }
  copy_ = copies.size();
  copies.push_back(std::filesystem::absolute(library));
}

const void* Fronts::find(std::string_view function) const {
  // nvJitLink's header turns each name into one such as __nvJitLinkCreate_12_9.
  if (function.starts_with("__")) function = function.substr(2, function.find('_', 2) - 2);
  for (const auto& [name, front] :
       function.starts_with("nvrtc") ? nvrtc_fronts(copy_) : nvjitlink_fronts(copy_)) {
    if (name == function) return front;
  }
  return nullptr;
}

}  // namespace heddle::sim::compilers
