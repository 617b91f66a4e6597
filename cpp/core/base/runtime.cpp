#include "base/runtime.hpp"

#include <exception>

namespace clustermetrics {
namespace {

// A poll may wait for a lock that another thread holds, so polls are kept rare.
constexpr std::chrono::milliseconds kPollInterval{40};

// Unwinds the other workers after the first failure.
struct Cancelled {};

}  // namespace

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
    std::exception_ptr failure;
    const auto guarded = [&](const auto& action) {
        try {
            action();
        } catch (...) {
            const std::lock_guard lock(mutex);
            if (!failure) failure = std::current_exception();
            cancelled_ = true;
        }
    };
    const std::function<void(unsigned)> job = [&](unsigned worker) {
        guarded([&] { body(worker); });
    };
    if (!crew_) crew_ = std::make_unique<Crew>();
    crew_->open(workers - 1, job);
    job(0);
    while (!crew_->close(kPollInterval)) guarded([&] { check(); });

    cancelled_ = false;
    if (failure) std::rethrow_exception(failure);
}

}  // namespace clustermetrics
