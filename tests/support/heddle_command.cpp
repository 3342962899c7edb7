#include "tests/support/heddle_command.hpp"

#include <sys/wait.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <sstream>

#include "sim/report/escape.hpp"
#include "sim/report/json.hpp"

namespace heddle::test {

namespace fs = std::filesystem;

fs::path scratch_folder() {
  static const struct Folder {
    std::string path = fs::temp_directory_path() / "heddle-test-XXXXXX";

    Folder() {
      if (mkdtemp(path.data()) == nullptr) throw std::runtime_error("cannot make " + path);
      setenv("XDG_STATE_HOME", path.c_str(), 1);  // Replay files go there.
    }
    ~Folder() { fs::remove_all(path); }
  } folder;
  return folder.path;
}

std::string write_scratch_file(const std::string& name, const std::string& contents) {
  const fs::path path = scratch_folder() / name;
  fs::create_directories(path.parent_path());
  std::ofstream(path, std::ios::binary) << contents;
  return path;
}

std::string read_file(const fs::path& path) {
  std::ostringstream text;
  text << std::ifstream(path, std::ios::binary).rdbuf();
  return text.str();
}

Result run_command(const Words& command, const std::string& input) {
  const Words files = {write_scratch_file("input", input), scratch_folder() / "output"};
  const std::string line = sim::shell_command(command) + " <" + sim::shell_command({&files[0], 1}) +
                           " >" + sim::shell_command({&files[1], 1}) + " 2>&1";
  setenv("HEDDLE_TEST_COMMAND", line.c_str(), 1);  // The quoting is bash's, and sh may be dash.
  const int status = std::system("exec bash -c \"$HEDDLE_TEST_COMMAND\"");
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), read_file(files[1])};
}

Result run_heddle(Words arguments, const std::string& input) {
  const fs::path json = scratch_folder() / "report.json";
  fs::remove(json);
  const std::string command = arguments.at(0);
  const auto add_default = [&](const std::string& name, const std::string& value) {
    const auto end = std::ranges::find(arguments, "--");
    if (std::find(arguments.begin(), end, name) != end) return;
    arguments.insert(arguments.begin() + 1, {name, value});
  };
  add_default("--json", json);
  if (command == "check" || command == "test" || command == "fit") {
    add_default("--seed", "1");
    add_default("--jobs", "1");
  }
  arguments.insert(arguments.begin(), built("bin/heddle"));
  Result result = run_command(arguments, input);
  if (fs::exists(json)) result.report = sim::report_from_json(read_file(json));
  return result;
}

Result replay(const Finding& finding) {
  return run_heddle({finding.replay.begin() + 1, finding.replay.end()});
}

std::string built(const std::string& path) {
  return HEDDLE_BUILD_DIR "/" + path;
}

std::string test_program(const std::string& name) {
  return built("tests/programs/" + name);
}

std::string source_file(const std::string& path) {
  return HEDDLE_SOURCE_DIR "/" + path;
}

}  // namespace heddle::test
