// The backend API's descriptors: making them, and setting and getting their attributes.
#include <cstring>

#include "sim/abi/cudnn/backend.hpp"

namespace heddle::sim::cudnn {
namespace {

// The program's element `index`, in the form that a descriptor keeps.
int64_t read_element(cudnnBackendAttributeType_t type, const void* array, int64_t index) {
  switch (type) {
    case CUDNN_TYPE_BOOLEAN:
      return static_cast<const uint8_t*>(array)[index];
    case CUDNN_TYPE_FLOAT:
      return std::bit_cast<int64_t>(double{static_cast<const float*>(array)[index]});
    case CUDNN_TYPE_HANDLE:
    case CUDNN_TYPE_INT64:
    case CUDNN_TYPE_DOUBLE:
    case CUDNN_TYPE_VOID_PTR:
      return static_cast<const int64_t*>(array)[index];
    default:
      return static_cast<const int32_t*>(array)[index];
  }
}

void write_element(cudnnBackendAttributeType_t type, void* array, int64_t index, int64_t value) {
  switch (type) {
    case CUDNN_TYPE_BOOLEAN:
      static_cast<bool*>(array)[index] = value != 0;
      return;
    case CUDNN_TYPE_FLOAT:
      static_cast<float*>(array)[index] = static_cast<float>(std::bit_cast<double>(value));
      return;
    case CUDNN_TYPE_HANDLE:
    case CUDNN_TYPE_INT64:
    case CUDNN_TYPE_DOUBLE:
    case CUDNN_TYPE_VOID_PTR:
      static_cast<int64_t*>(array)[index] = value;
      return;
    default:
      static_cast<int32_t*>(array)[index] = static_cast<int32_t>(value);
  }
}

const AttributeRule& checked_rule(const BackendDescriptor& self, AttributeName name,
                                  cudnnBackendAttributeType_t type) {
  const AttributeRule& rule = rule_for(self.type, name);
  require(type == rule.type || (type == CUDNN_TYPE_FLOAT && rule.type == CUDNN_TYPE_DOUBLE),
          "the attribute has another type", kWrongAttributeType);
  return rule;
}

void set_attribute(BackendDescriptor& self, AttributeName name, cudnnBackendAttributeType_t type,
                   int64_t count, const void* array) {
  require(!self.finalized, "the descriptor is already finalised");
  const AttributeRule& rule = checked_rule(self, name, type);
  require(!rule.is_computed, "the attribute cannot be set");
  // An engine without knobs is given an empty list of choices.
  if (count == 0 && name == CUDNN_ATTR_ENGINECFG_KNOB_CHOICES) return;
  require(array != nullptr && (count == 1 || (rule.is_list && count > 1)),
          "the values are null, or there are too many or too few");
  if (type != CUDNN_TYPE_BACKEND_DESCRIPTOR) {
    if (type == CUDNN_TYPE_HANDLE) {
      auto* const handle = *static_cast<const cudnnHandle_t*>(array);
      require(handle != nullptr, "the handle is null", kNullPointer);
      kHandles.get(handle);
    }
    std::vector<int64_t>& values = self.values[name];
    values.resize(count);
    for (int64_t index = 0; index < count; ++index)
      values[index] = read_element(type, array, index);
    return;
  }
  std::vector<BackendDescriptor::Child> children;
  for (void* handle : std::span(static_cast<const cudnnBackendDescriptor_t*>(array), count)) {
    children.push_back(std::make_shared<BackendDescriptor>(kBackendDescriptors.get(handle)));
    require(!rule.is_list || children.back()->finalized, "a descriptor is not finalised",
            kNotFinalized);
  }
  self.children[name] = std::move(children);
}

// Returns how many elements were written, or how many there are if there is no room for any.
int64_t get_attribute(const BackendDescriptor& self, AttributeName name,
                      cudnnBackendAttributeType_t type, int64_t room, void* array) {
  require(self.finalized, "the descriptor is not finalised", kNotInitialized);
  const AttributeRule& rule = checked_rule(self, name, type);
  const auto children = self.children.find(name);
  const int64_t count = children != self.children.end() ? std::ssize(children->second)
                        : rule.is_list || type == CUDNN_TYPE_BACKEND_DESCRIPTOR
                            ? std::ssize(self.numbers(name))
                            : 1;
  if (array == nullptr || room <= 0) return count;
  for (int64_t index = 0; index < std::min(count, room); ++index) {
    if (type != CUDNN_TYPE_BACKEND_DESCRIPTOR) {
      write_element(type, array, index,
                    rule.is_list ? self.numbers(name)[index] : self.number(name));
      continue;
    }
    // It fills in descriptors that the program has made.
    BackendDescriptor& target =
        kBackendDescriptors.get(static_cast<cudnnBackendDescriptor_t*>(array)[index]);
    require(target.type == children->second[index]->type, "a descriptor has the wrong type");
    target = *children->second[index];
  }
  return std::min(count, room);
}

}  // namespace

const BackendDescriptor& BackendDescriptor::child(AttributeName name) const {
  const auto found = children.find(name);
  require(found != children.end(), "a descriptor that it needs was not set");
  require(found->second.front()->finalized, "a descriptor that it needs is not finalised");
  return *found->second.front();
}

}  // namespace heddle::sim::cudnn

HEDDLE_EXPORT cudnnStatus_t cudnnBackendCreateDescriptor(cudnnBackendDescriptorType_t type,
                                                         cudnnBackendDescriptor_t* result) {
  return call("cudnnBackendCreateDescriptor", [&] {
    cudnnBackendDescriptor_t& place = required(result);
    check_descriptor_type(type);
    place = kBackendDescriptors.create();
    kBackendDescriptors.get(place).type = type;
  });
}

HEDDLE_EXPORT cudnnStatus_t cudnnBackendDestroyDescriptor(cudnnBackendDescriptor_t self) {
  return call("cudnnBackendDestroyDescriptor", [&] {
    require(self != nullptr, "the descriptor is null", kNullPointer);
    kBackendDescriptors.destroy(self) = {};
  });
}

HEDDLE_EXPORT cudnnStatus_t cudnnBackendSetAttribute(cudnnBackendDescriptor_t self,
                                                     cudnnBackendAttributeName_t name,
                                                     cudnnBackendAttributeType_t type,
                                                     int64_t count, const void* array) {
  return call("cudnnBackendSetAttribute", [&] {
    require(self != nullptr, "the descriptor is null", kNullPointer);
    set_attribute(kBackendDescriptors.get(self), name, type, count, array);
  });
}

HEDDLE_EXPORT cudnnStatus_t cudnnBackendGetAttribute(cudnnBackendDescriptor_t self,
                                                     cudnnBackendAttributeName_t name,
                                                     cudnnBackendAttributeType_t type, int64_t room,
                                                     int64_t* count, void* array) {
  return call("cudnnBackendGetAttribute", [&] {
    const int64_t elements = get_attribute(kBackendDescriptors.get(self), name, type, room, array);
    if (count != nullptr) *count = elements;
  });
}
