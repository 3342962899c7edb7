// Runs the commands of these tests as a user would type them.
#pragma once

#include <gmock/gmock.h>

#include "sim/report/json.hpp"
#include "tests/support/heddle_command.hpp"

namespace heddle::test {

// Each test has a folder of its own.
inline std::filesystem::path test_folder() {
  auto folder = scratch_folder() / testing::UnitTest::GetInstance()->current_test_info()->name();
  std::filesystem::create_directories(folder);
  return folder;
}

// Runs bash there, with `heddle` and the test programs on PATH. `check` is a short search.
inline Result run_in_test_folder(const std::string& script) {
  const std::string start = R"(cd "$0" && PATH=$1:$2:$PATH
    check() { heddle check --seed 1 --jobs 1 --runs 6 "$@"; }
  )";
  return run_command({"bash", "-c", start + script, test_folder(), built("bin"), test_program("")});
}

inline Report report_in_test_folder(const std::string& name) {
  return sim::report_from_json(read_file(test_folder() / name));
}

}  // namespace heddle::test
