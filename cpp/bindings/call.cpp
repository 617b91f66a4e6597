#include "call.hpp"

namespace clustermetrics::bindings {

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
