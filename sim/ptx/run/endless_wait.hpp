// Proves that threads which wait on an mbarrier have no time-out, although they read the clock.
//
// cuda::barrier::wait reads the clock only to choose how long it sleeps. So the code ahead of each
// thread is followed with the values in its registers, and both ways wherever the clock or a count
// decides. The wait is endless if no way leads to more than arithmetic, sleeps and further tests.
#pragma once

namespace heddle::sim::ptx {

struct Cluster;

// Whether no thread can ever change anything again. False if that cannot be shown.
bool waits_for_ever(Cluster& cluster);

}  // namespace heddle::sim::ptx
