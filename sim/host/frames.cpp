#include "sim/host/frames.hpp"

#include <algorithm>
#include <array>

#include "sim/process/modules.hpp"

namespace heddle::sim::host {
namespace {

struct KnownModules {
  std::vector<KnownModule> by_address;
  uint64_t generation = 0;
};

KnownModule::Owner owner_of(const LoadedModule& module) {
  // In a unit test the simulator is part of the executable, whose path is empty.
  if (module.extent == own_module() && !module.path.empty()) return KnownModule::Owner::kSimulator;
  for (const char* name :
       {"/libc.so", "/libstdc++.so", "/libc++.so", "/libgcc_s.so", "/libboost_context.so"}) {
    if (module.path.find(name) != std::string::npos) return KnownModule::Owner::kLanguageRuntime;
  }
  return KnownModule::Owner::kProgram;
}

const KnownModule* listed_module_at(Address address) {
  const std::vector<KnownModule>& modules = state<KnownModules>().by_address;
  const auto found = std::ranges::upper_bound(
      modules, address, {}, [](const KnownModule& module) { return module.extent.end; });
  return found != modules.end() && found->extent.contains(address) ? &*found : nullptr;
}

// AddressSanitizer would take the saved registers of another frame for a red zone.
[[gnu::no_sanitize_address]] Address word_at(Address address) {
  return *reinterpret_cast<const Address*>(address);
}

}  // namespace

void list_modules_again() {
  KnownModules& known = state<KnownModules>();
  const uint64_t generation = module_generation();
  if (std::exchange(known.generation, generation) == generation) return;
  known.by_address.clear();
  for (const LoadedModule& module : loaded_modules()) {
    known.by_address.push_back(
        {module.extent, module.bias, &ModuleFile::at(module.path), owner_of(module)});
  }
  std::ranges::sort(known.by_address, {},
                    [](const KnownModule& module) { return module.extent.end; });
}

const KnownModule* known_module_at(Address address) {
  if (const KnownModule* module = listed_module_at(address)) return module;
  list_modules_again();
  return listed_module_at(address);
}

// A frame record is the caller's frame pointer and then the return address.
void StackWalk::start_above(const void* frame_record) {
  const auto record = reinterpret_cast<Address>(frame_record);
  if (!stack_.contains(record)) return;
  callers_frame_pointer_ = word_at(record);
  frame_.return_address = word_at(record + sizeof(Address));
  frame_.range = Range::sized(record, 2 * sizeof(Address));
}

const StackFrame* StackWalk::next() {
  const Address code = frame_.return_address;
  if (code == 0) return nullptr;
  const KnownModule* module =
      frame_.module.extent.contains(code) ? &frame_.module : known_module_at(code);
  // A return address may lie just past the end of its function.
  const UnwindRule* rule =
      module != nullptr ? module->file->rule_at(code - 1 - module->bias) : nullptr;
  if (rule == nullptr) return nullptr;
  const Address bottom = frame_.range.end;
  const Address top =
      (rule->base == FrameBase::kFramePointer ? callers_frame_pointer_ : bottom) + rule->top_offset;
  // An overrun may have damaged the frame pointer.
  if (top > stack_.end || top < bottom - rule->lowest_saved) return nullptr;
  frame_ = {.range = {bottom, top},
            .frame_pointer = callers_frame_pointer_,
            .code = code,
            .return_address = word_at(top - sizeof(Address)),
            .saved_registers = top + rule->lowest_saved,
            .is_in_probe = rule->is_in_probe,
            .module = *module};
  if (rule->saved_frame_pointer != 0) {
    callers_frame_pointer_ = word_at(top + rule->saved_frame_pointer);
  }
  return &frame_;
}

bool StackWalk::reaches_start_of_thread() {
  // Above the thread's first function lie only Boost's record of the fiber and its entry.
  constexpr uint64_t kMostAboveFirstFrame = 2048;
  bool reaches = false;
  do {
    if (frame_.module.owner == KnownModule::Owner::kLanguageRuntime) continue;
    reaches = frame_.module.owner == KnownModule::Owner::kSimulator &&
              stack_.end - frame_.range.end <= kMostAboveFirstFrame;
  } while (next() != nullptr);
  return reaches;
}

}  // namespace heddle::sim::host
