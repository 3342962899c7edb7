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

// Whether the two words lie close together there, in that order.
bool lists_pair(Range range, Address first, Address second) {
  constexpr ptrdiff_t kWordsInEntry = 4;
  const auto* word = reinterpret_cast<const Address*>(round_up(range.begin, sizeof(Address)));
  const auto* end = reinterpret_cast<const Address*>(range.end / sizeof(Address) * sizeof(Address));
  for (; word < end; ++word) {
    if (*word != first) continue;
    const Address* last = word + std::min(end - word, kWordsInEntry + 1);
    if (std::find(word + 1, last, second) != last) return true;
  }
  return false;
}

// Whether a table of pointers lists the two addresses one after the other. It is looked for around
// the last load, in the thread's frames, and among the globals of the loop's module.
bool is_in_table(Address first, Address second) {
  const Address page = host::last_probed_load() / address_map::kPage * address_map::kPage;
  if (page != 0 && lists_pair(Range::sized(page, address_map::kPage), first, second)) return true;
  Address code = 0;
  host::StackWalk walk(host::self());
  while (const host::StackFrame* frame = walk.next()) {
    if (frame->module.owner != host::KnownModule::Owner::kProgram || frame->is_in_probe) continue;
    if (lists_pair(frame->range, first, second)) return true;
    if (code == 0) code = frame->code;
  }
  return std::ranges::any_of(module_at(code).value_or(LoadedModule{}).writable,
                             [&](Range segment) { return lists_pair(segment, first, second); });
}

// Whether a correct loop could go on to this variable, from the end of the array beside it. It may
// call one function for both, follow a list to its head, or follow a table of elements or of
// arrays.
bool may_turn_to(Range neighbour, Range array, const HostAccess& access, Stride sweep) {
  if (sweep.has_calls) return true;
  if (neighbour.size() < sweep.bytes) return sweep.bytes != access.range.size();
  if (!writes(access.access) && access.range.size() == sizeof(Address) &&
      neighbour.size() == sweep.bytes)
    return true;
  const Address previous = access.range.begin + (sweep.is_backward ? sweep.bytes : -sweep.bytes);
  return is_in_table(previous, access.range.begin) || is_in_table(array.begin, neighbour.begin);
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
  if (!enters_neighbour || !may_turn_to(to.piece, from.piece, access, sweep))
    report_overrun(access, from);
}

}  // namespace heddle::sim::checks
