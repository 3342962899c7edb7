// What a program can ask about a device: its attributes, its limits and its identity.
#pragma once

#include <driver_types.h>

#include <array>
#include <string>

namespace heddle::sim::device {

struct Device;

// These fail the call for an attribute or a limit that CUDA does not have.
int attribute_of(const Device& device, cudaDeviceAttr attribute);
size_t limit_of(const Device& device, cudaLimit limit);
void set_limit(Device& device, cudaLimit limit, size_t value);

std::array<char, 16> uuid_of(const Device& device);
// "0000:01:00.0"
std::string bus_id_of(const Device& device);
// Fails the call if no device has it.
Device& device_with_bus_id(const char* text);

}  // namespace heddle::sim::device
