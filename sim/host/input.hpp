// Input that can be read only once, such as a pipe from another process.
//
// No worker reads from such a source. When the program first wants to, the `heddle` command reads
// it to its end and keeps it in a file, which from then on takes the source's place in every
// execution. So a source that the program never reads is never waited for.
#pragma once

#include <functional>
#include <string>

namespace heddle::sim::host {

struct KeptInput {
  std::string path;     // Of the file that holds it. Empty if it could not be kept.
  std::string refusal;  // Why not, in sentences.
};

// A source is the absolute path of a named pipe, or the number of an inherited descriptor.
using InputKeeper = std::function<KeptInput(const std::string& source)>;
void set_input_keeper(InputKeeper keeper);

// The path of the file that holds all of that source. Ends the execution if there can be none.
std::string path_of_kept_input(const std::string& source);
// Comes before anything that reads from a descriptor, or asks whether it could.
void prepare_to_read(int descriptor);
// `what` is a sentence that names the input.
[[noreturn]] void refuse_input(const std::string& what);

}  // namespace heddle::sim::host
