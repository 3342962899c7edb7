// NVIDIA's libraries that have no stand-in, and what becomes of each when a program loads it.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace heddle::sim {

enum class LibraryUse : uint8_t {
  kRefused,   // It works on a GPU. It loads, and then each of its functions refuses by name.
  kCompiles,  // The simulator takes its calls, and has it compile in another process.
  kRuns,      // It never touches a GPU, so it runs as any library does.
};

// Nothing if the file's name is not that of such a library.
constexpr std::optional<LibraryUse> use_of_nvidia_library(std::string_view path) {
  using enum LibraryUse;
  // The first row whose prefix fits decides.
  constexpr std::pair<std::string_view, LibraryUse> kRows[] = {
      {"libnvrtc-builtins", kRuns}, {"libnvvm.so", kRuns},          {"libnvfatbin.so", kRuns},
      {"libnvrtc.", kCompiles},     {"libnvrtc-", kCompiles},       {"libnvJitLink", kCompiles},
      {"libcublasmp.", kRefused},   {"libcudensitymat.", kRefused}, {"libcudla.", kRefused},
      {"libcudnn_", kRefused},      {"libcudss", kRefused},         {"libcufftMp.", kRefused},
      {"libcufftw.", kRefused},     {"libcufile", kRefused},        {"libcupti", kRefused},
      {"libcusolverM", kRefused},   {"libcusparseLt", kRefused},    {"libcustatevec.", kRefused},
      {"libcutensor", kRefused},    {"libcvcuda.", kRefused},       {"libnppc.", kRefused},
      {"libnppi", kRefused},        {"libnpps.", kRefused},         {"libnvblas.", kRefused},
      {"libnvcomp.", kRefused},     {"libnvcuvid.", kRefused},      {"libnvidia-", kRefused},
      {"libnvimgcodec.", kRefused}, {"libnvinfer", kRefused},       {"libnvjpeg", kRefused},
      {"libnvoptix.", kRefused},    {"libnvperf_", kRefused},       {"libnvshmem", kRefused},
      {"libnvtiff.", kRefused}};
  const std::string_view file = path.substr(path.rfind('/') + 1);
  for (const auto& [prefix, use] : kRows) {
    if (file.starts_with(prefix)) return use;
  }
  return std::nullopt;
}

}  // namespace heddle::sim
