#include "sim/host/input.hpp"

#include <fcntl.h>

#include "sim/host/descriptors.hpp"
#include "sim/host/files.hpp"
#include "sim/host/thread.hpp"
#include "sim/process/controller.hpp"

namespace heddle::sim::host {
namespace {

struct Input {
  InputKeeper keeper;
};

}  // namespace

void set_input_keeper(InputKeeper keeper) {
  state<Input>().keeper = std::move(keeper);
}

std::string path_of_kept_input(const std::string& source) {
  KeptInput kept = state<Input>().keeper(source);
  if (kept.path.empty()) refuse_input(kept.refusal);
  return std::move(kept.path);
}

void prepare_to_read(int descriptor) {
  OpenFile* file = open_file(descriptor);
  if (file == nullptr) return;
  if (file->kind == FileKind::kTerminal) refuse_input("The program reads from a terminal.");
  if (file->kind != FileKind::kUnreadInput) return;
  const std::string path = path_of_kept_input(std::to_string(file->inherited_as));
  controller::will_use_files();
  const int kept = open(path.c_str(), O_RDONLY);
  if (kept < 0) report_no_room(errno);
  replace_open_file(*file, kept);
}

void refuse_input(const std::string& what) {
  report_and_stop({Cause::kUnrepeatableInput,
                   what + " Every execution must be given the same input. Pass it in a file, or "
                          "use /dev/null if there is none.",
                   {party(self(), Role::kActs, "reads it", sites().here())}});
}

}  // namespace heddle::sim::host
