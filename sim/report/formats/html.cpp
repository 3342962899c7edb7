// The HTML page: the report as text, and the timeline as data for the script in ../page/.
#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <map>
#include <set>

#include "page_files.hpp"
#include "sim/protocol/verdict.hpp"
#include "sim/report/escape.hpp"
#include "sim/report/formats/culprits.hpp"
#include "sim/report/formats/formats.hpp"
#include "sim/report/formats/memory_history.hpp"
#include "sim/report/places.hpp"
#include "sim/report/text.hpp"
#include "sim/report/unseen.hpp"

namespace heddle::sim {
namespace {

constexpr size_t kMostFramesShown = 12;
constexpr int kLinesAround = 4;
constexpr size_t kLongestSourceLine = 240;

std::string joined(const auto& items, const auto& spell) {
  std::string text;
  for (const auto& item : items) text += (text.empty() ? "" : ",") + spell(item);
  return text;
}

std::string numbers_json(const std::vector<uint32_t>& numbers) {
  return "[" + joined(numbers, [](uint32_t number) { return std::to_string(number); }) + "]";
}

// The source lines around each place that the page can show. The page holds no other source.
class Excerpts {
 public:
  void want(const std::string& file, int line) {
    for (int near = line - kLinesAround; near <= line + kLinesAround; ++near) {
      wanted_[file].insert(near);
    }
  }

  // {file: {line: text}}
  std::string json() const {
    return "{" +
           joined(wanted_,
                  [](const auto& entry) {
                    return fmt::format("{}:{{{}}}", json_string(entry.first),
                                       read(entry.first, entry.second));
                  }) +
           "}";
  }

 private:
  static std::string read(const std::string& file, const std::set<int>& lines) {
    std::error_code error;
    if (!std::filesystem::is_regular_file(file, error)) return "";
    std::ifstream in(file);
    std::string result;
    std::string text;
    for (int number = 1; number <= *lines.rbegin() && std::getline(in, text); ++number) {
      if (!lines.contains(number)) continue;
      if (text.ends_with('\r')) text.pop_back();
      result += fmt::format("{}\"{}\":{}", result.empty() ? "" : ",", number,
                            json_string(text.substr(0, kLongestSourceLine)));
    }
    return result;
  }

  std::map<std::string, std::set<int>> wanted_;
};

std::string stack_json(const Site& site, Excerpts& excerpts) {
  std::vector<Frame> frames = site.stack;
  std::erase_if(frames, [](const Frame& frame) { return frame.library; });
  frames.resize(std::min(frames.size(), kMostFramesShown));
  return "[" +
         joined(frames,
                [&](const Frame& frame) {
                  excerpts.want(frame.file, frame.line);
                  return fmt::format(R"({{"place":{},"file":{},"line":{}}})",
                                     json_string(place_of(frame.function, frame.file, frame.line)),
                                     json_string(frame.file), frame.line);
                }) +
         "]";
}

std::string marks_json(const std::vector<Timeline::Mark>& marks) {
  const std::vector<bool> culprits = find_culprits(marks);
  return joined(marks, [&](const Timeline::Mark& mark) {
    const bool is_culprit = culprits[&mark - marks.data()];
    return fmt::format(R"({{"lane":{},"event":{},"isPending":{},"isCulprit":{},"awaited":{},)"
                       R"("who":{},"what":{},"site":{}}})",
                       mark.lane, mark.event ? int64_t{*mark.event} : -1, mark.is_pending,
                       is_culprit, numbers_json(mark.awaited), json_string(mark.who),
                       json_string(mark.what), mark.site);
  });
}

std::string timeline_json(const Timeline& timeline, const Report& report) {
  Excerpts excerpts;
  const std::string sites =
      joined(timeline.sites, [&](const Site& site) { return stack_json(site, excerpts); });
  const auto lane = [](const Timeline::Lane& lane) {
    return fmt::format(R"({{"name":{},"isStream":{}}})", json_string(lane.name), lane.is_stream);
  };
  const auto event = [](const Timeline::Event& event) {
    return fmt::format("[{},{},{},{},{},{}]", event.lane, event.label, event.site,
                       event.nanoseconds, event.steps, numbers_json(event.after));
  };
  // The chart needs only the last change of each event.
  std::vector<MemoryHistory::Step> memory = memory_history(timeline).steps;
  const auto in_one_event = [](const auto& first, const auto& second) {
    return first.change.event == second.change.event;
  };
  memory.erase(memory.begin(), std::unique(memory.rbegin(), memory.rend(), in_one_event).base());
  const auto sample = [](const MemoryHistory::Step& step) {
    return fmt::format("[{},{},{}]", step.change.event, step.live_bytes, step.cached_bytes);
  };
  return fmt::format(
      R"({{"hasFinding":{},"dropped":{},"lanes":[{}],"labels":[{}],"sites":[{}],"sources":{},)"
      R"("marks":[{}],"memory":[{}],"events":[{}]}})",
      !report.findings.empty(), timeline.dropped_events, joined(timeline.lanes, lane),
      joined(timeline.labels, json_string), sites, excerpts.json(), marks_json(timeline.marks),
      joined(memory, sample), joined(timeline.events, event));
}

std::string headline_of_pass(const Report& report) {
  std::string text;
  for (const std::string& line : describe_unseen(report)) text += "Unseen: " + line + "\n";
  return text + (text.empty() ? "Nothing was found." : "Nothing was found in the rest.");
}

// Replaces each {{name}} in one pass, so that braces in the program's own text are left alone.
std::string fill_in(std::string_view form, const std::map<std::string_view, std::string>& values) {
  std::string page;
  for (size_t open = 0; (open = form.find("{{")) != std::string_view::npos;) {
    const size_t close = form.find("}}", open);
    page += form.substr(0, open);
    page += values.at(form.substr(open + 2, close - open - 2));
    form.remove_prefix(close + 2);
  }
  return page += form;
}

}  // namespace

std::string to_html(const Report& report, const Timeline& timeline) {
  const std::vector<Finding>& told = report.findings.empty() ? report.obstacles : report.findings;
  return fill_in(
      kPageHtml,
      {{"program", markup_escaped(program_name(report))},
       {"verdict", std::string(name_of(report.verdict))},
       {"kind", told.empty() ? "pass" : markup_escaped(told[0].kind)},
       {"message", markup_escaped(told.empty() ? headline_of_pass(report) : told[0].message)},
       {"report", markup_escaped(to_text(report, {.excerpts = true}))},
       {"timeline", timeline_json(timeline, report)},
       {"style", std::string(kPageStyle)},
       {"script", std::string(kPageScript)}});
}

}  // namespace heddle::sim
