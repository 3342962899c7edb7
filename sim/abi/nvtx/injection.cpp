// NVTX ranges and names, for reports.
//
// NVTX is all in its headers. At its first call it loads the library that NVTX_INJECTION64_PATH
// names and lets it fill in tables of functions. The layouts and numbers are those of nvtxTypes.h.
#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <set>

#include "sim/abi/export.hpp"
#include "sim/device/process.hpp"
#include "sim/host/services.hpp"

using namespace heddle::sim;
using namespace heddle::sim::device;

namespace {

struct EventAttributes {
  enum Type : int32_t { kNarrow = 1, kWide = 2, kRegistered = 3 };

  std::byte unused[32];
  Type type;
  const void* message;
};
static_assert(sizeof(EventAttributes) == 48);

enum Module : int { kCore = 1, kDriver = 2, kRuntime = 4, kDomains = 5, kLastModule = 6 };
constexpr uint32_t kCallbacksTable = 1;

struct Callbacks {
  size_t size;
  int (*get_table)(int module, void**** slots, unsigned* count);
};

struct Nvtx {
  uint64_t last_range = 0;
  std::set<std::string> texts;  // Of domains and registered strings.
};

std::string text_of(const char* text) {
  return text != nullptr ? text : "";
}

// The C library's conversions follow the program's locale, and a report is always in UTF-8.
std::string utf8_of(char32_t code) {
  constexpr char32_t kReplacement = 0xfffd;
  if (code < 0x80) return {static_cast<char>(code)};
  if (code > 0x10ffff || (code >= 0xd800 && code < 0xe000)) code = kReplacement;
  const size_t length = code < 0x800 ? 2 : code < 0x10000 ? 3 : 4;
  std::string bytes(length, '\0');
  for (size_t index = length - 1; index > 0; --index) {
    bytes[index] = static_cast<char>(0x80 | (code & 0x3f));
    code >>= 6;
  }
  bytes[0] = static_cast<char>(0xff00 >> length | code);  // As many leading ones as bytes.
  return bytes;
}

std::string text_of(const wchar_t* text) {
  std::string narrow;
  for (; text != nullptr && *text != 0; ++text) narrow += utf8_of(static_cast<char32_t>(*text));
  return narrow;
}

std::string text_of(const EventAttributes* event) {
  if (event == nullptr) return "";
  if (event->type == EventAttributes::kWide) {
    return text_of(static_cast<const wchar_t*>(event->message));
  }
  const bool is_narrow =
      event->type == EventAttributes::kNarrow || event->type == EventAttributes::kRegistered;
  return is_narrow ? text_of(static_cast<const char*>(event->message)) : "";
}

int depth_in(const void* domain) {
  return static_cast<int>(std::ranges::count_if(this_thread().ranges, [&](const auto& range) {
    return range.domain == domain && range.id == 0;
  }));
}

template <typename Text>
int push_in(const void* domain, const Text* text) {
  const SimulatorScope scope;
  this_thread().ranges.push_back({text_of(text), domain});
  return depth_in(domain) - 1;
}

int pop_in(const void* domain) {
  const SimulatorScope scope;
  auto& ranges = this_thread().ranges;
  const auto last = std::find_if(ranges.rbegin(), ranges.rend(), [&](const auto& range) {
    return range.domain == domain && range.id == 0;
  });
  if (last == ranges.rend()) return -1;
  ranges.erase(std::prev(last.base()));
  return depth_in(domain);
}

// A started range, unlike a pushed one, labels the thread that starts it, and any thread may end
// it.
template <typename Text>
uint64_t start_in(const void* domain, const Text* text) {
  const SimulatorScope scope;
  const uint64_t id = ++state<Nvtx>().last_range;
  this_thread().ranges.push_back({text_of(text), domain, id});
  return id;
}

void end_in(const void* /*domain*/, uint64_t id) {
  const SimulatorScope scope;
  for (const auto& thread : this_process().threads) {
    if (thread == nullptr || id == 0) continue;
    std::erase_if(thread->ranges, [&](const auto& range) { return range.id == id; });
  }
}

// A domain's handle, and a registered string's, is its text. Equal texts have the same.
template <typename Text>
const char* keep(const Text* text) {
  const SimulatorScope scope;
  return state<Nvtx>().texts.insert(text_of(text)).first->c_str();
}

template <typename Text>
const char* keep_in(const void* /*domain*/, const Text* text) {
  return keep(text);
}

// `in_default<push_in<char>>` is `push_in` with no domain.
template <auto kFunction, typename... Arguments>
auto in_default(Arguments... arguments) {
  return kFunction(nullptr, arguments...);
}

// Programs name the calling thread, by whichever of its numbers they have to hand.
template <typename Text>
void name_thread(uint32_t id, const Text* name) {
  const bool is_own =
      id == static_cast<uint32_t>(gettid()) || id == static_cast<uint32_t>(pthread_self());
  const SimulatorScope scope;
  if (is_own) scheduler().current().rename("thread '" + text_of(name) + "'");
}

template <typename Text>
void name_stream(const void* handle, const Text* name) {
  const SimulatorScope scope;
  if (Stream* stream = this_process().streams.find(handle)) {
    stream->rename("stream '" + text_of(name) + "'");
  }
}

struct Slot {
  int module;
  unsigned index;
  void* function;
};

template <typename Function>
Slot slot(int module, unsigned index, Function* function) {
  return {module, index, reinterpret_cast<void*>(function)};
}

std::vector<Slot> our_slots() {
  using Event = EventAttributes;
  return {slot(kCore, 4, &in_default<start_in<Event>, const Event*>),
          slot(kCore, 5, &in_default<start_in<char>, const char*>),
          slot(kCore, 6, &in_default<start_in<wchar_t>, const wchar_t*>),
          slot(kCore, 7, &in_default<end_in, uint64_t>),
          slot(kCore, 8, &in_default<push_in<Event>, const Event*>),
          slot(kCore, 9, &in_default<push_in<char>, const char*>),
          slot(kCore, 10, &in_default<push_in<wchar_t>, const wchar_t*>),
          slot(
              kCore, 11, +[] { return pop_in(nullptr); }),
          slot(kCore, 14, &name_thread<char>),
          slot(kCore, 15, &name_thread<wchar_t>),
          slot(kDriver, 5, &name_stream<char>),
          slot(kDriver, 6, &name_stream<wchar_t>),
          slot(kRuntime, 3, &name_stream<char>),
          slot(kRuntime, 4, &name_stream<wchar_t>),
          slot(kDomains, 2, &start_in<Event>),
          slot(kDomains, 3, &end_in),
          slot(kDomains, 4, &push_in<Event>),
          slot(kDomains, 5, &pop_in),
          slot(kDomains, 10, &keep_in<char>),
          slot(kDomains, 11, &keep_in<wchar_t>),
          slot(kDomains, 12, &keep<char>),
          slot(kDomains, 13, &keep<wchar_t>)};
}

}  // namespace

HEDDLE_EXPORT int InitializeInjectionNvtx2(const void* (*get_export_table)(uint32_t)) {
  const auto* callbacks = static_cast<const Callbacks*>(get_export_table(kCallbacksTable));
  if (callbacks == nullptr) return 0;
  for (int module = kCore; module <= kLastModule; ++module) {
    void*** slots = nullptr;
    unsigned count = 0;
    if (callbacks->get_table(module, &slots, &count) == 0) continue;
    const SimulatorScope scope;
    // Other threads call through these while NVTX sets them, which no user can mend.
    for (unsigned index = 1; index <= count && slots[index] != nullptr; ++index) {
      host::excuse_races(Range::at(slots[index], sizeof(void*)));
    }
    for (const Slot& ours : our_slots()) {
      if (ours.module == module && ours.index <= count && slots[ours.index] != nullptr) {
        *slots[ours.index] = ours.function;
      }
    }
  }
  return 1;
}
