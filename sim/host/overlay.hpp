// The file system as an execution sees it: the real one, with that execution's changes on top.
//
// A path that has been changed, and all below it, lies in the private folder's "changed" subfolder,
// or is missing there if it was removed. Anything else in that subfolder only holds a place, as a
// parent or in a listing. Links are followed here, not by the system, so none leads a write
// outside.
#pragma once

#include <filesystem>
#include <set>
#include <string>

#include "sim/host/files.hpp"

namespace heddle::sim::host {

// What the system says that a descriptor leads to. Empty if it is not open.
std::filesystem::path path_of(int descriptor);

class Overlay {
 public:
  explicit Overlay(const std::string& folder);

  const std::string& folder() const { return folder_; }
  bool has_changes() const { return !changed_.empty(); }
  std::set<std::string>& changed() { return changed_; }

  // See host::redirect.
  std::string redirect(int directory, const char* path, FileUse use, bool follows);
  // The path by which the program knows one that the system gave.
  std::string_view as_known(std::string_view path) const;

 private:
  using Path = std::filesystem::path;

  struct Resolved {
    Path path;  // As the program knows it, with no link or dots before its last part.
    bool is_dead_end = false;  // It is the system's to judge: it cannot be reached, or is in /proc.
  };

  Resolved resolve(int directory, const Path& path, bool follows) const;
  bool is_private(const Path& path) const;
  Path copy_of(const Path& path) const { return copies_ + path.string(); }
  Path place_of(const Path& path) const;
  void hold_places(const Path& folder) const;
  void make_private(const Path& path, bool keeps_contents);

  std::string folder_;
  std::string copies_;
  std::set<std::string> changed_;
  uint64_t copied_entries_ = 0;
};

}  // namespace heddle::sim::host
