// What each of the program's file descriptors leads to.
//
// The descriptors are the kernel's own, and so are the bytes in pipes. This table adds what the
// kernel cannot know: which of them stay within the execution, and which lead outside it.
#pragma once

#include <sys/stat.h>

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "sim/order/vector_clock.hpp"

namespace heddle::sim::host {

// Anything that the program has made and that a thread can wait for: a pipe, a named pipe, a socket
// pair, an eventfd or an epoll instance.
struct Pipe {
  order::VectorClock written;  // What came before each write, and before each end was closed.
  order::VectorClock drained;  // What came before each read.
  std::vector<std::shared_ptr<Pipe>> watched;  // Of an epoll instance.
  bool is_named = false;
  uint64_t opened_for_reading = 0;  // These two count for a named pipe.
  uint64_t opened_for_writing = 0;
  // A checkpoint holds its ends open, so closing them no longer shows at the other end.
  bool is_in_checkpoint = false;
};

enum class FileKind : uint8_t {
  kStored,  // A regular file or a folder.
  kDevice,  // One that never waits, such as /dev/null.
  kPipe,
  kOutside,      // Output, or under `heddle run` anything that another process has the end of.
  kUnreadInput,  // Inherited input that can be read only once; see input.hpp.
  kTerminal,
};

// An open file description, which duplicates of a descriptor share.
struct OpenFile {
  FileKind kind = FileKind::kStored;
  std::shared_ptr<Pipe> pipe;         // For kPipe.
  int inherited_as = -1;              // For kUnreadInput: its number in the `heddle` command.
  bool is_real_and_writable = false;  // It was inherited so, and is copied before the first write.
};

// The numbers of all that are open, apart from the simulator's own.
std::vector<int> open_descriptors();
bool is_same_file(const struct stat& one, const struct stat& other);

// Takes stock of the descriptors that the process was started with.
void adopt_inherited_descriptors();

// Null if it is not open.
OpenFile* open_file(int descriptor);
// The same without asking the kernel, so also null if the program has not used it yet.
OpenFile* known_open_file(int descriptor);
// The pipe, or the inherited input, that a path with this status leads to. Null if there is none.
Pipe* pipe_with(const struct stat& status);
OpenFile* input_with(const struct stat& status);

// The fronts call these after the program's own call.
void note_opened(int descriptor);
void note_pipe(std::span<const int> ends);
void note_named_pipe(const struct stat& status);
void note_duplicate(int original, int duplicate);
void note_closed(unsigned first, unsigned last);

// Makes all of that file's descriptors lead to `replacement`, and closes that.
void replace_open_file(OpenFile& file, int replacement);
// Makes the descriptors that only read a real file lead to its new private copy.
void move_readers_to_copy(const std::string& path, const std::string& copy);
// Comes before anything that changes a file through a descriptor.
void prepare_to_change(int descriptor);
// Ends the execution if this number is one of the simulator's own.
void require_program_descriptor(int descriptor);

void note_pipes_in_checkpoint();

}  // namespace heddle::sim::host
