// Runs a job of the core without the GIL, and lets Ctrl-C stop it.
#pragma once

#include <optional>

#include "bindings.hpp"

namespace clustermetrics::bindings {

class ReleasedGil {
public:
    ReleasedGil() : state_(PyEval_SaveThread()) {}
    ReleasedGil(const ReleasedGil&) = delete;
    ~ReleasedGil() { acquire(); }

    // Runs the signal handlers and then `also`, and throws what they raise.
    void check_signals(const std::function<void()>& also) {
        acquire();
        std::optional<py::error_already_set> raised;
        if (PyErr_CheckSignals() != 0) raised.emplace();
        try {
            if (also && !raised) also();
        } catch (const py::error_already_set& error) {
            raised = error;
        }
        state_ = PyEval_SaveThread();
        if (raised) throw *raised;
    }

private:
    void acquire() noexcept;

    PyThreadState* state_;
};

// For a loop that holds the GIL.
inline void check_signals_at(std::size_t position) {
    if (position % Runtime::kTaskSize == 0 && PyErr_CheckSignals() != 0) {
        throw py::error_already_set();
    }
}

// Smaller jobs keep the GIL: taking it back from a busy thread would cost more than they do.
inline constexpr std::size_t kSmallJob = 4096;

// The default, within any limit that Python has set.
unsigned threads_for(std::size_t size);

// Returns job(runtime). `size` counts its points or cells. `threads` is 0 for the default; tests
// pass a negative number to start that many threads however small the job. A long job calls
// `on_poll` now and then, with the GIL.
template <class Job>
auto call_core(std::size_t size, int threads, const Job& job,
               const std::function<void()>& on_poll = {}) {
    if (size < kSmallJob && threads >= 0) {
        Runtime runtime(1, [] {
            if (PyErr_CheckSignals() != 0) throw py::error_already_set();
        });
        return job(runtime);
    }
    const unsigned count =
        threads == 0 ? threads_for(size) : static_cast<unsigned>(std::abs(std::int64_t{threads}));
    ReleasedGil gil;
    Runtime runtime(count, [&] { gil.check_signals(on_poll); }, threads < 0);
    return job(runtime);
}

}  // namespace clustermetrics::bindings
