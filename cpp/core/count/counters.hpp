// Turns the dense counters of several workers into the cells of one table.
#pragma once

#include <array>
#include <cstring>
#include <span>

#include "base/code_set.hpp"
#include "base/cpu.hpp"
#include "table.hpp"

namespace clustermetrics {

// Each part has a counter for every pair of codes, row by row, and is padded to a multiple of 64.
template <class Counter>
class DenseCounters {
public:
    DenseCounters(std::vector<const Counter*> parts, std::size_t height, std::size_t width,
                  Runtime& runtime)
        : parts_(std::move(parts)),
          height_(height),
          width_(width),
          words_(ceil_div(height * width, 64)),
          runtime_(runtime),
          filled_(find_filled()) {}

    // The place among the cells of a counter that is not empty.
    Index cell_of(std::size_t counter) const { return filled_.below(counter); }

    // Returns the cells, with codes for labels and no sums.
    template <class Count>
    Table<Count> compress() const {
        Table<Count> table;
        table.columns.resize(filled_.size());
        table.counts.resize(filled_.size());
        for_stretches(
            [&](std::size_t first, std::size_t last) { write_cells(first, last, table); });

        table.row_labels.reserve(height_);
        table.row_start.reserve(height_ + 1);
        runtime_.in_order(height_, [&](std::size_t code) {
            const Offset end = filled_.below((code + 1) * width_);
            if (end == table.row_start.back()) return;
            table.row_labels.push_back(code);
            table.row_start.push_back(end);
        });
        renumber_columns(table);
        return table;
    }

private:
    // In words of the bitmap. The sums of a stretch stay in the first-level cache.
    static constexpr std::size_t kStretch = 1024 / std::max<std::size_t>(16, 4 * sizeof(Counter));
    static constexpr std::size_t kStretchesPerTask = 8;
    // The bytes of kMaxThreads workers add up within 16 bits.
    using Sum = std::conditional_t<sizeof(Counter) == 1, std::uint16_t, Counter>;

    template <class Body>
    void for_stretches(const Body& body) const {
        constexpr std::size_t kTask = kStretch * kStretchesPerTask;
        const unsigned workers = runtime_.workers_for(words_ * parts_.size() * 16);
        runtime_.for_tasks(ceil_div(words_, kTask), workers, [&](std::size_t task, unsigned) {
            const std::size_t end = std::min(words_, (task + 1) * kTask);
            for (std::size_t word = task * kTask; word < end; word += kStretch) {
                body(word, std::min(end, word + kStretch));
            }
        });
    }

    CodeSet find_filled() const {
        Bitmap filled(words_);
        for_stretches([&](std::size_t first, std::size_t last) {
            std::array<std::uint8_t, 64 * kStretch> flags;
            const std::size_t size = 64 * (last - first);
            std::fill_n(flags.data(), size, std::uint8_t{0});
            for (const Counter* part : parts_) {
                vectorized([size, counters = part + 64 * first, out = flags.data()] {
                    for (std::size_t i = 0; i < size; ++i) out[i] |= counters[i] != Counter{};
                });
            }
            for (std::size_t word = first; word < last; ++word) {
                filled[word] = filled_bytes(flags.data() + 64 * (word - first));
            }
        });
        return CodeSet(std::move(filled));
    }

    // In place of its column, a cell gets the position of its counter.
    template <class Count>
    void write_cells(std::size_t first, std::size_t last, Table<Count>& table) const {
        std::array<Index, 64 * kStretch + CodeSet::kOverrun> positions;
        const std::size_t cells = filled_.list(first, last, positions.data());
        const std::size_t start = filled_.below(64 * first), size = 64 * (last - first);
        std::copy_n(positions.data(), cells, table.columns.data() + start);
        Count* const counts = table.counts.data() + start;
        if (parts_.size() == 1) {
            const Counter* const counters = parts_[0];
            for (std::size_t i = 0; i < cells; ++i) counts[i] = count_of(counters[positions[i]]);
            return;
        }
        std::array<Sum, 64 * kStretch> sums;
        std::fill_n(sums.data(), size, Sum{});
        for (const Counter* part : parts_) {
            vectorized([size, counters = part + 64 * first, out = sums.data()] {
                for (std::size_t i = 0; i < size; ++i) out[i] += counters[i];
            });
        }
        for (std::size_t i = 0; i < cells; ++i)
            counts[i] = count_of(sums[positions[i] - 64 * first]);
    }

    template <class Count>
    void renumber_columns(Table<Count>& table) const {
        const unsigned workers = runtime_.workers_for(table.cell_count());
        std::vector<std::atomic<bool>> is_used(width_);
        table.for_row_ranges(runtime_, workers, [&](std::size_t first, std::size_t last, unsigned) {
            Index* const columns = table.columns.data();
            std::atomic<bool>* const flags = is_used.data();
            for (std::size_t row = first; row < last; ++row) {
                const auto base = static_cast<Index>(table.row_labels[row] * width_);
                const Offset end = table.row_start[row + 1];
                for (Offset cell = table.row_start[row]; cell < end; ++cell) {
                    std::atomic<bool>& flag = flags[columns[cell] -= base];
                    if (!flag.load(std::memory_order_relaxed))
                        flag.store(true, std::memory_order_relaxed);
                }
            }
        });
        table.column_labels.reserve(width_);
        runtime_.in_order(width_, [&](std::size_t code) {
            if (is_used[code]) table.column_labels.push_back(code);
        });
        if (table.column_count() == width_) return;
        Buffer<Index> column_of(width_);
        runtime_.in_order(table.column_count(), [&](std::size_t column) {
            column_of[table.column_labels[column]] = static_cast<Index>(column);
        });
        runtime_.for_ranges(table.cell_count(), workers,
                            [&](std::size_t begin, std::size_t end, unsigned) {
                                Index* const columns = table.columns.data();
                                for (std::size_t cell = begin; cell < end; ++cell)
                                    columns[cell] = column_of[columns[cell]];
                            });
    }

    std::vector<const Counter*> parts_;
    std::size_t height_, width_, words_;
    Runtime& runtime_;
    CodeSet filled_;
};

}  // namespace clustermetrics
