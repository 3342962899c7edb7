#include "runtime/operators/registry.hpp"

#include <algorithm>

#include "runtime/base/error.hpp"

namespace heddle::runtime {
namespace {

bool lists(std::string_view names, std::string_view name) {
  while (!names.empty()) {
    const size_t space = std::min(names.find(' '), names.size());
    if (names.substr(0, space) == name) return true;
    names.remove_prefix(std::min(space + 1, names.size()));
  }
  return false;
}

void refuse_unread(const OperatorRow& row, const Attributes& attributes) {
  for (const auto& [name, value] : attributes.all()) {
    if (lists(row.attributes, name)) continue;
    reject("has no attribute \"", name, "\"; it takes ",
           row.attributes.empty() ? "none" : text("these: ", row.attributes));
  }
}

}  // namespace

OperatorPtr make_operator(std::string_view name, const Attributes& attributes, Unread unread) {
  for (const auto family : kOperatorFamilies) {
    for (const OperatorRow& row : family()) {
      if (!lists(row.names, name)) continue;
      try {
        if (unread == Unread::kRefuse) refuse_unread(row, attributes);
        return row.make(attributes);
      } catch (const InvalidArgument& error) {
        reject(name, ": ", error.what());
      }
    }
  }
  reject("there is no operator \"", name.substr(0, 80), "\"");
}

}  // namespace heddle::runtime
