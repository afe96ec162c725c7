#include "runtime/attachment.hpp"

#include "runtime/tracer.hpp"
#include "shm/hooks.hpp"

__thread bool furrow_adapter_is_loading_unasked [[gnu::tls_model("initial-exec")]] = false;
const uint32_t* const furrow_adapter_forbidden_calls =
    reinterpret_cast<const uint32_t*>(&furrow::os::forbidden_calls);

namespace furrow::runtime {
namespace {

// Relaxed: they are set before the runtime's lock is taken to join the session.
constinit std::atomic<bool> has_attached{false};
constinit std::atomic<bool> records_memory{false};

struct Takeover {
    const void* helper;
    const char* name;
    void* original;
    void* replacement;
    std::atomic<void*>* next;
    bool is_detoured;
    bool is_in_force;
};

/// More than all helpers have together.
constexpr size_t most_takeovers = 96;
// Only the thread that a recorder has borrowed uses them.
constinit Takeover takeovers[most_takeovers]{};
constinit size_t takeover_count = 0;

/// Changes those of the helper that `is_chosen` picks first. Returns false if it picks none.
template <typename Test>
bool switch_first_helper(bool puts_in_force, Test is_chosen) noexcept {
    Redirection redirections[most_takeovers];
    size_t count = 0;
    const void* helper = nullptr;
    for (Takeover& each : std::span(takeovers, takeover_count)) {
        if (each.is_in_force == puts_in_force || !is_chosen(each) ||
            (helper != nullptr && each.helper != helper))
            continue;
        helper = each.helper;
        each.is_in_force = puts_in_force;
        if (each.is_detoured) continue;
        redirections[count++] = puts_in_force ? Redirection{each.name, each.replacement, &each.original}
                                              : Redirection{each.name, each.original, &each.replacement};
    }
    if (count != 0) rebind({redirections, count}, helper);
    return helper != nullptr;
}

}  // namespace

bool has_late_helpers() noexcept { return has_attached.load(std::memory_order_relaxed); }
bool has_late_memory_helper() noexcept { return records_memory.load(std::memory_order_relaxed); }

void note_takeovers(const void* helper, std::span<const Redirection> redirections,
                    std::span<const furrow_takeover> list) noexcept {
    for (const Redirection& each :
         redirections.first(std::min(redirections.size(), most_takeovers - takeover_count))) {
        const bool is_detoured =
            std::ranges::count(shm::hooks::detoured_functions, std::string_view(each.name)) != 0;
        takeovers[takeover_count++] = {helper,
                                       each.name,
                                       *each.original,
                                       each.replacement,
                                       std::ranges::find(list, each.name, &furrow_takeover::name)->next,
                                       is_detoured,
                                       false};
    }
}

}  // namespace furrow::runtime

using namespace furrow::runtime;

void furrow_adapter_resume_takeovers(const void* helper) {
    const auto is_helpers = [&](const Takeover& each) { return are_in_same_object(each.helper, helper); };
    while (switch_first_helper(true, is_helpers)) continue;
}

// Relaxed: no thread gets to the helper before the recorder has stopped them all.
void* furrow_adapter_detour(const void* function, void* continuation) {
    void* target = continuation;
    for (const Takeover& each : std::span(takeovers, takeover_count)) {
        if (!each.is_in_force || !each.is_detoured || each.original != function) continue;
        each.next->store(continuation, std::memory_order_relaxed);
        if (target == continuation) target = each.replacement;
    }
    return target;
}

void furrow_adapter_suspend_takeovers() {
    while (switch_first_helper(false, [](const Takeover& /*each*/) { return true; })) continue;
}

void furrow_adapter_offer_resident_memory() { records_memory.store(true, std::memory_order_relaxed); }

void furrow_adapter_attach(const char* sessions) {
    has_attached.store(true, std::memory_order_relaxed);
    LockedTracer()->attach(sessions != nullptr ? sessions : "");
    Tracer::reclaim();
}
