#pragma once

#include <atomic>
#include <memory>

#include "compat/ctl/outputs.hpp"

// The objects of which callers build triggers, and their conversions to and from the model.
namespace furrow::ctl {

/// For an object that several others can hold. The caller of `..._create()` has its first reference.
struct Counted {
    mutable std::atomic<unsigned> references{1};
};

struct Release {
    /// Sequentially consistent: none of this is in a hurry.
    template <typename Object>
    void operator()(const Object* object) const noexcept {
        if (object != nullptr && --object->references == 0) delete object;
    }
};
template <typename Object>
using Reference = std::unique_ptr<Object, Release>;

template <typename Object>
Reference<Object> another_reference(Object* object) {
    ++needed(object).references;
    return Reference<Object>(object);
}

/// The statuses of actions, conditions, event rules, rate policies and triggers have these numbers in common.
enum CommonStatus { ok = 0, failed = -1, invalid = -3, unset = -4 };

/// Runs a setter or a getter. A getter returns whether it had a value.
template <typename Result, typename Body>
Result status_of(Body body) noexcept {
    bool is_set = true;
    const lttng_error_code code = code_of([&] {
        if constexpr (std::is_void_v<decltype(body())>) {
            body();
        } else {
            is_set = body();
        }
    });
    return static_cast<Result>(code == LTTNG_OK            ? (is_set ? ok : unset)
                               : code == LTTNG_ERR_INVALID ? invalid
                                                           : failed);
}

/// Refuses an object of none of these types.
template <typename Object, typename... Types>
Object& of_type(Object* object, Types... types) {
    require(((needed(object).type == types) || ...));
    return *object;
}

inline std::string filled_text(const char* text) {
    require(needed(text) != '\0');
    return text;
}

inline bool give_text(const std::string& text, const char** to) {
    needed(to) = text.empty() ? nullptr : text.c_str();
    return !text.empty();
}

template <typename Value>
bool give(const std::optional<Value>& value, Value* to) {
    needed(to);
    if (value) *to = *value;
    return value.has_value();
}

}  // namespace furrow::ctl

struct lttng_rate_policy : furrow::triggers::RatePolicy {};

struct lttng_action : furrow::ctl::Counted {
    lttng_action_type type = LTTNG_ACTION_TYPE_UNKNOWN;
    lttng_rate_policy rate = {};
    std::string session = {};
    std::unique_ptr<lttng_snapshot_output> output = {};
    /// Of an increment, which only the command line can make.
    std::string channel = {};
    std::string key = {};
    std::vector<furrow::ctl::Reference<lttng_action>> members = {};
};

struct lttng_log_level_rule {
    lttng_log_level_rule_type type;
    int level;
};

struct lttng_event_rule : furrow::ctl::Counted {
    furrow::session::Domain type = furrow::session::Domain::user;
    std::string pattern = "*";
    std::string filter = {};
    std::optional<lttng_log_level_rule> levels = {};
    std::vector<std::string> exclusions = {};
};

struct lttng_event_expr {
    lttng_event_expr_type type;
    std::string name = {};
    std::string provider = {};
    std::unique_ptr<lttng_event_expr> parent = {};
    unsigned index = 0;
};

struct lttng_condition : furrow::ctl::Counted {
    lttng_condition_type type = LTTNG_CONDITION_TYPE_UNKNOWN;
    std::string session = {};
    std::string channel = {};
    std::optional<lttng_domain_type> domain = {};
    std::optional<uint64_t> threshold = {};
    std::optional<double> ratio = {};
    furrow::ctl::Reference<lttng_event_rule> rule = {};
    std::vector<std::unique_ptr<lttng_event_expr>> captures = {};
};

struct lttng_trigger : furrow::ctl::Counted {
    furrow::ctl::Reference<lttng_condition> condition = {};
    furrow::ctl::Reference<lttng_action> action = {};
    std::string name = {};
    std::optional<uid_t> owner = {};
};

namespace furrow::ctl {

// These throw if the object is incomplete, or has a mistake.
triggers::Action model_of(const lttng_action& action);
session::Rule model_of(const lttng_event_rule& rule);
/// As in a filter.
std::string model_of(const lttng_event_expr& expression);
triggers::Condition model_of(const lttng_condition& condition);
/// One without a name is anonymous.
triggers::Trigger model_of(const lttng_trigger& trigger);

Reference<lttng_action> object_of(const triggers::Action& action);
Reference<lttng_event_rule> object_of(const session::Rule& rule);
std::unique_ptr<lttng_event_expr> expression_of(const std::string& capture);
Reference<lttng_condition> object_of(const triggers::Condition& condition);
Reference<lttng_trigger> object_of(const triggers::Trigger& trigger);

}  // namespace furrow::ctl
