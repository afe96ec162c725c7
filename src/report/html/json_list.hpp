#pragma once

#include <fmt/core.h>

#include <string>

namespace furrow::report::html {

/// A JSON array that is written as it grows.
class JsonList {
public:
    template <typename... Values>
    void add(fmt::format_string<Values...> format, Values&&... values) {
        if (count_++ > 0) items_ += ',';
        items_ += fmt::format(format, std::forward<Values>(values)...);
    }

    size_t count() const { return count_; }
    size_t bytes() const { return items_.size(); }
    std::string json() const { return "[" + items_ + "]"; }

private:
    std::string items_;
    size_t count_ = 0;
};

}  // namespace furrow::report::html
