#include "cli/completion.hpp"

#include <cstdio>
#include <set>

#include "os/error.hpp"
#include "text/printable.hpp"

namespace furrow::cli {

std::optional<std::string> partial_word(const std::string& word) {
    if (!word.ends_with(completion_mark)) return std::nullopt;
    return word.substr(0, word.size() - 1);
}

Completion Completion::from(const Completer& completer, const std::string& partial, const std::string& lead) {
    const size_t item = partial.rfind(',') + 1;
    const std::string start = lead + partial.substr(0, item);
    std::set<std::string> found;
    try {
        for (const std::string& word : completer ? completer() : Words()) {
            // A name from a program or a trace must not steer the terminal, nor pass for two lines.
            if (word.starts_with(partial.substr(item)) && text::printable(word) == word)
                found.insert(start + word);
        }
    } catch (const Error&) {
        // Without a session or a trace there is nothing to offer.
    }
    return {{found.begin(), found.end()}};
}

void Completion::print() const {
    constexpr const char* names[] = {"nothing", "files", "programs"};
    std::puts(names[static_cast<size_t>(fallback)]);
    for (const std::string& candidate : candidates) std::puts(candidate.c_str());
}

}  // namespace furrow::cli
