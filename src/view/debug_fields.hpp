#pragma once

#include "analysis/model/processes.hpp"
#include "ctf/reader/catalog.hpp"
#include "symbols/symbolizer.hpp"
#include "view/lines/text_format.hpp"

namespace furrow::view {

/// The `debug_info` context of Babeltrace 2: the binary, function and line at which each event was written.
class DebugFields {
public:
    enum class Format : uint8_t { text, json, csv };

    struct Options {
        symbols::SearchOptions search = {};
        bool has_full_paths = false;
    };

    /// Throws an Error if something in `options` cannot be used. `style` must outlive it.
    DebugFields(const Options& options, Format format, const TextStyle& style, const ctf::Catalog& catalog);

    /// Makes text() that of this event.
    void describe(const ctf::Event& event, const analysis::Binding& binding, analysis::Process& process);
    /// As it is printed after the other contexts, with its separator.
    const std::string& text() const { return text_; }

    /// Says why some fields stayed empty.
    std::vector<std::string> warnings() const;

private:
    /// By name. The last, `inlined`, is Furrow's own, and is mostly empty.
    using Values = std::array<std::string, 4>;

    Values look_up(const symbols::Location& location, bool is_return_address);
    std::string format_values(const Values& values) const;
    std::string path(const std::string& whole) const;

    bool has_full_paths_;
    Format format_;
    const TextStyle& style_;
    symbols::Symbolizer symbolizer_;
    /// By module, and by offset with whether it is a return address.
    analysis::WordMap<analysis::WordPair, std::string> texts_;
    std::string text_;
    bool has_met_address_ = false;
    bool has_met_module_ = false;
    bool has_met_none_ = false;
};

}  // namespace furrow::view
