#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

// A shell asks for completions by running the command line as far as it is typed, with its last word marked.
// Whatever would read that word throws a Completion, so the command itself never runs.
namespace furrow::cli {

using Words = std::vector<std::string>;
/// The words that make sense in some place. The options typed before have been stored when it is called.
using Completer = std::function<Words()>;

/// No word of a real command line can end in it.
inline constexpr char completion_mark = '\0';

/// Without its mark; nothing if it has none.
std::optional<std::string> partial_word(const std::string& word);

struct Completion {
    /// What the shell should offer if there is no candidate.
    enum class Fallback { nothing, files, programs };

    /// Whole words.
    Words candidates = {};
    Fallback fallback = Fallback::nothing;

    /// Those of `completer` that go on from `partial` after its last comma. Each gets `lead` in front.
    static Completion from(const Completer& completer, const std::string& partial,
                           const std::string& lead = "");
    /// The fallback's name, then a candidate on each line.
    void print() const;
};

}  // namespace furrow::cli
