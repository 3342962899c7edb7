// All that a user of the tensor runtime needs, but for files. docs/runtime.md says which of the
// names that it brings in are public.
#pragma once

#include "runtime/array/array.hpp"
#include "runtime/array/runtime.hpp"
#include "runtime/base/error.hpp"
#include "runtime/graph/autograd.hpp"
#include "runtime/graph/foreach.hpp"
#include "runtime/graph/layers.hpp"
#include "runtime/graph/symbol_block.hpp"
#include "runtime/operators/custom.hpp"
#include "runtime/operators/functions.hpp"
