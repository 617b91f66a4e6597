// A vector for bulk data: new elements stay uninitialised, and large ones sit on huge pages.
#pragma once

#include <cstddef>
#include <new>
#include <type_traits>
#include <vector>

namespace clustermetrics {

void* allocate_bulk(std::size_t bytes);
void release_bulk(void* block, std::size_t bytes) noexcept;

template <class T>
struct BulkAllocator {
    using value_type = T;
    // Without this, libc++ cannot move a buffer of atomics.
    using propagate_on_container_move_assignment = std::true_type;

    BulkAllocator() = default;
    template <class U>
    BulkAllocator(const BulkAllocator<U>&) noexcept {}

    T* allocate(std::size_t count) { return static_cast<T*>(allocate_bulk(count * sizeof(T))); }
    void deallocate(T* block, std::size_t count) noexcept {
        release_bulk(block, count * sizeof(T));
    }

    template <class U>
    void construct(U* place) noexcept(std::is_nothrow_default_constructible_v<U>) {
        ::new (static_cast<void*>(place)) U;
    }

    friend bool operator==(const BulkAllocator&, const BulkAllocator&) { return true; }
};

template <class T>
using Buffer = std::vector<T, BulkAllocator<T>>;

// Makes room for `count` elements in a buffer whose contents no longer matter.
template <class T>
T* scratch_space(Buffer<T>& buffer, std::size_t count) {
    if (buffer.size() < count) {
        buffer = Buffer<T>();
        buffer.resize(count + count / 4);
    }
    return buffer.data();
}

}  // namespace clustermetrics
