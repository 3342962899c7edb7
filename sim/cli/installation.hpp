// Where this copy of Heddle keeps its files. The tree can be moved anywhere.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace heddle::sim {

inline constexpr const char* kSimulatorLibrary = "libheddle-sim.so";

std::filesystem::path own_executable();
// Holds the simulator, the stand-in libraries and the probes. Throws an InputError if it is
// missing, or if the loader could not search it.
std::filesystem::path library_folder();
std::filesystem::path include_folder();
// The value of LD_PRELOAD for a checked program: the stand-ins, newest version first, and then the
// simulator, whose functions a stand-in may replace for its own version. They are bare names, to be
// found in the library folder, since LD_PRELOAD cannot hold a path with a space.
// One that the program has `needed` leads, so that a look-up without a version finds its form.
std::string preloaded_libraries(const std::vector<std::string>& needed);

// Finds a command as a shell would.
std::optional<std::filesystem::path> find_on_path(const std::string& name);

// Empty if it is not set.
std::string environment_variable(const char* name);
// These put `folder` first in a list of folders such as PATH.
std::string with_folder_first(const char* name, const std::string& folder);
void prepend_to_variable(const char* name, const std::string& folder);

// What a shell's command line prints. Nothing if it fails.
std::optional<std::string> output_of_shell(const std::string& command);

// Replaces this process with `command`. `file`, if given, is run in place of its first word. Throws
// an InputError if it cannot.
[[noreturn]] void execute(const std::vector<std::string>& command, const char* file = nullptr);

}  // namespace heddle::sim
