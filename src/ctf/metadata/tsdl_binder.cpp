#include "ctf/metadata/tsdl_binder.hpp"

#include <algorithm>
#include <map>
#include <span>

#include "ctf/tsdl_names.hpp"
#include "os/error.hpp"
#include "text/printable.hpp"

namespace furrow::ctf {
namespace {

using Path = std::span<const std::string>;

struct KnownName {
    Scope scope;
    std::string_view name;
    Role role;
};

constexpr KnownName known_names[] = {
    {Scope::packet_header, "magic", Role::magic},
    {Scope::packet_header, "stream_id", Role::stream_class_id},
    {Scope::packet_header, "stream_instance_id", Role::stream_id},
    {Scope::packet_context, "timestamp_begin", Role::timestamp},
    {Scope::packet_context, "timestamp_end", Role::end_timestamp},
    {Scope::packet_context, "content_size", Role::content_size},
    {Scope::packet_context, "packet_size", Role::packet_size},
    {Scope::packet_context, "events_discarded", Role::discarded_events},
    {Scope::packet_context, "packet_seq_num", Role::sequence_number},
    {Scope::event_header, "id", Role::event_class_id},
    {Scope::event_header, "timestamp", Role::timestamp},
};

std::string join(Path path) {
    std::string text;
    for (const std::string& name : path) text += (text.empty() ? "" : ".") + name;
    return text;
}

std::string_view without_underscore(std::string_view name) {
    return name.substr(name.starts_with('_') ? 1 : 0);
}

class Binder {
public:
    Binder(const Roots& declared, Scope scope) : declared_(declared), scope_(scope) {}

    /// `bound` starts as a copy of `type`.
    void bind(const FieldClass& type, FieldClass& bound) {
        if (is_dependent(type)) locate(bound);
        for (size_t number = 0; number < type.members.size(); ++number) {
            Member& member = bound.members[number];
            member.name = names_of(type).shown[number];
            // An event header may hold its fields at any depth; a packet's are at the top.
            if (ancestors_.empty() || scope_ == Scope::event_header) give_role(member);
            if (member.type.has_role(Role::trace_uuid)) continue;
            ancestors_.push_back({&type, number});
            bind(type.members[number].type, member.type);
            ancestors_.pop_back();
        }
    }

private:
    struct Ancestor {
        const FieldClass* type;
        size_t member;
    };

    struct Names {
        std::map<std::string_view, size_t> numbers;
        std::vector<std::string> shown;
    };

    const Names& names_of(const FieldClass& type) {
        const auto [entry, is_new] = names_.try_emplace(&type);
        Names& names = entry->second;
        if (!is_new) return names;
        for (const Member& member : type.members) names.numbers.emplace(member.name, names.numbers.size());
        for (const Member& member : type.members) {
            // "_x" keeps its underscore beside "x", and then so does "__x".
            std::string_view shorter = member.name;
            while (shorter.starts_with('_') && names.numbers.contains(shorter.substr(1)))
                shorter.remove_prefix(1);
            names.shown.emplace_back(shorter.starts_with('_') ? without_underscore(member.name)
                                                              : member.name);
        }
        return names;
    }

    void give_role(Member& member) const {
        FieldClass& type = member.type;
        if (scope_ == Scope::packet_header && member.name == "uuid") {
            const bool holds_bytes = type.kind == Kind::string ||
                                     (type.kind == Kind::array && type.element().kind == Kind::integer &&
                                      type.element().bits == 8 && type.element().alignment == 8);
            if (!holds_bytes || type.length != 16)
                throw Error("the packet header's 'uuid' must be an array of 16 bytes");
            type = trace_uuid();
        }
        for (const KnownName& known : known_names) {
            if (known.scope != scope_ || known.name != member.name) continue;
            if (type.kind == Kind::integer) {
                type.roles = bit_of(known.role);
            } else if (scope_ != Scope::event_header) {
                throw Error(text::in_quotes(member.name) + " must be an integer");
            }
        }
    }

    /// The field at `path` within `type`, whose names are added to `location`; null if there is none.
    const FieldClass* descend(const FieldClass* type, Path path, FieldLocation& location) {
        for (const std::string& name : path) {
            while (type->kind == Kind::array) type = &type->element();
            const Names& names = names_of(*type);
            const auto found = names.numbers.find(name);
            if (found == names.numbers.end()) return nullptr;
            if (type->kind == Kind::structure) location.path.push_back(names.shown[found->second]);
            type = &type->members[found->second].type;
        }
        return type;
    }

    const FieldClass* find_in_scope(size_t scope, Path path, FieldLocation& location) {
        location = {Scope(scope), 0, {}};
        return declared_[scope] == nullptr ? nullptr : descend(declared_[scope], path, location);
    }

    const FieldClass* find(Path path, FieldLocation& location) {
        const std::string text = join(path);
        for (size_t scope = 0; scope < scope_count; ++scope) {
            const std::string_view prefix = tsdl_scope_names[scope];
            if (!text.starts_with(std::string(prefix) + ".")) continue;
            return find_in_scope(
                scope, path.subspan(size_t(std::count(prefix.begin(), prefix.end(), '.')) + 1), location);
        }
        size_t levels_up = 0;
        for (auto ancestor = ancestors_.rbegin(); ancestor != ancestors_.rend(); ++ancestor) {
            if (ancestor->type->kind != Kind::structure) continue;
            location = {std::nullopt, levels_up++, {}};
            const auto& numbers = names_of(*ancestor->type).numbers;
            const auto first = numbers.find(path[0]);
            if (first == numbers.end() || first->second > ancestor->member) continue;
            if (first->second == ancestor->member && path.size() == 1) continue;
            if (const FieldClass* found = descend(ancestor->type, path, location)) return found;
        }
        for (auto scope = size_t(scope_); scope-- > size_t(Scope::event_header);) {
            if (const FieldClass* found = find_in_scope(scope, path, location)) return found;
        }
        return nullptr;
    }

    void locate(FieldClass& type) {
        const std::vector<std::string> path = type.location.path;
        const std::string subject =
            (type.kind == Kind::variant ? "the tag " : "the length ") + text::in_quotes(join(path));
        if (path.empty()) throw Error("a variant has no tag");
        const FieldClass* source = find(path, type.location);
        if (source == nullptr) throw Error(subject + " does not exist before the field that needs it");
        if (type.kind != Kind::variant) return;
        if (source->mappings.empty()) throw Error(subject + " is not an enumeration");
        std::map<std::string_view, const Mapping*> labels;
        for (const Mapping& mapping : source->mappings) labels.emplace(mapping.label, &mapping);
        for (Member& option : type.members) {
            auto found = labels.find(option.name);
            if (found == labels.end()) found = labels.find(without_underscore(option.name));
            if (found != labels.end()) option.selected_by = found->second->ranges;
        }
        if (std::all_of(type.members.begin(), type.members.end(),
                        [](const Member& option) { return option.selected_by.empty(); })) {
            throw Error(subject + " has no label that names one of the variant's options");
        }
    }

    const Roots& declared_;
    Scope scope_;
    std::vector<Ancestor> ancestors_;
    std::map<const FieldClass*, Names> names_;
};

}  // namespace

std::optional<FieldClass> bind_tsdl_scope(const Roots& declared, Scope scope) {
    const FieldClass* root = declared[size_t(scope)];
    if (root == nullptr) return std::nullopt;
    FieldClass bound = *root;
    Binder(declared, scope).bind(*root, bound);
    return bound;
}

}  // namespace furrow::ctf
