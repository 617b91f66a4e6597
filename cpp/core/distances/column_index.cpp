#include "distances/column_index.hpp"

namespace clustermetrics {
namespace {

// A column with this share of all the squares is dense, so there are few such.
constexpr double kWeightyShare = 1.0 / 16;

}  // namespace

ColumnIndex::ColumnIndex(const SparseRows& all, Rows targets, Runtime& runtime)
    : all_(all), targets_(targets), norms_(targets.size(), 0.0) {
    struct Use {
        std::size_t count = 0;
        double squares = 0;
    };
    std::vector<Use> uses;
    Buffer<Index> numbered;  // each entry's column
    double squares = 0;
    WorkMeter meter(runtime);
    for (const Index row : targets) {
        all.for_entries(row, [&](Index column, double value, double offset) {
            const Index number = numbered.emplace_back(numbers_.add(column));
            Use& use = number < uses.size() ? uses[number] : uses.emplace_back();
            ++use.count;
            use.squares += square(value + offset);
            squares += square(value + offset);
        });
        meter.add(all.length(row) + 1);
    }
    lists_ = Buckets(uses.size());
    dense_places_.assign(uses.size(), kNoIndex);
    for (std::size_t number = 0; number < uses.size(); ++number) {
        if (2 * uses[number].count > targets.size() ||
            uses[number].squares > kWeightyShare * squares) {
            dense_places_[number] = Index(n_dense_++);
        } else {
            lists_.count(number, uses[number].count);
        }
    }
    owners_.resize(lists_.open());
    values_.resize(owners_.size());
    dense_values_.assign(n_dense_ * targets.size(), 0.0);
    if (!all.offsets.empty()) dense_offsets_ = dense_values_;
    const Index* number = numbered.data();
    for (Index target = 0; target < targets.size(); ++target) {
        all.for_entries(targets[target], [&](Index, double value, double offset) {
            if (const Index dense = dense_places_[*number]; dense != kNoIndex) {
                dense_values_[dense * targets.size() + target] = value;
                if (offset != 0) dense_offsets_[dense * targets.size() + target] = offset;
            } else {
                const std::size_t place = lists_.place(*number);
                owners_[place] = target;
                values_[place] = value + offset;
                norms_[target] += square(value + offset);
            }
            ++number;
        });
        meter.add(all.length(targets[target]) + 1);
    }
}

void ColumnIndex::squares(const SparseRows& queries, Index row, double* out,
                          Buffer<double>& scratch, WorkMeter& meter) const {
    const std::size_t count = targets_.size();
    scratch.assign(2 * n_dense_, 0.0);
    double *const dense_values = scratch.data(), *const dense_offsets = dense_values + n_dense_;
    double norm = 0;
    std::copy(norms_.begin(), norms_.end(), out);
    queries.for_entries(row, [&](Index column, double value, double offset) {
        const Index number = numbers_.find(column);
        if (number != kNoIndex && dense_places_[number] != kNoIndex) {
            dense_values[dense_places_[number]] = value;
            dense_offsets[dense_places_[number]] = offset;
            return;
        }
        norm += square(value + offset);
        if (number == kNoIndex) return;
        const double twice = 2 * (value + offset);
        for (std::size_t k = lists_.begin(number), end = lists_.end(number); k < end; ++k)
            out[owners_[k]] -= twice * values_[k];
    });
    const std::size_t cancelled = vectorized([=, this, norms = norms_.data()] {
        for (std::size_t j = 0; j < n_dense_; ++j) {
            const double *values = &dense_values_[j * count], value = dense_values[j],
                         offset = dense_offsets[j];
            if (dense_offsets_.empty()) {
                for (std::size_t t = 0; t < count; ++t)
                    out[t] += square(value - values[t] + offset);
            } else {
                const double* offsets = &dense_offsets_[j * count];
                for (std::size_t t = 0; t < count; ++t)
                    out[t] += square((value - values[t]) + (offset - offsets[t]));
            }
        }
        std::size_t found = 0;
        for (std::size_t t = 0; t < count; ++t) {
            out[t] += norm;
            found += out[t] < kCancelledInDouble * (norm + norms[t]);
        }
        return found;
    });
    meter.add(count * (1 + n_dense_ / 4));
    for (std::size_t t = 0; cancelled != 0 && t < count; ++t) {
        if (out[t] >= kCancelledInDouble * (norm + norms_[t])) continue;
        out[t] = sum_over_gaps(queries, row, all_, targets_[t], square<double>);
        meter.add(all_.length(targets_[t]));
    }
}

}  // namespace clustermetrics
