#include "call.hpp"

namespace clustermetrics::bindings {

namespace {

// Smaller jobs gain less from a second thread than it costs to ask for the limit.
constexpr std::size_t kSmallestShared = std::size_t{1} << 16;

py::handle thread_limit;  // a function, which is never released

}  // namespace

unsigned threads_for(std::size_t size) {
    const unsigned threads = size < kSmallestShared ? 1 : default_thread_count();
    return threads > 1 && thread_limit ? std::min(threads, thread_limit().cast<unsigned>())
                                       : threads;
}

void bind_threads(py::module_& module) {
    module.attr("MAX_THREADS") = kMaxThreads;
    module.def("set_thread_limit", [](py::function limit) { thread_limit = limit.release(); });
    module.def("default_threads", [] { return threads_for(kSmallestShared); });
    module.def("cpu_quota", &cpu_quota);
}

void ReleasedGil::acquire() noexcept {
    // Before 3.14, Python ends a daemon thread that wants the GIL at shutdown by unwinding its
    // stack, which would abort the process here. Park the thread instead, as 3.14 does.
    struct ParkIfUnwound {
        bool acquired = false;
        ~ParkIfUnwound() {
            while (!acquired) std::this_thread::sleep_for(std::chrono::hours(1));
        }
    };
    try {
        ParkIfUnwound guard;
        PyEval_RestoreThread(state_);
        guard.acquired = true;
    } catch (...) {
        // Not reached. The handler makes the compiler run the guard before it terminates.
    }
}

}  // namespace clustermetrics::bindings
