#pragma once

#include <unordered_map>

#include "report/html/threads.hpp"

namespace furrow::report::html {

/// The interned Particulars of web/src/data.ts, to which slices and the rows of tables refer.
class ParticularsList {
public:
    ParticularsList(analysis::Pass& pass, Labels& labels, ThreadList& threads);

    /// Returns their index, or nothing if they are new and would take more than `room` bytes.
    std::optional<uint32_t> add(const analysis::Particulars& particulars, size_t room);
    /// Writes two members of the page's data.
    void write(io::JsonWriter& json) const;
    size_t size() const { return entries_.text().size() + field_names_.text().size(); }

private:
    void write_fields(io::JsonWriter& json, const analysis::FieldTexts& fields);
    void write_circumstances(io::JsonWriter& json, const analysis::Particulars& particulars);

    analysis::Pass& pass_;
    Labels& labels_;
    ThreadList& threads_;
    /// By the entry's JSON.
    std::unordered_map<std::string, uint32_t> indexes_;
    /// Indexes of `field_names_`.
    std::unordered_map<const ctf::EventLayout*, uint32_t> classes_;
    // Arrays that are still open.
    io::JsonWriter entries_{io::JsonStyle()};
    io::JsonWriter field_names_{io::JsonStyle()};
};

/// What the parts of a page refer to by index.
struct Lists {
    Lists(analysis::Pass& pass, const analysis::Overview& overview)
        : threads(pass, overview, labels), particulars(pass, labels, threads) {}

    /// The bytes of the page that they take.
    size_t size() const { return labels.size() + threads.size() + particulars.size(); }

    Labels labels;
    ThreadList threads;
    ParticularsList particulars;
};

}  // namespace furrow::report::html
