// Cuts the keys into ranges that each hold about as many as a sample suggests.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <vector>

#include "base/cpu.hpp"
#include "base/int128.hpp"
#include "base/types.hpp"

namespace clustermetrics {

class KeyRanges {
public:
    // How many keys the constructor wants to see, for a stream of this length.
    static std::size_t sample_size(std::size_t keys) {
        const std::size_t ranges = std::min(std::bit_floor(keys / kKeysPerRange), kMaxRanges);
        return ranges > 1 ? ranges * kSamplesPerRange : 0;
    }

    KeyRanges(std::vector<Key> sample, std::size_t workers)
        : first_keys_(std::max<std::size_t>(1, std::bit_floor(sample.size() / kSamplesPerRange))) {
        if (size() == 1) return;
        std::sort(sample.begin(), sample.end());
        for (std::size_t range = 1; range < size(); ++range) {
            first_keys_[range] = sample[range * sample.size() / size()];
        }
        // A lookup by the leading bits is quicker than a search. It serves unless the keys crowd
        // into so few of its entries that some workers would have nothing to sort.
        const std::size_t entries = kEntriesPerRange * size();
        lowest_ = sample.front();
        entry_bits_ =
            std::max(0, bit_length(sample.back() - lowest_) - bit_length(Key{entries - 1}));
        const std::size_t crowd = std::max(2 * kSamplesPerRange, sample.size() / (4 * workers));
        for (std::size_t i = crowd; i < sample.size(); ++i) {
            if ((sample[i] - sample[i - crowd]) >> entry_bits_ == 0) return;
        }
        lookup_.resize(entries);
        for (std::size_t entry = 0, range = 0; entry < entries; ++entry) {
            while (range + 1 < size() && (first_keys_[range + 1] - lowest_) >> entry_bits_ <= entry)
                ++range;
            lookup_[entry] = static_cast<std::uint16_t>(range);
        }
    }

    std::size_t size() const { return first_keys_.size(); }

    // Writes the range of each record, whose key is shifted left by `shift`.
    template <class Record>
    void find(const Record* records, std::size_t count, int shift, std::uint16_t* ranges) const {
        if (lookup_.empty()) return search(records, count, shift, ranges);
        vectorized([=, lowest = lowest_, bits = entry_bits_, last = Key{lookup_.size() - 1}] {
            for (std::size_t i = 0; i < count; ++i) {
                const Key above = std::max(records[i].key >> shift, lowest) - lowest;
                ranges[i] = static_cast<std::uint16_t>(std::min(above >> bits, last));
            }
        });
        for (std::size_t i = 0; i < count; ++i) ranges[i] = lookup_[ranges[i]];
    }

private:
    static constexpr std::size_t kKeysPerRange = 8192;  // a range is sorted within the L2 cache
    static constexpr std::size_t kMaxRanges = 512;      // dealing to more would thrash the L1
    static constexpr std::size_t kSamplesPerRange = 4;
    static constexpr std::size_t kEntriesPerRange = 16;

    // Binary searches, which advance in lockstep so that their loads overlap.
    template <class Record>
    void search(const Record* records, std::size_t count, int shift, std::uint16_t* ranges) const {
        constexpr std::size_t kLanes = 8;
        for (std::size_t begin = 0; begin < count; begin += kLanes) {
            std::array<Key, kLanes> keys;
            std::array<std::size_t, kLanes> found{};
            for (std::size_t lane = 0; lane < kLanes; ++lane) {
                keys[lane] = records[std::min(begin + lane, count - 1)].key >> shift;
            }
            for (std::size_t step = size() / 2; step > 0; step /= 2) {
                const Key* probes = first_keys_.data() + step;
                for (std::size_t lane = 0; lane < kLanes; ++lane) {
                    found[lane] += step & (0 - std::size_t{probes[found[lane]] <= keys[lane]});
                }
            }
            for (std::size_t lane = 0; lane < kLanes; ++lane) {
                ranges[std::min(begin + lane, count - 1)] = static_cast<std::uint16_t>(found[lane]);
            }
        }
    }

    std::vector<Key> first_keys_;  // their number is a power of two
    std::vector<std::uint16_t> lookup_;
    Key lowest_ = 0;
    int entry_bits_ = 0;
};

}  // namespace clustermetrics
