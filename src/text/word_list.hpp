#pragma once

#include <string>
#include <vector>

namespace furrow::text {

/// "a, b or c" for the conjunction "or", with `prefix` before each word.
inline std::string word_list(const std::vector<std::string>& words, const std::string& conjunction,
                             const std::string& prefix = {}) {
    std::string list;
    for (size_t index = 0; index < words.size(); ++index) {
        if (index > 0) list += index + 1 < words.size() ? ", " : " " + conjunction + " ";
        list += prefix + words[index];
    }
    return list;
}

}  // namespace furrow::text
