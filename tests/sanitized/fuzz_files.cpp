// Any bytes, as a replay file and as a report, are either refused or usable all the way.
#include "sim/base/input_error.hpp"
#include "sim/cli/run/replay_file.hpp"
#include "sim/report/formats/formats.hpp"
#include "sim/report/json.hpp"
#include "sim/report/merge.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const char* bytes, size_t size) {
  using namespace heddle::sim;
  const std::string_view text(bytes, size);
  std::string written;
  try {
    if (text.find("verdict") == std::string_view::npos) {
      parse_script(replay_from_json(text).seed);
      return 0;
    }
    const heddle::Report report = report_from_json(text);
    const heddle::Report merged = merge({{"first", report}, {"second", report}});
    to_junit(merged);
    to_html(merged, {});
    written = to_json(merged);
  } catch (const InputError&) {
    return 0;
  }
  report_from_json(written);  // What Heddle writes, it must read.
  return 0;
}
