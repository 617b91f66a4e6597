// Sorts records by their 64-bit `key`.
//
// Two counting passes order the leading bits in which the keys differ. That leaves groups of a few
// records each, so the cost hardly depends on how wide the keys are.
#pragma once

#include <algorithm>
#include <array>
#include <utility>

#include "base/cpu.hpp"
#include "base/extremes.hpp"
#include "base/int128.hpp"
#include "base/runtime.hpp"

namespace clustermetrics {

template <class Record>
void insertion_sort(Record* records, std::size_t size) {
    for (std::size_t next = 1; next < size; ++next) {
        const Record moved = records[next];
        std::size_t place = next;
        for (; place > 0 && records[place - 1].key > moved.key; --place) {
            records[place] = records[place - 1];
        }
        records[place] = moved;
    }
}

// Orders records by the leading bits of key - lowest. Returns how many bits that leaves unsorted.
template <class Record>
int sort_leading_bits(Record* records, Record* scratch, std::size_t size, Key lowest, int key_bits,
                      Runtime& runtime) {
    constexpr int kMaxDigitBits = 11;  // the counters stay in the first-level cache
    const int digit_bits =
        std::min({kMaxDigitBits, (key_bits + 1) / 2, bit_length(std::uint64_t{size}) / 2 + 4});
    const int left = std::max(0, key_bits - 2 * digit_bits);
    const std::size_t digits = std::size_t{1} << digit_bits;
    const auto minor = [=](Key key) { return ((key - lowest) >> left) & (digits - 1); };
    const auto major = [=](Key key) { return (key - lowest) >> (left + digit_bits); };

    std::array<std::uint32_t, 1 << kMaxDigitBits> minor_next, major_next;
    std::fill_n(minor_next.begin(), digits, 0);
    std::fill_n(major_next.begin(), digits, 0);
    const auto in_stretches = [&](const Record* source, const auto& use) {
        for (std::size_t begin = 0; begin < size; begin += Runtime::kTaskSize) {
            if (begin != 0) runtime.check();
            vectorized(
                [use, from = source + begin, count = std::min(Runtime::kTaskSize, size - begin)] {
                    in_batches(count, [from](std::size_t i) { return from[i]; }, use);
                });
        }
    };
    std::uint32_t *const by_minor = minor_next.data(), *const by_major = major_next.data();
    in_stretches(records, [=](Record record) {
        ++by_minor[minor(record.key)];
        ++by_major[major(record.key)];
    });
    std::uint32_t minor_start = 0, major_start = 0;
    for (std::size_t digit = 0; digit < digits; ++digit) {
        minor_start += std::exchange(minor_next[digit], minor_start);
        major_start += std::exchange(major_next[digit], major_start);
    }
    in_stretches(records, [=](Record record) { scratch[by_minor[minor(record.key)]++] = record; });
    in_stretches(scratch, [=](Record record) { records[by_major[major(record.key)]++] = record; });
    return left;
}

// `scratch` has room for `size` records, and `size` is below 2**32. The lowest `ignored_bits` of
// the keys need not end up in order.
template <class Record>
void radix_sort(Record* records, Record* scratch, std::size_t size, Runtime& runtime,
                int ignored_bits = 0) {
    constexpr std::size_t kFewRecords = 32;
    if (size <= kFewRecords) return insertion_sort(records, size);

    const auto extremes = extremes_of(size, [records](std::size_t i) { return records[i].key; });
    const Key lowest = extremes.least >> ignored_bits << ignored_bits;
    const int key_bits = bit_length(extremes.most - lowest);
    if (key_bits <= ignored_bits) return;
    const int left = sort_leading_bits(records, scratch, size, lowest, key_bits, runtime);
    if (left <= ignored_bits) return;

    const auto group = [&](std::size_t i) { return (records[i].key - lowest) >> left; };
    for (std::size_t i = 1; i < size; ++i) {
        if (records[i - 1].key >> ignored_bits <= records[i].key >> ignored_bits) continue;
        if (i < 2 || records[i - 2].key <= records[i].key) {  // most groups out of order are pairs
            std::swap(records[i - 1], records[i]);
            continue;
        }
        std::size_t begin = i - 1, end = i + 1;
        while (begin > 0 && group(begin - 1) == group(i)) --begin;
        while (end < size && group(end) == group(i)) ++end;
        radix_sort(records + begin, scratch, end - begin, runtime, ignored_bits);
        i = end;
    }
}

}  // namespace clustermetrics
