#pragma once

#include <map>
#include <set>
#include <span>

#include "patching/object_plan.hpp"

namespace furrow::patching {

/// What the user has to hear about a selection: patterns that match nothing, and what matches but is not
/// traced.
class Findings {
public:
    /// A pattern as one option has given it.
    struct Search {
        std::string option;
        std::string text;
        /// What is compared with names, and the part after the @.
        std::string name;
        std::string library = {};

        auto operator<=>(const Search&) const = default;  // NOLINT(modernize-use-nullptr): it misreads the 0
    };

    void add_search(const Search& search) { outcomes_[search]; }
    void note_file(std::string_view path) { files_.emplace(path); }
    void note_match(const Search& search) { outcomes_[search].has_match = true; }
    bool has_match(const Search& search) const { return outcomes_.at(search).has_match; }
    bool has_any_match() const;
    /// Whether a pattern names a library that has not been seen.
    bool awaits_library() const;
    /// `names` are those of a file in which it has found nothing.
    void note_miss(const Search& search, std::span<const std::string> names);
    /// An executable in which only the exported functions have names.
    void note_stripped(std::string_view path) { stripped_ = path; }

    void note_omission(std::string_view path, const Omission& omission);
    void note(std::string warning) { others_.insert(std::move(warning)); }

    /// The names, by file and reason.
    using Omissions = std::map<std::pair<std::string, std::string>, std::set<std::string>>;
    const Omissions& omissions() const { return omissions_; }
    std::vector<std::string> warnings() const;

private:
    struct Outcome {
        bool has_match = false;
        bool has_looked = false;
        /// Of each file.
        std::vector<std::string> nearest;
    };

    std::string explain_miss(const Search& search, const Outcome& outcome) const;

    std::map<Search, Outcome> outcomes_;
    std::set<std::string> files_;
    std::string stripped_;
    Omissions omissions_;
    std::set<std::string> others_;
};

}  // namespace furrow::patching
