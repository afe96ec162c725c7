// A library that does by hand what the macros of LTTng-UST 2.10 to 2.12 generate. It fires its tracepoint
// when it is loaded. The structures are the adapter's own, so this tests its logic and not their layout.

#include <cstring>

#include "compat/ust/soname0.hpp"

using namespace furrow::compat::soname0;

extern "C" {
int lttng_probe_register(Provider*);
void lttng_probe_unregister(Provider*);
int tracepoint_register_lib(Tracepoint* const*, int);
int tracepoint_unregister_lib(Tracepoint* const*);
void tp_rcu_read_lock_bp();
void tp_rcu_read_unlock_bp();
void _lttng_ust_tracef(const char*, ...);
}

namespace {

constexpr const char* signature = "int, id, const char*, text";

bool is_wanted(const Event& event, int64_t id, const char* text) {
    if (event.filters.next == &event.filters) return true;
    const struct {
        int64_t id;
        const char* text;
        uint64_t count;
        const char* bytes;
    } stack{id, text, 2, text};
    const auto* filter = reinterpret_cast<const Filter*>(reinterpret_cast<const char*>(event.filters.next) -
                                                         offsetof(Filter, link));
    return (filter->run(filter, reinterpret_cast<const char*>(&stack)) & 1) != 0;
}

void probe(const Event* event, int id, const char* text) {
    const Channel& channel = *event->channel;
    if (!*channel.session_is_active || !channel.is_enabled || !event->is_enabled) return;
    if (!is_wanted(*event, id, text)) return;
    const uint16_t count = 2;
    WriteContext context{};
    context.event = event;
    context.data_size = sizeof id + std::strlen(text) + 1 + sizeof count + count;
    if (channel.operations->reserve(&context, event->id) < 0) return;
    channel.operations->write(&context, &id, sizeof id);
    channel.operations->write_string(&context, text, std::strlen(text) + 1);
    channel.operations->write(&context, &count, sizeof count);
    channel.operations->write(&context, text, count);
    channel.operations->commit(&context);
}

void fire(const Tracepoint& tracepoint, int id, const char* text) {
    struct Call {
        decltype(&probe) function;
        const Event* event;
    };
    if (tracepoint.state == 0) return;
    tp_rcu_read_lock_bp();
    for (auto* call = static_cast<const Call*>(tracepoint.probes); call && call->function; ++call)
        call->function(call->event, id, text);
    tp_rcu_read_unlock_bp();
}

Field field(const char* name, Kind kind) {
    Field made{};
    made.name = name;
    made.kind = kind;
    return made;
}

[[gnu::constructor]] void run() {
    Field fields[] = {field("id", Kind::integer), field("text", Kind::string),
                      field("bytes", Kind::sequence)};
    fields[0].type.basic.integer = {32, 8, 1, 0, 10, 0};
    fields[2].type.sequence = {{Kind::integer, {{16, 8, 0, 0, 10, 0}}},
                               {Kind::integer, {{8, 8, 0, 0, 16, 0}}}};
    const EventDescription description{
        "older:item", reinterpret_cast<void (*)()>(probe), nullptr, fields, 3, nullptr, signature, nullptr};
    const EventDescription* const descriptions[] = {&description};
    Provider provider{"older", descriptions, 1, {}, {}, 0, CLAIMED_VERSION, 0};
    Tracepoint tracepoint{"older:item", 0, nullptr, nullptr, signature, {}};
    Tracepoint* const tracepoints[] = {&tracepoint};

    tracepoint_register_lib(tracepoints, 1);
    fire(tracepoint, 0, "too early");
    lttng_probe_register(&provider);
    fire(tracepoint, -1, "one");
    fire(tracepoint, 2, "two");
    lttng_probe_unregister(&provider);
    fire(tracepoint, 3, "too late");
    tracepoint_unregister_lib(tracepoints);
    _lttng_ust_tracef("%d", 4);
}

}  // namespace
