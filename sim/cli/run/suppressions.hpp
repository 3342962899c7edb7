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
  std::string text;                // Of all the rules, with their comments.
  std::vector<Suppression> rules;
  bool has_recorded_rules = false;  // From a replay file, and so in none of the paths.

  // These throw an InputError that names the line.
  void load(const std::string& path);
  void add_recorded(const std::string& contents);

 private:
  void add(const std::string& contents, const std::string& source);
};

// A file that keeps its `old` text, and adds a line for each of the `known` suppressions and of the
// report's findings that it lacks.
std::string baseline_of(const Report& report, const Suppressions& known, const std::string& old);

}  // namespace heddle::sim
