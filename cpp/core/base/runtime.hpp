// Threads and cancellation for one call.
//
// No thread outlives a call, so concurrent calls share none and a forked child misses none.
#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <functional>
#include <memory>
#include <thread>
#include <vector>

#include "base/cores.hpp"
#include "base/crew.hpp"
#include "base/types.hpp"

namespace clustermetrics {

class Runtime {
public:
    // Items in one task of a cheap loop: some tens of microseconds of work.
    static constexpr std::size_t kTaskSize = std::size_t{1} << 15;
    // Items of a cheap loop that repay the start of a thread.
    static constexpr std::size_t kItemsPerThread = std::size_t{1} << 17;

    // `poll` runs now and then on the constructing thread, and cancels the call by throwing.
    // `eager` starts every thread however small the job, which lets tests be small.
    Runtime(unsigned threads, std::function<void()> poll, bool eager = false)
        : threads_(std::clamp(threads, 1u, kMaxThreads)), eager_(eager), poll_(std::move(poll)) {}

    unsigned workers_for(std::size_t items, std::size_t per_thread = kItemsPerThread) const {
        if (eager_) return threads_;
        return static_cast<unsigned>(std::clamp<std::size_t>(items / per_thread, 1, threads_));
    }

    std::size_t task_size() const { return eager_ ? 61 : kTaskSize; }

    // Throws if the call is cancelled. Any thread may call it.
    void check();

    // Calls body(worker) on up to `workers` threads, this one among them as worker 0.
    // Worker 0 must be able to do all the work. Rethrows the first exception.
    void run(unsigned workers, const std::function<void(unsigned)>& body);

    // Calls body(task, worker) once for each task.
    template <class Body>
    void for_tasks(std::size_t tasks, unsigned workers, const Body& body) {
        if (tasks == 1) return body(std::size_t{0}, 0u);
        std::atomic<std::size_t> next{0};
        run(static_cast<unsigned>(std::min<std::size_t>(workers, tasks)), [&](unsigned worker) {
            for (std::size_t task = next++; task < tasks; task = next++) {
                check();
                body(task, worker);
            }
        });
    }

    // As `for_tasks`, where neighbouring tasks touch neighbouring memory. Each worker begins with a
    // share of its own, since two that meet in a fresh huge page would both have it cleared.
    template <class Body>
    void for_adjacent_tasks(std::size_t tasks, unsigned workers, const Body& body) {
        if (workers <= 1 || tasks <= workers) return for_tasks(tasks, workers, body);
        const auto first_of = [=](std::size_t share) { return tasks * share / workers; };
        std::vector<std::atomic<std::size_t>> taken(workers);
        run(workers, [&](unsigned worker) {
            for (unsigned turn = 0; turn < workers; ++turn) {
                const unsigned share = (worker + turn) % workers;
                const std::size_t first = first_of(share), size = first_of(share + 1) - first;
                for (std::size_t i = taken[share]++; i < size; i = taken[share]++) {
                    check();
                    body(first + i, worker);
                }
            }
        });
    }

    // Calls body(begin, end, worker) on ranges that cover [0, items).
    template <class Body>
    void for_ranges(std::size_t items, unsigned workers, const Body& body) {
        const std::size_t step = task_size();
        for_adjacent_tasks(ceil_div(items, step), workers, [&](std::size_t task, unsigned worker) {
            body(task * step, std::min(items, (task + 1) * step), worker);
        });
    }

    // Calls body(item) for each item in order, on this thread.
    template <class Body>
    void in_order(std::size_t items, const Body& body) {
        for (std::size_t begin = 0; begin < items; begin += kTaskSize) {
            if (begin != 0) check();
            const std::size_t end = std::min(items, begin + kTaskSize);
            for (std::size_t item = begin; item < end; ++item) body(item);
        }
    }

    // Like `assign`, which on gigabytes of fresh pages would be too long without a check.
    template <class Vector>
    void assign_zeros(Vector& vector, std::size_t size) {
        vector.resize(size);
        constexpr std::size_t kStep = 16 * kTaskSize;
        for (std::size_t begin = 0; begin < size; begin += kStep) {
            if (begin != 0) check();
            std::fill_n(vector.data() + begin, std::min(kStep, size - begin),
                        typename Vector::value_type{});
        }
    }

private:
    unsigned threads_;
    bool eager_;
    std::function<void()> poll_;
    std::thread::id owner_ = std::this_thread::get_id();
    std::chrono::steady_clock::time_point next_poll_{};
    std::atomic<bool> cancelled_{false};
    std::unique_ptr<Crew> crew_;
};

// Adds up the work of an irregular loop, and checks for cancellation as it grows.
class WorkMeter {
public:
    explicit WorkMeter(Runtime& runtime) : runtime_(runtime) {}

    void add(std::uint64_t work) {
        total_ += work;
        if (total_ < next_check_) return;
        next_check_ = total_ + Runtime::kTaskSize;
        runtime_.check();
    }
    std::uint64_t total() const { return total_; }

private:
    Runtime& runtime_;
    std::uint64_t total_ = 0;
    std::uint64_t next_check_ = Runtime::kTaskSize;
};

}  // namespace clustermetrics
