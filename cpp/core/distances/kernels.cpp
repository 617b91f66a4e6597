// What each instruction set brings to kernel_loops.hpp.
#include "distances/kernels.hpp"

#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>
#include <numbers>
#include <type_traits>

#include "base/cpu.hpp"

#if defined(__GNUC__) && defined(__x86_64__)
#define CLUSTERMETRICS_WIDE_KERNELS
#include <immintrin.h>
#elif defined(__GNUC__) && defined(__aarch64__)
#include <arm_neon.h>
#endif

#if defined(__GNUC__)
#define UNROLLED(i, count) _Pragma("GCC unroll 8") for (std::size_t i = 0; i < (count); ++i)
#else
#define UNROLLED(i, count) for (std::size_t i = 0; i < (count); ++i)
#endif

namespace clustermetrics {
namespace {

// A square below this share of the squared norm is redone by differences. Above it, a sum of so
// many terms moves a distance by at most 5e-6 of the norm in float, and 1e-10 in double.
template <class T>
T cancelled_share(std::size_t terms) {
    if (sizeof(T) == 8) return T(0x1p-30);
    const T root = static_cast<T>(std::min(terms, kLongestSum)) / 280;
    return std::max(T(0x1p-7), root * root);
}

// What a pair of coordinates adds to a sum.
enum class Term { product, square, magnitude, largest };
// How `add_distances` finds the squares: see kMostDirectCoordinates and kLongestSum.
enum class Length { few, medium, many };

#if defined(__GNUC__)
template <class T, std::size_t kSize>
struct VectorOf {
    typedef T Type __attribute__((vector_size(kSize)));
};
#else
template <class T, std::size_t kSize>
struct VectorOf {
    struct Type {
        T lanes[kSize / sizeof(T)];

        T& operator[](std::size_t lane) { return lanes[lane]; }
        static T at(const Type& vector, std::size_t lane) { return vector.lanes[lane]; }
        static T at(T scalar, std::size_t) { return scalar; }
#define BY_LANE(sign)                                                                \
    template <class Other>                                                           \
    Type operator sign(const Other& other) const {                                   \
        Type result;                                                                 \
        UNROLLED(i, kSize / sizeof(T)) result.lanes[i] = lanes[i] sign at(other, i); \
        return result;                                                               \
    }
        BY_LANE(+) BY_LANE(-) BY_LANE(*) friend Type operator-(T scalar, const Type& vector) {
            return vector * T{-1} + scalar;
        }
    };
};
#endif

namespace baseline {

#define KERNEL
#ifdef __aarch64__
constexpr std::size_t kBytes = 16, kRows = 6;
#else
constexpr std::size_t kBytes = 16, kRows = 3;
#endif
template <class T>
using Vector = typename VectorOf<T, kBytes>::Type;
template <class T>
constexpr double kRootTimes = 1;

#if defined(__GNUC__) && defined(__aarch64__)
inline Vector<float> root(Vector<float> x) { return vsqrtq_f32(x); }
inline Vector<double> root(Vector<double> x) { return vsqrtq_f64(x); }
inline Vector<float> least(Vector<float> x, Vector<float> y) { return vminq_f32(x, y); }
inline Vector<double> least(Vector<double> x, Vector<double> y) { return vminq_f64(x, y); }
inline bool any_negative(Vector<float> x) { return vminvq_f32(x) < 0; }
inline bool any_negative(Vector<double> x) { return vminvq_f64(x) < 0; }
#else
template <class V>
V root(V x) {
    UNROLLED(i, sizeof x / sizeof x[0]) x[i] = std::sqrt(x[i]);
    return x;
}
template <class V>
V least(V x, V y) {
    UNROLLED(i, sizeof x / sizeof x[0]) x[i] = y[i] < x[i] ? y[i] : x[i];
    return x;
}
template <class V>
bool any_negative(V x) {
    bool any = false;
    UNROLLED(i, sizeof x / sizeof x[0]) any |= x[i] < 0;
    return any;
}
#endif

#include "distances/kernel_loops.hpp"
#undef KERNEL

}  // namespace baseline

#ifdef CLUSTERMETRICS_WIDE_KERNELS

// In float, one Newton step from the estimate of 1 / sqrt(x) gives twice the root to 2e-7, several
// times as fast as the exact instruction. Adding kTiny keeps the estimate finite at 0.
constexpr float kTiny = 0x1p-126f;
template <class T>
constexpr double kRootTimes = sizeof(T) == 4 ? 2 : 1;

namespace avx2 {

#define KERNEL __attribute__((target("avx2,fma")))
constexpr std::size_t kBytes = 32, kRows = 4;
template <class T>
using Vector = typename VectorOf<T, kBytes>::Type;

KERNEL inline Vector<float> root(Vector<float> x) {
    const Vector<float> inverse = _mm256_rsqrt_ps(x + kTiny), estimate = x * inverse;
    return estimate * (3.f - estimate * inverse);
}
KERNEL inline Vector<double> root(Vector<double> x) { return _mm256_sqrt_pd(x); }
template <class V>
KERNEL inline V least(V x, V y) {
    return x < y ? x : y;
}
KERNEL inline bool any_negative(Vector<float> x) { return _mm256_movemask_ps(x) != 0; }
KERNEL inline bool any_negative(Vector<double> x) { return _mm256_movemask_pd(x) != 0; }

#include "distances/kernel_loops.hpp"
#undef KERNEL

}  // namespace avx2

namespace avx512 {

#define KERNEL __attribute__((target("avx512f,avx512dq,fma")))
constexpr std::size_t kBytes = 64, kRows = 8;
template <class T>
using Vector = typename VectorOf<T, kBytes>::Type;

// The forms with a full mask are the plain instructions, without GCC's warning about those.
KERNEL inline Vector<float> root(Vector<float> x) {
    const Vector<float> inverse = _mm512_maskz_rsqrt14_ps(0xFFFF, x + kTiny),
                        estimate = x * inverse;
    return estimate * (3.f - estimate * inverse);
}
KERNEL inline Vector<double> root(Vector<double> x) { return _mm512_maskz_sqrt_pd(0xFF, x); }
template <class V>
KERNEL inline V least(V x, V y) {
    return x < y ? x : y;
}
KERNEL inline bool any_negative(Vector<float> x) {
    return _mm512_cmp_ps_mask(x, Vector<float>{}, _CMP_LT_OQ) != 0;
}
KERNEL inline bool any_negative(Vector<double> x) {
    return _mm512_cmp_pd_mask(x, Vector<double>{}, _CMP_LT_OQ) != 0;
}

#include "distances/kernel_loops.hpp"
#undef KERNEL

}  // namespace avx512

#endif

}  // namespace

template <class T>
Kernels<T> kernels() {
#ifdef CLUSTERMETRICS_WIDE_KERNELS
    const VectorLevel level = vector_level.load(std::memory_order_relaxed);
    if (level == VectorLevel::avx512) return avx512::kKernels<T>;
    if (level == VectorLevel::avx2) return avx2::kKernels<T>;
#endif
    return baseline::kKernels<T>;
}

template Kernels<float> kernels();
template Kernels<double> kernels();

}  // namespace clustermetrics
