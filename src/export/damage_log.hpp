#pragma once

#include <string>
#include <utility>
#include <vector>

#include "text/quantity.hpp"

namespace furrow::exports {

/// Keeps reports of damage until the events are out, so that they are the last thing that the user sees.
class DamageLog {
public:
    void add(std::string report) {
        if (++count_ <= most_kept) reports_.push_back(std::move(report));
    }

    /// Whether there has been any.
    bool has_damage() const { return has_been_taken_ || count_ > 0; }

    /// The reports since the last call.
    std::vector<std::string> take() {
        if (count_ > most_kept)
            reports_.push_back("and damage in " + text::count_of(count_ - most_kept, "more place"));
        has_been_taken_ |= std::exchange(count_, 0) > 0;
        return std::exchange(reports_, {});
    }

private:
    static constexpr size_t most_kept = 100;

    std::vector<std::string> reports_;
    size_t count_ = 0;
    bool has_been_taken_ = false;
};

/// Where a command's lines for standard error go.
struct Messages {
    void (*warning)(std::string_view);
    void (*error)(std::string_view);
};

}  // namespace furrow::exports
