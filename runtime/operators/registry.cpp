#include "runtime/operators/registry.hpp"

#include <algorithm>

#include "runtime/base/error.hpp"

namespace heddle::runtime {
namespace {

constexpr std::array kFamilies = {
    elementwise_operators, view_operators,          indexing_operators,
    reduction_operators,   product_operators,       convolution_operators,
    pooling_operators,     normalization_operators, topk_operators,
};

bool lists(std::string_view names, std::string_view name) {
  while (!names.empty()) {
    const size_t space = std::min(names.find(' '), names.size());
    if (names.substr(0, space) == name) return true;
    names.remove_prefix(std::min(space + 1, names.size()));
  }
  return false;
}

}  // namespace

OperatorPtr make_operator(std::string_view name, const Attributes& attributes) {
  for (const auto family : kFamilies) {
    for (const OperatorRow& row : family()) {
      if (!lists(row.names, name)) continue;
      try {
        return row.make(attributes);
      } catch (const InvalidArgument& error) {
        reject(name, ": ", error.what());
      }
    }
  }
  reject("there is no operator \"", name.substr(0, 80), "\"");
}

}  // namespace heddle::runtime
