// Where the program's standard output and error go.
#pragma once

#include <array>
#include <string>

namespace heddle::sim {

// Gives the standard streams buffers outside the program's heap, whose layout would otherwise
// depend on whether they lead to a terminal, a pipe or a file.
void fix_stream_buffers();

// While one exists, both streams go to memory, or nowhere.
class OutputRedirect {
 public:
  explicit OutputRedirect(bool keep);
  OutputRedirect(const OutputRedirect&) = delete;
  OutputRedirect& operator=(const OutputRedirect&) = delete;
  ~OutputRedirect();

  // Points the streams here again, after descriptors have been restored.
  void apply() const;
  std::string tail(size_t bytes = 16 << 10) const;

 private:
  int target_;
  std::array<int, 2> saved_;
};

}  // namespace heddle::sim
