#include "analysis/model/grouping.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "analysis/model/names.hpp"
#include "os/error.hpp"
#include "os/file.hpp"
#include "text/nearest.hpp"
#include "text/printable.hpp"

namespace furrow::analysis {
namespace {

constexpr std::string_view context_prefix = "$ctx.";
constexpr std::array<std::string_view, 3> thread_traits{"thread", "process", "host"};

Grouping::Values::value_type value_of(const ctf::Field& field, std::string& scratch) {
    if (!field || field.kind() > ctf::Kind::string) return std::nullopt;
    if (field.kind() == ctf::Kind::string) return std::string(field.text(scratch));
    if (field.kind() == ctf::Kind::real) return field.real();
    if (const std::string* label = field.kind() == ctf::Kind::integer ? label_of(field) : nullptr)
        return *label;
    // A number is the same value whatever its type.
    if (field.type().is_signed && field.signed_value() < 0) return field.signed_value();
    return field.bits();
}

}  // namespace

std::string Grouping::Group::suffix() const {
    std::string text = is_rest ? " (all further groups)" : "";
    for (const auto& [key, value] : values)
        text += " " + key + "=" +
                std::visit([](const auto& content) { return fmt::format("{}", content); }, value);
    return text;
}

Grouping::Grouping(std::vector<std::string> names, const std::vector<const ctf::EventLayout*>& classes)
    : names_(std::move(names)), is_of_thread_(names_.size(), true) {
    if (names_.empty()) return;
    std::set<std::string> known(thread_traits.begin(), thread_traits.end());
    for (const ctf::EventLayout* layout : classes) {
        std::vector<FlatField>& found = element(fields_, layout->number);
        found.resize(names_.size());
        for (const FlatField& field : flat_fields(*layout)) {
            const ctf::Kind kind = field.node->kind;
            if (kind == ctf::Kind::array || kind == ctf::Kind::blob) continue;
            known.insert(field.name);
            for (size_t index = 0; index < names_.size(); ++index) {
                const std::string& name = names_[index];
                if (found[index].node != nullptr ||
                    (name != field.name &&
                     !(field.is_context() && name == std::string(context_prefix) + field.name)))
                    continue;
                found[index] = field;
                is_of_thread_[index] = false;
            }
        }
    }
    for (size_t index = 0; index < names_.size(); ++index) {
        if (std::string& name = names_[index]; is_of_thread_[index] && !known.contains(name))
            throw UsageError("--by: no event has a number or a string named " + text::in_quotes(name) +
                             text::suggestion(name, std::vector(known.begin(), known.end())));
        else if (name.starts_with(context_prefix))
            name.erase(0, context_prefix.size());
    }
}

void Grouping::read(const Thread& thread, const ctf::Event& event, Values& values) {
    values.resize(names_.size());
    for (size_t index = 0; index < names_.size(); ++index) {
        if (values[index]) continue;
        if (const FlatField& field = fields_[event.layout->number][index]; field.node != nullptr)
            values[index] = value_of(field.in(event).unwrapped(), scratch_);
        else if (is_of_thread_[index])
            values[index] = names_[index] == "host"      ? thread.process->host
                            : names_[index] == "process" ? display_name(*thread.process)
                                                         : display_name(thread);
    }
}

uint32_t Grouping::number_of(uint32_t name, const Values& values) {
    key_ = os::bytes_of(name);
    for (const auto& value : values) {
        key_ += value ? static_cast<char>(value->index()) : '-';
        if (!value) continue;
        std::visit(
            [&]<typename Content>(const Content& content) {
                if constexpr (std::is_same_v<Content, std::string>)
                    key_.append(content.c_str(), content.size() + 1);
                else
                    key_ += os::bytes_of(content);
            },
            *value);
    }
    if (const auto found = numbers_.find(key_); found != numbers_.end()) return found->second;
    const bool is_rest = groups_.size() >= max_groups &&
                         std::ranges::any_of(values, [](const auto& value) { return value.has_value(); });
    if (is_rest) key_ = std::string(os::bytes_of(name)) + '+';
    const auto [entry, is_new] = numbers_.try_emplace(key_, groups_.size());
    if (!is_new) return entry->second;
    Group& group = groups_.emplace_back(Group{name, {}, is_rest});
    for (size_t index = 0; index < values.size() && !is_rest; ++index) {
        if (values[index]) group.values.emplace_back(names_[index], *values[index]);
    }
    return entry->second;
}

}  // namespace furrow::analysis
