#include "analysis/model/vocabulary.hpp"

#include <algorithm>
#include <map>

#include "os/error.hpp"
#include "text/nearest.hpp"
#include "text/printable.hpp"

namespace furrow::analysis {
namespace {

using ctf::Kind;
using ctf::Node;

struct WantedField {
    FieldReader Binding::*member;
    std::string_view name;
    Kind kind = Kind::integer;
};

/// An event class has the role if its name is one of `providers`, a colon and one of `names`, and if it has
/// the required fields. Without `names`, any name will do.
struct Term {
    std::vector<std::string_view> providers;
    std::vector<std::string_view> names;
    Role role;
    std::vector<WantedField> required = {};
    std::vector<WantedField> optional = {};
};

/// The first term that fits is taken. Providers lacked "lttng_" before LTTng-UST 2.7, and 2.8 renamed
/// `sopath`.
std::vector<Term> make_terms() {
    using Names = std::vector<std::string_view>;
    const Names calls{"lttng_ust_cyg_profile", "lttng_ust_cyg_profile_fast"};
    const Names libc{"lttng_ust_libc", "ust_libc"};
    const Names pthread{"lttng_ust_pthread", "ust_pthread"};
    const Names dump{"lttng_ust_statedump", "ust_baddr_statedump"};
    const Names loader{"lttng_ust_lib", "lttng_ust_dl", "ust_baddr"};
    const Names modules{"lttng_ust_statedump", "lttng_ust_lib", "lttng_ust_dl"};
    const Names roctx{"roctx"};
    const Names own_calls{"furrow_calls"};
    const Names own_memory{"furrow_memory"};
    const Names own_locks{"furrow_locks"};
    const Names profile{"furrow_profile"};
    const Names own_scope{"furrow_scope"};
    const Names own_process{"furrow_process"};
    const Names allocators{"malloc", "memalign", "aligned_alloc", "valloc", "pvalloc"};

    const WantedField function{&Binding::address, "addr"};
    const WantedField call_site{&Binding::call_site, "call_site"};
    const WantedField size{&Binding::size, "size"};
    const WantedField pointer{&Binding::address, "ptr"};
    const WantedField stack_id{&Binding::stack_id, "stack_id"};
    const WantedField stack{&Binding::stack, "stack", Kind::array};
    const WantedField mutex{&Binding::address, "mutex"};
    const WantedField status{&Binding::status, "status"};
    const WantedField message{&Binding::name, "message", Kind::string};
    const WantedField level{&Binding::level, "level"};
    const WantedField id{&Binding::key, "id"};
    const WantedField base{&Binding::address, "baddr"};
    const WantedField old_pointer{&Binding::old_address, "in_ptr"};
    const WantedField protection{&Binding::protection, "protection"};
    const WantedField lock{&Binding::address, "lock"};
    const WantedField kind{&Binding::kind, "kind"};
    const std::vector<WantedField> scope{{&Binding::key, "number"}, {&Binding::owner, "tid"}};

    const WantedField name{&Binding::name, "name", Kind::string};
    const WantedField object{&Binding::address, "object"};
    const WantedField owner{&Binding::owner, "owner"};
    const WantedField duration{&Binding::duration, "duration_ns"};

    std::vector<Term> terms{
        {calls, {"func_entry"}, Role::function_entry, {function}, {call_site}},
        {calls, {"func_exit"}, Role::function_exit, {}, {function, call_site}},
        {own_calls,
         {"late_entry"},
         Role::function_entry,
         {function, {&Binding::duration, "age"}},
         {call_site}},
        {own_calls, {"running"}, Role::call_running, {function, call_site, {&Binding::duration, "age"}}},
        {own_calls, {"cut_short"}, Role::call_cut_short, {function}},
        {{"furrow_arguments"}, {}, Role::call_arguments},
        {{"furrow_return"}, {}, Role::call_result},
        {libc, allocators, Role::allocation, {size, pointer}, {stack_id, stack}},
        {libc, {"calloc"}, Role::allocation, {size, pointer}, {stack_id, stack, {&Binding::count, "nmemb"}}},
        {libc,
         {"posix_memalign"},
         Role::allocation,
         {size, {&Binding::address, "out_ptr"}},
         {stack_id, stack, {&Binding::status, "result"}}},
        {libc, {"realloc"}, Role::reallocation, {size, pointer}, {stack_id, stack, old_pointer}},
        {libc, {"free"}, Role::release, {pointer}},
        {pthread, {"pthread_mutex_lock_req"}, Role::lock_request, {mutex}, {stack_id, stack}},
        {pthread, {"pthread_mutex_lock_acq"}, Role::lock_result, {mutex}, {status}},
        {pthread, {"pthread_mutex_trylock"}, Role::lock_attempt, {mutex}, {status, stack_id, stack}},
        {pthread, {"pthread_mutex_unlock"}, Role::unlock, {mutex}, {status}},
        {own_calls, {"suspend"}, Role::stack_suspended, {{&Binding::address, "stack"}}},
        {own_calls, {"resume"}, Role::stack_resumed, {{&Binding::address, "stack"}}},
        {own_memory, {"realloc_filtered"}, Role::reallocation, {old_pointer}},
        {own_memory,
         {"sampled"},
         Role::allocation,
         {size, pointer, {&Binding::interval, "interval"}},
         {stack_id, stack}},
        {own_memory, {"leak_check"}, Role::leak_check_start},
        {own_memory,
         {"unreachable"},
         Role::leak_finding,
         {pointer, {&Binding::kind, "verdict"}, {&Binding::owner, "holder"}}},
        {own_memory,
         {"leak_check_done"},
         Role::leak_check_end,
         {{&Binding::kind, "obstacle"},
          {&Binding::count, "unreachable"},
          {&Binding::value, "running_threads"}}},
        {own_memory, {"mmap"}, Role::mapping, {pointer, size, protection}, {stack_id, stack}},
        {own_memory,
         {"mremap"},
         Role::remapping,
         {pointer, size, old_pointer, {&Binding::old_size, "in_size"}},
         {stack_id, stack}},
        {own_memory, {"munmap"}, Role::unmapping, {pointer, size}},
        {own_memory, {"mprotect"}, Role::protecting, {pointer, size, protection}},
        {own_memory, {"brk"}, Role::break_moved, {pointer, old_pointer}, {stack_id, stack}},
        {own_memory,
         {"resident"},
         Role::resident_memory,
         {{&Binding::size, "bytes"}, {&Binding::peak_size, "peak_bytes"}}},
        {own_locks, {"request"}, Role::lock_request, {lock, kind}, {stack_id, stack}},
        {own_locks, {"result"}, Role::lock_result, {lock, kind, status}},
        {own_locks, {"attempt"}, Role::lock_attempt, {lock, kind, status}, {stack_id, stack}},
        {own_locks, {"release"}, Role::early_unlock, {lock}},
        {own_locks, {"shared"}, Role::shared_lock, {lock, id}},
        {own_scope, {"numbered"}, Role::scope_numbered, scope},
        {own_scope, {"ending"}, Role::scope_ending, scope, {{&Binding::count, "abandoned"}}},
        {own_process,
         {"thread_name"},
         Role::thread_name,
         {{&Binding::tid, "tid"}, {&Binding::thread_name, "name", Kind::string}}},
        {own_process, {"collector_wait"}, Role::collector_wait, {duration}},
        {own_process, {"resumed"}, Role::resumption},
        {own_process, {"thread_end"}, Role::thread_end},
        {own_process, {"end"}, Role::process_end},
        {own_process, {"child_end"}, Role::child_end, {{&Binding::owner, "pid"}}},
        {own_process, {"exec"}, Role::exec},
        {own_process, {"exec_failed"}, Role::exec_failure},
        {profile, {"state"}, Role::thread_state, {{&Binding::kind, "state"}}},
        {profile, {"sample"}, Role::sample, {{&Binding::duration, "period_ns"}, stack_id, stack}},
        {profile, {"blocked"}, Role::blocked_call, {kind, object, owner, stack_id, stack}},
        {profile, {"lost"}, Role::profile_loss, {{&Binding::count, "count"}}},
        {profile,
         {"binary"},
         Role::profile_binary,
         {{&Binding::key, "number"},
          {&Binding::size, "memsz"},
          {&Binding::is_position_independent, "is_pic"},
          {&Binding::build_id, "build_id", Kind::string},
          {&Binding::name, "path", Kind::string}}},
        {profile, {"jit_symbol"}, Role::jit_symbol, {{&Binding::address, "address"}, size, name}},
        {profile, {"thread"}, Role::profiled_name, {name}},
        {profile, {"target", "blocked_on"}, Role::wait_target, {name}},
        {profile,
         {"wait"},
         Role::wait,
         {kind, duration, object, owner, {&Binding::value, "timed_out"}, stack_id, stack}},
        {profile, {"wake"}, Role::wake, {object, stack_id, stack}},
        {profile,
         {"tick", "usage"},
         Role::usage,
         {{&Binding::duration, "cpu_ns"}, {&Binding::count, "blocks"}, {&Binding::value, "preemptions"}},
         {stack_id, stack}},

        {roctx, {"range_push"}, Role::range_push, {message}, {level}},
        {roctx, {"range_pop"}, Role::range_pop, {}, {level}},
        {roctx, {"range_start"}, Role::range_start, {message, id}},
        {roctx, {"range_stop"}, Role::range_stop, {id}},
        {dump, {"start"}, Role::dump_start},
        {dump, {"end"}, Role::dump_end},
        {dump, {"procname"}, Role::process_name, {{&Binding::name, "procname", Kind::string}}},
        {modules, {"build_id"}, Role::build_id, {base, {&Binding::build_id, "build_id", Kind::array}}},
        {modules, {"build_id"}, Role::build_id, {base, {&Binding::build_id, "build_id", Kind::blob}}},
        {modules,
         {"debug_link"},
         Role::debug_link,
         {base, {&Binding::name, "filename", Kind::string}, {&Binding::checksum, "crc"}}},
        // dlclose() is not among these, as it often leaves the library where it is.
        {loader, {"unload"}, Role::unloaded_module, {base}},
    };
    const std::vector<WantedField> flags{{&Binding::has_build_id, "has_build_id"},
                                         {&Binding::is_position_independent, "is_pic"}};
    for (const std::string_view size_name : {"memsz", "size"}) {
        for (const std::string_view path : {"path", "sopath"}) {
            const std::vector<WantedField> fields{
                base, {&Binding::size, size_name}, {&Binding::name, path, Kind::string}};
            terms.push_back({dump, {"bin_info", "soinfo"}, Role::dumped_module, fields, flags});
            terms.push_back(
                {loader, {"load", "dlopen", "dlmopen", "push"}, Role::loaded_module, fields, flags});
        }
    }
    return terms;
}

const Node* find_field(const Node& scope, std::string_view name, Kind kind) {
    const Node* const node = find_member(scope, name);
    if (node == nullptr || node->kind != kind) return nullptr;
    return node->kind != Kind::array || node->children[0].kind == Kind::integer ? node : nullptr;
}

const Node* find_context(const ctf::EventLayout& layout, std::initializer_list<std::string_view> names,
                         Kind kind = Kind::integer) {
    for (const std::string_view name : names) {
        for (const Node* scope : {&layout.common_context, &layout.specific_context}) {
            if (const Node* node = find_field(*scope, name, kind)) return node;
        }
    }
    return nullptr;
}

const Node* find_key(const ctf::EventLayout& layout, const std::string& key) {
    std::vector<std::string> names;
    for (const Node* scope : {&layout.payload, &layout.specific_context, &layout.common_context}) {
        for (const Node& node : scope->children) {
            if (node.name == key && node.kind <= Kind::string) return &node;
            if (node.name == key)
                throw UsageError("--pair: the key " + text::in_quotes(key) +
                                 " is neither a number nor a string");
            names.emplace_back(node.name);
        }
    }
    throw UsageError("--pair: " + text::in_quotes(layout.type->name) + " has no field " +
                     text::in_quotes(key) + text::suggestion(key, names));
}

}  // namespace

Binding bind_event(const ctf::EventLayout& layout) {
    static const std::vector<Term> terms = make_terms();
    Binding binding{.pid = find_context(layout, {"vpid", "pid"}),
                    .pid_namespace = find_context(layout, {"pid_ns"}),
                    .tid = find_context(layout, {"vtid", "tid", "pthread_id"}),
                    .thread_name = find_context(layout, {"procname"}, Kind::string),
                    .instruction = find_context(layout, {"ip"})};
    const std::string_view whole = layout.type->name;
    const std::string_view provider = whole.substr(0, whole.find(':'));
    const std::string_view name = whole.substr(std::min(provider.size() + 1, whole.size()));
    for (const Term& term : terms) {
        if (std::ranges::count(term.providers, provider) == 0 ||
            (!term.names.empty() && std::ranges::count(term.names, name) == 0))
            continue;
        const auto find = [&](const WantedField& field) {
            return find_field(layout.payload, field.name, field.kind);
        };
        if (!std::ranges::all_of(term.required, find)) continue;
        for (const WantedField& field : term.required) binding.*field.member = find(field);
        for (const WantedField& field : term.optional) binding.*field.member = find(field);
        binding.role = term.role;
        return binding;
    }
    const std::vector<Node>& fields = layout.payload.children;
    if (fields.size() == 1 && fields[0].name == "value" && fields[0].kind <= Kind::real) {
        binding.role = Role::counter;
        binding.value = fields.data();
    }
    return binding;
}

uint64_t FieldReader::read_slowly(const ctf::Event& event) const { return event.field(*node_).bits(); }

double read_quantity(const ctf::Field& field) {
    if (field.kind() == Kind::real) return field.real();
    return field.type().is_signed ? static_cast<double>(field.signed_value())
                                  : static_cast<double>(field.bits());
}

Vocabulary::Vocabulary(const std::vector<const ctf::EventLayout*>& classes,
                       const std::vector<EventPair>& named_pairs) {
    std::map<std::string, std::vector<const ctf::EventLayout*>> by_name;
    for (const ctf::EventLayout* layout : classes) {
        bindings_.resize(std::max(bindings_.size(), layout->number + 1));
        bindings_[layout->number] = bind_event(*layout);
        by_name[layout->type->name].push_back(layout);
    }
    const auto is_free = [&](const std::string& name) {
        const auto found = by_name.find(name);
        if (found == by_name.end()) return false;
        const Role role = bindings_[found->second[0]->number].role;
        return role == Role::other || role == Role::counter;
    };
    const auto assign = [&](const std::string& name, Role role) {
        const std::string& key = pairs_.back().key;
        for (const ctf::EventLayout* layout : by_name[name]) {
            Binding& binding = bindings_[layout->number];
            binding.role = role;
            binding.pair = static_cast<uint32_t>(pairs_.size() - 1);
            binding.key = key.empty() ? nullptr : find_key(*layout, key);
            if (role == Role::pair_end && name == pairs_.back().name + "_end")
                binding.duration = find_field(layout->payload, "duration_ns", Kind::integer);
        }
    };

    for (const EventPair& pair : named_pairs) {
        pairs_.push_back(pair);
        for (const auto& [name, role] :
             {std::pair(pair.begin, Role::pair_begin), std::pair(pair.end, Role::pair_end)}) {
            if (!by_name.contains(name)) {
                std::vector<std::string> names;
                names.reserve(by_name.size());
                for (const auto& entry : by_name) names.push_back(entry.first);
                throw UsageError("--pair: the trace has no event " + text::in_quotes(name) +
                                 text::suggestion(name, names));
            }
            if (const Role old = bindings_[by_name[name][0]->number].role;
                old == Role::pair_begin || old == Role::pair_end)
                throw UsageError("--pair: " + text::in_quotes(name) + " is named twice");
            assign(name, role);
        }
    }
    constexpr std::pair<std::string_view, std::string_view> suffixes[] = {
        {"_begin", "_end"}, {"_start", "_end"}, {"_entry", "_exit"}};
    for (const auto& [name, layouts] : by_name) {
        for (const auto& [opening, closing] : suffixes) {
            if (!name.ends_with(opening) || !is_free(name)) continue;
            const std::string stem = name.substr(0, name.size() - opening.size());
            const std::string end = stem + std::string(closing);
            if (!is_free(end)) continue;
            pairs_.push_back({stem, name, end});
            assign(name, Role::pair_begin);
            assign(end, Role::pair_end);
        }
    }
    for (const Binding& binding : bindings_) roles_.set(size_t(binding.role));
}

}  // namespace furrow::analysis
