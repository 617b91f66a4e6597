#include "encode/text.hpp"

#include "encode/text_order.hpp"

#include <array>
#include <deque>
#include <numeric>

namespace clustermetrics {
namespace {

// Strings between the prefetch of their slots and their use.
constexpr std::size_t kBatch = 128;
// The workers' tables are joined on one thread, which more of them would not repay.
constexpr unsigned kMaxWorkers = 8;
// With this many points for each string, sorting the strings costs less than reading the points,
// and spares a caller who wants the labels in order from regrouping the table.
constexpr std::size_t kPointsPerSortedText = 32;

struct Task {
    std::size_t chunk, begin, end;
    Index* codes;
    unsigned worker = 0;
};

// Both ways to encode a batch return the bytes that they read.

// For a table that is not in cache: each step of the lookups is fetched for the whole batch.
template <class Texts>
std::size_t encode_in_stages(const Texts texts, std::size_t begin, std::size_t count, Index* codes,
                             TextTable& table) {
    std::array<TextTable::Print, kBatch> prints;
    std::array<Key, kBatch> hashes;
    std::array<std::size_t, kBatch> unsure;
    std::size_t bytes = 0, open = 0;
    for (std::size_t i = 0; i < count; ++i) {
        const Text text = texts[begin + i];
        const TextTable::Print print = prints[i] = table.print_of(text);
        table.prefetch_slot(hashes[i] = table.hash_of(print));
        bytes += text.size;
    }
    for (std::size_t i = 0; i < count; ++i) {
        table.prefetch_print(codes[i] = table.first_guess(hashes[i]));
    }
    if (bytes >= 16 * count) {
        for (std::size_t i = 0; i < count; ++i) table.prefetch_text(codes[i]);
    }
    for (std::size_t i = 0; i < count; ++i) {
        unsure[open] = i;
        open += !table.confirms(codes[i], prints[i]);
    }
    for (const std::size_t i : std::span(unsure).first(open)) {
        codes[i] = table.code_of(texts[begin + i], prints[i], hashes[i]);
    }
    return bytes;
}

template <class Texts>
std::size_t encode_directly(const Texts texts, std::size_t begin, std::size_t count, Index* codes,
                            TextTable& table) {
    std::size_t bytes = 0;
    for (std::size_t i = 0; i < count; ++i) {
        const Text text = texts[begin + i];
        const TextTable::Print print = table.print_of(text);
        const Key hash = table.hash_of(print);
        const Index guess = table.first_guess(hash);
        codes[i] = table.confirms(guess, print) ? guess : table.code_of(text, print, hash);
        bytes += text.size;
    }
    return bytes;
}

template <class Texts>
void encode_range(const Texts texts, std::size_t begin, std::size_t end, Index* codes,
                  TextTable& table, Runtime& runtime) {
    WorkMeter work(runtime);
    for (; begin < end; begin += kBatch, codes += kBatch) {
        const std::size_t count = std::min(kBatch, end - begin);
        const std::size_t bytes = table.fits_cache()
                                      ? encode_directly(texts, begin, count, codes, table)
                                      : encode_in_stages(texts, begin, count, codes, table);
        work.add(count + bytes / 8);
    }
}

OffsetTexts<std::int64_t> view_of(const TextList& texts) {
    return {texts.bytes.data(), texts.size(), texts.bytes.size(),
            reinterpret_cast<const unsigned char*>(texts.starts.data())};
}

// Sorts by bytes, which for UTF-8 is Python's order, and returns the new place of each string.
Buffer<Index> sort_texts(TextList& texts, Runtime& runtime) {
    const Buffer<Index> order = text_order(texts, runtime);
    TextList sorted;
    Buffer<Index> places(texts.size());
    runtime.in_order(order.size(), [&](std::size_t place) {
        sorted.push_back(texts[order[place]]);
        places[order[place]] = static_cast<Index>(place);
    });
    texts = std::move(sorted);
    return places;
}

}  // namespace

void encode_more(const TextList& texts, Index* codes, TextTable& table, Runtime& runtime) {
    encode_range(view_of(texts), 0, texts.size(), codes, table, runtime);
}

template <class Chunk>
TextList encode_texts(std::span<const Chunk> chunks, Index* codes, Runtime& runtime) {
    std::vector<Task> tasks;
    std::size_t size = 0;
    for (std::size_t chunk = 0; chunk < chunks.size(); size += chunks[chunk++].size) {
        for (std::size_t begin = 0; begin < chunks[chunk].size; begin += runtime.task_size()) {
            const std::size_t end = std::min(chunks[chunk].size, begin + runtime.task_size());
            tasks.push_back({chunk, begin, end, codes + size + begin});
        }
    }
    const unsigned workers = std::min(runtime.workers_for(size), kMaxWorkers);
    std::deque<TextTable> tables;
    while (tables.size() < workers) tables.emplace_back(runtime);
    runtime.for_tasks(tasks.size(), workers, [&](std::size_t number, unsigned worker) {
        Task& task = tasks[number];
        task.worker = worker;
        encode_range(chunks[task.chunk], task.begin, task.end, task.codes, tables[worker], runtime);
    });

    std::vector<Buffer<Index>> joined_codes(workers);
    joined_codes[0].resize(tables[0].texts().size());
    std::iota(joined_codes[0].begin(), joined_codes[0].end(), Index{0});
    for (unsigned worker = 1; worker < workers; ++worker) {
        const TextList own = tables[worker].take_texts();
        joined_codes[worker].resize(own.size());
        encode_more(own, joined_codes[worker].data(), tables[0], runtime);
    }
    TextList texts = tables[0].take_texts();
    if (texts.size() <= size / kPointsPerSortedText) {
        const Buffer<Index> places = sort_texts(texts, runtime);
        for (Buffer<Index>& own : joined_codes) {
            runtime.in_order(own.size(), [&](std::size_t i) { own[i] = places[own[i]]; });
        }
    }
    runtime.for_tasks(tasks.size(), workers, [&](std::size_t number, unsigned) {
        const Task& task = tasks[number];
        const Index* joined = joined_codes[task.worker].data();
        std::for_each_n(task.codes, task.end - task.begin,
                        [joined](Index& code) { code = joined[code]; });
    });
    return texts;
}

template TextList encode_texts(std::span<const FixedTexts>, Index*, Runtime&);
template TextList encode_texts(std::span<const OffsetTexts<std::int32_t>>, Index*, Runtime&);
template TextList encode_texts(std::span<const OffsetTexts<std::int64_t>>, Index*, Runtime&);

}  // namespace clustermetrics
