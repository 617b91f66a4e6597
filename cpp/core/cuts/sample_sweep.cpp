#include "cuts/sample_sweep.hpp"

#include "cuts/histograms.hpp"
#include "cuts/levels.hpp"
#include "cuts/reading.hpp"

namespace clustermetrics {
namespace {

struct Entity {
    double weight, size;
};

struct Sample {
    Buffer<Entity> entities;
    Buffer<ScoredPoint> records;  // each sampled one weighs 1, so the cells hold n
};

Sample read_sample(const ArrayView& entities, const ArrayView& weights, Runtime& runtime) {
    require_cluster_limit(weights.size());
    Sample sample{Buffer<Entity>(weights.size()), Buffer<ScoredPoint>(entities.size())};
    for_numbers(weights, runtime, [&](std::size_t i, double weight) {
        require(weight > 0 && weight <= 0x1p63, "A weight is out of range.");
        sample.entities[i] = {weight, 0};
    });
    for_numbers(entities, runtime, [&](std::size_t i, double place) {
        sample.records[i] = {kNoIndex, 0};
        if (place < 0) return;
        const Index entity = checked_index(place, weights.size(), "No such entity.");
        sample.records[i] = {entity, 1};
        ++sample.entities[entity].size;
    });
    return sample;
}

class SampleSweep {
public:
    SampleSweep(Sample sample, Runtime& runtime)
        : histograms_(sample.records, runtime),
          entity_at_(std::move(sample.entities)),
          cluster_at_(sample.records.size()),
          cluster_count_(sample.records.size()) {
        runtime.in_order(entity_at_.size(), [&](std::size_t i) { add_entity(entity_at_[i]); });
        runtime.in_order(cluster_at_.size(), [&](std::size_t i) {
            cluster_at_[i] = singleton_of(sample.records[i].label);
            add_cluster(cluster_at_[i], 1);
        });
    }

    std::size_t cluster_count() const { return cluster_count_; }

    void fetch(Index cluster) const {
        prefetch(&cluster_at_[cluster]);
        prefetch(&cluster_at_[cluster].exact);
        histograms_.fetch(cluster);
    }

    void apply(const Merge& merge) {
        Cluster& kept = cluster_at_[merge.kept];
        const Cluster& absorbed = cluster_at_[merge.absorbed];
        Cluster joined{kept.size + absorbed.size, kept.records + absorbed.records,
                       kept.squares + absorbed.squares, 0};
        histograms_.merge(merge.kept, merge.absorbed, [&](Index label, Weight ours, Weight theirs) {
            const Entity& entity = entity_at_[label];
            const DoubleDouble gain = ours * theirs * (2 * entity.weight);
            joined.squares += gain;
            both_pairs_ += gain;
            recall_ += gain / entity.size;
            const double cell = (ours + theirs).high;
            if (cell == entity.size && cell == joined.size) joined.exact = entity.weight;
        });
        add_cluster(kept, -1);
        add_cluster(absorbed, -1);
        add_cluster(joined, 1);
        kept = joined;
        --cluster_count_;
    }

    void reserve(std::size_t entries, SampleSums& sums) const {
        const auto reserve_all = [=](auto&... columns) { (columns.reserve(entries), ...); };
        reserve_all(sums.levels, sums.clusters, sums.both_pairs, sums.pred_pairs,
                    sums.bcubed_precision, sums.bcubed_recall, sums.cluster_precision,
                    sums.cluster_recall);
    }

    void record(double level, SampleSums& sums) const {
        sums.levels.push_back(level);
        sums.clusters.push_back(static_cast<Whole>(cluster_count_));
        sums.both_pairs.push_back(both_pairs_.high);
        sums.pred_pairs.push_back(pred_pairs_.high);
        sums.true_pairs = true_pairs_.high;
        sums.bcubed_precision.push_back((precision_ / records_).high);
        sums.bcubed_recall.push_back((recall_ / records_).high);
        sums.cluster_precision.push_back((exact_ / clusters_).high);
        sums.cluster_recall.push_back((exact_ / entities_).high);
    }

private:
    struct Cluster {
        double size;
        DoubleDouble records, squares;  // of w n, and of w n n
        double exact;                   // the weight of the entity that it equals, or 0
    };

    Cluster singleton_of(Index label) const {
        if (label == kNoIndex) return {1, 0, 0, 0};
        const auto [weight, size] = entity_at_[label];
        return {1, weight, weight, size == 1 ? weight : 0};
    }

    void add_entity(Entity entity) {
        const DoubleDouble records = DoubleDouble(entity.weight) * entity.size;
        entities_ += entity.weight;
        records_ += records;
        true_pairs_ += records * (entity.size - 1);
        recall_ += entity.weight;  // a cells of w / a
    }

    // With a `sign` of -1, this takes the cluster's terms out again.
    void add_cluster(const Cluster& cluster, double sign) {
        if (cluster.records.high == 0) return;
        pred_pairs_ += cluster.records * (sign * (cluster.size - 1));
        precision_ += cluster.squares / (sign * cluster.size);
        clusters_ += cluster.records / (sign * cluster.size);
        exact_ += sign * cluster.exact;
    }

    Histograms histograms_;
    Buffer<Entity> entity_at_;
    Buffer<Cluster> cluster_at_;
    std::size_t cluster_count_;
    DoubleDouble entities_ = 0, records_ = 0, true_pairs_ = 0;  // which no merge changes
    DoubleDouble both_pairs_ = 0, pred_pairs_ = 0;
    DoubleDouble precision_ = 0, recall_ = 0;  // of w n n / b, and of w n n / a
    DoubleDouble clusters_ = 0, exact_ = 0;    // of w n / b, and of w where n = a = b
};

}  // namespace

SampleSums sweep_sample(const ArrayView& entities, const ArrayView& weights,
                        const Buffer<Merge>& merges, Runtime& runtime) {
    SampleSweep state(read_sample(entities, weights, runtime), runtime);
    return sums_by_level<SampleSums>(state, merges, runtime);
}

}  // namespace clustermetrics
