#include "sim/abi/loader/redirection.hpp"

#include <elf.h>

#include <algorithm>
#include <limits>

#include "sim/abi/libc/rebinding.hpp"
#include "sim/base/assert.hpp"
#include "sim/core/world.hpp"

namespace heddle::sim::loader {
namespace {

struct RefusedFunctions {
  std::vector<std::string> by_number;
};

[[noreturn]] void refuse_function(uint64_t first_argument) {
  const SimulatorScope scope;
  sim::refuse(state<RefusedFunctions>().by_number.at(static_cast<uint16_t>(first_argument)));
}

// Fills the body of _init or _fini with no-ops. It may be running, and then returns into those.
void empty_start_function(char* function) {
  constexpr std::string_view kFirst = "\x48\x83\xec\x08";     // sub $8, %rsp
  constexpr std::string_view kLast = "\x48\x83\xc4\x08\xc3";  // add $8, %rsp; ret
  constexpr size_t kMostBytes = 64;
  const std::string_view code(function, kMostBytes);
  const size_t first = code.find(kFirst);
  const size_t last = code.find(kLast);
  if (first > last || last == std::string_view::npos) return;
  const libc::WritablePages writable(Range::at(function, last));
  std::fill(function + first + kFirst.size(), function + last, '\x90');
}

template <typename Value>
std::string bytes_of(Value value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

// movabs $target, %rax; jmp *%rax
std::string jump_to(const void* target) {
  return "\x48\xb8" + bytes_of(target) + "\xff\xe0";
}

}  // namespace

void Redirections::send(Range function, const void* replacement) {
  add(function, jump_to(replacement));
}

void Redirections::refuse(Range function, std::string what) {
  auto& refused = state<RefusedFunctions>().by_number;
  HEDDLE_ASSERT(refused.size() <= std::numeric_limits<uint16_t>::max());
  // mov $number, %di. With that the change takes 16 bytes, to which compilers align functions.
  add(function, "\x66\xbf" + bytes_of(static_cast<uint16_t>(refused.size())) +
                    jump_to(reinterpret_cast<const void*>(refuse_function)));
  refused.push_back(std::move(what));
}

void Redirections::add(Range function, std::string code) {
  if (code.size() <= function.size()) changes_.push_back({function.begin, std::move(code)});
}

void Redirections::apply() const {
  if (changes_.empty()) return;
  const auto [first, last] = std::ranges::minmax_element(changes_, {}, &Change::place);
  const libc::WritablePages writable({first->place, last->place + last->code.size()});
  for (const Change& change : changes_) {
    std::ranges::copy(change.code, reinterpret_cast<char*>(change.place));
  }
}

void drop_constructors_and_destructors(const LoadedModule& module) {
  auto* entry = static_cast<Elf64_Dyn*>(const_cast<void*>(module.dynamic_section));
  for (; entry->d_tag != DT_NULL; ++entry) {
    // Old compilers call them from these two functions, and newer ones list them for the loader.
    if (entry->d_tag == DT_INIT || entry->d_tag == DT_FINI) {
      empty_start_function(reinterpret_cast<char*>(module.bias + entry->d_un.d_ptr));
    } else if (entry->d_tag == DT_INIT_ARRAYSZ || entry->d_tag == DT_FINI_ARRAYSZ) {
      const libc::WritablePages writable(Range::at(entry, sizeof *entry));
      entry->d_un.d_val = 0;
    }
  }
}

}  // namespace heddle::sim::loader
