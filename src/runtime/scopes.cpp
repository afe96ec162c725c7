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

/// In bytes. No stack is this small, so two addresses that are nearer are on the same one.
constexpr uintptr_t near = 4096;
/// In place of the stack pointer, for a scope that lies elsewhere, as in a coroutine's frame.
constexpr uintptr_t off_the_stack = 1;

/// It is not ready if there is no memory for it, or the caller is a child of vfork().
[[gnu::always_inline]] inline ThreadState& own_thread() noexcept {
    if (!current_thread->is_ready) [[unlikely]] {
        const EpochGuard adopted;
    }
    return *current_thread;
}

uint64_t owner_of(const ThreadState& thread) noexcept { return std::bit_cast<uint64_t>(thread.ids); }

void write_mark(ScopeMark mark, const Binding& binding, const Origin& origin,
                const furrow_scope& scope) noexcept {
    const EventType* type = type_of_mark(mark);
    if (type == nullptr || binding.channel->listener != nullptr) return;
    furrow_value values[] = {furrow_integer(scope.number), furrow_integer(scope.owner >> 32U), {}};
    const uint32_t id = binding.channel->mark_ids[mark].load(std::memory_order_relaxed);
    record_values({binding.channel, id, true, nullptr, 0, 0}, origin, *type, values);
}

bool has_taken_begin(const Binding& binding, const furrow_scope& scope) noexcept {
    return (scope.channels & binding.channel->bit) != 0;
}

[[gnu::noinline]] void number_scope(furrow_scope& scope, const EventType& begin,
                                    const void* caller) noexcept {
    const EpochGuard reader;
    if (!reader) return;
    uint32_t& last_number = reader.thread().scopes.last_number;
    if (++last_number == 0) ++last_number;
    scope.number = last_number;
    for (const Binding& binding : begin.plan().bindings) {
        if (binding.filters == nullptr || has_taken_begin(binding, scope))
            write_mark(scope_numbered, binding, {reader.thread(), caller}, scope);
    }
}

[[gnu::noinline]] void write_end(const furrow_scope& scope, bool is_marked, const EventType& type,
                                 furrow_value* values, const void* caller) noexcept {
    const EpochGuard reader;
    if (!reader) return count_lost(type);
    const Origin origin{reader.thread(), caller};
    for (const Binding& binding : type.plan().bindings) {
        const bool follows_begin = has_taken_begin(binding, scope) && binding.channel->listener == nullptr;
        if (!follows_begin && !is_accepted(binding, values, origin)) continue;
        if (is_marked) write_mark(scope_ending, binding, origin, scope);
        record_values(binding, origin, type, values);
    }
}

}  // namespace

void declare_scope(EventType& end, EventTypes& types) noexcept {
    static constexpr furrow_field fields[] = {
        number_field("number", 4), number_field("tid", 4, FURROW_FIELD_SIGNED), {}};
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
    const EventType* begin_type = type_of(*begin);
    const EventType* end_type = type_of(*end);
    ThreadState& thread = own_thread();
    if (begin_type == nullptr || end_type == nullptr || !end_type->scope_name || !thread.is_ready) return;
    ThreadScopes& scopes = thread.scopes;
    scope->owner = owner_of(thread);
    scope->number = 0;
    scope->channels =
        std::exchange(scopes.accepted_type, nullptr) == begin_type ? scopes.accepting_channels : 0;

    // A scope needs no number if no other of its name is open, or if that one is in a function that has
    // called this one: ends then come in the reverse order of their begins.
    const auto stack = reinterpret_cast<uintptr_t>(__builtin_dwarf_cfa());
    const auto place = reinterpret_cast<uintptr_t>(scope);
    uintptr_t& innermost = scopes.innermost[*end_type->scope_name];
    scope->outer = innermost;
    if (innermost == 0 || (stack <= place && place < innermost && innermost - stack < near)) [[likely]] {
        innermost = place - stack < near ? stack : off_the_stack;
    } else {
        number_scope(*scope, *begin_type, __builtin_return_address(0));
    }
}

void furrow_close_scope(const furrow_scope* scope, const furrow_event* end, furrow_value* values) {
    const EventType* type = type_of(*end);
    if (type == nullptr) return;
    if (scope->owner == 0) return furrow_write_values(end, values, __builtin_return_address(0));
    ThreadState& thread = own_thread();
    const bool is_own = scope->owner == owner_of(thread);
    if (is_own && scope->number == 0 && type->scope_name)
        thread.scopes.innermost[*type->scope_name] = scope->outer;
    // In the child of a fork(), the begin is another process's.
    const bool is_marked =
        is_own ? scope->number != 0 : static_cast<int32_t>(scope->owner) == thread.ids.process;
    const int state = FURROW_STATE_OF(*end);
    if (!is_marked && state == FURROW_STATE_PLAIN) [[likely]]
        return write_plain(end, values, __builtin_return_address(0));
    if (!is_marked && scope->channels == 0)
        return furrow_write_values(end, values, __builtin_return_address(0));
    if (state != FURROW_STATE_OFF) write_end(*scope, is_marked, *type, values, __builtin_return_address(0));
}
