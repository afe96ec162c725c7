#include "ctf/metadata/dependencies.hpp"

#include <algorithm>

#include "os/error.hpp"
#include "text/printable.hpp"

namespace furrow::ctf {
namespace {

class Resolver {
public:
    Resolver(const Roots& roots, Scope scope) : roots_(roots), scope_(scope) {}

    void visit(const FieldClass& type, std::vector<Dependency>& found) {
        if (is_dependent(type)) found.push_back(resolve(type));
        for (size_t member = 0; member < type.members.size(); ++member) {
            ancestors_.push_back({&type, member});
            visit(type.members[member].type, found);
            ancestors_.pop_back();
        }
    }

private:
    struct Ancestor {
        const FieldClass* type;
        /// The member that is, or holds, the dependent field.
        size_t member;
    };

    /// In place of a depth among the ancestors: a field that is complete before the dependent one starts.
    static constexpr size_t complete = SIZE_MAX;

    [[noreturn]] static void fail(const FieldClass& dependent, const std::string& cause) {
        std::string path;
        for (const std::string& name : dependent.location.path) path += (path.empty() ? "" : ".") + name;
        throw Error((dependent.extent == Extent::dynamic ? "the length " : "the selector ") +
                    text::in_quotes(path) + " " + cause);
    }

    Dependency resolve(const FieldClass& dependent) const {
        const FieldLocation& location = dependent.location;
        Dependency dependency{&dependent, location.origin.value_or(scope_), {}};
        if (dependency.source_scope > scope_) fail(dependent, "comes after the field that needs it");
        const FieldClass* start = roots_[size_t(dependency.source_scope)];
        size_t depth = dependency.source_scope == scope_ ? 0 : complete;
        if (!location.origin) {
            start = nullptr;
            size_t levels = location.levels_up;
            for (depth = ancestors_.size(); start == nullptr && depth > 0;) {
                const FieldClass* ancestor = ancestors_[--depth].type;
                if (ancestor->kind == Kind::structure && levels-- == 0) start = ancestor;
            }
        }
        if (start == nullptr) fail(dependent, "does not exist");
        follow(*start, depth, 0, dependency);
        for (const FieldClass* source : dependency.sources)
            check_source(dependent, *source, *dependency.sources[0]);
        return dependency;
    }

    void follow(const FieldClass& type, size_t depth, size_t step, Dependency& dependency) const {
        const FieldClass& dependent = *dependency.dependent;
        const std::vector<std::string>& path = dependent.location.path;
        if (depth == ancestors_.size()) fail(dependent, "is the very field that needs it");
        if (type.kind == Kind::array || type.kind == Kind::variant || type.kind == Kind::optional) {
            if (depth != complete)
                return follow(type.members[ancestors_[depth].member].type, depth + 1, step, dependency);
            if (type.kind == Kind::array) fail(dependent, "is in an array that has ended");
            for (const Member& option : type.members) follow(option.type, complete, step, dependency);
        } else if (step == path.size()) {
            dependency.sources.push_back(&type);
        } else {
            // Backwards, because a length is nearly always just before its array.
            const size_t current = depth == complete ? type.members.size() : ancestors_[depth].member;
            for (size_t member = std::min(current + 1, type.members.size()); member-- > 0;) {
                if (type.members[member].name != path[step]) continue;
                return follow(type.members[member].type, member == current ? depth + 1 : complete, step + 1,
                              dependency);
            }
            fail(dependent, "does not exist before the field that needs it");
        }
    }

    static void check_source(const FieldClass& dependent, const FieldClass& source, const FieldClass& first) {
        if (source.kind != first.kind || source.is_signed != first.is_signed)
            fail(dependent, "has several types");
        if (dependent.extent == Extent::dynamic) {
            if (source.kind != Kind::integer || source.is_signed)
                fail(dependent, "is not an unsigned integer");
            return;
        }
        if (dependent.kind == Kind::optional && source.kind == Kind::boolean) return;
        if (dependent.kind == Kind::optional && dependent.members[0].selected_by.empty())
            fail(dependent, "is not a boolean, and no ranges are given");
        if (source.kind != Kind::integer) fail(dependent, "is not an integer");
        for (const Member& option : dependent.members) {
            for (const auto [lower, upper] : option.selected_by) {
                if (source.is_signed ? int64_t(lower) > int64_t(upper) : lower > upper) {
                    fail(dependent, "cannot take the values of its ranges");
                }
            }
        }
    }

    const Roots& roots_;
    Scope scope_;
    std::vector<Ancestor> ancestors_;
};

}  // namespace

Roots roots_of(const TraceClass& trace, const StreamClass* stream, const EventClass* event) {
    const auto root = [](const auto* owner, auto member) {
        return owner != nullptr && owner->*member ? &*(owner->*member) : nullptr;
    };
    return {root(&trace, &TraceClass::packet_header),   root(stream, &StreamClass::packet_context),
            root(stream, &StreamClass::event_header),   root(stream, &StreamClass::common_context),
            root(event, &EventClass::specific_context), root(event, &EventClass::payload)};
}

std::vector<Dependency> find_dependencies(const Roots& roots, Scope scope) {
    std::vector<Dependency> found;
    if (const FieldClass* root = roots[size_t(scope)]) Resolver(roots, scope).visit(*root, found);
    return found;
}

bool holds_role(const FieldClass& type, Role role) {
    return type.has_role(role) ||
           std::any_of(type.members.begin(), type.members.end(),
                       [&](const Member& member) { return holds_role(member.type, role); });
}

}  // namespace furrow::ctf
