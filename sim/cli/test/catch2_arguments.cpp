#include "sim/cli/test/catch2_arguments.hpp"

#include <algorithm>
#include <boost/algorithm/string.hpp>
#include <set>

namespace heddle::sim::catch2 {
namespace {

using OptionNames = std::initializer_list<std::string_view>;

// An option with its value, or a test specification.
struct Argument {
  std::string option;  // Empty for a specification.
  std::vector<std::string> words;
};

// Any other option is taken to have a value, which is safe for those that a `main` adds: a
// specification that is mistaken for a value only narrows the choice to what was listed.
bool is_switch(const std::string& option) {
  const bool is_run_of_letters = option.size() > 2 && option[1] != '-';
  const std::string last = is_run_of_letters ? std::string{'-', option.back()} : option;
  static const std::set<std::string> switches = {"-l",
                                                 "-t",
                                                 "-s",
                                                 "-b",
                                                 "-e",
                                                 "-i",
                                                 "-a",
                                                 "-#",
                                                 "--success",
                                                 "--break",
                                                 "--nothrow",
                                                 "--invisibles",
                                                 "--abort",
                                                 "--filenames-as-tags",
                                                 "--skip-benchmarks",
                                                 "--benchmark-no-analysis",
                                                 "--allow-running-no-tests"};
  return switches.contains(last) || last.starts_with("--list-");
}

std::vector<Argument> parse(const CommandLine& command) {
  std::vector<Argument> arguments;
  for (size_t index = 1; index < command.size(); ++index) {
    const std::string& word = command[index];
    Argument& argument = arguments.emplace_back(Argument{.words = {word}});
    if (!word.starts_with('-')) continue;
    argument.option = word.substr(0, word.find_first_of(" :="));
    if (argument.option == word && !is_switch(word) && index + 1 < command.size() &&
        !command[index + 1].starts_with('-')) {
      argument.words.push_back(command[++index]);
    }
  }
  return arguments;
}

CommandLine without(const CommandLine& command, OptionNames options) {
  CommandLine rest = {command[0]};
  for (const Argument& argument : parse(command)) {
    if (std::ranges::count(options, argument.option) > 0) continue;
    rest.insert(rest.end(), argument.words.begin(), argument.words.end());
  }
  return rest;
}

// The specification for a name. A star at either end is always a wildcard, so one more is added to
// make the name's own star part of what must match.
std::string specification_of(const std::string& name) {
  // The space, which Catch2 trims, keeps that word from being read as a keyword.
  std::string text = name.starts_with("exclude:") ? "\" " : name.starts_with('*') ? "\"*" : "\"";
  for (const char letter : name) {
    if (std::string_view("\\\",[]").find(letter) != std::string_view::npos) text += '\\';
    text += letter;
  }
  return text + (name.ends_with('*') ? "*\"" : "\"");
}

// Whether the specification for `name` takes `other` too.
bool also_selects(const std::string& name, const std::string& other) {
  if (boost::iequals(name, other)) return false;  // Nothing can tell these apart.
  if (name.starts_with('*') && name.ends_with('*')) return boost::icontains(other, name);
  return name.starts_with('*') ? boost::iends_with(other, name) : boost::istarts_with(other, name);
}

}  // namespace

CommandLine without_reporting(const CommandLine& command) {
  return without(command,
                 {"-r", "--reporter", "-o", "--out", "-d", "--durations", "-D", "--min-duration",
                  "-v", "--verbosity", "--use-colour", "--colour-mode", "--order", "-b", "--break",
                  "-l", "--list-tests", "--list-test-names-only", "--allow-running-no-tests"});
}

std::string first_specification(const CommandLine& command) {
  for (const Argument& argument : parse(command)) {
    if (argument.option.empty()) return argument.words[0];
  }
  return "";
}

std::vector<ListedTest> select_each(const CommandLine& command,
                                    const std::vector<std::string>& names) {
  const CommandLine rest =
      without(command, {"", "-f", "--input-file", "--shard-count", "--shard-index"});
  std::vector<ListedTest> tests;
  std::set<std::string> seen;
  for (const std::string& name : names) {
    if (!seen.insert(name).second) continue;
    std::string specification = specification_of(name);
    if (name.starts_with('*') || name.ends_with('*')) {
      for (const std::string& other : names) {
        if (also_selects(name, other)) specification += " ~" + specification_of(other);
      }
    }
    tests.push_back({name, rest});
    tests.back().command.push_back(specification);
  }
  return tests;
}

}  // namespace heddle::sim::catch2
