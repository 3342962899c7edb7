// NVIDIA's libraries that Heddle replaces, one row for each.
//
// A stand-in is a small shared library with the real one's soname. The functions that Heddle models
// are defined in the simulator; the stand-in defines all the others, as stubs that refuse the call.
// The build, the preloading, `doctor`, dlopen and the check of a program all read this table.
//
// To add a library, add a row, and write the list of its functions to sim/abi/exports/ with
// tools/list_exports.py. cmake/StandIns.cmake reads `.versions` and `.is_driver` from this file's
// text, so spell them as the other rows do. NVIDIA's other libraries are in nvidia_libraries.hpp.
#pragma once

#include <algorithm>
#include <initializer_list>
#include <stdexcept>
#include <string_view>

namespace heddle::sim {

// A value of a library's status enumeration. In each of them, zero is success.
struct StatusCode {
  int value = 0;
  std::string_view name;
};

// What a library returns for each way in which a call can fail.
struct StatusCodes {
  StatusCode invalid_value;
  StatusCode not_supported;
  StatusCode bad_handle;
  StatusCode bad_stream;
  StatusCode out_of_memory;
  StatusCode copy_failed;
  StatusCode execution_failed;
  StatusCode internal_error;
};

struct StandIn {
  std::string_view name;
  // The soname of each version that is modelled, the newest last. Where a function differs in an
  // older one, the simulator also defines it with that number, as in `cudaMemAdvise_so12`.
  std::initializer_list<const char*> versions;
  // The driver has no symbol versions, and its file is numbered by the driver's release.
  bool is_driver = false;
  std::string_view release;  // What a program must be built with.
  std::string_view prefix;   // Of the names of its functions.
  // Only for a library whose calls go through libraries/call.hpp.
  StatusCodes statuses;

  constexpr const char* newest() const { return *(versions.end() - 1); }
  // As in "libcudart".
  constexpr std::string_view stem() const {
    const std::string_view soname = newest();
    return soname.substr(0, soname.find('.'));
  }
};

inline constexpr StatusCodes kCublasStatuses = {
    .invalid_value = {7, "CUBLAS_STATUS_INVALID_VALUE"},
    .not_supported = {15, "CUBLAS_STATUS_NOT_SUPPORTED"},
    .bad_handle = {1, "CUBLAS_STATUS_NOT_INITIALIZED"},
    .bad_stream = {13, "CUBLAS_STATUS_EXECUTION_FAILED"},
    .out_of_memory = {3, "CUBLAS_STATUS_ALLOC_FAILED"},
    .copy_failed = {11, "CUBLAS_STATUS_MAPPING_ERROR"},
    .execution_failed = {13, "CUBLAS_STATUS_EXECUTION_FAILED"},
    .internal_error = {14, "CUBLAS_STATUS_INTERNAL_ERROR"}};

inline constexpr StandIn kStandIns[] = {
    {.name = "CUDA runtime",
     .versions = {"libcudart.so.12", "libcudart.so.13"},
     .release = "CUDA 12 and 13",
     .prefix = "cuda"},

    {.name = "cuBLAS",
     .versions = {"libcublas.so.12", "libcublas.so.13"},
     .release = "CUDA 12 and 13",
     .prefix = "cublas",
     .statuses = kCublasStatuses},

    {.name = "cuBLASLt",
     .versions = {"libcublasLt.so.12", "libcublasLt.so.13"},
     .release = "CUDA 12 and 13",
     .prefix = "cublasLt",
     .statuses = kCublasStatuses},

    {.name = "cuDNN",
     .versions = {"libcudnn.so.8", "libcudnn.so.9"},
     .release = "cuDNN 8 and 9",
     .prefix = "cudnn",
     .statuses = {.invalid_value = {2000, "CUDNN_STATUS_BAD_PARAM"},
                  .not_supported = {3000, "CUDNN_STATUS_NOT_SUPPORTED"},
                  .bad_handle = {2000, "CUDNN_STATUS_BAD_PARAM"},
                  .bad_stream = {2007, "CUDNN_STATUS_BAD_PARAM_STREAM_MISMATCH"},
                  .out_of_memory = {4004, "CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED"},
                  .copy_failed = {5003, "CUDNN_STATUS_EXECUTION_FAILED_CUDART"},
                  .execution_failed = {5003, "CUDNN_STATUS_EXECUTION_FAILED_CUDART"},
                  .internal_error = {4000, "CUDNN_STATUS_INTERNAL_ERROR"}}},

    {.name = "NCCL",
     .versions = {"libnccl.so.2"},
     .release = "NCCL 2",
     .prefix = "nccl",
     .statuses = {.invalid_value = {4, "ncclInvalidArgument"},
                  .not_supported = {5, "ncclInvalidUsage"},
                  .bad_handle = {4, "ncclInvalidArgument"},
                  .bad_stream = {1, "ncclUnhandledCudaError"},
                  .out_of_memory = {1, "ncclUnhandledCudaError"},
                  .copy_failed = {1, "ncclUnhandledCudaError"},
                  .execution_failed = {1, "ncclUnhandledCudaError"},
                  .internal_error = {3, "ncclInternalError"}}},

    {.name = "cuRAND",
     .versions = {"libcurand.so.10"},
     .release = "CUDA 12 and 13",
     .prefix = "curand",
     .statuses = {.invalid_value = {104, "CURAND_STATUS_OUT_OF_RANGE"},
                  .not_supported = {103, "CURAND_STATUS_TYPE_ERROR"},
                  .bad_handle = {101, "CURAND_STATUS_NOT_INITIALIZED"},
                  .bad_stream = {201, "CURAND_STATUS_LAUNCH_FAILURE"},
                  .out_of_memory = {102, "CURAND_STATUS_ALLOCATION_FAILED"},
                  .copy_failed = {201, "CURAND_STATUS_LAUNCH_FAILURE"},
                  .execution_failed = {201, "CURAND_STATUS_LAUNCH_FAILURE"},
                  .internal_error = {999, "CURAND_STATUS_INTERNAL_ERROR"}}},

    {.name = "cuFFT",
     .versions = {"libcufft.so.11", "libcufft.so.12"},
     .release = "CUDA 12 and 13",
     .prefix = "cufft",
     .statuses = {.invalid_value = {4, "CUFFT_INVALID_VALUE"},
                  .not_supported = {16, "CUFFT_NOT_SUPPORTED"},
                  .bad_handle = {1, "CUFFT_INVALID_PLAN"},
                  .bad_stream = {6, "CUFFT_EXEC_FAILED"},
                  .out_of_memory = {2, "CUFFT_ALLOC_FAILED"},
                  .copy_failed = {6, "CUFFT_EXEC_FAILED"},
                  .execution_failed = {6, "CUFFT_EXEC_FAILED"},
                  .internal_error = {5, "CUFFT_INTERNAL_ERROR"}}},

    {.name = "cuSOLVER",
     .versions = {"libcusolver.so.11", "libcusolver.so.12"},
     .release = "CUDA 12 and 13",
     .prefix = "cusolver",
     .statuses = {.invalid_value = {3, "CUSOLVER_STATUS_INVALID_VALUE"},
                  .not_supported = {9, "CUSOLVER_STATUS_NOT_SUPPORTED"},
                  .bad_handle = {1, "CUSOLVER_STATUS_NOT_INITIALIZED"},
                  .bad_stream = {6, "CUSOLVER_STATUS_EXECUTION_FAILED"},
                  .out_of_memory = {2, "CUSOLVER_STATUS_ALLOC_FAILED"},
                  .copy_failed = {5, "CUSOLVER_STATUS_MAPPING_ERROR"},
                  .execution_failed = {6, "CUSOLVER_STATUS_EXECUTION_FAILED"},
                  .internal_error = {7, "CUSOLVER_STATUS_INTERNAL_ERROR"}}},

    {.name = "cuSPARSE",
     .versions = {"libcusparse.so.12"},
     .release = "CUDA 12 and 13",
     .prefix = "cusparse",
     .statuses = {.invalid_value = {3, "CUSPARSE_STATUS_INVALID_VALUE"},
                  .not_supported = {10, "CUSPARSE_STATUS_NOT_SUPPORTED"},
                  .bad_handle = {1, "CUSPARSE_STATUS_NOT_INITIALIZED"},
                  .bad_stream = {6, "CUSPARSE_STATUS_EXECUTION_FAILED"},
                  .out_of_memory = {2, "CUSPARSE_STATUS_ALLOC_FAILED"},
                  .copy_failed = {5, "CUSPARSE_STATUS_MAPPING_ERROR"},
                  .execution_failed = {6, "CUSPARSE_STATUS_EXECUTION_FAILED"},
                  .internal_error = {7, "CUSPARSE_STATUS_INTERNAL_ERROR"}}},

    {.name = "CUDA driver",
     .versions = {"libcuda.so.1"},
     .is_driver = true,
     .release = "CUDA 12 and 13",
     .prefix = "cu"},
};

// A name that is not in the table does not compile.
consteval const StandIn& stand_in_named(std::string_view name) {
  for (const StandIn& library : kStandIns) {
    if (library.name == name) return library;
  }
  throw std::invalid_argument("no stand-in has this name");
}

struct StandInMatch {
  const StandIn* library = nullptr;  // Null if Heddle does not replace the library.
  const char* soname = nullptr;      // Null also for a version that is not modelled.

  constexpr bool is_other_version() const { return library != nullptr && soname == nullptr; }
};

// Which stand-in answers for a library's file name or path, such as "/opt/libcublas.so.13.1.0.3".
// A wheel's copy has eight digits of a hash in its name, as in "libcudart-9335f6a2.so.12".
constexpr StandInMatch stand_in_for_file(std::string_view path) {
  const std::string_view file = path.substr(path.rfind('/') + 1);
  const size_t ending = file.find(".so");
  if (ending == std::string_view::npos) return {};
  std::string_view stem = file.substr(0, ending);
  constexpr size_t kHashDigits = 8;
  const size_t before_hash = stem.find_last_not_of("0123456789abcdef");
  if (before_hash + 1 + kHashDigits == stem.size()) stem = stem.substr(0, before_hash);
  // "13" or "".
  std::string_view number = file.substr(std::min(ending + sizeof ".so", file.size()));
  number = number.substr(0, number.find('.'));

  for (const StandIn& library : kStandIns) {
    if (stem != library.stem()) continue;
    if (library.is_driver || number.empty()) return {&library, library.newest()};
    for (const std::string_view soname : library.versions) {
      if (soname.substr(soname.rfind('.') + 1) == number) return {&library, soname.data()};
    }
    return {&library, nullptr};
  }
  return {};
}

// The library with the longest prefix that begins a function's name, or null.
constexpr const StandIn* stand_in_for_function(std::string_view function) {
  if (function.starts_with("__")) function.remove_prefix(2);  // As in __cudaRegisterVar.
  const StandIn* best = nullptr;
  for (const StandIn& library : kStandIns) {
    if (!function.starts_with(library.prefix)) continue;
    if (best == nullptr || library.prefix.size() > best->prefix.size()) best = &library;
  }
  return best;
}

}  // namespace heddle::sim
