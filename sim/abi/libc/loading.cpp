// The loader's calls, which take its lock. dlopen must lead to the stand-ins, and never to NVIDIA's
// own libraries. Here too is the one call through which the C library unloads a module of its own.
#include <dlfcn.h>
#include <iconv.h>

#include <filesystem>
#include <string_view>

#include "sim/abi/libc/call_from.hpp"
#include "sim/abi/libc/real.hpp"
#include "sim/host/library_locks.hpp"
#include "sim/process/controller.hpp"
#include "sim/protocol/stand_ins.hpp"

using namespace heddle::sim;

namespace {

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
  // A path without a number is usually a link to the file that has one.
  std::error_code error;
  const bool may_be_link = path.ends_with(".so") && path.find('/') != std::string_view::npos;
  const std::string file =
      may_be_link ? std::filesystem::weakly_canonical(path, error).string() : name;
  // Another version loads if it exists, and loader/new_modules.cpp then refuses it.
  const char* stand_in = stand_in_for_file(file).soname;
  return stand_in != nullptr ? stand_in : name;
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
