#include "encode/encoder.hpp"

#include <array>
#include <mutex>

#include "base/cpu.hpp"
#include "base/extremes.hpp"

namespace clustermetrics {
namespace {

// Smaller inputs stay in cache, where a survey costs no more than a sample.
constexpr std::size_t kSmallestSampled = std::size_t{1} << 16;
// Up to this span, a window is as good as any dictionary.
constexpr Key kNarrowSpan = 256;
constexpr std::size_t kSaturatingSample = 4096;
constexpr Key kSignBit = Key{1} << 63;

// A label's key is an unsigned number in the label's order.
template <class T>
Key key_of(T label) {
    return static_cast<Key>(label) ^ (std::is_signed_v<T> ? kSignBit : 0);
}

Key sign_flip(const ArrayView& labels) {
    return labels.kind() == ArrayView::Kind::signed_integer ? kSignBit : 0;
}

using KeyRange = Extremes<Key>;

// A window costs under two bits for each code, used or not. The cap holds that to 12 MB.
bool suits_window(KeyRange range, std::size_t points) {
    return range.most - range.least < std::min<Key>(Key{1} << 26, 32 * Key{points} + kNarrowSpan);
}

void read_keys(const ArrayView& labels, std::size_t begin, std::size_t count, Key* keys) {
    labels.with_integer_type([&]<class T>(T) {
        std::array<T, kBlock> scratch;
        const T* values = labels.read(begin, count, scratch.data());
        vectorized([=] {
            for (std::size_t i = 0; i < count; ++i) keys[i] = key_of(values[i]);
        });
    });
}

KeyRange block_range(const ArrayView& labels, std::size_t begin, std::size_t count) {
    return labels.with_integer_type([&]<class T>(T) {
        std::array<T, kBlock> scratch;
        const Extremes<T> range = extremes_of(labels.read(begin, count, scratch.data()), count);
        return KeyRange{key_of(range.least), key_of(range.most)};
    });
}

// Widens a sampled range, within the labels' type, to cover what the sample probably missed.
KeyRange with_margin(KeyRange range, const ArrayView& labels) {
    const KeyRange type = labels.with_integer_type([]<class T>(T) {
        return KeyRange{key_of(std::numeric_limits<T>::min()),
                        key_of(std::numeric_limits<T>::max())};
    });
    const Key margin = 2 + (range.most - range.least) / 32;
    return {range.least - std::min(margin, range.least - type.least),
            range.most + std::min(margin, type.most - range.most)};
}

// The distinct keys of a sample in which each occurs often: probably all that there are.
Buffer<Key> keys_if_saturated(std::vector<Key>& sample) {
    constexpr std::ptrdiff_t kOften = 3;
    std::sort(sample.begin(), sample.end());
    Buffer<Key> keys;
    for (auto run = sample.begin(); run != sample.end();) {
        const auto end = std::upper_bound(run, sample.end(), *run);
        if (end - run < kOften) return {};
        keys.push_back(*run);
        run = end;
    }
    return keys;
}

}  // namespace

Encoder::Encoder(const ArrayView& labels, Key lowest, Key highest, bool is_guess)
    : labels_(&labels),
      is_guess_(is_guess),
      span_(static_cast<std::size_t>(highest - lowest + 1)),
      lowest_(lowest) {}

Encoder::Encoder(const ArrayView& labels, Buffer<Key> keys, bool is_guess, Runtime& runtime)
    : labels_(&labels), is_guess_(is_guess), span_(keys.size()) {
    if (span_ <= SmallDictionary::kMostKeys && span_ * span_ <= labels.size()) {
        few_.emplace(std::move(keys));
    } else {
        dictionary_.emplace(std::move(keys), runtime);
    }
}

Encoder Encoder::amended(std::size_t begin, std::size_t count, Coding coding,
                         Runtime& runtime) const {
    constexpr int kMostAmendments = 2;  // each may cost a pass, and a survey costs about two
    if (span_ > SmallDictionary::kMostKeys || amendments_ == kMostAmendments) {
        return survey(*labels_, coding, runtime);
    }
    Buffer<Key> keys(span_ + count);
    for (Index code = 0; code < span_; ++code) keys[code] = key_at(code);
    read_keys(*labels_, begin, count, keys.data() + span_);
    std::sort(keys.begin(), keys.end());
    keys.erase(std::unique(keys.begin(), keys.end()), keys.end());
    // Labels close together may be the edge of many more, and a window suits them better.
    if (keys.back() - keys.front() < 4 * keys.size()) return survey(*labels_, coding, runtime);
    Encoder encoder(*labels_, std::move(keys), true, runtime);
    encoder.amendments_ = amendments_ + 1;
    return encoder;
}

Key Encoder::key_at(Index code) const {
    return few_ ? few_->key(code) : dictionary_ ? dictionary_->key(code) : lowest_ + code;
}

Encoder Encoder::by_dictionary(const ArrayView& labels, Runtime& runtime) {
    const auto read = [&](std::size_t begin, std::size_t count, Key* keys) {
        read_keys(labels, begin, count, keys);
        return labels.block_after(begin);
    };
    return {labels, distinct_keys(labels.size(), read, runtime), false, runtime};
}

Encoder Encoder::guess(const ArrayView& labels, Coding coding, Runtime& runtime) {
    const std::size_t points = labels.size();
    if (points < kSmallestSampled || coding == Coding::dictionary) {
        return survey(labels, coding, runtime);
    }
    std::vector<Key> sample;
    KeyRange range;
    const std::size_t sample_size = std::clamp<std::size_t>(points / 8192, 256, 4096);
    for (const std::size_t position : sample_positions(points, sample_size)) {
        read_keys(labels, position, 1, &sample.emplace_back());
        range.include({sample.back(), sample.back()});
    }
    if (range.most - range.least >= kNarrowSpan) {
        // A larger sample, if this one has the repeats of a few hundred labels at most.
        std::sort(sample.begin(), sample.end());
        if (2 * (std::unique(sample.begin(), sample.end()) - sample.begin()) < std::ssize(sample)) {
            sample.clear();
            for (const std::size_t position : sample_positions(points, kSaturatingSample)) {
                read_keys(labels, position, 1, &sample.emplace_back());
            }
        }
        // A few labels far apart: with a dictionary they still get dense counters.
        Buffer<Key> keys = keys_if_saturated(sample);
        if (!keys.empty() && range.most - range.least > 4 * keys.size()) {
            return {labels, std::move(keys), true, runtime};
        }
    }
    if (!suits_window(range, points)) return by_dictionary(labels, runtime);
    range = with_margin(range, labels);
    return {labels, range.least, range.most, true};
}

Encoder Encoder::survey(const ArrayView& labels, Coding coding, Runtime& runtime) {
    if (coding == Coding::dictionary) return by_dictionary(labels, runtime);
    KeyRange range;
    std::mutex mutex;
    runtime.for_ranges(labels.size(), runtime.workers_for(labels.size()),
                       [&](std::size_t first, std::size_t last, unsigned) {
                           KeyRange part;
                           for_blocks(first, last, [&](std::size_t begin, std::size_t count) {
                               part.include(block_range(labels, begin, count));
                           });
                           const std::lock_guard lock(mutex);
                           range.include(part);
                       });
    if (!suits_window(range, labels.size())) return by_dictionary(labels, runtime);
    return {labels, range.least, range.most, false};
}

bool Encoder::encode(std::size_t begin, std::size_t count, Index* codes) const {
    if (!is_window()) {
        std::array<Key, kBlock> keys;
        read_keys(*labels_, begin, count, keys.data());
        if (few_) return few_->find(keys.data(), count, codes);
        return dictionary_->find(keys.data(), count, codes, labels_->block_after(begin)) &&
               (!is_guess_ || dictionary_->confirm(keys.data(), count, codes));
    }
    return labels_->with_integer_type([&]<class T>(T) {
        // The window lies within the type's range, so a label outside it cannot wrap into it.
        using Word = std::conditional_t<sizeof(T) == 8, std::uint64_t, std::uint32_t>;
        std::array<T, kBlock> scratch;
        const T* values = labels_->read(begin, count, scratch.data());
        const auto lowest = static_cast<Word>(lowest_ ^ sign_flip(*labels_));
        const auto last = static_cast<Word>(span_ - 1);
        return vectorized([=] {
            // The top bit of a code, or of its distance to the last, marks a label outside.
            Word outside = 0;
            for (std::size_t i = 0; i < count; ++i) {
                const Word code = static_cast<Word>(values[i]) - lowest;
                outside |= code | (last - code);
                codes[i] = static_cast<Index>(code);
            }
            return (outside >> (8 * sizeof(Word) - 1)) == 0;
        });
    });
}

void Encoder::decode(Key* codes, std::size_t count) const {
    const Key flip = sign_flip(*labels_), lowest = lowest_;
    if (is_window()) {
        for (Key& code : std::span(codes, count)) code = (lowest + code) ^ flip;
    } else {
        for (Key& code : std::span(codes, count)) code = key_at(static_cast<Index>(code)) ^ flip;
    }
}

}  // namespace clustermetrics
