#include "count/regroup.hpp"

#include <utility>

#include "base/code_set.hpp"
#include "count/assemble.hpp"
#include "encode/array_view.hpp"

namespace clustermetrics {
namespace {

// The cells of all parts as one sequence, in which each part's singletons follow its cells.
// Singletons travel as one more column, after the others.
template <class Count>
class Stream {
public:
    using Tally = TallyOf<Count>;

    Stream(std::span<const RegroupedPart> parts, Key singleton_column)
        : layout(static_cast<std::size_t>(singleton_column) + 1),
          parts_(parts),
          singleton_column_(singleton_column) {
        for (const RegroupedPart& part : parts) {
            const auto length = [](const auto& t) { return t.cell_count() + t.singletons.size(); };
            starts_.push_back(starts_.back() + std::visit(length, *part.table));
        }
    }

    std::size_t size() const { return starts_.back(); }

    // Writes those of the cells [begin, end) that are kept, and returns the end of the output.
    Cell<Tally>* read(std::size_t begin, std::size_t end, Cell<Tally>* out) const {
        while (begin < end) {
            const auto next = std::upper_bound(starts_.begin(), starts_.end(), begin);
            const RegroupedPart& part =
                parts_[static_cast<std::size_t>(next - starts_.begin()) - 1];
            const std::size_t stop = std::min(end, *next), start = next[-1];
            out = std::visit(
                [&](const auto& table) {
                    return read_part(table, part, begin - start, stop - start, out);
                },
                *part.table);
            begin = stop;
        }
        return out;
    }

    const CellKeys layout;

private:
    template <class Source>
    Cell<Tally>* read_part(const Table<Source>& table, const RegroupedPart& part, std::size_t begin,
                           std::size_t end, Cell<Tally>* out) const {
        const auto write = [&](std::size_t row, std::int32_t column, Source count) {
            const std::int32_t target = part.row_targets[row];
            if (target == kDropped || column == kDropped || count == 0) return;
            const Key code = column == kSingletons ? singleton_column_ : static_cast<Key>(column);
            *out++ = {layout.pack(static_cast<Key>(target), code),
                      tally_of(static_cast<Count>(count))};
        };
        const auto& starts = table.row_start;
        auto row = static_cast<std::size_t>(std::upper_bound(starts.begin(), starts.end(), begin) -
                                            starts.begin() - 1);
        for (; begin < std::min(end, table.cell_count()); ++begin) {
            while (starts[row + 1] <= begin) ++row;
            write(row, part.column_targets[table.columns[begin]], table.counts[begin]);
        }
        for (; begin < end; ++begin) {
            row = begin - table.cell_count();
            write(row, kSingletons, table.singletons[row]);
        }
        return out;
    }

    std::span<const RegroupedPart> parts_;
    Key singleton_column_;
    std::vector<std::size_t> starts_{0};
};

// Moves the last column of the table into its singletons.
template <class Count>
void detach_singletons(Table<Count>& table, Runtime& runtime) {
    require(std::is_same_v<Count, Whole>,
            "Noise points cannot be singletons under fractional weights, since a singleton is "
            "one whole point. Pass noise_as=\"drop\", or use whole weights.");
    table.column_labels.pop_back();
    table.singletons.assign(table.row_count(), 0);
    Offset kept = 0, cell = 0;
    runtime.in_order(table.row_count(), [&](std::size_t row) {
        for (; cell < table.row_start[row + 1]; ++cell) {
            if (table.columns[cell] == table.column_count()) {
                table.singletons[row] = table.counts[cell];
            } else {
                table.columns[kept] = table.columns[cell];
                table.counts[kept++] = table.counts[cell];
            }
        }
        table.row_start[row + 1] = kept;
    });
    table.columns.resize(kept);
    table.counts.resize(kept);
}

template <class Count>
Table<Count> add_parts(std::span<const RegroupedPart> parts, Key singleton_column,
                       Runtime& runtime) {
    using Sorter = CellSorter<TallyOf<Count>>;
    const Stream<Count> stream(parts, singleton_column);
    std::vector<Key> sample;
    for (const std::size_t position :
         sample_positions(stream.size(), KeyRanges::sample_size(stream.size()))) {
        Cell<TallyOf<Count>> cell;
        if (stream.read(position, position + 1, &cell) != &cell) sample.push_back(cell.key);
    }
    Sorter sorter(runtime, stream.size(), std::move(sample));
    sorter.fill(stream.size(), [&](std::size_t first, std::size_t last, unsigned worker) {
        for_blocks(first, last, [&](std::size_t begin, std::size_t count) {
            auto* out = sorter.reserve(worker, count);
            sorter.commit(worker,
                          static_cast<std::size_t>(stream.read(begin, begin + count, out) - out));
        });
    });
    Table<Count> table = assemble<Count>(sorter.finish(), stream.layout, runtime);
    if (table.column_count() != 0 && table.column_labels.back() == singleton_column) {
        detach_singletons(table, runtime);
    }
    table.add_up(runtime);
    return table;
}

bool ascends(const Buffer<std::int32_t>& targets) {
    std::int32_t last = -1;
    for (const std::int32_t target : targets) {
        if (target >= 0 && target <= std::exchange(last, target)) return false;
    }
    return true;
}

// One part whose rows and columns keep their order and stay apart needs no sort.
Table<Whole> filtered(const Table<Whole>& source, const RegroupedPart& part, Runtime& runtime) {
    Table<Whole> table;
    table.columns.resize(source.cell_count());
    table.counts.resize(source.cell_count());
    table.row_labels.reserve(source.row_count());
    table.row_start.reserve(source.row_count() + 1);
    table.singletons.reserve(source.row_count());
    Bitmap used = empty_bitmap(source.column_count());
    Offset kept = 0;
    Whole any_singletons = 0;
    runtime.in_order(source.row_count(), [&](std::size_t row) {
        if (part.row_targets[row] == kDropped) return;
        Whole singletons = source.singletons_in(row);
        for (Offset cell = source.row_start[row]; cell < source.row_start[row + 1]; ++cell) {
            const Index column = table.columns[kept] = source.columns[cell];
            const Whole count = table.counts[kept] = source.counts[cell];
            if (part.column_targets[column] == kSingletons) singletons += count;
            if (part.column_targets[column] < 0) continue;
            set_bit(used.data(), column);
            ++kept;
        }
        if (kept == table.row_start.back() && singletons == 0) return;
        table.row_labels.push_back(static_cast<Key>(part.row_targets[row]));
        table.row_start.push_back(kept);
        table.singletons.push_back(singletons);
        any_singletons |= singletons;
    });
    table.columns.resize(kept);
    table.counts.resize(kept);
    if (any_singletons == 0) table.singletons = Buffer<Whole>();

    const CodeSet used_columns(std::move(used));
    table.column_labels = used_columns.members(runtime);
    for (Key& label : table.column_labels) label = static_cast<Key>(part.column_targets[label]);
    used_columns.renumber(table.columns, runtime);
    table.add_up(runtime);
    return table;
}

}  // namespace

AnyTable regroup(std::span<const RegroupedPart> parts, Runtime& runtime) {
    bool whole = true;
    Int128 whole_total = 0;
    std::int32_t last_column = 0;
    for (const RegroupedPart& part : parts) {
        const auto matches = [&](const auto& table) {
            return part.row_targets.size() == table.row_count() &&
                   part.column_targets.size() == table.column_count();
        };
        require(std::visit(matches, *part.table), "Each row and column needs one target.");
        for (const std::int32_t target : part.row_targets) {
            require(target >= kDropped, "A row target is out of range.");
        }
        for (const std::int32_t target : part.column_targets) {
            require(target >= kSingletons, "A column target is out of range.");
            last_column = std::max(last_column, target);
        }
        if (const auto* table = std::get_if<Table<Whole>>(part.table)) {
            whole_total += table->total;
        } else {
            whole = false;
        }
    }
    const Key singleton_column = static_cast<Key>(last_column) + 1;
    if (!whole) return add_parts<Real>(parts, singleton_column, runtime);
    require(whole_total <= kMaxTotal, kTotalTooLarge);
    if (parts.size() == 1 && ascends(parts[0].row_targets) && ascends(parts[0].column_targets)) {
        return filtered(std::get<Table<Whole>>(*parts[0].table), parts[0], runtime);
    }
    return add_parts<Whole>(parts, singleton_column, runtime);
}

}  // namespace clustermetrics
