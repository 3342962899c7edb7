#include "sim/host/checks/overruns.hpp"

#include <algorithm>

#include "sim/process/modules.hpp"

namespace heddle::sim::checks {
namespace {

using Content = Neighbourhood::Content;

Range range_of(const LocalVariable& local, const host::StackFrame& frame) {
  const Address base = local.base == FrameBase::kTop ? frame.range.end : frame.frame_pointer;
  return Range::sized(base + local.offset, local.bytes);
}

void report_overrun(const HostAccess& access, const Neighbourhood& place) {
  const auto offset = static_cast<int64_t>(access.range.begin - place.variable.begin);
  const std::string opening =
      fmt::format("{} at offset {} {} ", access.subject(), offset,
                  offset < 0 ? "lies before the start of" : "runs past the end of");
  const std::string size = fmt::format(", which has {}.", format_size(place.variable.size()));
  if (!place.is_in_frame) {
    const LoadedModule module = module_at(place.variable.begin).value_or(LoadedModule{});
    return report(
        {Cause::kHostGlobalOverrun,
         opening + size,
         {access.culprit()},
         {Object::Type::kGlobal, place.variable.begin - module.bias, module.path, opening.size()}});
  }
  report({Cause::kHostLocalOverrun,
          place.local != nullptr
              ? fmt::format("{}the local variable '{}'{}", opening, place.local->name, size)
              : access.subject() + " runs out of a function's locals, into its saved registers.",
          {access.culprit()},
          {Object::Type::kBlock, place.variable.begin}});
}

bool holds_word(Range range, Address word) {
  const auto* first = reinterpret_cast<const Address*>(round_up(range.begin, sizeof(Address)));
  const auto* end = reinterpret_cast<const Address*>(range.end / sizeof(Address) * sizeof(Address));
  return first < end && std::find(first, end, word) != end;
}

// Whether the loop takes its addresses from a table. A pointer that moves leaves none behind.
bool follows_table(const HostAccess& access, uint64_t step) {
  const auto lists_last_two = [&](Range range) {
    return holds_word(range, access.range.begin - step) &&
           holds_word(range, access.range.begin - 2 * step);
  };
  const Address page = host::last_probed_load() / address_map::kPage * address_map::kPage;
  if (page != 0 && lists_last_two(Range::sized(page, address_map::kPage))) return true;
  host::StackWalk walk(host::self());
  while (const host::StackFrame* frame = walk.next()) {
    const bool is_programs = frame->module.owner == host::KnownModule::Owner::kProgram;
    if (is_programs && lists_last_two(frame->range)) return true;
  }
  return false;
}

// Whether a correct loop could go on to this variable, from the end of the array beside it. It may
// call one function for both, take turns on several arrays, or follow a list to its head.
bool may_turn_to(Range neighbour, const HostAccess& access, Stride sweep) {
  if (sweep.has_calls) return true;
  if (neighbour.size() < sweep.bytes) return sweep.bytes != access.range.size();
  const bool is_scalar = neighbour == access.range && neighbour.size() == sweep.bytes;
  return !is_scalar || (!writes(access.access) && neighbour.size() >= sizeof(Address)) ||
         follows_table(access, sweep.is_backward ? -sweep.bytes : sweep.bytes);
}

}  // namespace

Neighbourhood among_globals(Address address) {
  const Range page =
      Range::sized(address / address_map::kPage * address_map::kPage, address_map::kPage);
  const host::KnownModule* module = host::known_module_at(address);
  if (module == nullptr) return {Content::kUnnamed, page};
  const auto [before, next] = module->file->globals_around(address - module->bias);
  Range gap = {module->extent.begin,
               next != nullptr ? module->bias + next->range.begin : module->extent.end};
  if (before == nullptr) return {Content::kUnnamed, gap};
  const Range variable = Range::sized(module->bias + before->range.begin, before->range.size());
  if (variable.contains(address)) return {Content::kVariable, variable, variable};
  const Range padding = {variable.end, module->bias + before->padding_end};
  if (padding.contains(address)) return {Content::kNothing, padding, variable};
  return {Content::kUnnamed, {padding.end, gap.end}};
}

Neighbourhood among_locals(const host::StackFrame& frame, Address address) {
  const Range locals = {frame.range.begin, frame.saved_registers};
  if (!frame.range.contains(address)) return {.is_in_frame = true};
  if (!locals.contains(address)) {
    return {Content::kNothing, {locals.end, frame.range.end}, locals, true};
  }
  Neighbourhood place = {Content::kUnnamed, locals, locals, true};
  if (frame.module.owner != host::KnownModule::Owner::kProgram) return place;
  const std::span<const LocalVariable> variables =
      frame.module.file->locals_at(frame.code - 1 - frame.module.bias);
  for (const LocalVariable& local : variables) {
    const Range range = range_of(local, frame);
    if (!locals.contains(range)) continue;
    if (range.contains(address)) {
      // Of two names for these bytes, one may be for a part of the other, or end before it does.
      if (place.local == nullptr || range.size() > place.variable.size() ||
          (range == place.variable && local.scope.empty())) {
        place = {Content::kVariable, range, range, true, &local};
      }
    } else if (place.local == nullptr && range.end <= address) {
      place.piece.begin = std::max(place.piece.begin, range.end);
    } else if (place.local == nullptr) {
      place.piece.end = std::min(place.piece.end, range.begin);
    }
  }
  return place;
}

bool check_overrun(const HostAccess& access, const Neighbourhood& place) {
  // A program may read saved registers to trace its own stack. Unnamed bytes have no known end but
  // that of their frame.
  const bool is_wrong = place.content == Content::kNothing
                            ? !place.is_in_frame
                            : !place.variable.empty() && !place.variable.contains(access.range);
  if (is_wrong) report_overrun(access, place);
  return !is_wrong;
}

void check_end_of_sweep(const HostAccess& access, const Neighbourhood& from,
                        const Neighbourhood& to, Stride sweep) {
  if (from.content != Content::kVariable) {
    const bool smashes = from.is_in_frame && from.content == Content::kUnnamed &&
                         to.content == Content::kNothing && writes(access.access);
    if (smashes) report_overrun(access, from);
    return;
  }
  const bool enters_neighbour = to.content == Content::kVariable && to.piece != from.piece;
  if (!enters_neighbour || !may_turn_to(to.piece, access, sweep)) report_overrun(access, from);
}

}  // namespace heddle::sim::checks
