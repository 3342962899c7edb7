// Changes the first instructions of a loaded module's functions, in this process's memory only.
#pragma once

#include <string>
#include <vector>

#include "sim/process/modules.hpp"

namespace heddle::sim::loader {

// A function needs 16 bytes, with its padding. One that has fewer is left as it is.
class Redirections {
 public:
  void send(Range function, const void* replacement);
  // Each call of the function will end the execution as inconclusive.
  void refuse(Range function, std::string what);
  // All the functions must belong to one module.
  void apply() const;

 private:
  struct Change {
    Address place;
    std::string code;
  };

  void add(Range function, std::string code);

  std::vector<Change> changes_;
};

// For a module that is about to be initialised.
void drop_constructors_and_destructors(const LoadedModule& module);

}  // namespace heddle::sim::loader
