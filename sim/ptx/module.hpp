// The device code of one fat binary: its PTX, parsed, linked and ready to launch.
//
// A module outlives executions while the rest of the simulator's memory is rolled back between
// them. So only `load` and `prepare` may allocate for it or change it (their callers route those
// allocations to persistent memory), and it never points at anything else that was allocated.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "sim/base/access.hpp"
#include "sim/ptx/environment.hpp"
#include "sim/ptx/load/launch_rules.hpp"

namespace heddle::sim::ptx {

// The module cannot be used: it has no PTX, or damaged PTX. The message gives cause and remedy.
class LoadError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// A variable in global or constant memory. The device allocates it.
struct Variable {
  std::string name;
  uint64_t size = 0;
  uint32_t alignment = 1;
  bool constant = false;
  bool managed = false;
};

struct Parameter {
  uint32_t offset = 0;
  uint32_t size = 0;
};

// What a kernel needs of the GPU, beside shared memory.
struct Resources {
  uint32_t registers = 0;             // For each thread.
  uint32_t stack_bytes = 0;           // For each thread, unless it recurses.
  std::vector<uint32_t> frame_bytes;  // What a call of each of its functions takes, by index.
  bool prints = false;                // It has a printf or an assert.
  bool allocates = false;             // It has a malloc or a free.
};

struct Code;

struct Kernel {
  std::string name;  // Mangled.
  std::vector<Parameter> parameters;
  uint32_t parameter_bytes = 0;
  uint32_t static_shared_bytes = 0;
  Resources resources;
  LaunchRules rules;
  int architecture = 0;          // 80 for `.target sm_80`.
  int machine_architecture = 0;  // As in DeviceCode.
  // Its threads can tell in which order they ran without racing, as through an atomic.
  bool sees_order = false;
  const Code* code = nullptr;
};

// Something in a kernel, or in a function that it may call, that is refused when it is reached.
struct Unmodelled {
  std::string kernel;       // Mangled.
  std::string instruction;  // With its modifiers.
  std::string reason;       // Empty if the instruction itself is the reason.
};

struct Modelled {
  std::string_view group;  // "Integer arithmetic"
  std::string_view name;   // An opcode, a special register or a function of the device's library.
};

// All that the executor models, group by group.
std::vector<Modelled> modelled();

// What a module is made of. load/image_choice.hpp picks it from a fat binary.
struct DeviceCode {
  std::vector<std::string> texts;  // The PTX of each object file.
  std::string machine_code;        // A cubin that was compiled from them; may be empty.
  int machine_architecture = 0;    // Its architecture, if the GPU would run it. Otherwise 0.

  auto operator<=>(const DeviceCode&) const = default;  // NOLINT(modernize-use-nullptr)
};

class Module {
 public:
  static std::unique_ptr<Module> load(DeviceCode code);
  // Links several PTX texts, as -rdc does.
  static std::unique_ptr<Module> load_text(std::span<const std::string> texts);

  virtual ~Module() = default;

  virtual std::span<const Variable> variables() const = 0;

  // Writes a variable's initial value over zeroed `storage`. It may hold the addresses of others.
  virtual void initialize(size_t variable, std::span<const Address> variable_addresses,
                          std::span<std::byte> storage) const = 0;

  // Decodes a kernel and what it calls, the first time. Null if there is none of that name. An
  // instruction that is not modelled is refused when it is reached, not here.
  virtual const Kernel* prepare(std::string_view name) = 0;

  // Decodes every kernel, keeps nothing, and lists each refusal once a kernel.
  virtual std::vector<Unmodelled> unmodelled() const = 0;
};

}  // namespace heddle::sim::ptx
