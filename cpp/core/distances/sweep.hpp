// The sweep of manhattan.hpp along one sorted coordinate, and the passes over the clusters.
#pragma once

#include <array>
#include <bit>

#include "distances/manhattan.hpp"
#include "sort/radix_sort.hpp"

namespace clustermetrics {

// The bits of a float, changed so that they order as the numbers do, and back.
template <class Bits>
constexpr Bits kSignBit = Bits{1} << (8 * sizeof(Bits) - 1);
template <class Bits>
Bits to_ordered(Bits bits) {
    return bits & kSignBit<Bits> ? ~bits : bits | kSignBit<Bits>;
}
template <class Bits>
Bits from_ordered(Bits bits) {
    return bits & kSignBit<Bits> ? bits ^ kSignBit<Bits> : ~bits;
}

// One coordinate of one point, as a record that sorts by the coordinate.
template <class T>
struct Entry;

template <>
struct Entry<float> {
    static constexpr int kUnsortedBits = 32;
    Key key;

    static Entry of(float value, Index row) {
        return {Key{to_ordered(std::bit_cast<std::uint32_t>(value))} << 32 | row};
    }
    double value() const { return std::bit_cast<float>(from_ordered(std::uint32_t(key >> 32))); }
    Index row() const { return Index(key); }
};

template <>
struct Entry<double> {
    static constexpr int kUnsortedBits = 0;
    Key key;
    Index owner;

    static Entry of(double value, Index row) {
        return {to_ordered(std::bit_cast<Key>(value)), row};
    }
    double value() const { return std::bit_cast<double>(from_ordered(key)); }
    Index row() const { return owner; }
};

template <class T>
void sort_entries(std::span<Entry<T>> entries, Buffer<Entry<T>>& scratch, Runtime& runtime) {
    if (scratch.size() < entries.size()) scratch = Buffer<Entry<T>>(entries.size());
    radix_sort(entries.data(), scratch.data(), entries.size(), runtime, Entry<T>::kUnsortedBits);
}

// Each point's summed distances to a few clusters in a row, which one thread works on.
class Panel {
public:
    static constexpr std::size_t kLanes = 4, kWidest = 32;

    // For each cluster, a point at x gains (x - origin) * slope + offset.
    struct Lines {
        alignas(64) double origin[kWidest] = {}, slope[kWidest] = {}, offset[kWidest] = {};
    };

    Panel(Codes codes, std::size_t first_cluster, std::size_t count, Runtime& runtime)
        : codes_(codes),
          first_(Index(first_cluster)),
          count_(count),
          width_(std::bit_ceil(round_up(count, kLanes))),
          runtime_(runtime) {
        runtime.assign_zeros(sums_, codes.size() * width_);
    }

    std::size_t count() const { return count_; }
    Index cluster(std::size_t lane) const { return first_ + Index(lane); }
    // It is `count` or more for a point of another cluster.
    std::size_t lane_of(Index row) const { return codes_[row] - first_; }
    double sum(Index row, std::size_t lane) const {
        return sums_[row * width_ + lane] + common_[lane];
    }

    // Moves the lines past each entry, whose value counts `scale` times.
    template <class T>
    void sweep(std::span<const Entry<T>> entries, double scale, Lines& lines) {
        for (std::size_t begin = 0; begin < entries.size(); begin += Runtime::kTaskSize) {
            if (begin != 0) runtime_.check();
            const auto some =
                entries.subspan(begin, std::min(Runtime::kTaskSize, entries.size() - begin));
            if (width_ == 4) sweep_at_width<4>(some, scale, lines);
            if (width_ == 8) sweep_at_width<8>(some, scale, lines);
            if (width_ == 16) sweep_at_width<16>(some, scale, lines);
            if (width_ == 32) sweep_at_width<32>(some, scale, lines);
        }
    }

    // Where every point has an entry. The lines should then start at the sum of the members, which
    // is known only at the end.
    template <class T>
    void sweep_all_points(std::span<const Entry<T>> entries, double scale, Lines& lines) {
        sweep(entries, scale, lines);
        for (std::size_t lane = 0; lane < count_; ++lane) common_[lane] -= lines.offset[lane] / 2;
    }

private:
    template <std::size_t kWidth, class T>
    void sweep_at_width(std::span<const Entry<T>> entries, double scale, Lines& given) {
        constexpr std::size_t kAhead = 16, kLine = 64 / sizeof(double);
        // A window on this holds 2 in one lane. Whole vectors are changed, since a vector cannot be
        // loaded at once after one of its lanes was stored.
        static constexpr auto kSteps = [] {
            std::array<double, 2 * kWidth> steps{};
            steps[kWidth] = 2;
            return steps;
        }();
        vectorized([=, &given, sums = sums_.data(), codes = codes_.data(), first = first_] {
            double origin[kWidth], slope[kWidth], offset[kWidth];
            std::copy_n(given.origin, kWidth, origin);
            std::copy_n(given.slope, kWidth, slope);
            std::copy_n(given.offset, kWidth, offset);
            for (std::size_t i = 0; i < entries.size(); ++i) {
                const std::size_t ahead = entries[std::min(i + kAhead, entries.size() - 1)].row();
                for (std::size_t lane = 0; lane < kWidth; lane += kLine)
                    prefetch(sums + ahead * kWidth + lane);
                prefetch(codes + ahead);
                const double x = entries[i].value() * scale;
                const std::size_t row = entries[i].row();
                const double* step =
                    &kSteps[kWidth - std::min<std::size_t>(codes[row] - first, kWidth)];
                double* out = sums + row * kWidth;
                for (std::size_t lane = 0; lane < kWidth; ++lane) {
                    const double along = x - origin[lane];
                    out[lane] += along * slope[lane] + offset[lane];
                    slope[lane] += step[lane];
                    offset[lane] -= step[lane] * along;
                }
            }
            std::copy_n(slope, kWidth, given.slope);
            std::copy_n(offset, kWidth, given.offset);
        });
    }

    Codes codes_;
    Index first_;
    std::size_t count_, width_;
    Runtime& runtime_;
    Buffer<double> sums_;
    std::array<double, kWidest> common_{};  // a part of every point's sum
};

// Calls fill(panels) for each pass, and then takes total(panel, row, lane) as the summed distance.
template <class Fill, class Total>
MeanDistances means_in_passes(const Members& members, Codes codes, std::size_t room,
                              unsigned workers, Progress& progress, Runtime& runtime,
                              const Fill& fill, const Total& total) {
    const std::size_t clusters = members.clusters();
    const std::size_t fitting = std::max(Panel::kLanes, room / (codes.size() * sizeof(double)));
    const std::size_t for_each_worker = std::min(std::bit_floor(ceil_div(fitting, workers)),
                                                 std::bit_ceil(ceil_div(clusters, workers)));
    const std::size_t width = std::clamp(for_each_worker, Panel::kLanes, Panel::kWidest);
    MeanDistances found(codes.size());
    progress.expected = clusters;
    for (std::size_t next = 0; next < clusters; progress.done = next) {
        std::vector<Panel> panels;
        while (next < clusters && (panels.size() + 1) * width <= fitting) {
            next +=
                panels.emplace_back(codes, next, std::min(width, clusters - next), runtime).count();
        }
        fill(std::span(panels));
        for_costly_ranges(
            codes.size(), panels.size() * width, runtime, [&](std::size_t begin, std::size_t end) {
                for (const Panel& panel : panels) {
                    for (auto row = Index(begin); row < end; ++row) {
                        for (std::size_t lane = 0; codes[row] != kNoIndex && lane < panel.count();
                             ++lane) {
                            const Index cluster = panel.cluster(lane);
                            const double sum = std::max(0.0, total(panel, row, lane));
                            found.take_sum(row, codes[row], cluster, sum, members.size(cluster));
                        }
                    }
                }
            });
    }
    return found;
}

// For the sums of one pass, beside X of so many bytes.
inline std::size_t room_for_sums(std::size_t points, std::size_t bytes, Sweeping sweeping) {
    constexpr std::size_t kSpare = std::size_t{40} << 20, kPerPoint = 16;
    return sweeping == Sweeping::always ? 0 : kSpare + kPerPoint * points + bytes;
}

}  // namespace clustermetrics
