#include "sim/cli/module_origin.hpp"

#include <algorithm>
#include <array>
#include <string_view>

#include "sim/cli/installation.hpp"
#include "sim/protocol/nvidia_libraries.hpp"
#include "sim/protocol/stand_ins.hpp"

namespace heddle::sim {
namespace {

namespace fs = std::filesystem;

bool starts_with_any(std::string_view text, std::initializer_list<std::string_view> starts) {
  return std::ranges::any_of(starts, [&](auto start) { return text.starts_with(start); });
}

bool is_platform_library(const fs::path& module) {
  return module.parent_path() == library_folder() || module.parent_path().filename() == "gconv" ||
         starts_with_any(
             module.filename().native(),
             {"linux-vdso",   "ld-linux",      "libc.so",      "libm.so",      "libmvec.so",
              "libdl.so",     "libpthread.so", "librt.so",     "libutil.so",   "libnss_",
              "libstdc++.so", "libc++.so",     "libc++abi.so", "libunwind.so", "libgcc_s.so",
              "libatomic.so", "libgomp.so",    "libgtest",     "libgmock",     "libCatch2"});
}

bool is_nvidia_library(const fs::path& module) {
  return use_of_nvidia_library(module.native()) ||
         stand_in_for_file(module.native()).library != nullptr;
}

bool is_installed(const fs::path& module) {
  std::error_code error;
  const fs::path path = fs::weakly_canonical(module, error);
  if (starts_with_any(path.native(), {"/usr/lib/", "/usr/lib64/", "/usr/bin/", "/lib/", "/lib64/",
                                      "/bin/", "/usr/local/cuda", "/nix/store/"})) {
    return true;
  }
  const auto holds_packages = [](const fs::path& folder) {
    return folder == "site-packages" || folder == "dist-packages";
  };
  // A conda environment keeps its records beside its lib and bin folders.
  return std::ranges::any_of(path, holds_packages) ||
         fs::exists(path.parent_path().parent_path() / "conda-meta", error);
}

// Start files, the compiler's helpers, nvcc's glue, test frameworks, and Heddle's own libraries.
// Members of the system's archives have lost their sources' names, and go by their objects'.
bool is_platform_source(std::string_view name) {
  constexpr std::array kNames = {
      "crtstuff.c", "crtfastmath.c",    "crtprec.c",         "offloadstuff.c", "abi-note.c",
      "init.c",     "elf-init.c",       "libgcc2.c",         "static-reloc.c", "atexit.c",
      "probes.cpp", "index_probes.cpp", "atomic_probes.cpp", "doctest.cpp"};
  return name.empty() || name.ends_with(".o") || name.ends_with(".oS") ||
         name.ends_with("link.stub") || name.find("link.stub.") != std::string_view::npos ||
         std::ranges::find(kNames, name) != kNames.end() ||
         starts_with_any(name, {"unity_heddle", "gtest-", "gtest_", "gtest.", "gmock-", "gmock_",
                                "gmock.", "catch_"});
}

// nvcc gives the host compiler "tmpxft_0000a1b2_00000000-6_fill.compute_80.cudafe1.cpp".
std::string as_written(std::string name) {
  if (!name.ends_with(".cudafe1.cpp")) return name;
  if (name.starts_with("tmpxft_")) name.erase(0, name.find('_', name.find('-')) + 1);
  return name.substr(0, std::min(name.rfind(".compute_"), name.rfind(".cudafe1"))) + ".cu";
}

}  // namespace

Origin origin_of(const fs::path& module) {
  if (is_platform_library(module)) return Origin::kPlatform;
  if (is_nvidia_library(module)) return Origin::kNvidia;
  return is_installed(module) ? Origin::kInstalled : Origin::kOwn;
}

bool has_probes(const ElfFile& module) {
  return module.imports.contains("heddle_probe_read") || module.imports.contains("__tsan_init");
}

std::vector<std::string> sources_without_probes(const ElfFile& module) {
  std::vector<std::string> names;
  for (const auto& [name, is_probed] : module.sources) {
    if (!is_probed && !is_platform_source(name)) names.push_back(as_written(name));
  }
  return names;
}

}  // namespace heddle::sim
