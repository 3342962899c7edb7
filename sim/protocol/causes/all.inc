#ifndef HEDDLE_KIND
#define HEDDLE_KIND(enumerator, name, is_obstacle, remedy)
#endif
#ifndef HEDDLE_CAUSE
#define HEDDLE_CAUSE(enumerator, kind, name, remedy)
#endif
#include "sim/protocol/causes/kinds.inc"
#include "sim/protocol/causes/search.inc"
#include "sim/protocol/causes/host.inc"
#include "sim/protocol/causes/device.inc"
#include "sim/protocol/causes/libraries.inc"
#include "sim/protocol/causes/kernel.inc"
#include "sim/protocol/causes/order.inc"
#include "sim/protocol/causes/command.inc"
#include "sim/protocol/causes/client.inc"
#include "sim/protocol/causes/untyped.inc"
#undef HEDDLE_KIND
#undef HEDDLE_CAUSE
