// Processor features: prefetching, and vector instructions chosen at run time.
#pragma once

#include <atomic>
#include <cstddef>

#if defined(_MSC_VER) && defined(_M_X64)
#include <xmmintrin.h>
#endif

namespace clustermetrics {

inline void prefetch([[maybe_unused]] const void* address) {
#if defined(__GNUC__)
    __builtin_prefetch(address);
    __asm__ volatile("");  // or GCC deletes calls to a function that only prefetches
#elif defined(_MSC_VER) && defined(_M_X64)
    _mm_prefetch(static_cast<const char*>(address), _MM_HINT_T0);
#endif
}

// Calls store(load(i)) for i in [0, count), with the loads of several items ahead of their stores.
// Some processors, and others in virtual machines, let no load pass a store whose address is not
// known yet, which would make a chain of the whole loop.
template <class Load, class Store>
void in_batches(std::size_t count, const Load& load, const Store& store) {
    constexpr std::size_t kBatch = 8;
    std::size_t i = 0;
    for (; i + kBatch <= count; i += kBatch) {
        decltype(load(i)) items[kBatch];
        for (std::size_t k = 0; k < kBatch; ++k) items[k] = load(i + k);
        for (std::size_t k = 0; k < kBatch; ++k) store(items[k]);
    }
    for (; i < count; ++i) store(load(i));
}

enum class VectorLevel { baseline, avx2, avx512 };

#if defined(__GNUC__) && defined(__x86_64__)

inline VectorLevel supported_vector_level() {
    __builtin_cpu_init();
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("bmi2") ||
        !__builtin_cpu_supports("fma")) {
        return VectorLevel::baseline;
    }
    const bool wide = __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
                      __builtin_cpu_supports("avx512vl");
    return wide ? VectorLevel::avx512 : VectorLevel::avx2;
}

template <class Loop>
__attribute__((target("avx2,bmi,bmi2,popcnt"), flatten)) auto run_with_avx2(const Loop& loop) {
    return Loop(loop)();
}

template <class Loop>
__attribute__((target("avx512f,avx512bw,avx512dq,avx512vl,bmi,bmi2,popcnt"), flatten)) auto
run_with_avx512(const Loop& loop) {
    return Loop(loop)();
}

#else

inline VectorLevel supported_vector_level() { return VectorLevel::baseline; }

#endif

// Tests lower this to reach the code that older processors run.
inline std::atomic<VectorLevel> vector_level{supported_vector_level()};

// Runs a plain loop as compiled for the widest vectors that this processor has.
// It should capture by value: it runs on a local copy, which none of its stores can alias.
template <class Loop>
auto vectorized(const Loop& loop) {
    // A sanitizer checks the loop's source, so further copies would only slow its build.
#if defined(__GNUC__) && defined(__x86_64__) && !defined(CLUSTERMETRICS_SANITIZED)
    const VectorLevel level = vector_level.load(std::memory_order_relaxed);
    if (level == VectorLevel::avx512) return run_with_avx512(loop);
    if (level == VectorLevel::avx2) return run_with_avx2(loop);
#endif
    return Loop(loop)();
}

}  // namespace clustermetrics
