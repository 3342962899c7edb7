// The calls of cuSOLVER and cuSPARSE that do no work. Frameworks make their handles at start-up,
// and many programs never use them. The stand-ins refuse every other call.
#include <driver_types.h>

#include "sim/abi/older_version.hpp"
#include "sim/libraries/call.hpp"
#include "sim/libraries/handles.hpp"

using namespace heddle::sim;
using namespace heddle::sim::libraries;

namespace {

struct IdleHandle {
  cudaStream_t stream = nullptr;
};

struct IdleLibrary {
  const StandIn& row;
  HandleType<void*, IdleHandle> handles;

  template <typename Body>
  int call(const char* name, const Body& body) const {
    return library_call<int>(row, name, CallType::kLocal, body);
  }
};

constexpr IdleLibrary kDense = {stand_in_named("cuSOLVER"),
                                HandleType<void*, IdleHandle>("cuSOLVER handle")};
constexpr IdleLibrary kSparseSolver = {stand_in_named("cuSOLVER"),
                                       HandleType<void*, IdleHandle>("cuSOLVER handle")};
constexpr IdleLibrary kSparse = {stand_in_named("cuSPARSE"),
                                 HandleType<void*, IdleHandle>("cuSPARSE handle")};

// As in 12004 for 12.0.4.
constexpr int kSolverVersion = 12004;
constexpr int kOlderSolverVersion = 11705;
constexpr int kSparseVersion = 12603;

int give_version(const IdleLibrary& library, const char* name, int version, int* value) {
  return library.call(name, [&] { required(value) = version; });
}

int give_part(const IdleLibrary& library, const char* name, int version, unsigned part,
              int* value) {
  return library.call(name, [&] {
    const std::array parts = {version / 1000, version % 1000 / 100, version % 100};
    require(part < parts.size(), "there is no such property");
    required(value) = parts[part];
  });
}

}  // namespace

#define HEDDLE_IDLE_HANDLE(prefix, library)                                                  \
  HEDDLE_EXPORT int prefix##Create(void** handle) {                                          \
    return (library).call(__func__, [&] { required(handle) = (library).handles.create(); }); \
  }                                                                                          \
  HEDDLE_EXPORT int prefix##Destroy(void* handle) {                                          \
    return (library).call(__func__, [&] { (library).handles.destroy(handle); });             \
  }                                                                                          \
  HEDDLE_EXPORT int prefix##SetStream(void* handle, cudaStream_t stream) {                   \
    return (library).call(__func__, [&] { (library).handles.get(handle).stream = stream; }); \
  }                                                                                          \
  HEDDLE_EXPORT int prefix##GetStream(void* handle, cudaStream_t* stream) {                  \
    return (library).call(__func__,                                                          \
                          [&] { required(stream) = (library).handles.get(handle).stream; }); \
  }

HEDDLE_IDLE_HANDLE(cusolverDn, kDense)
HEDDLE_IDLE_HANDLE(cusolverSp, kSparseSolver)
HEDDLE_IDLE_HANDLE(cusparse, kSparse)

HEDDLE_EXPORT int cusolverGetVersion(int* version) {
  return give_version(kDense, __func__, kSolverVersion, version);
}

HEDDLE_OLDER(11, int, cusolverGetVersion)(int* version) {
  return give_version(kDense, "cusolverGetVersion", kOlderSolverVersion, version);
}

HEDDLE_EXPORT int cusolverGetProperty(unsigned part, int* value) {
  return give_part(kDense, __func__, kSolverVersion, part, value);
}

HEDDLE_OLDER(11, int, cusolverGetProperty)(unsigned part, int* value) {
  return give_part(kDense, "cusolverGetProperty", kOlderSolverVersion, part, value);
}

HEDDLE_EXPORT int cusparseGetVersion(void* /*handle*/, int* version) {
  return give_version(kSparse, __func__, kSparseVersion, version);
}

HEDDLE_EXPORT int cusparseGetProperty(unsigned part, int* value) {
  return give_part(kSparse, __func__, kSparseVersion, part, value);
}
