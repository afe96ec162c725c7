// <lttng/event.h>.

#include <algorithm>

#include "compat/ctl/client.hpp"

using namespace furrow;
using namespace furrow::ctl;

namespace {

constexpr std::pair<lttng_event_context_type, const char*> context_names[] = {
    {LTTNG_EVENT_CONTEXT_VPID, "vpid"},
    {LTTNG_EVENT_CONTEXT_VTID, "vtid"},
    {LTTNG_EVENT_CONTEXT_PROCNAME, "procname"},
    {LTTNG_EVENT_CONTEXT_PTHREAD_ID, "pthread_id"},
    {LTTNG_EVENT_CONTEXT_IP, "ip"},
    {LTTNG_EVENT_CONTEXT_VUID, "vuid"},
    {LTTNG_EVENT_CONTEXT_VEUID, "veuid"},
    {LTTNG_EVENT_CONTEXT_VSUID, "vsuid"},
    {LTTNG_EVENT_CONTEXT_VGID, "vgid"},
    {LTTNG_EVENT_CONTEXT_VEGID, "vegid"},
    {LTTNG_EVENT_CONTEXT_VSGID, "vsgid"},
    {LTTNG_EVENT_CONTEXT_CGROUP_NS, "cgroup_ns"},
    {LTTNG_EVENT_CONTEXT_IPC_NS, "ipc_ns"},
    {LTTNG_EVENT_CONTEXT_MNT_NS, "mnt_ns"},
    {LTTNG_EVENT_CONTEXT_NET_NS, "net_ns"},
    {LTTNG_EVENT_CONTEXT_PID_NS, "pid_ns"},
    {LTTNG_EVENT_CONTEXT_TIME_NS, "time_ns"},
    {LTTNG_EVENT_CONTEXT_USER_NS, "user_ns"},
    {LTTNG_EVENT_CONTEXT_UTS_NS, "uts_ns"},
};

Context context_of(const lttng_event_context& context) {
    if (context.ctx == LTTNG_EVENT_CONTEXT_APP_CONTEXT)
        return {"$app." + needed_text(context.u.app_ctx.provider_name) + ":" +
                needed_text(context.u.app_ctx.ctx_name)};
    if (context.ctx == LTTNG_EVENT_CONTEXT_PERF_THREAD_COUNTER) {
        const lttng_event_perf_counter_ctx& counter = context.u.perf_counter;
        return {text_in(counter.name), true, counter.type, counter.config};
    }
    for (const auto& [type, name] : context_names) {
        if (type == context.ctx) return {name};
    }
    // The other context types belong to the kernel's domain.
    throw Refusal{LTTNG_ERR_UST_CONTEXT_INVAL};
}

session::Rule rule_of(const lttng_event& event, session::Domain domain, const char* filter,
                      std::span<char*> exclusions) {
    require(event.type == LTTNG_EVENT_TRACEPOINT || event.type == LTTNG_EVENT_ALL, LTTNG_ERR_NOT_SUPPORTED);
    require(static_cast<unsigned>(event.loglevel_type) <= LTTNG_EVENT_LOGLEVEL_SINGLE);
    require(filter == nullptr || filter[0] != '\0');
    const auto test = static_cast<session::LevelTest>(event.loglevel_type);
    session::Rule rule{.pattern = event.name[0] == '\0' ? "*" : text_in(event.name),
                       .filter = text_or_empty(filter)};
    for (const char* exclusion : exclusions) {
        const size_t size = rule.exclusions.emplace_back(needed_text(exclusion)).size();
        require(domain == session::Domain::user && size > 0 && size < LTTNG_SYMBOL_NAME_LEN,
                LTTNG_ERR_EXCLUSION_INVAL);
    }
    if (domain != session::Domain::user) {
        rule.logger = {rule.pattern, test, event.loglevel, rule.filter, domain};
    } else if (event.loglevel != -1) {
        rule.choose_levels(test, event.loglevel);
    }
    return rule;
}

/// What a listed rule's `extended` points to: its filter, each exclusion, and an empty string.
std::string strings_of(const session::Rule& rule) {
    std::string strings = rule.filter + '\0';
    for (const std::string& exclusion : rule.exclusions) strings += exclusion + '\0';
    return strings + '\0';
}

std::vector<const char*> exclusions_of(const lttng_event& event) {
    std::vector<const char*> names;
    const char* next = static_cast<const char*>(event.extended.ptr);
    while (next != nullptr && *(next += std::strlen(next) + 1) != '\0') names.push_back(next);
    return names;
}

void describe(lttng_event& event, const Tracepoint& tracepoint) {
    copy_text(event.name, tracepoint.name);
    event.loglevel = tracepoint.level;
    event.pid = tracepoint.process;
    event.enabled = -1;
}

std::vector<Tracepoint> tracepoints_for(const lttng_handle* handle, bool with_fields) {
    return call(operation::list_tracepoints, place_of(handle).domain, with_fields);
}

}  // namespace

lttng_event* lttng_event_create() { return static_cast<lttng_event*>(std::calloc(1, sizeof(lttng_event))); }

void lttng_event_destroy(lttng_event* event) { std::free(event); }

int lttng_enable_event_with_exclusions(lttng_handle* handle, lttng_event* event, const char* channel_name,
                                       const char* filter_expression, int exclusion_count,
                                       char** exclusion_names) {
    return number_of([&] {
        const Place place = place_of(handle);
        require(exclusion_count == 0 || (exclusion_count > 0 && exclusion_names != nullptr));
        call(operation::enable_rule, place, text_or_empty(channel_name),
             rule_of(needed(event), place.domain, filter_expression,
                     {exclusion_names, static_cast<size_t>(exclusion_count)}));
    });
}

int lttng_enable_event_with_filter(lttng_handle* handle, lttng_event* event, const char* channel_name,
                                   const char* filter_expression) {
    return lttng_enable_event_with_exclusions(handle, event, channel_name, filter_expression, 0, nullptr);
}

int lttng_enable_event(lttng_handle* handle, lttng_event* ev, const char* channel_name) {
    return lttng_enable_event_with_filter(handle, ev, channel_name, nullptr);
}

int lttng_disable_event(lttng_handle* handle, const char* name, const char* channel_name) {
    return number_of([&] {
        call(operation::disable_rules, place_of(handle), text_or_empty(channel_name), text_or_empty(name));
    });
}

int lttng_disable_event_ext(lttng_handle* handle, lttng_event* ev, const char* channel_name,
                            const char* filter_expression) {
    return number_of([&] {
        // LTTng refuses to choose among rules of one name too.
        require(filter_expression == nullptr && needed(ev).loglevel_type == LTTNG_EVENT_LOGLEVEL_ALL,
                LTTNG_ERR_NOT_SUPPORTED);
        call(operation::disable_rules, place_of(handle), text_or_empty(channel_name), text_in(ev->name));
    });
}

int lttng_add_context(lttng_handle* handle, lttng_event_context* ctx, const char* /*event_name*/,
                      const char* channel_name) {
    return number_of([&] {
        const Place place = place_of(handle);
        call(operation::add_context, place, text_or_empty(channel_name), context_of(needed(ctx)));
    });
}

int lttng_list_events(lttng_handle* handle, const char* channel_name, lttng_event** events) {
    return number_of([&] {
        needed(events) = nullptr;
        const Place place = place_of(handle);
        const session::Definition definition = call(operation::define, place.session);
        const bool is_for_loggers = place.domain != session::Domain::user;
        const session::Channel* channel = definition.find_channel(
            is_for_loggers ? session::facts_of(place.domain).channel : needed_text(channel_name));
        require(channel != nullptr || is_for_loggers, LTTNG_ERR_UST_CHAN_NOT_FOUND);
        if (channel == nullptr || channel->domain() != place.domain || channel->rules.empty())
            return size_t{0};
        size_t extra = 0;
        Words strings;
        for (const session::Rule& rule : channel->rules)
            extra += strings.emplace_back(strings_of(rule)).size();
        *events = allocate<lttng_event>(strings.size(), extra);
        char* space = reinterpret_cast<char*>(*events + strings.size());
        for (size_t index = 0; index < strings.size(); ++index) {
            const session::Rule& rule = channel->rules[index];
            lttng_event& event = (*events)[index];
            copy_text(event.name, rule.name());
            event.loglevel_type = static_cast<lttng_loglevel_type>(rule.level_test());
            event.loglevel = rule.level_test() == session::LevelTest::any ? -1 : rule.level();
            event.enabled = rule.enabled;
            event.filter = !rule.filter.empty();
            event.exclusion = !rule.exclusions.empty();
            event.extended.ptr = space;
            space = std::ranges::copy(strings[index], space).out;
        }
        return strings.size();
    });
}

int lttng_event_get_filter_expression(lttng_event* event, const char** filter_string) {
    return number_of([&] {
        const char* filter = static_cast<const char*>(needed(event).extended.ptr);
        needed(filter_string) = filter != nullptr && filter[0] != '\0' ? filter : nullptr;
    });
}

int lttng_event_get_exclusion_name_count(lttng_event* event) {
    return number_of([&] { return exclusions_of(needed(event)).size(); });
}

int lttng_event_get_exclusion_name(lttng_event* event, size_t index, const char** exclusion_name) {
    return number_of([&] {
        const std::vector<const char*> names = exclusions_of(needed(event));
        require(index < names.size());
        needed(exclusion_name) = names[index];
    });
}

int lttng_list_tracepoints(lttng_handle* handle, lttng_event** events) {
    return number_of([&] {
        needed(events) = nullptr;
        const std::vector<Tracepoint> list = tracepoints_for(handle, false);
        if (!list.empty()) *events = allocate<lttng_event>(list.size());
        for (size_t index = 0; index < list.size(); ++index) describe((*events)[index], list[index]);
        return list.size();
    });
}

int lttng_list_tracepoint_fields(lttng_handle* handle, lttng_event_field** fields) {
    return number_of([&] {
        needed(fields) = nullptr;
        std::vector<Tracepoint> list = tracepoints_for(handle, true);
        size_t count = 0;
        for (Tracepoint& tracepoint : list) {
            // An event without fields is listed with one that has no name.
            if (tracepoint.fields.empty()) tracepoint.fields.emplace_back();
            count += tracepoint.fields.size();
        }
        if (count == 0) return count;
        lttng_event_field* next = *fields = allocate<lttng_event_field>(count);
        for (const Tracepoint& tracepoint : list) {
            for (const FieldFacts& field : tracepoint.fields) {
                copy_text(next->field_name, field.name);
                next->type = field.type;
                next->nowrite = field.is_unwritten;
                describe(next++->event, tracepoint);
            }
        }
        return count;
    });
}
