// Ready-made blocks. Their parameters take their shapes from the first input.
#pragma once

#include "runtime/graph/block.hpp"
#include "runtime/operators/attributes.hpp"

namespace heddle::runtime {

// Any operator, with its inputs after the first as parameters of these names.
BlockPtr layer(std::string_view op, const Attributes& attributes,
               const std::vector<std::string>& parameters = {});

BlockPtr dense(int64_t units);
BlockPtr convolution(int64_t filters, int64_t kernel, int64_t stride = 1, int64_t padding = 0);
BlockPtr batch_norm();
BlockPtr activation(const std::string& kind);  // relu, sigmoid, tanh or softrelu
BlockPtr pooling(const std::string& kind, int64_t window, int64_t stride);  // max, avg or sum
BlockPtr global_pooling(const std::string& kind);

// Each block gets the outputs of the one before.
BlockPtr sequential(const std::vector<BlockPtr>& blocks);

// A block from code. `children` are the blocks that the code calls.
BlockPtr function_block(std::function<Arrays(const Arrays&)> code,
                        const std::vector<BlockPtr>& children = {});

}  // namespace heddle::runtime
