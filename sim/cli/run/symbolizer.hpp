// Turns modules and offsets into functions, files and lines.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "sim/protocol/finding.hpp"

namespace heddle::sim {

class Symbolizer {
 public:
  // Frames with no module are the executable's.
  explicit Symbolizer(std::string executable);
  ~Symbolizer();

  // Expands inlined calls, marks library frames, and sets the site's own place.
  Site resolve(const Place& place);
  Finding resolve(const RecordedFinding& raw);

 private:
  class Module;

  Module& module_named(const std::string& name);
  std::vector<Site> resolve(const std::vector<Party>& parties);

  std::string executable_;
  std::map<std::string, std::unique_ptr<Module>> modules_;
};

}  // namespace heddle::sim
