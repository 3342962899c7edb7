#include "sim/cli/run/suppressions.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>
#include <span>
#include <sstream>

#include "sim/base/input_error.hpp"
#include "sim/cli/files.hpp"
#include "sim/cli/run/seeds.hpp"
#include "sim/protocol/verdict.hpp"
#include "sim/report/escape.hpp"
#include "sim/report/places.hpp"

namespace heddle::sim {
namespace {

// The first three are in the order of Suppression::Place::Part.
constexpr std::array<std::string_view, 4> kConditions = {"function:", "file:", "stack:", "test:"};
constexpr size_t kMostPlaces = 4;  // Every way of pairing them with sites may be tried.
constexpr const char* kSpaces = " \t\r";

// Only * is special, since C++ names hold every other sign.
bool fits(std::string_view pattern, std::string_view text) {
  const size_t star = pattern.find('*');
  if (star == std::string_view::npos) return text == pattern;
  if (!text.starts_with(pattern.substr(0, star))) return false;
  text.remove_prefix(star);
  pattern.remove_prefix(star + 1);
  for (size_t next = 0; (next = pattern.find('*')) != std::string_view::npos;) {
    const size_t found = text.find(pattern.substr(0, next));
    if (found == std::string_view::npos) return false;
    text.remove_prefix(found + next);
    pattern.remove_prefix(next + 1);
  }
  return text.ends_with(pattern);
}

std::string plain_name(const std::string& function) {
  return place_of(function, "", 0);
}

bool fits_function(const std::string& pattern, const std::string& function) {
  return !function.empty() && (fits(pattern, function) || fits(pattern, plain_name(function)));
}

bool fits_path(const std::string& pattern, const std::string& path) {
  return !path.empty() && (fits(pattern, path) || fits("*/" + pattern, path));
}

bool meets(const Site& site, const Suppression::Place& place) {
  const std::string& pattern = place.pattern;
  if (place.part == Suppression::Place::Part::kFunction)
    return fits_function(pattern, site.function);
  if (place.part == Suppression::Place::Part::kFile) return fits_path(pattern, site.file);
  return std::ranges::any_of(site.stack, [&](const Frame& frame) {
    return fits_function(pattern, frame.function) || fits_path(pattern, frame.file) ||
           fits_path(pattern, frame.module);
  });
}

bool meet_all(const std::vector<const Site*>& sites, std::span<const Suppression::Place> places) {
  if (places.empty()) return true;
  return std::ranges::any_of(sites, [&](const Site* site) {
    if (!meets(*site, places[0])) return false;
    std::vector<const Site*> others = sites;
    std::erase(others, site);
    return meet_all(others, places.subspan(1));
  });
}

std::string trimmed(std::string text) {
  text.erase(text.find_last_not_of(kSpaces) + 1);
  return text.erase(0, text.find_first_not_of(kSpaces));
}

// Without its comment. Within a word, # is part of a lambda's name.
std::string rule_in(const std::string& line) {
  return trimmed(line.substr(0, std::min((" " + line).find(" #"), ("\t" + line).find("\t#"))));
}

std::string with_line_end(const std::string& text) {
  return text.empty() || text.ends_with('\n') ? text : text + "\n";
}

void add_condition(Suppression& rule, size_t which, const std::string& words) {
  std::string pattern = trimmed(words);
  if (pattern.size() > 2 && pattern.front() == '"' && pattern.back() == '"') {
    pattern = pattern.substr(1, pattern.size() - 2);
  }
  if (pattern.empty()) throw InputError(fmt::format("{} needs a pattern", kConditions[which]));
  const size_t before_digits = pattern.find_last_not_of("0123456789");
  if (before_digits < pattern.size() - 1 && pattern[before_digits] == ':') {
    throw InputError("a line number would not outlast an edit. Name the file or function alone");
  }
  if (kConditions[which] == "test:") {
    rule.test = pattern;
  } else if (rule.places.size() == kMostPlaces) {
    throw InputError(fmt::format("a line may name at most {} places", kMostPlaces));
  } else {
    rule.places.push_back({static_cast<Suppression::Place::Part>(which), pattern});
  }
}

// A pattern may hold spaces, and runs up to the next condition.
Suppression parse_rule(const std::string& text) {
  Suppression rule = {.text = text};
  std::istringstream words(text);
  words >> rule.kind;
  rule.expected = rule.kind == "expect" && words >> rule.kind;
  const std::optional<Kind> kind = kind_named(rule.kind);
  if (rule.kind != "*" && (!kind || is_obstacle(*kind))) {
    throw InputError(fmt::format(
        "'{}' is no kind of finding. Write a line as in: race function:Pool::take", rule.kind));
  }
  std::vector<std::pair<size_t, std::string>> conditions;
  for (std::string word; words >> word;) {
    const auto* key = std::ranges::find_if(
        kConditions, [&](std::string_view name) { return word.starts_with(name); });
    if (key != kConditions.end()) {
      conditions.emplace_back(key - kConditions.begin(), word.substr(key->size()));
    } else if (conditions.empty() ||
               (word.find(':') != std::string::npos && word.find("::") == std::string::npos &&
                word.find("[abi:") == std::string::npos)) {
      throw InputError(
          fmt::format("'{}' begins with none of function:, file:, stack: and test:", word));
    } else {
      conditions.back().second += " " + word;
    }
  }
  for (const auto& [which, pattern] : conditions) add_condition(rule, which, pattern);
  return rule;
}

// As narrow as it can be without line numbers, which every edit changes.
std::string rule_for(const Finding& finding) {
  constexpr size_t kSitesNamed = 2;
  std::string test = printable_line(finding.test);
  // A name may hold these signs, which mean something else in a rule.
  std::ranges::replace_if(
      test, [](char sign) { return sign == ':' || sign == '#' || sign == '"'; }, '*');
  if (!test.empty()) test.insert(0, " test:");
  // A failed assertion has a line and no function, and a line would not outlast an edit.
  if (kind_of(finding) == Kind::kCrash && !test.empty()) return finding.kind + test;
  std::multiset<std::string> places;
  for (const Site& site : finding.sites) {
    if (places.size() == kSitesNamed) break;
    if (!plain_name(site.function).empty()) {
      places.insert(" function:" + plain_name(site.function));
    } else if (!site.file.empty()) {
      places.insert(" file:" +
                    printable_line(std::filesystem::path(site.file).filename().string()));
    }
  }
  if (places.empty() && test.empty()) {
    return fmt::format("# This {} has no place to name: {}", finding.kind,
                       printable_line(finding.message));
  }
  // Another test's heddle::check may expect this very finding.
  const bool is_of_a_check =
      finding.replay.size() > 3 && parse_recording(finding.replay[3]).check != 0;
  std::string rule = finding.kind + (places.empty() || is_of_a_check ? test : "");
  for (const std::string& place : places) rule += place;
  return rule;
}

}  // namespace

bool Suppression::covers_test(const std::string& name) const {
  return fits(test, name);
}

bool Suppression::matches(const Finding& finding) const {
  std::vector<const Site*> sites;
  sites.reserve(finding.sites.size());
  for (const Site& site : finding.sites) sites.push_back(&site);
  const auto is_met = [&](const Suppression::Place& place) { return meet_all(sites, {&place, 1}); };
  return fits(kind, finding.kind) && covers_test(finding.test) &&
         std::ranges::all_of(places, is_met) && meet_all(sites, places);
}

void Suppressions::load(const std::string& path) {
  add(read_text_file(path), path);
  paths.push_back(std::filesystem::absolute(path).lexically_normal());
}

void Suppressions::add_recorded(const std::string& contents) {
  add(contents, "suppressions");
  has_recorded_rules = !contents.empty();
}

void Suppressions::add(const std::string& contents, const std::string& source) {
  std::istringstream lines(contents);
  size_t number = 0;
  for (std::string line; std::getline(lines, line);) {
    ++number;
    line = rule_in(line);
    try {
      if (!line.empty()) rules.push_back(parse_rule(line));
    } catch (const InputError& error) {
      throw InputError(fmt::format("{}, line {}: {}", source, number, error.what()));
    }
  }
  text += with_line_end(contents);
}

std::string baseline_of(const Report& report, const Suppressions& known, const std::string& old) {
  std::string text = with_line_end(old.empty() ? known.text : old);
  if (text.empty()) text = "# Known findings. Give this file to --suppressions.\n";
  std::set<std::string> missing;
  for (const Suppression& rule : known.rules) missing.insert(rule.text);
  for (const Finding& finding : report.findings) {
    if (finding.suppressed_by.empty()) missing.insert(rule_for(finding));
  }
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    missing.erase(trimmed(line));
    missing.erase(rule_in(line));
  }
  for (const std::string& line : missing) text += line + "\n";
  return text;
}

}  // namespace heddle::sim
