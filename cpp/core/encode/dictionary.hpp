// Maps arbitrary 64-bit keys to their ranks, by open addressing.
//
// It is built once from the distinct keys and then only read, so all threads share one copy.
// A slot is one word: a rank, under the bits of the key's hash that fit. The build makes sure that
// these bits tell its keys apart, so a lookup touches one cache line and is still exact.
#pragma once

#include <atomic>

#include "base/buffer.hpp"
#include "base/runtime.hpp"
#include "encode/array_view.hpp"

namespace clustermetrics {

class Dictionary {
public:
    // `keys` are sorted and distinct, and there is at least one.
    Dictionary(Buffer<Key> keys, Runtime& runtime);

    std::size_t size() const { return keys_.size(); }
    Key key(Index rank) const { return keys_[rank]; }

    // Looks up one block of keys. A key that the dictionary lacks nearly always makes it return
    // false; `confirm` catches the rest.
    bool find(const Key* keys, std::size_t count, Index* ranks, NextBlock next) const;
    bool confirm(const Key* keys, std::size_t count, const Index* ranks) const;

private:
    bool try_to_build(Runtime& runtime);

    Buffer<Key> keys_;
    int rank_bits_, slot_bits_;
    Buffer<std::atomic<Key>> slots_;
    Key seed_ = 0;
};

// Writes the keys of the items [begin, begin + count), at most one block of them.
using KeyReader = std::function<NextBlock(std::size_t begin, std::size_t count, Key* keys)>;

// The distinct keys among `size` items, sorted.
Buffer<Key> distinct_keys(std::size_t size, const KeyReader& read, Runtime& runtime);

}  // namespace clustermetrics
