#include "base/cores.hpp"

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <thread>

#if defined(__linux__)
#include <sched.h>
#endif

namespace clustermetrics {
namespace {

// Empty if there is no such file.
std::string text_of(const std::string& path) {
    char text[4096];
    std::FILE* file = std::fopen(path.c_str(), "r");
    if (file == nullptr) return {};
    const std::size_t size = std::fread(text, 1, sizeof text, file);
    std::fclose(file);
    return {text, size};
}

// From "quota period", in which "max" or -1 stands for no quota.
unsigned cores_in(const std::string& text) {
    char* rest = nullptr;
    const long long quota = std::strtoll(text.c_str(), &rest, 10);
    const long long period = std::strtoll(rest, nullptr, 10);
    if (quota <= 0 || period <= 0) return kMaxThreads;
    return static_cast<unsigned>(std::min<long long>((quota - 1) / period + 1, kMaxThreads));
}

// The path that follows one of the markers in /proc/self/cgroup.
std::string own_group(const std::string& groups, std::initializer_list<std::string> markers) {
    for (const std::string& marker : markers) {
        const std::size_t found = groups.find(marker);
        if (found == std::string::npos) continue;
        const std::size_t begin = found + marker.size();
        return groups.substr(begin, groups.find('\n', begin) - begin);
    }
    return {};
}

// The lowest quota from a group up to the root, which is all that a container may see.
template <class Read>
unsigned tightest(std::string group, const Read& read) {
    unsigned cores = cores_in(read(std::string()));
    for (; group.size() > 1 && group[0] == '/'; group.erase(group.rfind('/'))) {
        cores = std::min(cores, cores_in(read(group)));
    }
    return cores;
}

}  // namespace

unsigned usable_cores() {
#if defined(__linux__)
    cpu_set_t cores;
    if (sched_getaffinity(0, sizeof cores, &cores) == 0) {
        return static_cast<unsigned>(CPU_COUNT(&cores));
    }
#endif
    return std::thread::hardware_concurrency();
}

unsigned cpu_quota(const std::string& root) {
    const std::string groups = std::string("\n").append(text_of(root + "/proc/self/cgroup"));
    const std::string mount = root + "/sys/fs/cgroup";
    const auto version_2 = [&](const std::string& group) {
        return text_of(mount + group + "/cpu.max");
    };
    const auto version_1 = [&](const std::string& group) {
        const std::string files = mount + "/cpu" + group + "/cpu.cfs_";
        return text_of(files + "quota_us") + " " + text_of(files + "period_us");
    };
    return std::min(
        tightest(own_group(groups, {"\n0::"}), version_2),
        tightest(own_group(groups, {":cpu,cpuacct:", ":cpuacct,cpu:", ":cpu:"}), version_1));
}

unsigned default_thread_count() {
    if (const char* setting = std::getenv("OMP_NUM_THREADS")) {
        const long threads = std::strtol(setting, nullptr, 10);
        if (threads > 0) return static_cast<unsigned>(std::min<long>(threads, kMaxThreads));
    }
    // Read once, but not by a guarded static, whose lock a fork could leave held.
    constinit static std::atomic<unsigned> quota{0};
    if (quota == 0) quota = cpu_quota("");
    return std::min(usable_cores(), quota.load());
}

}  // namespace clustermetrics
