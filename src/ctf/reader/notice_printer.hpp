#pragma once

#include "ctf/reader/trace.hpp"
#include "io/progress.hpp"

namespace furrow::ctf {

/// Where a command's lines for standard error go.
struct Messages {
    void (*warning)(std::string_view);
    void (*error)(std::string_view);
};

/// Prints a command's progress and the reader's notices. Warnings appear at once. Damage is held back until
/// the output is done, so that it is the last thing that the user sees.
class NoticePrinter {
public:
    explicit NoticePrinter(Messages messages) : messages_(messages) {}

    io::Progress progress;

    void warn(std::string_view line);
    /// A loss is a warning.
    void take(const Notice& notice, const std::function<std::string(int64_t)>& format_time = format_seconds);
    /// Ends the progress, and tells of the damage since the last call.
    void report_damage();
    /// Whether any damage has been met, reported or not.
    bool has_damage() const { return has_damage_; }

private:
    Messages messages_;
    std::vector<std::string> damage_;
    size_t more_damage_ = 0;
    bool has_damage_ = false;
};

}  // namespace furrow::ctf
