// The program to check, looked over before it is started.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "sim/cli/elf_file.hpp"
#include "sim/cli/run/descriptor.hpp"
#include "sim/cli/run/kept_inputs.hpp"

namespace heddle::sim {

class Program {
 public:
  // Throws an InputError, with the remedy, if the simulator cannot be put beneath it.
  explicit Program(const std::string& name);

  const std::filesystem::path& path() const { return path_; }
  const ElfFile& elf() const { return elf_; }
  bool may_call_check() const { return elf_.imports.contains("heddle_hook_explore"); }
  // A shared GoogleTest library calls exec for the program, in death tests.
  bool may_exec() const {
    return elf_.has_googletest || elf_.imports.contains("execv") ||
           elf_.imports.contains("execve") || elf_.imports.contains("execvp");
  }

  // Every execution is to be given our standard input. A file is read now, and anything else when
  // the program first wants it.
  void keep_input();
  // Gives every execution this instead.
  void add_input(std::string_view bytes);
  bool has_unrepeatable_input() const { return has_unrepeatable_input_; }
  KeptInputs& kept_inputs() const { return *kept_inputs_; }
  uint64_t input_bytes() const;
  // Nothing if there is more than that, or if the input was not kept.
  std::optional<std::string> input_up_to(uint64_t most_bytes) const;
  // A path that gives that input from its start.
  std::string input_path() const;

 private:
  std::filesystem::path path_;
  ElfFile elf_;
  Descriptor input_;
  uint64_t input_bytes_ = 0;
  bool has_unrepeatable_input_ = false;
  std::unique_ptr<KeptInputs> kept_inputs_ = std::make_unique<KeptInputs>();
};

// Throws an InputError if there is no such executable file.
std::filesystem::path find_program(const std::string& name);

}  // namespace heddle::sim
