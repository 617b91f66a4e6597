#include "base/runtime.hpp"

#include <condition_variable>
#include <cstdlib>
#include <exception>
#include <mutex>
#include <utility>
#include <vector>

#include "base/buffer.hpp"

#if defined(__linux__)
#include <sched.h>
#endif

namespace clustermetrics {
namespace {

// A poll may wait for a lock that another thread holds, so polls are kept rare.
constexpr std::chrono::milliseconds kPollInterval{40};

// So few workers can afford to round their blocks up to huge pages.
constexpr unsigned kFewWorkers = 2;

// Unwinds the other workers after the first failure.
struct Cancelled {};

}  // namespace

unsigned default_thread_count() {
    if (const char* setting = std::getenv("OMP_NUM_THREADS")) {
        const long threads = std::strtol(setting, nullptr, 10);
        if (threads > 0) return static_cast<unsigned>(std::min<long>(threads, kMaxThreads));
    }
#if defined(__linux__)
    cpu_set_t cores;
    if (sched_getaffinity(0, sizeof cores, &cores) == 0) {
        return static_cast<unsigned>(CPU_COUNT(&cores));
    }
#endif
    return std::thread::hardware_concurrency();
}

void Runtime::check() {
    if (cancelled_.load(std::memory_order_relaxed)) throw Cancelled{};
    if (!poll_ || std::this_thread::get_id() != owner_) return;
    const auto now = std::chrono::steady_clock::now();
    if (now < next_poll_) return;
    const bool first = next_poll_ == decltype(next_poll_){};
    next_poll_ = now + kPollInterval;
    if (!first) poll_();
}

void Runtime::run(unsigned workers, const std::function<void(unsigned)>& body) {
    if (workers <= 1) return body(0);

    std::mutex mutex;
    std::condition_variable finished;
    std::size_t finished_helpers = 0;
    std::exception_ptr failure;
    const auto guarded = [&](const auto& action) {
        const bool spared = std::exchange(spares_memory, workers > kFewWorkers);
        try {
            action();
        } catch (...) {
            const std::lock_guard lock(mutex);
            if (!failure) failure = std::current_exception();
            cancelled_ = true;
        }
        spares_memory = spared;
    };
    const auto help = [&](unsigned worker) {
        // glibc allocates a thread's exception state on first use, and aborts if it cannot.
        // Use it now, not when memory has just run out.
        [[maybe_unused]] const volatile int touch = std::uncaught_exceptions();
        guarded([&] { body(worker); });
        const std::lock_guard lock(mutex);
        ++finished_helpers;
        finished.notify_one();
    };

    std::vector<std::thread> helpers;
    helpers.reserve(workers - 1);
    try {
        for (unsigned worker = 1; worker < workers; ++worker) helpers.emplace_back(help, worker);
    } catch (const std::exception&) {
        // The system has no more threads to give. Those that started take all the tasks.
    }
    guarded([&] { body(0); });

    const auto all_finished = [&] {
        std::unique_lock lock(mutex);
        return finished.wait_for(lock, kPollInterval,
                                 [&] { return finished_helpers == helpers.size(); });
    };
    while (!all_finished()) guarded([&] { check(); });
    for (std::thread& helper : helpers) helper.join();

    cancelled_ = false;
    if (failure) std::rethrow_exception(failure);
}

}  // namespace clustermetrics
