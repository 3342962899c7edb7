#include "sim/libraries/openblas.hpp"

#include <dlfcn.h>
#include <unistd.h>

#include <array>
#include <utility>

#include "sim/core/findings.hpp"

namespace heddle::sim::libraries {
namespace {

// OpenBLAS reads its settings from the environment as it loads, so it is shown one of its own. Its
// kernels are pinned so that all processors with AVX2 round alike, and a finding replays on another
// machine.
void* load_openblas() {
  const bool has_avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
  std::array<const char*, 3> environment = {"OPENBLAS_NUM_THREADS=1",
                                            has_avx2 ? "OPENBLAS_CORETYPE=Haswell" : nullptr};
  char** programs = std::exchange(environ, const_cast<char**>(environment.data()));
  void* library = dlopen("libopenblas.so.0", RTLD_LAZY | RTLD_LOCAL);
  environ = programs;
  return library;
}

}  // namespace

void* openblas_function(const char* name) {
  // A loaded library belongs to the process, and outlives any world.
  static constinit void* library = nullptr;
  if (library == nullptr) library = load_openblas();
  void* function = library == nullptr ? nullptr : dlsym(library, name);
  if (function == nullptr) {
    refuse(Cause::kLibraryNeedsOpenblas, "a large matrix product without OpenBLAS");
  }
  return function;
}

}  // namespace heddle::sim::libraries
