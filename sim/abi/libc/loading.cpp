// The loader's calls, which take its lock. dlopen must lead to the stand-ins, and never to NVIDIA's
// own libraries. Here too is the one call through which the C library unloads a module of its own.
#include <dlfcn.h>
#include <iconv.h>

#include <filesystem>
#include <sstream>
#include <string_view>

#include "sim/abi/libc/call_from.hpp"
#include "sim/abi/libc/real.hpp"
#include "sim/host/library_locks.hpp"
#include "sim/process/controller.hpp"
#include "sim/process/modules.hpp"
#include "sim/protocol/stand_ins.hpp"

using namespace heddle::sim;

namespace {

// A name without a number is usually a link to the file that has one. Empty if there is no such
// file.
std::string linked_file(std::string_view name) {
  const char* variable = getenv("LD_LIBRARY_PATH");
  const bool is_path = name.find('/') != std::string_view::npos;
  std::istringstream folders(is_path ? "." : variable != nullptr ? variable : "");
  std::error_code error;
  for (std::string folder; std::getline(folders, folder, ':');) {
    const auto file = std::filesystem::canonical(std::filesystem::path(folder) / name, error);
    if (!error) return file;
  }
  return "";
}

// The version that is preloaded first, which is the program's own if it needs one.
const char* usual_version_of(const StandIn& library) {
  for (const LoadedModule& module : loaded_modules()) {
    const StandInMatch match = stand_in_for_file(module.path);
    if (match.library == &library) return match.soname;
  }
  return library.newest();
}

// The stand-ins answer to their own names already. This catches the other names of those libraries,
// and their paths.
const char* library_to_load(const char* name) {
  if (name == nullptr) return name;
  const SimulatorScope scope;
  const std::string_view path = name;
  // As on a machine with no driver, whatever this one has.
  if (path.substr(path.rfind('/') + 1).starts_with("libnvidia-")) {
    return "libnvidia-absent-under-heddle.so";
  }
  const StandInMatch match = stand_in_for_file(path);
  // Another version loads if it exists, and loader/new_modules.cpp then refuses it.
  if (match.soname == nullptr) return name;
  if (!path.ends_with(".so")) return match.soname;
  const std::string file = linked_file(path);
  const StandInMatch linked = stand_in_for_file(file);
  if (linked.is_other_version()) {
    refuse(Cause::kLibraryVersion,
           file + " (Heddle models " + std::string(linked.library->release) + ")");
  }
  return linked.soname != nullptr && !file.ends_with(".so") ? linked.soname
                                                            : usual_version_of(*match.library);
}

// REAL looks functions up with dlsym, so it cannot find this one.
decltype(&dlsym) real_dlsym() {
  static constinit void* address = nullptr;
  if (address == nullptr) address = dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.34");
  return reinterpret_cast<decltype(&dlsym)>(address);
}

}  // namespace

HEDDLE_EXPORT void* dlopen(const char* name, int flags) noexcept {
  if (inside_simulator()) return REAL(dlopen)(name, flags);
  const host::LoaderCall loader(host::LoaderCall::kLoads);
  return libc::call_from(CALLER, REAL(dlopen), library_to_load(name), flags);
}

HEDDLE_EXPORT void* dlsym(void* library, const char* name) noexcept {
  if (inside_simulator()) return real_dlsym()(library, name);
  const host::LoaderCall loader(host::LoaderCall::kLooksUp);
  return libc::call_from(CALLER, real_dlsym(), library, name);
}

HEDDLE_EXPORT int dladdr(const void* address, Dl_info* symbol) noexcept {
  host::wait_for_loader();
  return REAL(dladdr)(address, symbol);
}

// POSIX lets a library stay loaded. Here it does, so that a roll-back never finds its memory gone.
HEDDLE_EXPORT int dlclose(void* /*library*/) noexcept {
  host::wait_for_loader();
  return 0;
}

// Closing one converter may unload that of another character set.
HEDDLE_EXPORT int iconv_close(iconv_t converter) {
  if (!inside_simulator()) {
    const SimulatorScope simulator;
    controller::will_change_mappings(false);
  }
  return REAL(iconv_close)(converter);
}
