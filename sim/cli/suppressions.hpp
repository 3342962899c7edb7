// Suppressions files: findings that are known, and should neither end a search nor fail it.
//
// A line is a kind and conditions that must all hold. With `expect` first, the finding must occur.
//
//   race function:Pool::take file:third_party/*
//   expect deadlock test:Queue.BlocksWhenFull
#pragma once

#include <string>
#include <vector>

#include "heddle/report.hpp"

namespace heddle::sim {

struct Suppression {
  struct Place {
    enum class Part { kFunction, kFile, kStack };

    Part part;
    std::string pattern;
  };

  std::string text;  // The line, without its comment.
  bool expected = false;
  std::string kind;
  std::string test = "*";
  std::vector<Place> places;  // Each must be met by another site of the finding.

  bool covers_test(const std::string& name) const;
  bool matches(const Finding& finding) const;
};

struct Suppressions {
  std::vector<std::string> paths;  // Absolute.
  std::string text;                // Of all those files.
  std::vector<Suppression> rules;

  // Throws an InputError that names the line.
  void load(const std::string& path);
};

// A file that keeps its `old` text and the known suppressions, and adds one for each finding of the
// report.
std::string baseline_of(const Report& report, const Suppressions& known, const std::string& old);

}  // namespace heddle::sim
