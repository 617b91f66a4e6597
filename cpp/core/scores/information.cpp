#include "scores/information.hpp"

#include <array>

#include "scores/histogram.hpp"

namespace clustermetrics {
namespace {

// Small counts come again in every table, and their logarithms are most of a small table's cost.
// Threads that race here store the same values.
struct Remembered {
    std::atomic<double> high{0}, low{0};
};
constinit std::array<Remembered, 2048> remembered;

DoubleDouble x_log_x(Whole count) {
    const auto place = static_cast<std::size_t>(count);
    if (const double high = place < remembered.size() ? remembered[place].high.load() : 0;
        high != 0) {
        return {high, remembered[place].low};
    }
    if (count == 1) return 0;
    const DoubleDouble x = DoubleDouble::exactly(count), product = x * precise_log(x);
    if (place < remembered.size()) {
        remembered[place].low = product.low;
        remembered[place].high = product.high;
    }
    return product;
}

DoubleDouble sum_x_log_x(const Buffer<Whole>& counts, Whole total, Runtime& runtime) {
    const Buffer<Frequency> frequencies = histogram(counts, total, runtime);
    DoubleDouble sum = 0;
    runtime.in_order(frequencies.size(), [&](std::size_t i) {
        sum += x_log_x(count_of(frequencies[i].key)) * static_cast<double>(frequencies[i].count);
    });
    return sum;
}

// A sum, with its largest term kept apart. The others may be too small to show in the sum, and yet
// decide the entropy.
struct Parts {
    DoubleDouble largest = 0, others = 0;

    Parts() = default;
    explicit Parts(DoubleDouble term) : largest(term) {}

    DoubleDouble sum() const { return largest + others; }

    friend Parts operator+(Parts a, Parts b) {
        if (a.largest.high < b.largest.high) std::swap(a, b);
        a.others += b.sum();
        return a;
    }
};

// part / total * log(whole / part), accurate also where the part is nearly the whole.
double surprise(double part, const Parts& whole, double total) {
    const double sum = whole.sum().high;
    const double log_ratio = whole.others.high < part && part == whole.largest.high
                                 ? std::log1p(whole.others.high / part)
                             : sum < part * 0x1p100 ? std::log(sum / part)
                                                    : std::log(sum) - std::log(part);
    return part / total * log_ratio;
}

double marginal_entropy(const Buffer<Parts>& groups, double total, Runtime& runtime) {
    Parts all;
    runtime.in_order(groups.size(), [&](std::size_t i) { all = all + Parts(groups[i].sum()); });
    DoubleDouble entropy = 0;
    runtime.in_order(groups.size(),
                     [&](std::size_t i) { entropy += surprise(groups[i].sum().high, all, total); });
    return entropy.high;
}

}  // namespace

// Every entropy is a difference of sums of x log x. These have 31 digits, so the difference keeps
// 16; and equal multisets of counts give equal sums, so a refinement gives exactly 0.
Entropies entropies(const Table<Whole>& table, Runtime& runtime) {
    if (table.total == 0) return {};
    const DoubleDouble cells = sum_x_log_x(table.counts, table.total, runtime);
    const DoubleDouble rows = sum_x_log_x(table.row_sums, table.total, runtime);
    const DoubleDouble columns = sum_x_log_x(table.column_sums, table.total, runtime);
    const DoubleDouble all = x_log_x(table.total);
    const auto per_point = [&](DoubleDouble sum) {
        return std::max(0.0, sum.high) / static_cast<double>(table.total);
    };
    // Independent sides leave a rounding residue in place of 0.
    const DoubleDouble mutual = (all - rows) - (columns - cells);
    const bool independent = mutual.high < all.high * 0x1p-98;
    return {per_point(all - rows), per_point(all - columns), per_point(columns - cells),
            per_point(rows - cells), independent ? 0 : per_point(mutual)};
}

// Real counts have no histogram, so here every entropy is a sum of non-negative terms.
Entropies entropies(const Table<Real>& table, Runtime& runtime) {
    if (table.total == 0) return {};
    const auto column_sums = table.fold_columns<Parts>(runtime, std::plus<>());
    Buffer<Parts> row_sums(table.row_count());
    DoubleDouble merge = 0, split = 0;
    WorkMeter work(runtime);
    for (std::size_t row = 0; row < table.row_count(); ++row) {
        const Offset begin = table.row_start[row], end = table.row_start[row + 1];
        Parts sum;
        for (Offset cell = begin; cell < end; ++cell) sum = sum + Parts(table.counts[cell]);
        row_sums[row] = sum;
        for (Offset cell = begin; cell < end; ++cell) {
            split += surprise(table.counts[cell], sum, table.total);
            merge += surprise(table.counts[cell], column_sums[table.columns[cell]], table.total);
            work.add(1);
        }
    }
    const double rows = marginal_entropy(row_sums, table.total, runtime);
    const double columns = marginal_entropy(column_sums, table.total, runtime);
    // Subtracting from the smaller entropy keeps the error small beside both.
    const double mutual = rows < columns ? rows - merge.high : columns - split.high;
    const bool independent = mutual < std::min(rows, columns) * 0x1p-50;
    return {rows, columns, merge.high, split.high, independent ? 0 : mutual};
}

}  // namespace clustermetrics
