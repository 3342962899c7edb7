#include "sim/ptx/decode/special_registers.hpp"

namespace heddle::sim::ptx {
namespace {

struct SpecialRegister {
  std::string_view name;  // One that ends with a dot takes x, y or z as its argument.
  Bank bank;
  Preset::Source source;
  uint32_t argument = 0;
  Storage storage = Storage::kNarrow;
};

constexpr auto kSpecialRegisters = std::to_array<SpecialRegister>({
    {"%tid.", Bank::kWarp, Preset::Source::kThreadIndex},
    {"%ntid.", Bank::kLaunch, Preset::Source::kBlockSize},
    {"%ctaid.", Bank::kBlock, Preset::Source::kBlockIndex},
    {"%nctaid.", Bank::kLaunch, Preset::Source::kGridSize},
    {"%clusterid.", Bank::kBlock, Preset::Source::kClusterIndex},
    {"%nclusterid.", Bank::kLaunch, Preset::Source::kClusterCount},
    {"%cluster_ctaid.", Bank::kBlock, Preset::Source::kIndexInCluster},
    {"%cluster_nctaid.", Bank::kLaunch, Preset::Source::kClusterSize},
    {"%cluster_ctarank", Bank::kBlock, Preset::Source::kIndexInCluster, 3},
    {"%cluster_nctarank", Bank::kLaunch, Preset::Source::kClusterSize, 3},
    {"%is_explicit_cluster", Bank::kLaunch, Preset::Source::kIsExplicitCluster, 0,
     Storage::kPredicate},
    {"%laneid", Bank::kWarp, Preset::Source::kLane},
    {"%warpid", Bank::kWarp, Preset::Source::kWarp},
    {"%nwarpid", Bank::kLaunch, Preset::Source::kWarpSlots},
    {"%smid", Bank::kBlock, Preset::Source::kMultiprocessor},
    {"%nsmid", Bank::kLaunch, Preset::Source::kMultiprocessors},
    {"%lanemask_lt", Bank::kWarp, Preset::Source::kLaneMask, 0b001},
    {"%lanemask_eq", Bank::kWarp, Preset::Source::kLaneMask, 0b010},
    {"%lanemask_le", Bank::kWarp, Preset::Source::kLaneMask, 0b011},
    {"%lanemask_gt", Bank::kWarp, Preset::Source::kLaneMask, 0b100},
    {"%lanemask_ge", Bank::kWarp, Preset::Source::kLaneMask, 0b110},
    {"%dynamic_smem_size", Bank::kLaunch, Preset::Source::kDynamicSharedSize},
    // Cooperative groups find the counter of their grid-wide barrier through these two.
    {"%envreg1", Bank::kLaunch, Preset::Source::kWorkspace, 32},
    {"%envreg2", Bank::kLaunch, Preset::Source::kWorkspace, 0},
});

constexpr std::string_view kReservedShared = "%reserved_smem_offset_1";

constexpr Names<Operation, 6> kClocks = {{
    {"%clock", {Op::kReadClock, kU32}},
    {"%clock_hi", {.op = Op::kReadClock, .type = kU32, .shift = 32}},
    {"%clock64", {Op::kReadClock, kU64}},
    {"%globaltimer", {Op::kReadClock, kU64}},
    {"%globaltimer_lo", {Op::kReadClock, kU32}},
    {"%globaltimer_hi", {.op = Op::kReadClock, .type = kU32, .shift = 32}},
}};

}  // namespace

std::optional<Operand> special_register(Decoder& decoder, std::string_view name) {
  if (name == kReservedShared) return decoder.translator().reserved_shared_address();
  if (const auto read = named(kClocks, name)) {
    const Operand result = decoder.temporary(read->type);
    decoder.emit(*read, {result}, {});
    return result;
  }
  for (const SpecialRegister& special : kSpecialRegisters) {
    Preset preset{special.source, special.argument, special.storage};
    if (special.name.ends_with('.') && name.substr(0, name.size() - 1) == special.name) {
      preset.argument = name.back() - 'x';
      Decoder::require(preset.argument < 3);
    } else if (name != special.name) {
      continue;
    }
    if (preset.source == Preset::Source::kWorkspace) {
      decoder.translator().code().uses_workspace = true;
    }
    return decoder.translator().preset(special.bank, preset);
  }
  return std::nullopt;
}

std::vector<std::string_view> special_register_names() {
  std::vector<std::string_view> names = {kReservedShared};
  for (const SpecialRegister& special : kSpecialRegisters) {
    names.push_back(special.name.substr(0, special.name.find('.')));
  }
  for (const auto& clock : kClocks) names.push_back(clock.first);
  return names;
}

}  // namespace heddle::sim::ptx
