// The helper threads of one call. They start when first needed, and end with the call.
//
// A call has many short parallel loops, and waking a sleeping thread takes as long as some of them.
// So an idle helper first watches for the next loop, and no loop waits for a helper that is late.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

#include "base/cores.hpp"

namespace clustermetrics {

class Crew {
public:
    Crew() = default;
    Crew(const Crew&) = delete;
    ~Crew();

    // Lets up to `helpers` threads call job(number), with numbers from 1. The job must not throw.
    void open(unsigned helpers, const std::function<void(unsigned)>& job);

    // Lets no more helpers begin. Returns whether those that did have finished within `patience`.
    bool close(std::chrono::milliseconds patience);

private:
    void hire(unsigned helpers);
    void help(unsigned number);

    std::mutex mutex_;
    std::condition_variable opened_, finished_;
    std::vector<std::thread> threads_;
    const std::function<void(unsigned)>* job_ = nullptr;
    unsigned wanted_ = 0;                    // by the open job
    const unsigned cores_ = usable_cores();  // threads beyond these would watch at others' cost
    bool dismissed_ = false;
    std::atomic<unsigned> round_{0}, busy_{0}, started_{0};
};

}  // namespace clustermetrics
