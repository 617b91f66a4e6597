#include "cuts/sweep.hpp"

#include "cuts/histograms.hpp"
#include "cuts/levels.hpp"
#include "cuts/reading.hpp"

namespace clustermetrics {
namespace {

// Scores do not depend on the scale of fractional weights, so bring them to where no square
// overflows or vanishes. A weight that has to be raised for that is far too small to show.
void rescale(Buffer<ScoredPoint>& points, double heaviest, Runtime& runtime) {
    constexpr int kHeaviestExponent = 20;
    constexpr double kLightest = 0x1p-400;
    const int shift = kHeaviestExponent - std::ilogb(heaviest);
    runtime.in_order(points.size(), [&](std::size_t i) {
        double& weight = points[i].weight;
        if (weight > 0) weight = std::max(kLightest, std::ldexp(weight, shift));
    });
}

Buffer<ScoredPoint> read_points(const CutPoints& source, Runtime& runtime) {
    constexpr ScoredPoint kUnscored{kNoIndex, 0};
    Buffer<ScoredPoint> points(source.classes.size());
    for_numbers(source.classes, runtime, [&](std::size_t i, double label) {
        points[i] = label < 0
                        ? kUnscored
                        : ScoredPoint{checked_index(label, kMaxClusters, "No such class."), 1};
    });
    if (source.weights == nullptr) return points;
    require(source.weights->size() == points.size(), "Expected a weight for each point.");
    double heaviest = 0;
    for_numbers(*source.weights, runtime, [&](std::size_t i, double weight) {
        if (points[i].label == kNoIndex) return;
        const bool fits = source.whole ? weight >= 1 && weight <= 0x1p63 : std::isfinite(weight);
        require(weight == 0 || (weight > 0 && fits), "A weight is out of range.");
        points[i] = weight == 0 ? kUnscored : ScoredPoint{points[i].label, weight};
        heaviest = std::max(heaviest, weight);
    });
    if (!source.whole && heaviest > 0) rescale(points, heaviest, runtime);
    return points;
}

// x log x. Most arguments are small, or are the size that a recent merge gave, so it keeps some.
class XLogX {
public:
    DoubleDouble operator()(Weight x) {
        Known& known = known_[mix(std::bit_cast<std::uint64_t>(x.high)) >> (64 - kBits)];
        if (known.x != x) known = {x, x * precise_log(x)};
        return known.value;
    }

    DoubleDouble gain_of_joining(Weight a, Weight b) {
        const DoubleDouble apart = (*this)(a) + (*this)(b);
        return (*this)(a + b) - apart;
    }

private:
    static constexpr int kBits = 12;
    struct Known {
        Weight x = 0;
        DoubleDouble value = 0;
    };
    std::vector<Known> known_ = std::vector<Known>(std::size_t{1} << kBits);
};

// The sums over the cells, over the clusters or over the classes.
struct Parts {
    std::size_t count = 0;
    DoubleDouble squares = 0, x_log_x = 0;
};

class Sweep {
public:
    Sweep(const Buffer<ScoredPoint>& points, bool whole, bool with_entropies, Runtime& runtime)
        : whole_(whole),
          with_entropies_(with_entropies),
          histograms_(points, runtime),
          cluster_at_(points.size()) {
        Index labels = 0;
        runtime.in_order(points.size(), [&](std::size_t i) {
            if (points[i].label != kNoIndex) labels = std::max(labels, points[i].label + 1);
        });
        runtime.assign_zeros(class_at_, labels);
        runtime.in_order(points.size(), [&](std::size_t i) { add_point(i, points[i]); });
        runtime.in_order(labels, [&](std::size_t i) { add_class(class_at_[i]); });
        clusters_ = cells_;
        add_part(all_, total_);
        // Each point and each merge may round the sums in their last digit.
        residue_ = all_.x_log_x.high * 0x1p-100 * static_cast<double>(cells_.count + 4);
    }

    std::size_t cluster_count() const { return clusters_.count; }

    void fetch(Index cluster) const {
        prefetch(&cluster_at_[cluster]);
        prefetch(&cluster_at_[cluster].largest);
        histograms_.fetch(cluster);
    }

    void apply(const Merge& merge) {
        Cluster& kept = cluster_at_[merge.kept];
        const Cluster& absorbed = cluster_at_[merge.absorbed];
        Cluster joined{kept.size + absorbed.size, kept.squares + absorbed.squares,
                       std::max(kept.largest, absorbed.largest)};
        histograms_.merge(merge.kept, merge.absorbed, [&](Index label, Weight a, Weight b) {
            const DoubleDouble gain = join_parts(cells_, a, b);
            const double size = (a + b).high;
            joined.squares += gain;
            joined.largest = std::max(joined.largest, size);
            Class& of_cell = class_at_[label];
            recall_ += gain.high / of_cell.size.high;
            if (size <= of_cell.largest) return;
            class_maxima_ += DoubleDouble::sum(size, -of_cell.largest);
            of_cell.largest = size;
        });
        if (kept.size.high > 0 && absorbed.size.high > 0) {
            join_parts(clusters_, kept.size, absorbed.size);
            cluster_maxima_ += joined.largest - DoubleDouble::sum(kept.largest, absorbed.largest);
            precision_ +=
                joined.precision() - DoubleDouble::sum(kept.precision(), absorbed.precision());
        }
        kept = joined;
    }

    void reserve(std::size_t entries, CutSums& sums) const {
        const auto reserve_all = [=](auto&... columns) { (columns.reserve(entries), ...); };
        reserve_all(sums.levels, sums.clusters, sums.purity, sums.inverse_purity,
                    sums.bcubed_precision, sums.bcubed_recall);
        if (whole_) {
            reserve_all(sums.both, sums.only_true, sums.only_pred, sums.neither, sums.above_chance);
        }
        if (with_entropies_) {
            reserve_all(sums.pred_entropy, sums.merge_entropy, sums.split_entropy, sums.mutual);
        }
    }

    void record(double level, CutSums& sums) const {
        sums.levels.push_back(level);
        sums.clusters.push_back(static_cast<Whole>(clusters_.count));
        const bool pure = refines(clusters_), unsplit = refines(classes_);
        const auto share = [&](DoubleDouble part) {
            return std::min(1.0, part.high / total_.high);
        };
        sums.purity.push_back(pure ? 1 : share(cluster_maxima_));
        sums.bcubed_precision.push_back(pure ? 1 : share(precision_));
        sums.inverse_purity.push_back(unsplit ? 1 : share(class_maxima_));
        sums.bcubed_recall.push_back(unsplit ? 1 : share(recall_));
        if (whole_) record_pairs(sums);
        if (with_entropies_) record_entropies(sums);
    }

private:
    struct Cluster {
        Weight size;
        DoubleDouble squares;  // of its cells
        double largest;        // of its cells

        double precision() const { return squares.high / size.high; }
    };
    struct Class {
        Weight size;
        DoubleDouble squares;  // of its points
        double largest;        // of its cells
    };

    // Whether the cells are just these parts, each of which then lies in one of the other side.
    bool refines(const Parts& side) const { return side.count == cells_.count; }

    void add_part(Parts& parts, Weight size) {
        if (size.high == 0) return;
        ++parts.count;
        parts.squares += size * size;
        if (with_entropies_) parts.x_log_x += x_log_x_(size);
    }

    // Returns the gain in the squares.
    DoubleDouble join_parts(Parts& parts, Weight a, Weight b) {
        const DoubleDouble product = a * b, gain(2 * product.high, 2 * product.low);
        --parts.count;
        parts.squares += gain;
        if (with_entropies_) parts.x_log_x += x_log_x_.gain_of_joining(a, b);
        return gain;
    }

    void add_point(std::size_t position, ScoredPoint point) {
        const Weight weight = point.weight;
        const Cluster& cluster = cluster_at_[position] = {weight, weight * weight, point.weight};
        if (point.label == kNoIndex) return;
        add_part(cells_, weight);
        total_ += weight;
        cluster_maxima_ += weight;
        precision_ += cluster.precision();
        Class& of_point = class_at_[point.label];
        of_point.size += weight;
        of_point.squares += cluster.squares;
        of_point.largest = std::max(of_point.largest, point.weight);
    }

    void add_class(const Class& added) {
        if (added.size.high == 0) return;
        add_part(classes_, added.size);
        class_maxima_ += added.largest;
        recall_ += added.squares / added.size;
    }

    void record_pairs(CutSums& sums) const {
        const auto beyond_cells = [&](const Parts& side) {
            return refines(side) ? 0 : side.squares - cells_.squares;
        };
        const DoubleDouble both = cells_.squares - total_;
        const DoubleDouble only_true = beyond_cells(classes_), only_pred = beyond_cells(clusters_);
        const DoubleDouble neither = classes_.count <= 1 || clusters_.count <= 1
                                         ? 0
                                         : all_.squares - classes_.squares - only_pred;
        sums.both.push_back(both.high);
        sums.only_true.push_back(only_true.high);
        sums.only_pred.push_back(only_pred.high);
        sums.neither.push_back(neither.high);
        sums.above_chance.push_back((both * neither - only_true * only_pred).high);
    }

    // The entropy of the finer parts within the coarser.
    double entropy(const Parts& finer, const Parts& coarser) const {
        if (finer.count == coarser.count) return 0;
        // What is not 0 by definition stays above 0, however far apart the weights are.
        return std::max(std::numeric_limits<double>::min(),
                        (coarser.x_log_x - finer.x_log_x).high / total_.high);
    }

    double mutual_information(double of_true, double of_pred) const {
        if (refines(clusters_)) return of_true;
        if (refines(classes_)) return of_pred;
        const DoubleDouble sum =
            (all_.x_log_x - classes_.x_log_x) - (clusters_.x_log_x - cells_.x_log_x);
        const double mutual = sum.high / total_.high, most = std::min(of_true, of_pred);
        // Independent sides leave a residue in place of 0: that of the sums, and that of
        // fractional weights, which were rounded before they came here.
        const bool independent = sum.high < residue_ || (!whole_ && mutual < most * 0x1p-50);
        return independent ? 0 : std::min(mutual, most);
    }

    void record_entropies(CutSums& sums) const {
        const double of_true = entropy(classes_, all_), of_pred = entropy(clusters_, all_);
        sums.true_entropy = of_true;
        sums.pred_entropy.push_back(of_pred);
        sums.merge_entropy.push_back(entropy(cells_, clusters_));
        sums.split_entropy.push_back(entropy(cells_, classes_));
        sums.mutual.push_back(mutual_information(of_true, of_pred));
    }

    bool whole_, with_entropies_;
    Histograms histograms_;
    Buffer<Cluster> cluster_at_;
    Buffer<Class> class_at_;
    XLogX x_log_x_;
    Parts cells_, clusters_, classes_, all_;
    Weight total_ = 0;
    DoubleDouble cluster_maxima_ = 0, class_maxima_ = 0, precision_ = 0, recall_ = 0;
    double residue_ = 0;
};

}  // namespace

CutSums sweep(const CutPoints& points, const Buffer<Merge>& merges, bool with_entropies,
              Runtime& runtime) {
    Sweep state(read_points(points, runtime), points.whole, with_entropies, runtime);
    return sums_by_level<CutSums>(state, merges, runtime);
}

}  // namespace clustermetrics
