// Turns the integer labels of one side into small codes that keep their order.
//
// Labels in a narrow range are coded by subtraction (a window), others by a dictionary. To spare a
// pass over the input, either may be guessed from a sample; `encode` then reports any label that
// the guess missed, and the caller starts again with an amended encoder.
#pragma once

#include <optional>

#include "encode/array_view.hpp"
#include "encode/dictionary.hpp"
#include "encode/small_dictionary.hpp"

namespace clustermetrics {

enum class Coding { automatic, dictionary };

class Encoder {
public:
    // `labels` is not empty, and outlives the encoder.
    static Encoder guess(const ArrayView& labels, Coding coding, Runtime& runtime);
    static Encoder survey(const ArrayView& labels, Coding coding, Runtime& runtime);

    // After a guess has missed a label in this block. A few labels are added to a few, and any
    // other guess gives way to a survey.
    Encoder amended(std::size_t begin, std::size_t count, Coding coding, Runtime& runtime) const;

    bool is_guess() const { return is_guess_; }
    bool is_window() const { return !few_ && !dictionary_; }
    const ArrayView& labels() const { return *labels_; }

    // Codes lie in [0, span). Some may belong to no label.
    std::size_t span() const { return span_; }

    // Codes at most one block. Returns false, with the codes unusable, if a label has no code.
    [[nodiscard]] bool encode(std::size_t begin, std::size_t count, Index* codes) const;

    // Replaces codes by their labels, widened to 64 bits.
    void decode(Key* codes, std::size_t count) const;

private:
    Encoder(const ArrayView& labels, Key lowest, Key highest, bool is_guess);
    Encoder(const ArrayView& labels, Buffer<Key> keys, bool is_guess, Runtime& runtime);
    static Encoder by_dictionary(const ArrayView& labels, Runtime& runtime);
    Key key_at(Index code) const;

    const ArrayView* labels_;
    bool is_guess_;
    std::size_t span_;
    Key lowest_ = 0;
    std::optional<SmallDictionary> few_;
    std::optional<Dictionary> dictionary_;
    int amendments_ = 0;
};

}  // namespace clustermetrics
