#include "sim/ptx/run/special_registers.hpp"

#include <algorithm>
#include <cstring>

#include "sim/ptx/decode/decoder.hpp"
#include "sim/ptx/run/machine.hpp"

namespace heddle::sim::ptx {
namespace {

using Value = uint64_t (*)(const Place&, uint32_t);

uint64_t pick(Dim3 value, uint32_t axis) {
  return axis == 0 ? value.x : axis == 1 ? value.y : value.z;
}

uint64_t thread_index(const Place& place, uint32_t axis) {
  return pick(coordinates(place.thread, place.config.block), axis);
}

uint64_t block_index(const Place& place, uint32_t axis) {
  return pick(coordinates(place.block, place.config.grid), axis);
}

uint64_t block_size(const Place& place, uint32_t axis) {
  return pick(place.config.block, axis);
}

uint64_t grid_size(const Place& place, uint32_t axis) {
  return pick(place.config.grid, axis);
}

uint64_t fixed(const Place&, uint32_t value) {
  return value;
}

// Bits 0 to 2 of `parts` ask for the lanes below this one, this one, and those above.
uint64_t lane_mask(const Place& place, uint32_t parts) {
  const Mask own = lane_bit(place.thread % kLanes);
  return (parts & 1 ? own - 1 : 0) | (parts & 2 ? own : 0) | (parts & 4 ? ~(own | (own - 1)) : 0);
}

// Cooperative groups find the counter of their grid-wide barrier through two driver registers.
uint64_t workspace(const Place& place, uint32_t shift) {
  return place.config.cooperative ? kGridWorkspace >> shift : 0;
}

uint64_t dynamic_bytes(const Place& place, uint32_t) {
  return place.config.dynamic_shared_bytes;
}

struct Special {
  std::string_view name;  // One that ends with a dot takes x, y or z as its argument.
  Bank bank;
  Value value;
  uint32_t argument = 0;
};

constexpr auto kSpecials = std::to_array<Special>({
    {"%tid.", Bank::kWarp, thread_index},
    {"%ntid.", Bank::kLaunch, block_size},
    {"%ctaid.", Bank::kBlock, block_index},
    {"%nctaid.", Bank::kLaunch, grid_size},
    {"%laneid", Bank::kWarp, [](const Place& at, uint32_t) -> uint64_t { return at.thread % 32; }},
    {"%warpid", Bank::kWarp, [](const Place& at, uint32_t) -> uint64_t { return at.thread / 32; }},
    {"%nwarpid", Bank::kLaunch, fixed, 64},
    {"%smid", Bank::kBlock,
     [](const Place& at, uint32_t) { return at.block % at.config.multiprocessors; }},
    {"%nsmid", Bank::kLaunch,
     [](const Place& at, uint32_t) -> uint64_t { return at.config.multiprocessors; }},
    {"%lanemask_lt", Bank::kWarp, lane_mask, 1},
    {"%lanemask_eq", Bank::kWarp, lane_mask, 2},
    {"%lanemask_le", Bank::kWarp, lane_mask, 3},
    {"%lanemask_gt", Bank::kWarp, lane_mask, 4},
    {"%lanemask_ge", Bank::kWarp, lane_mask, 6},
    {"%dynamic_smem_size", Bank::kLaunch, dynamic_bytes},
    {"%envreg1", Bank::kLaunch, workspace, 32},
    {"%envreg2", Bank::kLaunch, workspace, 0},
});

constexpr std::string_view kReservedShared = "%reserved_smem_offset_1";

struct Clock {
  Type type;
  int shift;
};

constexpr Names<Clock, 6> kClocks = {{{"%clock", {kU32, 0}},
                                      {"%clock_hi", {kU32, 32}},
                                      {"%clock64", {kU64, 0}},
                                      {"%globaltimer", {kU64, 0}},
                                      {"%globaltimer_lo", {kU32, 0}},
                                      {"%globaltimer_hi", {kU32, 32}}}};

void read_clock(Warp& warp, const Instruction& instruction, Mask lanes) {
  const uint64_t now = warp.grid.read_clock() >> instruction.immediate;
  warp.spin.observe(0);
  for (const uint32_t lane : each(lanes)) warp.set(instruction.operands[0], lane, now);
}

// A parameter's preset has one argument for its offset and its size, which is less than this.
constexpr uint32_t kSizes = 16;

uint64_t parameter_value(const Place& place, uint32_t offset_and_size) {
  const std::vector<std::byte>& bytes = place.config.parameters;
  const size_t offset = std::min<size_t>(offset_and_size / kSizes, bytes.size());
  uint64_t value = 0;
  const size_t size = std::min<size_t>(offset_and_size % kSizes, bytes.size() - offset);
  std::copy_n(bytes.data() + offset, size, reinterpret_cast<std::byte*>(&value));
  return value;
}

}  // namespace

Dim3 coordinates(uint64_t index, Dim3 extent) {
  if (index < extent.x) return {static_cast<uint32_t>(index), 0, 0};
  const uint64_t row = index / extent.x;
  return {static_cast<uint32_t>(index % extent.x), static_cast<uint32_t>(row % extent.y),
          static_cast<uint32_t>(row / extent.y)};
}

std::optional<Operand> special_register(Decoder& decoder, std::string_view name) {
  if (name == kReservedShared) return decoder.translator().reserved_shared_address();
  if (const auto clock = named(kClocks, name)) {
    const Operand result = decoder.temporary(clock->type);
    decoder.emit(read_clock, {result}, {}).immediate = clock->shift;
    return result;
  }
  for (const Special& special : kSpecials) {
    Preset preset{special.value, special.argument};
    if (special.name.ends_with('.') && name.substr(0, name.size() - 1) == special.name) {
      preset.argument = name.back() - 'x';
      Decoder::require(preset.argument < 3);
    } else if (name != special.name) {
      continue;
    }
    if (special.value == workspace) decoder.translator().code().uses_workspace = true;
    return decoder.translator().preset(special.bank, preset);
  }
  return std::nullopt;
}

std::vector<std::string_view> special_register_names() {
  std::vector<std::string_view> names = {kReservedShared};
  for (const Special& special : kSpecials) {
    names.push_back(special.name.substr(0, special.name.find('.')));
  }
  for (const auto& clock : kClocks) names.push_back(clock.first);
  return names;
}

Preset parameter_preset(uint32_t offset, Type type) {
  return {parameter_value, offset * kSizes + type.bytes, storage_of(type)};
}

Preset variable_preset(uint32_t variable) {
  return {[](const Place& place, uint32_t index) { return place.config.variable_addresses[index]; },
          variable, Storage::kWide};
}

Preset dynamic_shared_preset(Storage storage) {
  return {[](const Place& place, uint32_t) -> uint64_t { return place.code.dynamic_shared_offset; },
          0, storage};
}

void fill_row(Row* row, Storage storage, uint64_t bits) {
  if (storage == Storage::kWide) {
    std::fill_n(reinterpret_cast<uint64_t*>(row), kLanes, bits);
  } else {
    row->cells.fill(static_cast<uint32_t>(bits));
  }
}

void fill_presets(std::vector<Row>& rows, Bank bank, Place place) {
  const std::vector<Preset>& presets = place.code.presets[static_cast<size_t>(bank)];
  rows.resize(presets.size() * 2);
  const uint32_t first_thread = place.thread;
  for (size_t index = 0; index < presets.size(); ++index) {
    const Preset& preset = presets[index];
    if (bank != Bank::kWarp) {
      fill_row(&rows[index * 2], preset.storage, preset.value(place, preset.argument));
      continue;
    }
    for (uint32_t lane = 0; lane < kLanes; ++lane) {
      place.thread = first_thread + lane;
      rows[index * 2].cells[lane] = preset.value(place, preset.argument);
    }
  }
}

}  // namespace heddle::sim::ptx
