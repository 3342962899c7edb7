#include "sim/order/warp_shadow.hpp"

#include <algorithm>

namespace heddle::sim::order {
namespace {

constexpr size_t kLargestBatch = 512;

// Whether the two make one run.
bool continues(const WarpShadow::Run& first, const WarpShadow::Run& second) {
  const WarpShadow::Stamp next = first.at(first.end);
  return first.end == second.begin && first.shift == second.shift &&
         std::memcmp(&next, &second.first, sizeof next) == 0;
}

}  // namespace

WarpShadow::Region& WarpShadow::region(Address number) {
  return regions_[number];
}

WarpShadow::Line* WarpShadow::new_plane() {
  bytes_used_ += sizeof(Plane);
  if (planes_.empty() || planes_.back().size() == planes_.back().capacity()) {
    const size_t count = std::min(planes_.empty() ? 2 : 2 * planes_.back().size(), kLargestBatch);
    planes_.emplace_back().reserve(count);
  }
  return planes_.back().emplace_back().data();
}

// Gives `line` a separate stamp for each 2^shift bytes.
void WarpShadow::split(Line& line, uint8_t shift) {
  constexpr size_t kChunkStamps = std::tuple_size_v<Chunk>;
  const uint32_t count = kLineBytes >> shift;
  if (stamps_used_ % kChunkStamps + count > kChunkStamps) {
    stamps_used_ = round_up(stamps_used_, kChunkStamps);
  }
  if (stamps_used_ / kChunkStamps == chunks_.size()) {
    chunks_.push_back(std::make_unique_for_overwrite<Chunk>());
    bytes_used_ += sizeof(Chunk);
  }
  Stamp* stamps = &(*chunks_[stamps_used_ / kChunkStamps])[stamps_used_ % kChunkStamps];
  stamps_used_ += count;
  for (uint32_t index = 0; index < count; ++index) stamps[index] = line.at(index << shift);
  line.run_ = {{}, 0, kLineBytes, static_cast<uint8_t>(Line::kSplit | shift)};
  std::memcpy(&line.run_.first, &stamps, sizeof(void*));
}

// Puts `run` into a line of which some other part must be kept.
void WarpShadow::overlay(Line& line, Run run) {
  if (!line.is_split() && continues(line.run_, run)) {
    line.run_.end = run.end;
    return;
  }
  if (!line.is_split() && continues(run, line.run_)) {
    line.run_ = {run.first, run.begin, line.run_.end, run.shift};
    return;
  }
  const uint8_t shift = line.grain() == 4 && run.shift >= 2 ? 2 : 0;
  if (line.run_.shift != (Line::kSplit | shift)) split(line, shift);
  Stamp* stamps = line.stamps();
  for (uint32_t offset = run.begin; offset < run.end; offset += 1U << shift) {
    stamps[offset >> shift] = run.at(offset);
  }
}

void WarpShadow::clear() {
  for (std::vector<Plane>& batch : planes_) std::ranges::fill(batch, Plane{});
  stamps_used_ = 0;
}

}  // namespace heddle::sim::order
