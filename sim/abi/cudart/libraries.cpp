// Device code that the program loads while it runs.
#include "sim/abi/cudart/front.hpp"
#include "sim/abi/program_file.hpp"
#include "sim/device/capture.hpp"
#include "sim/device/jit_options.hpp"
#include "sim/device/modules.hpp"

namespace {

cudaLibrary_t load_library(const void* image, const cudaJitOption* options, void** values,
                           unsigned count, const cudaLibraryOption* library_options,
                           unsigned library_count) {
  require(image != nullptr);
  apply_load_options({count, reinterpret_cast<const CUjit_option*>(options), values, library_count,
                      reinterpret_cast<const CUlibraryOption*>(library_options)});
  return load_image(image).handle<cudaLibrary_t>();
}

}  // namespace

HEDDLE_EXPORT cudaError_t cudaLibraryLoadData(cudaLibrary_t* library, const void* image,
                                              cudaJitOption* options, void** values, unsigned count,
                                              cudaLibraryOption* library_options, void**,
                                              unsigned library_count) {
  return call(__func__, [&] {
    required(library) = load_library(image, options, values, count, library_options, library_count);
  });
}

HEDDLE_EXPORT cudaError_t cudaLibraryLoadFromFile(cudaLibrary_t* library, const char* path,
                                                  cudaJitOption* options, void** values,
                                                  unsigned count,
                                                  cudaLibraryOption* library_options, void**,
                                                  unsigned library_count) {
  return call(__func__, [&] {
    require(path != nullptr);
    const std::optional<std::string> image = contents_of_file(path);
    require(image.has_value(), cudaErrorFileNotFound);
    required(library) =
        load_library(image->c_str(), options, values, count, library_options, library_count);
  });
}

HEDDLE_EXPORT cudaError_t cudaLibraryUnload(cudaLibrary_t library) {
  return call(__func__, [&] {
    forbid_unsafe_call();
    binary_named(library).destroy();
  });
}

HEDDLE_EXPORT cudaError_t cudaLibraryGetKernel(cudaKernel_t* kernel, cudaLibrary_t library,
                                               const char* name) {
  return call(__func__, [&] {
    require(name != nullptr);
    required(kernel) = function_in(binary_named(library), name).handle<cudaKernel_t>();
  });
}

HEDDLE_EXPORT cudaError_t cudaLibraryGetGlobal(void** address, size_t* bytes, cudaLibrary_t library,
                                               const char* name) {
  return call(__func__, [&] {
    require(name != nullptr && (address != nullptr || bytes != nullptr));
    const Range range = variable_in(binary_named(library), name).range;
    if (address != nullptr) *address = reinterpret_cast<void*>(range.begin);
    if (bytes != nullptr) *bytes = range.size();
  });
}
