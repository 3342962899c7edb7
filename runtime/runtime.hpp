// All that a user of the tensor runtime needs. See docs/runtime.md.
#pragma once

#include "runtime/array/array.hpp"
#include "runtime/array/autograd.hpp"
#include "runtime/array/runtime.hpp"
#include "runtime/base/error.hpp"
#include "runtime/graph/foreach.hpp"
#include "runtime/graph/layers.hpp"
#include "runtime/graph/symbol_block.hpp"
#include "runtime/operators/custom.hpp"
#include "runtime/operators/functions.hpp"
