// The internal points go into a tree of balls, which keeps each cluster together until it is alone.
// Each leaf then seeks the leaves that might bring one of its clusters nearer to another. A least
// reach is the same in any order, so the threads may share what they have found.
#include "distances/block_gaps.hpp"
#include "distances/density/stages.hpp"

namespace clustermetrics {
namespace {

constexpr std::size_t kLeafSize = kWidestTile;
// More than rounding can add to a bound.
constexpr double kSlack = 1e-9;

class BallTree {
public:
    struct Ball {
        std::size_t begin, end;
        Index cluster;  // or kNoIndex if there are several
        double radius = 0, least_core = std::numeric_limits<double>::infinity();
        std::size_t halves = 0;  // the first of two balls, or 0 for a leaf
    };

    BallTree(const Coordinates<double>& points, Buffer<InternalPoint> internal, Runtime& runtime)
        : points_(points), internal_(std::move(internal)), point_(points.d) {
        add_ball(0, internal_.size());
        WorkMeter meter(runtime);
        for (std::size_t ball = 0; ball < balls_.size(); ++ball) {
            const std::size_t size = balls_[ball].end - balls_[ball].begin;
            const std::size_t widest = vectorized([&] { return enclose(ball, meter); });
            if (size > kLeafSize) {
                split(ball, widest);
            } else {
                leaves_.push_back(ball);
            }
        }
        for (const InternalPoint& point : internal_) rows_.push_back(point.row);
    }

    std::span<const std::size_t> leaves() const { return leaves_; }
    const Ball& operator[](std::size_t ball) const { return balls_[ball]; }
    std::span<const InternalPoint> points(std::size_t ball) const {
        return {&internal_[balls_[ball].begin], balls_[ball].end - balls_[ball].begin};
    }
    Rows rows(std::size_t ball) const { return {&rows_[balls_[ball].begin], points(ball).size()}; }

    // No points of the two are nearer. It is below 0 where they overlap.
    double gap(std::size_t first, std::size_t second) const {
        const double *ours = &centres_[first * points_.d], *theirs = &centres_[second * points_.d];
        const double apart =
            std::sqrt(sum_over(points_.d, [=](auto j) { return square(ours[j] - theirs[j]); }));
        return apart * (1 - kSlack) - (balls_[first].radius + balls_[second].radius) * (1 + kSlack);
    }

private:
    void add_ball(std::size_t begin, std::size_t end) {
        const Index cluster = internal_[begin].cluster;
        balls_.push_back({begin, end, cluster == internal_[end - 1].cluster ? cluster : kNoIndex});
    }

    // Around the middle of its box. Returns the coordinate in which that is widest.
    std::size_t enclose(std::size_t ball, WorkMeter& meter) {
        const std::size_t d = points_.d;
        Buffer<double> low(d, std::numeric_limits<double>::infinity()), high(d, -low[0]);
        for (const InternalPoint& point : points(ball)) {
            points_.load(point.row, point_.data());
            for (std::size_t j = 0; j < d; ++j) {
                low[j] = point_[j] < low[j] ? point_[j] : low[j];
                high[j] = point_[j] > high[j] ? point_[j] : high[j];
            }
            balls_[ball].least_core = std::min(balls_[ball].least_core, point.core);
            meter.add(d);
        }
        std::size_t widest = 0;
        for (std::size_t j = 0; j < d; ++j) {
            centres_.push_back((low[j] + high[j]) / 2);
            if (high[j] - low[j] > high[widest] - low[widest]) widest = j;
        }
        const double *centre = &centres_[ball * d], *own = point_.data();
        double largest = 0;
        for (const InternalPoint& point : points(ball)) {
            points_.load(point.row, point_.data());
            largest =
                std::max(largest, sum_over(d, [=](auto j) { return square(own[j] - centre[j]); }));
        }
        balls_[ball].radius = std::sqrt(largest);
        return widest;
    }

    // At the median of the parts, which are the clusters, or the points of a single cluster.
    void split(std::size_t ball, std::size_t coordinate) {
        struct Part {
            double value;
            Index first, count;
        };
        const std::span<const InternalPoint> own = points(ball);
        Buffer<Part> parts;
        for (Index i = 0; i < own.size(); ++i) {
            if (balls_[ball].cluster != kNoIndex || i == 0 ||
                own[i].cluster != own[i - 1].cluster) {
                parts.push_back({points_.at(own[i].row, coordinate), i, 0});
                require_unchanged(!std::isnan(parts.back().value));
            }
            ++parts.back().count;
        }
        const std::size_t half = parts.size() / 2, begin = balls_[ball].begin,
                          end = balls_[ball].end;
        std::nth_element(parts.data(), &parts[half], parts.data() + parts.size(),
                         [](Part a, Part b) { return a.value < b.value; });
        Buffer<InternalPoint> sorted;
        sorted.reserve(own.size());
        std::size_t middle = begin;
        for (std::size_t i = 0; i < parts.size(); ++i) {
            sorted.insert(sorted.end(), &own[parts[i].first],
                          &own[parts[i].first] + parts[i].count);
            if (i < half) middle += parts[i].count;
        }
        std::copy(sorted.begin(), sorted.end(), &internal_[begin]);
        balls_[ball].halves = balls_.size();
        add_ball(begin, middle);
        add_ball(middle, end);
    }

    const Coordinates<double>& points_;
    Buffer<InternalPoint> internal_;
    Buffer<Index> rows_;
    std::vector<Ball> balls_;
    std::vector<std::size_t> leaves_;
    Buffer<double> centres_, point_;
};

// One leaf's search.
class Seeker {
public:
    Seeker(const BallTree& tree, std::size_t leaf, std::span<std::atomic<double>> least,
           BlockGaps<double>& gaps, Runtime& runtime)
        : tree_(tree), leaf_(leaf), least_(least), gaps_(gaps), meter_(runtime) {
        update_limit();
    }

    void visit(std::size_t ball, double gap) {
        const BallTree::Ball &ours = tree_[leaf_], &theirs = tree_[ball];
        if (ours.cluster != kNoIndex && ours.cluster == theirs.cluster) return;
        if (std::max({square(std::max(gap, 0.0)), ours.least_core, theirs.least_core}) >= limit_)
            return;
        if (theirs.halves == 0) return measure(ball);
        std::pair near(tree_.gap(leaf_, theirs.halves), theirs.halves),
            far(tree_.gap(leaf_, theirs.halves + 1), theirs.halves + 1);
        if (far.first < near.first) std::swap(near, far);
        visit(near.second, near.first);
        visit(far.second, far.first);
    }

private:
    double known(const InternalPoint& point) const {
        return least_[point.cluster].load(std::memory_order_relaxed);
    }

    void update_limit() {
        limit_ = 0;
        for (const InternalPoint& point : tree_.points(leaf_)) {
            if (point.core < known(point)) limit_ = std::max(limit_, known(point));
        }
    }

    void measure(std::size_t other_leaf) {
        const auto ours = tree_.points(leaf_), theirs = tree_.points(other_leaf);
        const double* found = gaps_.between(tree_.rows(leaf_), tree_.rows(other_leaf));
        for (std::size_t i = 0; i < ours.size(); ++i) {
            const double* squares = found + i * gaps_.stride();
            double before = known(ours[i]), reach = before;
            for (std::size_t t = 0; t < theirs.size(); ++t) {
                if (squares[t] >= reach || theirs[t].cluster == ours[i].cluster) continue;
                reach = std::min(reach, std::max({squares[t], ours[i].core, theirs[t].core}));
            }
            while (reach < before &&
                   !least_[ours[i].cluster].compare_exchange_weak(before, reach)) {
            }
        }
        update_limit();
        meter_.add(ours.size() * theirs.size());
    }

    const BallTree& tree_;
    std::size_t leaf_;
    std::span<std::atomic<double>> least_;
    BlockGaps<double>& gaps_;
    WorkMeter meter_;
    double limit_ = 0;
};

}  // namespace

Buffer<double> separations(const Coordinates<double>& points, Buffer<InternalPoint> internal,
                           std::size_t clusters, Runtime& runtime) {
    const BallTree tree(points, std::move(internal), runtime);
    std::vector<std::atomic<double>> least(clusters);
    for (auto& reach : least) reach = std::numeric_limits<double>::infinity();
    const unsigned workers = runtime.workers_for(tree.leaves().size(), 16);
    std::vector<BlockGaps<double>> rooms(workers, {points, Norm::euclidean, runtime});
    runtime.for_tasks(tree.leaves().size(), workers, [&](std::size_t task, unsigned worker) {
        Seeker(tree, tree.leaves()[task], least, rooms[worker], runtime).visit(0, 0);
    });
    return {least.begin(), least.end()};
}

}  // namespace clustermetrics
