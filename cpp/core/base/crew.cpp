#include "base/crew.hpp"

#include <exception>

#if defined(__linux__)
#include <sys/mman.h>
#include <sys/resource.h>
#endif

namespace clustermetrics {
namespace {

// About the serial step between two loops, and twice the time that a wake-up takes.
constexpr std::chrono::microseconds kWatch{100};

template <class Condition>
void watch_for(const Condition& condition, bool has_core) {
    if (!has_core) return;
    const auto end = std::chrono::steady_clock::now() + kWatch;
    while (!condition() && std::chrono::steady_clock::now() < end) std::this_thread::yield();
}

enum class Room { unlimited, enough, lacking };

// For one more thread's stack, and for what it allocates as it starts.
Room room_for_a_thread() {
#if defined(__linux__)
    rlimit space, data, stack;
    if (getrlimit(RLIMIT_AS, &space) != 0 || getrlimit(RLIMIT_DATA, &data) != 0 ||
        getrlimit(RLIMIT_STACK, &stack) != 0 ||
        std::min(space.rlim_cur, data.rlim_cur) == RLIM_INFINITY) {
        return Room::unlimited;
    }
    constexpr std::size_t kSpare = std::size_t{16} << 20;
    const std::size_t bytes = kSpare + (stack.rlim_cur == RLIM_INFINITY ? kSpare : stack.rlim_cur);
    void* probe = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (probe == MAP_FAILED) return Room::lacking;
    munmap(probe, bytes);
    return Room::enough;
#else
    return Room::unlimited;
#endif
}

}  // namespace

Crew::~Crew() {
    {
        const std::lock_guard lock(mutex_);
        dismissed_ = true;
        ++round_;
    }
    opened_.notify_all();
    for (std::thread& thread : threads_) thread.join();
}

void Crew::hire(unsigned helpers) {
    if (threads_.size() >= helpers) return;
    threads_.reserve(helpers);
    try {
        for (Room room;
             threads_.size() < helpers && (room = room_for_a_thread()) != Room::lacking;) {
            threads_.emplace_back(&Crew::help, this, static_cast<unsigned>(threads_.size()) + 1);
            // Under a limit, nothing may use up the room before the new thread has its share.
            while (room == Room::enough && started_ < threads_.size()) std::this_thread::yield();
        }
    } catch (const std::exception&) {
        // The system has no more threads to give. Those that started take all the tasks.
    }
}

void Crew::open(unsigned helpers, const std::function<void(unsigned)>& job) {
    hire(helpers);
    {
        const std::lock_guard lock(mutex_);
        job_ = &job;
        wanted_ = helpers;
        ++round_;
    }
    opened_.notify_all();
}

bool Crew::close(std::chrono::milliseconds patience) {
    std::unique_lock lock(mutex_);
    wanted_ = 0;
    lock.unlock();
    const auto is_idle = [&] { return busy_ == 0; };
    watch_for(is_idle, threads_.size() < cores_);
    lock.lock();
    return finished_.wait_for(lock, patience, is_idle);
}

void Crew::help(unsigned number) {
    // glibc allocates a thread's exception state on first use, and aborts if it cannot.
    // Use it now, not when memory has just run out.
    [[maybe_unused]] const volatile int touch = std::uncaught_exceptions();
    ++started_;
    for (unsigned seen = 0;;) {
        const auto has_news = [&] { return round_ != seen; };
        watch_for(has_news, number < cores_);
        std::unique_lock lock(mutex_);
        opened_.wait(lock, has_news);
        seen = round_;
        if (dismissed_) return;
        if (number > wanted_) continue;
        ++busy_;
        const auto& job = *job_;
        lock.unlock();
        job(number);
        lock.lock();
        if (--busy_ == 0) finished_.notify_one();
    }
}

}  // namespace clustermetrics
