#include "distances/column_index.hpp"
#include "distances/sparse.hpp"

namespace clustermetrics {
namespace {

// The moments of one column, over rows that come with weights. The rows without an entry come last.
struct Column {
    double anchor = 0, offset = 0, weight = 0, squares = 0;

    void add(double value, double rest, double more) {
        if (weight == 0) anchor = value;
        const double step = (value - anchor) + rest - offset, share = more / (weight + more);
        squares += weight * share * step * step;
        offset += share * step;
        weight += more;
    }

    void fill_up_to(double total) {
        if (weight == total) return;
        const double mean = anchor + offset, share = weight / total;
        *this = {0, mean * share, total, squares + (total - weight) * share * mean * mean};
    }
};

// The moments of the columns that some rows use.
struct Columns {
    ColumnNumbers numbers;
    std::vector<Column> moments;

    Column& operator[](Index column) {
        const Index number = numbers.add(column);
        return number < moments.size() ? moments[number] : moments.emplace_back();
    }
};

// The mean distance of the members to the last centroid. A member's square is the centroid's,
// corrected at its entries. That would cancel in the columns that most members have, so those are
// measured apart.
double spread_of(const SparseRows& points, Rows members, const Columns& columns,
                 const std::vector<bool>& is_common, const SparseRows& centroids,
                 WorkMeter& meter) {
    const auto mean_square = [&](Index number) {
        return square(columns.moments[number].anchor + columns.moments[number].offset);
    };
    Buffer<Index> common, last_row(is_common.size(), kNoIndex);
    double norm = 0, distances = 0;
    for (Index number = 0; number < is_common.size(); ++number) {
        if (is_common[number]) common.push_back(number);
        if (!is_common[number]) norm += mean_square(number);
    }
    for (const Index row : members) {
        double sum = norm;
        points.for_entries(row, [&](Index column, double value, double) {
            const Index number = columns.numbers.of_added(column);
            const Column& mean = columns.moments[number];
            sum += square(value - mean.anchor - mean.offset) -
                   (is_common[number] ? 0 : mean_square(number));
            last_row[number] = row;
        });
        for (const Index number : common) sum += last_row[number] == row ? 0 : mean_square(number);
        if (sum < kCancelledInDouble * norm) {
            sum =
                sum_over_gaps(points, row, centroids, Index(centroids.size() - 1), square<double>);
            meter.add(is_common.size());
        }
        distances += std::sqrt(sum);
        meter.add(points.length(row) + 1);
    }
    return distances / static_cast<double>(members.size());
}

}  // namespace

SparseCentroids sparse_centroids(const SparseRows& points, const Members& members,
                                 Runtime& runtime) {
    SparseCentroids found;
    Columns between;
    WorkMeter meter(runtime);
    for (std::size_t cluster = 0; cluster < members.clusters(); ++cluster) {
        const auto size = static_cast<double>(members.size(cluster));
        Columns within;
        for (const Index row : members.of(cluster)) {
            points.for_entries(
                row, [&](Index column, double value, double) { within[column].add(value, 0, 1); });
            meter.add(points.length(row) + 1);
        }
        std::vector<bool> is_common;
        for (Index number = 0; number < within.moments.size(); ++number) {
            is_common.push_back(2 * within.moments[number].weight > size);
            found.columns.push_back(within.numbers.column(number));
        }
        const auto used = std::span(found.columns).subspan(found.start.back());
        std::sort(used.begin(), used.end());
        double squares = 0;
        for (const Index j : used) {
            Column& column = within[j];
            column.fill_up_to(size);
            squares += column.squares;
            found.values.push_back(column.anchor);
            found.offsets.push_back(column.offset);
            between[j].add(column.anchor, column.offset, size);
        }
        found.start.push_back(found.columns.size());
        found.sizes.push_back(size);
        found.variances.push_back(squares / size);
        found.spreads.push_back(
            spread_of(points, members.of(cluster), within, is_common, found.rows(), meter));
    }
    for (Column& column : between.moments) {
        column.fill_up_to(static_cast<double>(members.all().size()));
        found.between += column.squares;
    }
    return found;
}

}  // namespace clustermetrics
