#include "runtime/scopes.hpp"

#include <furrow/detail/serialize.h>

#include "runtime/permanent.hpp"
#include "runtime/write.hpp"

namespace furrow::runtime {
namespace {

/// Relaxed: they are stored before any scope is registered.
constinit std::atomic<const EventType*> mark_types[2]{};
/// By the checksum of the name. Under the runtime's lock.
constinit Permanent<HashTable<uint8_t>> scope_names;
constinit uint8_t scope_names_met = 0;
/// By EventType::scope_name: whether the trace may have a begin. Relaxed: one that has only just come cannot
/// be taken for that of an end in another thread.
constinit std::atomic<bool> have_begun[ThreadScopes::name_count]{};

/// In bytes. No stack is this small, so two addresses that are nearer are on the same one.
constexpr uintptr_t near = 4096;
/// In place of the stack pointer, for a scope that lies elsewhere, as in a coroutine's frame.
constexpr uintptr_t off_the_stack = 1;

/// It is not ready if there is no memory for it, or the caller is a child of vfork().
ThreadState& own_thread() noexcept {
    if (!current_thread->is_ready) [[unlikely]] {
        const EpochGuard adopted;
    }
    return *current_thread;
}

uint64_t owner_of(const ThreadState& thread) noexcept { return std::bit_cast<uint64_t>(thread.ids); }

/// The fields of both marks. The thread is 0 for a scope whose begin was not recorded.
struct Mark {
    uint32_t number;
    uint32_t thread;
    /// How many scopes of this name within it a longjmp() has left.
    uint32_t abandoned;
};

uint32_t thread_of(const furrow_scope& scope) noexcept { return static_cast<uint32_t>(scope.owner >> 32U); }

void write_mark(ScopeMark kind, const Binding& binding, const Origin& origin, const Mark& mark) noexcept {
    // A filter may have kept some of the abandoned ones out of this channel.
    furrow_value values[] = {furrow_integer(mark.number),
                             furrow_integer(mark.thread),
                             furrow_integer(binding.filters == nullptr ? mark.abandoned : 0),
                             {}};
    const uint32_t id = binding.channel->mark_ids[kind].load(std::memory_order_relaxed);
    if (id != shm::no_event_id)
        record_values({binding.channel, id, true, nullptr, 0, 0}, origin, *type_of_mark(kind), values);
}

[[gnu::noinline]] void number_scope(furrow_scope& scope, const EventType& begin,
                                    const void* caller) noexcept {
    const EpochGuard reader;
    if (!reader) return;
    uint32_t& last_number = reader.thread().scopes.last_number;
    if (++last_number == 0) ++last_number;
    scope.number = last_number;
    for (const Binding& binding : begin.plan().bindings) {
        if (binding.filters == nullptr || (scope.channels & binding.channel->bit) != 0)
            write_mark(scope_numbered, binding, {reader.thread(), caller},
                       {scope.number, thread_of(scope), 0});
    }
}

[[gnu::noinline]] void write_end(uint64_t channels, const Mark* mark, const EventType& type,
                                 furrow_value* values, const void* caller) noexcept {
    const EpochGuard reader;
    if (!reader) return count_lost(type);
    const Origin origin{reader.thread(), caller};
    for (const Binding& binding : type.plan().bindings) {
        const bool follows_begin =
            (channels & binding.channel->bit) != 0 && binding.channel->listener == nullptr;
        if (!follows_begin && !is_accepted(binding, values, origin)) continue;
        if (mark != nullptr) write_mark(scope_ending, binding, origin, *mark);
        record_values(binding, origin, type, values);
    }
}

[[gnu::always_inline]] inline void open_scope(ThreadState& thread, furrow_scope* scope,
                                              const furrow_event* begin, const furrow_event* end,
                                              uintptr_t stack, const void* caller) noexcept {
    const EventType* begin_type = type_of(*begin);
    const EventType* end_type = type_of(*end);
    if (begin_type == nullptr || end_type == nullptr || !end_type->scope_name) [[unlikely]]
        return;
    const uint8_t name = *end_type->scope_name;
    ThreadScopes& scopes = thread.scopes;
    const uintptr_t outer = scopes.innermost[name];
    *scope = {.owner = owner_of(thread),
              .channels = 0,
              .outer = outer,
              .number = 0,
              .depth = scopes.depths[name],
              .jumps = scopes.jumps,
              .name = name};
    if (scopes.accepted_type == begin_type) [[unlikely]] {
        scope->channels = scopes.accepting_channels;
        scopes.accepted_type = nullptr;
    }
    if (!have_begun[name].load(std::memory_order_relaxed)) [[unlikely]]
        have_begun[name].store(true, std::memory_order_relaxed);

    // A scope needs no number if no other of its name is open, or if that one is in a function that has
    // called this one: ends then come in the reverse order of their begins.
    const auto place = reinterpret_cast<uintptr_t>(scope);
    if (outer != 0 && (stack > place || place >= outer || outer - stack >= near)) [[unlikely]]
        return number_scope(*scope, *begin_type, caller);
    scopes.innermost[name] = place - stack < near ? stack : off_the_stack;
    ++scopes.depths[name];
}

[[gnu::noinline]] void open_in_new_thread(furrow_scope* scope, const furrow_event* begin,
                                          const furrow_event* end, uintptr_t stack,
                                          const void* caller) noexcept {
    if (ThreadState& thread = own_thread(); thread.is_ready)
        open_scope(thread, scope, begin, end, stack, caller);
}

[[gnu::noinline]] void close_any(const furrow_scope* scope, const furrow_event* end, furrow_value* values,
                                 const void* caller) noexcept {
    const EventType* type = type_of(*end);
    if (type == nullptr || !type->scope_name) return furrow_write_values(end, values, caller);
    const uint8_t name = *type->scope_name;
    if (scope->owner == 0) {
        // It began before the recording did, or during a pause, and must not close a scope that did not.
        const Mark without_begin{};
        if (!have_begun[name].load(std::memory_order_relaxed))
            return furrow_write_values(end, values, caller);
        return write_end(0, &without_begin, *type, values, caller);
    }
    ThreadState& thread = own_thread();
    const bool is_own = scope->owner == owner_of(thread);
    Mark mark{scope->number, thread_of(*scope), 0};
    if (is_own && scope->number == 0) {
        ThreadScopes& scopes = thread.scopes;
        if (scopes.jumps != scope->jumps && scopes.depths[name] > scope->depth) [[unlikely]]
            mark.abandoned = scopes.depths[name] - scope->depth - 1;
        scopes.innermost[name] = scope->outer;
        scopes.depths[name] = scope->depth;
    }
    // In the child of a fork(), the begin is another process's.
    const bool is_marked = is_own ? (mark.number | mark.abandoned) != 0
                                  : static_cast<int32_t>(scope->owner) == thread.ids.process;
    const int state = FURROW_STATE_OF(*end);
    if (!is_marked && scope->channels == 0) return furrow_write_values(end, values, caller);
    if (state != FURROW_STATE_OFF)
        write_end(scope->channels, is_marked ? &mark : nullptr, *type, values, caller);
}

}  // namespace

void declare_scope(EventType& end, EventTypes& types) noexcept {
    static constexpr furrow_field fields[] = {number_field("number", 4),
                                              number_field("tid", 4, FURROW_FIELD_SIGNED),
                                              number_field("abandoned", 4),
                                              {}};
    if (type_of_mark(scope_ending) == nullptr) {
        mark_types[scope_numbered].store(types.intern_own("furrow_scope:numbered", fields),
                                         std::memory_order_relaxed);
        mark_types[scope_ending].store(types.intern_own("furrow_scope:ending", fields),
                                       std::memory_order_relaxed);
    }
    if (end.scope_name) return;
    const shm::Blob description = end.description();
    const uint64_t name = shm::checksum(description[description.root<shm::EventEntry>().name]);
    // Names that share a place only make some scopes take a number that they could do without.
    const uint8_t* known = scope_names->find(name);
    end.scope_name = known != nullptr ? *known : scope_names_met++ % ThreadScopes::name_count;
    if (known == nullptr) scope_names->insert(name, *end.scope_name);
}

const EventType* type_of_mark(ScopeMark mark) noexcept {
    return mark_types[mark].load(std::memory_order_relaxed);
}

}  // namespace furrow::runtime

using namespace furrow::runtime;

void furrow_open_scope(furrow_scope* scope, const furrow_event* begin, const furrow_event* end) {
    const auto stack = reinterpret_cast<uintptr_t>(__builtin_dwarf_cfa());
    if (!current_thread->is_ready) [[unlikely]]
        return open_in_new_thread(scope, begin, end, stack, __builtin_return_address(0));
    open_scope(*current_thread, scope, begin, end, stack, __builtin_return_address(0));
}

// The usual end is that of the thread's innermost scope, and has no field or only the duration.
void furrow_close_scope(const furrow_scope* scope, const furrow_event* end, furrow_value* values) {
    ThreadState& thread = *current_thread;
    const void* caller = __builtin_return_address(0);
    if (scope->owner != owner_of(thread) || !thread.is_ready || scope->number != 0 ||
        scope->jumps != thread.scopes.jumps || FURROW_STATE_OF(*end) != FURROW_STATE_PLAIN) [[unlikely]]
        return close_any(scope, end, values, caller);
    thread.scopes.innermost[scope->name] = scope->outer;
    thread.scopes.depths[scope->name] = scope->depth;
    if (values != nullptr) return write_plain(end, values, caller);
    unsigned char nothing = 0;
    furrow_commit(end, &nothing, 0, caller);
}
