// Where this copy of Heddle keeps its files. The tree can be moved anywhere.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace heddle::sim {

std::filesystem::path own_executable();
// The simulator, the stand-in libraries and the probes.
std::filesystem::path library_folder();
std::filesystem::path include_folder();

// As a shell finds a command.
std::optional<std::filesystem::path> find_on_path(const std::string& name);

// Puts `folder` first in a list of folders such as PATH.
void prepend_to_variable(const char* name, const std::string& folder);

// Replaces this process. Throws an InputError if it cannot.
[[noreturn]] void execute(const std::vector<std::string>& command);

}  // namespace heddle::sim
