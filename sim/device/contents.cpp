#include "sim/device/contents.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include "sim/process/address_map.hpp"
#include "sim/process/region.hpp"

namespace heddle::sim::device {
namespace {

using address_map::kPage;

// Reading an untouched page takes no memory, and writing it does, even to write what it holds.
void update_page(std::byte* to, const std::byte* from, uint64_t size) {
  if (std::memcmp(to, from, size) != 0) std::memcpy(to, from, size);
}

void copy_sparingly(std::byte* to, const std::byte* from, uint64_t size) {
  for (uint64_t done = 0; done < size; done += kPage) {
    update_page(to + done, from + done, std::min(kPage, size - done));
  }
}

void fill_sparingly(std::byte* to, std::byte value, uint64_t size) {
  std::array<std::byte, kPage> page;
  const uint64_t step = std::min(kPage, size);
  std::fill_n(page.begin(), step, value);
  for (uint64_t done = 0; done < size; done += step) {
    update_page(to + done, page.data(), std::min(step, size - done));
  }
}

}  // namespace

Contents::Contents(Range extent, std::byte* backing)
    : extent_(extent), backing_(backing), undefined_(extent) {
  undefined_.insert(extent);
}

std::byte* Contents::bytes(Range range) {
  for (const Fill& fill : fills_) {
    if (fill.value == std::byte{0}) continue;
    fill.bytes.for_each_run(range,
                            [&](Range run) { std::fill_n(at(run.begin), run.size(), fill.value); });
  }
  cancel_fills(range);
  return at(range.begin);
}

bool Contents::has_pending_fills() const {
  return std::ranges::any_of(fills_, [](const Fill& fill) { return fill.value != std::byte{0}; });
}

void Contents::cancel_fills(Range range) {
  for (Fill& fill : fills_) fill.bytes.erase(range);
  std::erase_if(fills_, [](const Fill& fill) { return fill.bytes.empty(); });
}

void Contents::fill(Range range, std::byte value) {
  undefined_.erase(range);
  cancel_fills(range);
  if (range.size() < kLarge) return fill_sparingly(at(range.begin), value, range.size());
  clear_memory(Range::at(at(range.begin), range.size()));
  auto same = std::ranges::find(fills_, value, &Fill::value);
  if (same == fills_.end()) same = fills_.insert(same, {value, order::ByteSet(extent_)});
  same->bytes.insert(range);
}

void Contents::store(Range range, const std::byte* from) {
  undefined_.erase(range);
  cancel_fills(range);
  copy_sparingly(at(range.begin), from, range.size());
}

// Halves `range` until each piece is small, one fill, or undefined and so passed over.
template <typename OnFill, typename OnBytes>
void Contents::for_each_defined_piece(Range range, const OnFill& on_fill, const OnBytes& on_bytes) {
  if (range.size() >= kLarge && undefined_.contains(range)) return;
  for (const Fill& fill : fills_) {
    if (fill.bytes.contains(range)) return on_fill(range, fill.value);
  }
  if (range.size() < 2 * kLarge) return on_bytes(range, bytes(range));
  const Address middle = range.begin + range.size() / 2;
  for_each_defined_piece({range.begin, middle}, on_fill, on_bytes);
  for_each_defined_piece({middle, range.end}, on_fill, on_bytes);
}

void Contents::load(Range range, std::byte* to) {
  for_each_defined_piece(
      range,
      [&](Range piece, std::byte value) {
        fill_sparingly(to + (piece.begin - range.begin), value, piece.size());
      },
      [&](Range piece, const std::byte* from) {
        copy_sparingly(to + (piece.begin - range.begin), from, piece.size());
      });
}

void Contents::copy(Range range, Contents& source, Address from) {
  if (&source == this && from == range.begin) return;
  const Range origin = Range::sized(from, range.size());
  const auto moved = [&](Range piece) {
    return Range::sized(range.begin + (piece.begin - from), piece.size());
  };
  source.for_each_defined_piece(
      origin, [&](Range piece, std::byte value) { fill(moved(piece), value); },
      [&](Range piece, const std::byte* data) { store(moved(piece), data); });
  source.undefined_.for_each_run(origin, [&](Range run) { undefined_.insert(moved(run)); });
}

void Contents::forget() {
  undefined_.clear();
  fills_.clear();
}

}  // namespace heddle::sim::device
