// What a running kernel asks of the world around it.
//
// The executor owns registers and shared, local and parameter memory, and finds what goes wrong
// inside one launch. Global memory belongs to the environment, which is told of every access and
// finds what goes wrong between the launch and everything else.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sim/base/access.hpp"
#include "sim/protocol/finding.hpp"
#include "sim/ptx/outside.hpp"

namespace heddle::sim::ptx {

struct Texture;

struct Dim3 {
  uint32_t x = 1;
  uint32_t y = 1;
  uint32_t z = 1;
};

constexpr uint64_t volume_of(Dim3 size) {
  return uint64_t{size.x} * size.y * size.z;
}

// A place in device source. It lives at least as long as the launch that names it.
struct SourceLine {
  std::string_view function;  // Mangled, as in the PTX.
  std::string_view file;      // Empty without -lineinfo or -G.
  int line = 0;
  const SourceLine* inlined_at = nullptr;  // Where `function` was inlined or called, if it was.
};

// Which instruction of which thread does something. A range that several lanes access together
// names the first of them.
struct Origin {
  const SourceLine* source = nullptr;
  uint64_t block = 0;   // Linear, x fastest.
  uint32_t thread = 0;  // Within the block, also linear.
};

// A range of global memory that the kernel may use: one allocation, or one block of a pool.
struct Window {
  Range range;
  std::byte* data = nullptr;  // What backs `range.begin`. Null: no such memory.
  void* owner = nullptr;      // The environment's own handle.
  Range whole;                // The allocation or block, if `range` is only a part of it.
  bool is_on_host = false;    // The host's threads can touch it too.
};

// Something wrong inside a launch, or something in it that is not modelled.
struct Fault {
  struct Party {
    Origin origin;
    std::string what;              // "writes 4 bytes at offset 128 of shared memory"
    std::optional<Access> access;  // If it reads or writes memory.
    Role role = Role::kActs;
  };

  Cause cause{};
  std::string message;  // Without the cause's remedy.
  std::vector<Party> parties;
  int cuda_error = 0;  // The sticky error with which a GPU stops the kernel; 0 if it goes on.

  Kind kind() const { return kind_of(cause); }
};

class Environment {
 public:
  virtual ~Environment() = default;

  // The window that holds all of `range`; it stays valid until the current slice ends. If there is
  // none the environment reports why and gives an empty one, and the launch stops with error 700.
  virtual Window resolve(Range range, Access access, const Origin& origin) = 0;

  // A plain load. Returns whether every byte has been given a value.
  virtual bool read(const Window& window, Range range, const Origin& origin) = 0;
  // A plain store of bytes that have a value.
  virtual void write(const Window& window, Range range, const Origin& origin) = 0;
  // For all other accesses, and for those whose threads may release or have acquired.
  virtual Outside& outside() = 0;

  // Whether every byte has a value, without counting as an access.
  virtual bool is_defined(const Window& window, Range range) = 0;
  // Says whether the bytes have a value now, again without counting as an access.
  virtual void set_defined(const Window& window, Range range, bool defined) = 0;
  // "offset 512 of the 4 KiB allocation 'weights'", for messages.
  virtual std::string describe(Address address) = 0;

  // Whether faults of this kind are wanted; a check for one that is not may be skipped.
  virtual bool wants(Kind kind) = 0;
  // Whether code may rely on what GPUs do, or only on what NVIDIA documents.
  virtual bool trusts_gpus() = 0;
  // Usually ends the execution and does not return. If it does, the launch goes on, or stops if
  // the fault has a `cuda_error` or is an obstacle.
  virtual void report(const Fault& fault) = 0;

  // An undefined value is about to decide a branch or an address. Called at once, whereas the
  // fault may be held back.
  virtual void on_undefined_steering() {}

  // The texture or surface object that a thread uses. Null if the handle names none.
  virtual const Texture* texture(uint64_t /*handle*/, const Origin& /*origin*/) { return nullptr; }

  // Device-side malloc and free. The address is 0 when the device heap is exhausted.
  virtual Address allocate(uint64_t bytes, const Origin& origin) = 0;
  virtual void release(Address address, const Origin& origin) = 0;

  virtual void print(std::string_view text) = 0;
  // Virtual time at the start of the current slice.
  virtual uint64_t now_nanoseconds() = 0;
};

}  // namespace heddle::sim::ptx
