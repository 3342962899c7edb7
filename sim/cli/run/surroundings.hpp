// What a program can learn of where it runs. A replay shows it the same again, so that it takes the
// same steps on another machine or in another folder.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "sim/protocol/moved_path.hpp"

namespace heddle::sim {

struct Surroundings {
  struct Variable {
    std::string name;
    std::optional<std::string> value;  // None if it is not set.
  };

  std::string name;  // The program's first argument.
  std::string directory;
  std::string executable;  // Its whole path.
  std::string build;       // Equal for copies of one executable.
  std::vector<Variable> environment;
};

std::string build_of(const std::filesystem::path& executable);

// Has no `environment`.
Surroundings present_surroundings(const std::string& name, const std::filesystem::path& executable);
// The values of these variables. It leaves out secrets, and what describes this machine.
std::vector<Surroundings::Variable> variables_to_record(const std::vector<std::string>& names);

// Gives this process, and so its workers, the recorded variables.
void restore_environment(const Surroundings& recorded);
// Empty if the working directory and the executable are where they were.
std::vector<MovedPath> paths_moved_since(const Surroundings& recorded,
                                         const std::filesystem::path& executable);

}  // namespace heddle::sim
