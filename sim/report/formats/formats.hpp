// The report and the timeline in the formats of other tools. docs/reports.md describes each.
#pragma once

#include <optional>
#include <string>

#include "heddle/report.hpp"
#include "sim/protocol/timeline.hpp"

namespace heddle::sim {

std::string to_junit(const Report& report);
// The shard of which `to_junit` made that text, if any.
std::optional<Campaign> campaign_in_junit(const std::string& text);
// One page that needs no other file. It quotes the source files, where they can be read.
std::string to_html(const Report& report, const Timeline& timeline);
// Chrome's trace JSON.
std::string to_perfetto(const Timeline& timeline);
// A pickle like that of PyTorch's torch.cuda.memory._dump_snapshot.
std::string to_memory_snapshot(const Timeline& timeline);

}  // namespace heddle::sim
