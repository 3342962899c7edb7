#include "tests/sim/ptx/bench.hpp"

#include <fmt/core.h>

#include <fstream>
#include <iterator>

namespace heddle::sim::ptx {
namespace {

constexpr uint64_t kAlignment = 256;
constexpr int kMostPolls = 5000;

}  // namespace

std::string read_file(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw std::runtime_error("cannot read " + path);
  return {std::istreambuf_iterator<char>(file), {}};
}

std::string read_device_code(const std::string& name) {
  return read_file(DEVICE_CODE "/" + name);
}

Bench::Bench(const std::string& text) : Bench(Module::load_text(std::span(&text, 1))) {}

Bench::Bench(std::unique_ptr<Module> loaded) : module(std::move(loaded)) {
  constexpr uint64_t kLargestVariable = 1 << 24;
  for (const Variable& variable : module->variables()) {
    if (variable.size > kLargestVariable) throw LoadError("a variable is too big for a test");
    config.variable_addresses.push_back(
        reinterpret_cast<Address>(array(std::vector<char>(variable.size))));
  }
  for (size_t index = 0; index < config.variable_addresses.size(); ++index) {
    module->initialize(index, config.variable_addresses,
                       {reinterpret_cast<std::byte*>(config.variable_addresses[index]),
                        module->variables()[index].size});
  }
}

void Bench::define(void* target, const void* source, size_t bytes) {
  if (bytes == 0) return;
  std::memcpy(target, source, bytes);
  const Range range = Range::at(target, bytes);
  write(resolve(range, Access::kWrite, {}), range, {});
}

std::unique_ptr<Launch> Bench::start_with(const char* name, Dim3 grid, Dim3 block,
                                          const std::vector<const void*>& arguments) {
  const Kernel* kernel = module->prepare(name);
  if (kernel == nullptr) throw std::invalid_argument(fmt::format("there is no kernel {}", name));
  config.grid = grid;
  config.block = block;
  config.parameters.assign(kernel->parameter_bytes, {});
  for (size_t index = 0; index < std::min(arguments.size(), kernel->parameters.size()); ++index) {
    const Parameter& parameter = kernel->parameters[index];
    std::memcpy(&config.parameters[parameter.offset], arguments[index], parameter.size);
  }
  return Launch::start(*kernel, config);
}

Slice Bench::finish(Launch& launch) {
  for (int polls = 0;;) {
    Slice slice = launch.run(*this);
    now += slice.nanoseconds;
    if (slice.end == SliceEnd::kPaused) continue;
    if (slice.end != SliceEnd::kPolling || ++polls == kMostPolls) return slice;
  }
}

std::string Bench::findings() const {
  std::string text;
  for (const Fault& fault : faults) {
    text += fmt::format("{}: {}\n", name_of(fault.kind()),
                        make_finding(fault.cause, fault.message).message);
    for (const Fault::Party& party : fault.parties) {
      const Origin& origin = party.origin;
      text += fmt::format("  block {} thread {} line {} {}\n", origin.block, origin.thread,
                          origin.source != nullptr ? origin.source->line : 0, party.what);
    }
  }
  return text;
}

Window Bench::resolve(Range range, Access, const Origin& origin) {
  for (Allocation& allocation : allocations_) {
    if (allocation.range.contains(range.begin) && allocation.range.contains(range)) {
      return {allocation.range, reinterpret_cast<std::byte*>(allocation.range.begin),
              allocation.defined.data()};
    }
  }
  faults.push_back(
      {Cause::kDeviceUnmappedAddress, "there is no such global memory", {{origin, "goes there"}}});
  return {};
}

bool Bench::is_defined(const Window& window, Range range) {
  const char* first = static_cast<char*>(window.owner) + (range.begin - window.range.begin);
  return std::memchr(first, 0, range.size()) == nullptr;
}

bool Bench::read(const Window& window, Range range, const Origin&) {
  return is_defined(window, range);
}

void Bench::set_defined(const Window& window, Range range, bool defined) {
  std::memset(static_cast<char*>(window.owner) + (range.begin - window.range.begin), defined,
              range.size());
}

void Bench::write(const Window& window, Range range, const Origin&) {
  set_defined(window, range, true);
}

Address Bench::allocate(uint64_t bytes, const Origin&) {
  if (bytes > UINT32_MAX) return 0;
  Allocation& allocation = allocations_.emplace_back();
  allocation.storage.resize(bytes + 2 * kAlignment);
  allocation.defined.resize(bytes);
  const Address begin = round_up(reinterpret_cast<Address>(allocation.storage.data()), kAlignment);
  allocation.range = Range::sized(begin, bytes);
  return begin;
}

void Bench::release(Address address, const Origin&) {
  for (Allocation& allocation : allocations_) {
    if (allocation.range.begin == address) allocation.range = {};
  }
}

}  // namespace heddle::sim::ptx
