#include "base/buffer.hpp"

#include <cstdint>

// The sanitizers see only memory that comes from the ordinary allocator.
#if defined(__linux__) && !defined(CLUSTERMETRICS_SANITIZED)
#include <sys/mman.h>

namespace clustermetrics {
namespace {

constexpr std::size_t kHugePage = std::size_t{1} << 21;
// Faulting in a quarter of a huge page by small pages costs more than the whole huge page.
constexpr std::size_t kSmallestMapped = kHugePage / 4;

std::size_t whole_pages(std::size_t bytes) { return (bytes + kHugePage - 1) & ~(kHugePage - 1); }

}  // namespace

void* allocate_bulk(std::size_t bytes) {
    if (bytes < kSmallestMapped) return ::operator new(bytes);
    const std::size_t length = whole_pages(bytes);
    // Map a page too many and trim both ends, since only aligned ranges get huge pages.
    void* mapped = mmap(nullptr, length + kHugePage, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapped == MAP_FAILED) throw std::bad_alloc();
    const auto address = reinterpret_cast<std::uintptr_t>(mapped);
    const std::size_t lead = whole_pages(address) - address;
    char* block = static_cast<char*>(mapped) + lead;
    if (lead != 0) munmap(mapped, lead);
    munmap(block + length, kHugePage - lead);
    const std::size_t huge = spares_memory ? bytes & ~(kHugePage - 1) : length;
    if (huge != 0) madvise(block, huge, MADV_HUGEPAGE);
    if (huge != length) madvise(block + huge, length - huge, MADV_NOHUGEPAGE);
    return block;
}

void release_bulk(void* block, std::size_t bytes) noexcept {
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
