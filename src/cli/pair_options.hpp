#pragma once

#include <algorithm>

#include "analysis/model/vocabulary.hpp"
#include "cli/options.hpp"
#include "os/error.hpp"
#include "text/printable.hpp"

namespace furrow::cli {

/// The events that a user pairs into ranges.
class PairOptions {
public:
    void add_to(Options& options) {
        options.repeated("--pair", "BEGIN,END[,KEY]", words_,
                         "Two events that make a range: in one thread, or with the same value in field KEY");
    }

    std::vector<analysis::EventPair> pairs() const {
        std::vector<analysis::EventPair> pairs;
        for (const std::string& word : words_) {
            std::vector<std::string> parts(1);
            for (const char letter : word) letter == ',' ? parts.emplace_back() : parts.back() += letter;
            if (parts.size() < 2 || parts.size() > 3 || std::ranges::count(parts, "") > 0)
                throw UsageError("--pair takes BEGIN,END or BEGIN,END,KEY, not " + text::in_quotes(word));
            parts.resize(3);
            pairs.push_back({parts[0], parts[0], parts[1], parts[2]});
        }
        return pairs;
    }

private:
    std::vector<std::string> words_;
};

}  // namespace furrow::cli
