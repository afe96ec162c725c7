#pragma once

#include <fmt/core.h>

#include <map>
#include <variant>

#include "analysis/profiles/report.hpp"
#include "support/scratch_folder.hpp"

namespace furrow::testing {

/// A trace of one stream, which a test of an analysis writes event by event. The metadata follows from the
/// events.
class ScriptedTrace {
public:
    using Stack = std::vector<uint64_t>;
    struct Field {
        Field(std::string field_name, std::integral auto number)
            : name(std::move(field_name)), value(static_cast<uint64_t>(number)) {}
        Field(std::string field_name, const char* text) : name(std::move(field_name)), value(text) {}
        Field(std::string field_name, Stack stack) : name(std::move(field_name)), value(std::move(stack)) {}

        std::string name;
        std::variant<uint64_t, std::string, Stack> value;
    };

    /// The contexts of the next events. One that is erased is not recorded; do that before the first event.
    std::map<std::string, uint64_t> contexts{{"vpid", 10}, {"vtid", 10}, {"ip", 0}};

    ScriptedTrace& on(uint64_t thread) {
        contexts["vtid"] = thread;
        return *this;
    }

    void add(uint64_t time, const std::string& name, const std::vector<Field>& fields = {}) {
        std::string declaration;
        std::string payload;
        for (const Field& field : fields) {
            if (const auto* number = std::get_if<uint64_t>(&field.value)) {
                declaration += fmt::format("u64 _{}; ", field.name);
                payload += os::bytes_of(*number);
            } else if (const auto* text = std::get_if<std::string>(&field.value)) {
                declaration += fmt::format("string _{}; ", field.name);
                payload += *text + '\0';
            } else {
                declaration += fmt::format("u64 __{0}_length; u64 _{0}[__{0}_length]; ", field.name);
                payload += os::bytes_of(uint64_t{std::get<Stack>(field.value).size()});
                for (const uint64_t address : std::get<Stack>(field.value)) payload += os::bytes_of(address);
            }
        }
        const uint64_t id = classes_.try_emplace({name, declaration}, classes_.size()).first->second;
        events_.append(os::bytes_of(id)).append(os::bytes_of(time));
        for (const auto& context : contexts) events_ += os::bytes_of(context.second);
        events_ += payload;
    }

    void allocate(uint64_t time, uint64_t pointer, uint64_t size) {
        add(time, "lttng_ust_libc:malloc", {{"size", size}, {"ptr", pointer}});
    }
    void reallocate(uint64_t time, uint64_t old, uint64_t pointer, uint64_t size) {
        add(time, "lttng_ust_libc:realloc", {{"in_ptr", old}, {"size", size}, {"ptr", pointer}});
    }
    void release(uint64_t time, uint64_t pointer) { add(time, "lttng_ust_libc:free", {{"ptr", pointer}}); }
    void enter(uint64_t time, uint64_t function) {
        add(time, "lttng_ust_cyg_profile:func_entry", {{"addr", function}});
    }
    void leave(uint64_t time, uint64_t function) {
        add(time, "lttng_ust_cyg_profile:func_exit", {{"addr", function}});
    }
    void mutex(uint64_t time, const std::string& operation, uint64_t address, uint64_t status = 0) {
        add(time, "lttng_ust_pthread:pthread_mutex_" + operation, {{"mutex", address}, {"status", status}});
    }

    /// Writes the trace and opens it.
    analysis::Pass& open(analysis::PassOptions options = {}) {
        std::string metadata = fmt::format(R"(/* CTF 1.8 */
            typealias integer {{ size = 64; }} := u64;
            trace {{ major = 1; minor = 8; byte_order = {}; }};
            clock {{ name = "steady"; }};
            stream {{
                event.header := struct {{ u64 id; integer {{ size = 64; map = clock.steady.value; }} timestamp; }};
                event.context := struct {{)",
                                           std::endian::native == std::endian::little ? "le" : "be");
        for (const auto& context : contexts) metadata += " u64 _" + context.first + ";";
        metadata += " }; };\n";
        for (const auto& [type, id] : classes_)
            metadata += fmt::format("event {{ name = \"{}\"; id = {}; fields := struct {{ {} }}; }};\n",
                                    type.first, id, type.second);
        folder_.write("metadata", metadata);
        folder_.write("stream", events_);
        return pass_.emplace(std::vector{folder_.path()}, std::move(options), [](const ctf::Notice& notice) {
            throw Error(describe(notice, ctf::format_seconds));
        });
    }

    /// The result of one analysis. It lasts as long as this object.
    analysis::Row analyse(analysis::Subject subject, analysis::PassOptions options = {}) {
        report_ = make_report(open(std::move(options)), subject);
        return report_.sections[0].result[0];
    }
    const analysis::Report& report() const { return report_; }

private:
    /// The ids, by name and the declaration of the fields.
    std::map<std::pair<std::string, std::string>, uint64_t> classes_;
    std::string events_;
    ScratchFolder folder_;
    std::optional<analysis::Pass> pass_;
    analysis::Report report_;
};

/// Some cells of a row, for a comparison: numbers in decimal, frames by name and threads by id, with spaces
/// between.
inline std::string cells_of(const analysis::Row& row, const std::vector<std::string_view>& keys) {
    std::string text;
    for (const std::string_view key : keys) {
        const analysis::Value value = row[key];
        if (!text.empty()) text += ' ';
        if (const auto* number = std::get_if<uint64_t>(&value)) text += std::to_string(*number);
        if (const auto* time = std::get_if<int64_t>(&value)) text += std::to_string(*time);
        if (const auto* name = std::get_if<std::string>(&value)) text += *name;
        if (const auto* frame = std::get_if<const symbols::Frame*>(&value))
            text += *frame != nullptr ? (*frame)->name() : "-";
        if (const auto* thread = std::get_if<const analysis::Thread*>(&value))
            text += std::to_string((*thread)->tid.value_or(0));
    }
    return text;
}

/// The same for each row, with commas between.
inline std::string cells_of(const analysis::Table& table, const std::vector<std::string_view>& keys) {
    std::string text;
    for (size_t index = 0; index < table.size(); ++index)
        text += (index > 0 ? ", " : "") + cells_of(table[index], keys);
    return text;
}

}  // namespace furrow::testing
