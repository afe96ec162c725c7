// <lttng/event-expr.h>.

#include "compat/ctl/trigger_objects.hpp"
#include "filter/syntax.hpp"

using namespace furrow;
using namespace furrow::ctl;

namespace furrow::ctl {

std::string model_of(const lttng_event_expr& expression) {
    switch (expression.type) {
        case LTTNG_EVENT_EXPR_TYPE_CHANNEL_CONTEXT_FIELD:
            return (expression.name.starts_with("$ctx.") ? "" : "$ctx.") + expression.name;
        case LTTNG_EVENT_EXPR_TYPE_APP_SPECIFIC_CONTEXT_FIELD:
            return "$app." + expression.provider + ":" + expression.name;
        case LTTNG_EVENT_EXPR_TYPE_ARRAY_FIELD_ELEMENT:
            return model_of(*expression.parent) + "[" + std::to_string(expression.index) + "]";
        default: return expression.name;
    }
}

std::unique_ptr<lttng_event_expr> expression_of(const std::string& capture) {
    const filter::FieldPath path = filter::parse(capture).field;
    auto expression = std::make_unique<lttng_event_expr>(
        lttng_event_expr{path.scope == filter::Scope::payload ? LTTNG_EVENT_EXPR_TYPE_EVENT_PAYLOAD_FIELD
                                                              : LTTNG_EVENT_EXPR_TYPE_CHANNEL_CONTEXT_FIELD,
                         path.name});
    if (path.scope == filter::Scope::application)
        *expression = {LTTNG_EVENT_EXPR_TYPE_APP_SPECIFIC_CONTEXT_FIELD,
                       path.name.substr(path.name.find(':') + 1), path.name.substr(0, path.name.find(':'))};
    for (const filter::FieldPath::Part& part : path.parts) {
        if (!part.member.empty() && expression->parent)
            *expression = {LTTNG_EVENT_EXPR_TYPE_EVENT_PAYLOAD_FIELD, model_of(*expression)};
        // LTTng has no expression for a member, so that becomes part of a name.
        if (!part.member.empty()) {
            expression->name += "." + part.member;
        } else {
            expression = std::make_unique<lttng_event_expr>(
                lttng_event_expr{LTTNG_EVENT_EXPR_TYPE_ARRAY_FIELD_ELEMENT, "", "", std::move(expression),
                                 static_cast<unsigned>(part.index)});
        }
    }
    return expression;
}

}  // namespace furrow::ctl

lttng_event_expr* lttng_event_expr_event_payload_field_create(const char* name) {
    return created([&] {
        return new lttng_event_expr{LTTNG_EVENT_EXPR_TYPE_EVENT_PAYLOAD_FIELD, needed_text(name)};
    });
}

lttng_event_expr* lttng_event_expr_channel_context_field_create(const char* name) {
    return created([&] {
        return new lttng_event_expr{LTTNG_EVENT_EXPR_TYPE_CHANNEL_CONTEXT_FIELD, needed_text(name)};
    });
}

lttng_event_expr* lttng_event_expr_app_specific_context_field_create(const char* provider, const char* name) {
    return created([&] {
        return new lttng_event_expr{LTTNG_EVENT_EXPR_TYPE_APP_SPECIFIC_CONTEXT_FIELD, needed_text(name),
                                    needed_text(provider)};
    });
}

lttng_event_expr* lttng_event_expr_array_field_element_create(lttng_event_expr* array, unsigned int index) {
    return created([&] {
        return new lttng_event_expr{LTTNG_EVENT_EXPR_TYPE_ARRAY_FIELD_ELEMENT, "", "",
                                    std::unique_ptr<lttng_event_expr>(&needed(array)), index};
    });
}

void lttng_event_expr_destroy(lttng_event_expr* expression) { delete expression; }

lttng_event_expr_type lttng_event_expr_get_type(const lttng_event_expr* expression) {
    return expression != nullptr ? expression->type : LTTNG_EVENT_EXPR_TYPE_INVALID;
}

bool lttng_event_expr_is_equal(const lttng_event_expr* first, const lttng_event_expr* second) {
    if (first == nullptr || second == nullptr) return first == second;
    return first->type == second->type && first->name == second->name &&
           first->provider == second->provider && first->index == second->index &&
           lttng_event_expr_is_equal(first->parent.get(), second->parent.get());
}

const char* lttng_event_expr_event_payload_field_get_name(const lttng_event_expr* expression) {
    return created(
        [&] { return of_type(expression, LTTNG_EVENT_EXPR_TYPE_EVENT_PAYLOAD_FIELD).name.c_str(); });
}

const char* lttng_event_expr_channel_context_field_get_name(const lttng_event_expr* expression) {
    return created(
        [&] { return of_type(expression, LTTNG_EVENT_EXPR_TYPE_CHANNEL_CONTEXT_FIELD).name.c_str(); });
}

const char* lttng_event_expr_app_specific_context_field_get_provider_name(
    const lttng_event_expr* expression) {
    return created([&] {
        return of_type(expression, LTTNG_EVENT_EXPR_TYPE_APP_SPECIFIC_CONTEXT_FIELD).provider.c_str();
    });
}

const char* lttng_event_expr_app_specific_context_field_get_type_name(const lttng_event_expr* expression) {
    return created(
        [&] { return of_type(expression, LTTNG_EVENT_EXPR_TYPE_APP_SPECIFIC_CONTEXT_FIELD).name.c_str(); });
}

const lttng_event_expr* lttng_event_expr_array_field_element_get_parent_expr(
    const lttng_event_expr* expression) {
    return expression != nullptr ? expression->parent.get() : nullptr;
}

lttng_event_expr_status lttng_event_expr_array_field_element_get_index(const lttng_event_expr* expression,
                                                                       unsigned int* index) {
    if (expression == nullptr || !expression->parent || index == nullptr)
        return LTTNG_EVENT_EXPR_STATUS_INVALID;
    *index = expression->index;
    return LTTNG_EVENT_EXPR_STATUS_OK;
}
