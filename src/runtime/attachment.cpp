#include "runtime/attachment.hpp"

#include "runtime/tracer.hpp"

__thread bool furrow_adapter_is_loading_unasked [[gnu::tls_model("initial-exec")]] = false;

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
        redirections[count++] = puts_in_force ? Redirection{each.name, each.replacement, &each.original}
                                              : Redirection{each.name, each.original, &each.replacement};
    }
    if (count != 0) rebind({redirections, count}, helper);
    return count != 0;
}

}  // namespace

bool has_late_helpers() noexcept { return has_attached.load(std::memory_order_relaxed); }
bool has_late_memory_helper() noexcept { return records_memory.load(std::memory_order_relaxed); }

void note_takeovers(const void* helper, std::span<const Redirection> redirections) noexcept {
    for (const Redirection& each :
         redirections.first(std::min(redirections.size(), most_takeovers - takeover_count)))
        takeovers[takeover_count++] = {helper, each.name, *each.original, each.replacement, false};
}

}  // namespace furrow::runtime

using namespace furrow::runtime;

void furrow_adapter_resume_takeovers(const void* helper) {
    const auto is_helpers = [&](const Takeover& each) { return are_in_same_object(each.helper, helper); };
    while (switch_first_helper(true, is_helpers)) continue;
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
