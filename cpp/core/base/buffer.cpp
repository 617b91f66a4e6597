#include "base/buffer.hpp"

#include <array>
#include <atomic>

#include "base/types.hpp"

// The sanitizers see only memory that comes from the ordinary allocator.
#if defined(__linux__) && !defined(CLUSTERMETRICS_SANITIZED)
#include <sys/mman.h>

namespace clustermetrics {
namespace {

constexpr std::size_t kHugePage = std::size_t{1} << 21;
// Below this, malloc reuses its memory too.
constexpr std::size_t kUnit = std::size_t{1} << 15;
// From this size, a freed block must go back to the system, which malloc does not promise.
constexpr std::size_t kSmallestMapped = kHugePage / 4;

std::size_t whole_pages(std::size_t bytes) { return (bytes + kHugePage - 1) & ~(kHugePage - 1); }

// Returns null if there is no memory. A last part of a huge page gets small pages.
char* map_block(std::size_t bytes) {
    const std::size_t length = whole_pages(bytes), huge = bytes & ~(kHugePage - 1);
    // Map a page too many and trim both ends, since only aligned ranges get huge pages.
    void* mapped = mmap(nullptr, length + kHugePage, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapped == MAP_FAILED) return nullptr;
    const auto address = reinterpret_cast<std::uintptr_t>(mapped);
    const std::size_t lead = whole_pages(address) - address;
    char* block = static_cast<char*>(mapped) + lead;
    if (lead != 0) munmap(mapped, lead);
    munmap(block + length, kHugePage - lead);
    madvise(block, huge, MADV_HUGEPAGE);
    if (huge != length) madvise(block + huge, length - huge, MADV_NOHUGEPAGE);
    return block;
}

// Memory that is kept from call to call, since fresh pages cost as much as filling them does.
// Blocks go to the lowest place that fits, so the pages in use stay few. No thread ever waits for
// another here, which keeps it safe in a forked child.
class Arena {
public:
    static constexpr std::size_t kBytes = std::size_t{32} << 20;

    // Returns null if there is no room.
    void* take(std::size_t bytes) {
        char* const start = base();
        const std::size_t units = ceil_div(bytes, kUnit);
        for (std::size_t end = 0, free = 0; start != nullptr && end < taken_.size(); ++end) {
            free = taken_[end].load(std::memory_order_relaxed) ? 0 : free + 1;
            if (free < units) continue;
            if (claim(end + 1 - units, units)) return start + (end + 1 - units) * kUnit;
            free = 0;
        }
        return nullptr;
    }

    // Returns false if the block is not from here.
    bool give_back(void* block, std::size_t bytes) {
        const auto start = reinterpret_cast<std::uintptr_t>(base_.load());
        const std::size_t offset = reinterpret_cast<std::uintptr_t>(block) - start;
        if (start == 0 || offset >= kBytes) return false;
        release(offset / kUnit, ceil_div(bytes, kUnit));
        return true;
    }

private:
    char* base() {
        char* known = base_.load();
        if (known != nullptr) return known;
        char* const mapped = map_block(kBytes);
        if (mapped == nullptr || base_.compare_exchange_strong(known, mapped)) return mapped;
        munmap(mapped, kBytes);
        return known;
    }

    bool claim(std::size_t first, std::size_t units) {
        for (std::size_t unit = 0; unit < units; ++unit) {
            if (!taken_[first + unit].exchange(true, std::memory_order_acquire)) continue;
            release(first, unit);
            return false;
        }
        return true;
    }

    void release(std::size_t first, std::size_t units) {
        for (std::size_t unit = 0; unit < units; ++unit) {
            taken_[first + unit].store(false, std::memory_order_release);
        }
    }

    std::atomic<char*> base_{nullptr};
    std::array<std::atomic<bool>, kBytes / kUnit> taken_{};
};

constinit Arena arena;

}  // namespace

void* allocate_bulk(std::size_t bytes) {
    if (bytes < kUnit) return ::operator new(bytes);
    if (void* block = bytes <= Arena::kBytes ? arena.take(bytes) : nullptr) return block;
    if (bytes < kSmallestMapped) return ::operator new(bytes);
    if (void* block = map_block(bytes)) return block;
    throw std::bad_alloc();
}

void release_bulk(void* block, std::size_t bytes) noexcept {
    if (bytes >= kUnit && arena.give_back(block, bytes)) return;
    if (bytes < kSmallestMapped) {
        ::operator delete(block);
    } else {
        munmap(block, whole_pages(bytes));
    }
}

}  // namespace clustermetrics
#else
namespace clustermetrics {

void* allocate_bulk(std::size_t bytes) { return ::operator new(bytes); }
void release_bulk(void* block, std::size_t) noexcept { ::operator delete(block); }

}  // namespace clustermetrics
#endif
