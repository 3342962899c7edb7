// BEGIN old names
#pragma once

#include "sim/host/checks/races.hpp"
// END old names
