// How many threads this process can keep busy.
#pragma once

#include <string>

namespace clustermetrics {

inline constexpr unsigned kMaxThreads = 256;

// Those on which it may run.
unsigned usable_cores();

// OMP_NUM_THREADS if it is set, else the cores that this process may use, within its CPU quota.
unsigned default_thread_count();

// The tightest quota of this process's control groups in cores, rounded up, or kMaxThreads.
// Tests pass a `root` other than "".
unsigned cpu_quota(const std::string& root);

}  // namespace clustermetrics
