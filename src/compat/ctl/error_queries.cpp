// <lttng/error-query.h> and <lttng/action/path.h>.

#include "compat/ctl/trigger_objects.hpp"

using namespace furrow;
using namespace furrow::ctl;

struct lttng_action_path {
    std::vector<uint64_t> indexes;
};

struct lttng_error_query {
    enum class Target { trigger, condition, action };

    Target target;
    triggers::Trigger trigger;
    /// The place of the action; none for a list, which has no errors of its own.
    std::optional<size_t> action = {};
};

struct lttng_error_query_result {
    const char* name;
    const char* description;
    uint64_t count;
};

struct lttng_error_query_results {
    std::vector<lttng_error_query_result> list;
};

namespace {

/// For the statuses that have INVALID_PARAMETER at -2.
template <typename Result, typename Body>
Result result_of(Body body) noexcept {
    return static_cast<Result>(code_of(body) == LTTNG_OK ? 0 : -2);
}

}  // namespace

lttng_action_path* lttng_action_path_create(const uint64_t* indexes, size_t count) {
    if (indexes == nullptr && count != 0) return nullptr;
    return created([&] { return new lttng_action_path{{indexes, indexes + count}}; });
}

void lttng_action_path_destroy(lttng_action_path* path) { delete path; }

lttng_action_path_status lttng_action_path_get_index_count(const lttng_action_path* path, size_t* count) {
    if (path == nullptr || count == nullptr) return LTTNG_ACTION_PATH_STATUS_INVALID;
    *count = path->indexes.size();
    return LTTNG_ACTION_PATH_STATUS_OK;
}

lttng_action_path_status lttng_action_path_get_index_at_index(const lttng_action_path* path, size_t place,
                                                              uint64_t* index) {
    if (path == nullptr || index == nullptr || place >= path->indexes.size())
        return LTTNG_ACTION_PATH_STATUS_INVALID;
    *index = path->indexes[place];
    return LTTNG_ACTION_PATH_STATUS_OK;
}

lttng_error_query* lttng_error_query_trigger_create(const lttng_trigger* trigger) {
    return created([&] {
        return new lttng_error_query{lttng_error_query::Target::trigger, model_of(needed(trigger))};
    });
}

lttng_error_query* lttng_error_query_condition_create(const lttng_trigger* trigger) {
    return created([&] {
        return new lttng_error_query{lttng_error_query::Target::condition, model_of(needed(trigger))};
    });
}

lttng_error_query* lttng_error_query_action_create(const lttng_trigger* trigger,
                                                   const lttng_action_path* path) {
    return created([&] {
        lttng_error_query query{lttng_error_query::Target::action, model_of(needed(trigger))};
        const std::vector<uint64_t>& indexes = needed(path).indexes;
        require(indexes.empty() ||
                (query.trigger.has_list && indexes.size() == 1 && indexes[0] < query.trigger.actions.size()));
        if (!indexes.empty() || !query.trigger.has_list) query.action = indexes.empty() ? 0 : indexes[0];
        return new lttng_error_query(std::move(query));
    });
}

void lttng_error_query_destroy(lttng_error_query* query) { delete query; }

lttng_error_code lttng_error_query_execute(const lttng_error_query* query, const lttng_endpoint* endpoint,
                                           lttng_error_query_results** results) {
    return code_of([&] {
        needed(results) = nullptr;
        require(endpoint == lttng_session_daemon_command_endpoint);
        const triggers::TriggerCounts counts = call(operation::count_errors, needed(query).trigger);
        auto made = std::make_unique<lttng_error_query_results>();
        if (query->target == lttng_error_query::Target::condition && query->trigger.condition.is_on_events())
            made->list.push_back({"discarded tracer messages", "Matches that were not counted", 0});
        if (query->target == lttng_error_query::Target::action) {
            const triggers::ActionCounts own =
                query->action ? counts.actions.at(*query->action) : triggers::ActionCounts();
            made->list.push_back({"total execution failures", "Times that the action failed or was skipped",
                                  own.failed + own.skipped});
        }
        *results = made.release();
    });
}

lttng_error_query_results_status lttng_error_query_results_get_count(const lttng_error_query_results* results,
                                                                     unsigned int* count) {
    return result_of<lttng_error_query_results_status>([&] { needed(count) = needed(results).list.size(); });
}

lttng_error_query_results_status lttng_error_query_results_get_result(
    const lttng_error_query_results* results, const lttng_error_query_result** result, unsigned int index) {
    return result_of<lttng_error_query_results_status>(
        [&] { needed(result) = &needed(results).list.at(index); });
}

void lttng_error_query_results_destroy(lttng_error_query_results* results) { delete results; }

lttng_error_query_result_type lttng_error_query_result_get_type(const lttng_error_query_result* result) {
    return result != nullptr ? LTTNG_ERROR_QUERY_RESULT_TYPE_COUNTER : LTTNG_ERROR_QUERY_RESULT_TYPE_UNKNOWN;
}

lttng_error_query_result_status lttng_error_query_result_get_name(const lttng_error_query_result* result,
                                                                  const char** name) {
    return result_of<lttng_error_query_result_status>([&] { needed(name) = needed(result).name; });
}

lttng_error_query_result_status lttng_error_query_result_get_description(
    const lttng_error_query_result* result, const char** description) {
    return result_of<lttng_error_query_result_status>(
        [&] { needed(description) = needed(result).description; });
}

lttng_error_query_result_status lttng_error_query_result_counter_get_value(
    const lttng_error_query_result* result, uint64_t* count) {
    return result_of<lttng_error_query_result_status>([&] { needed(count) = needed(result).count; });
}
