#include "runtime/tracer.hpp"

#include <pthread.h>

#include "os/mutex.hpp"
#include "runtime/counters.hpp"
#include "runtime/facts.hpp"
#include "runtime/listener.hpp"
#include "runtime/permanent.hpp"
#include "runtime/proc_files.hpp"
#include "runtime/process_events.hpp"
#include "runtime/scopes.hpp"

__thread bool furrow_adapter_is_at_work [[gnu::tls_model("initial-exec")]] = false;

namespace furrow::runtime {
namespace {

constinit Permanent<Tracer> the_tracer;
constinit os::Mutex mutex;

/// Frees the first `count` objects.
template <typename Object>
void destroy_oldest(Vector<Object*>& objects, size_t count) noexcept {
    std::for_each_n(objects.begin(), count, destroy<Object>);
    std::copy(objects.begin() + count, objects.end(), objects.begin());
    objects.resize(objects.size() - count);
}

template <typename Visit>
void for_each_folder(std::string_view list, Visit visit) noexcept {
    while (!list.empty()) {
        const size_t length = std::min(list.find(':'), list.size());
        visit({list.data(), length});
        list.remove_prefix(std::min(length + 1, list.size()));
    }
}

}  // namespace

/// The thread holds the lock or waits for it. Only the thread's own signal handlers race with it.
static constinit thread_local bool wants_lock [[gnu::tls_model("initial-exec")]] = false;

LockedTracer::LockedTracer() noexcept {
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state_);
    lock();
}

LockedTracer::~LockedTracer() {
    unlock();
    pthread_setcancelstate(cancel_state_, nullptr);
}

Tracer& LockedTracer::operator*() const noexcept { return *the_tracer; }
void LockedTracer::lock() noexcept {
    const os::ErrnoGuard keep_errno;
    wants_lock = true;
    std::atomic_signal_fence(std::memory_order_seq_cst);
    mutex.lock();
}

void LockedTracer::unlock() noexcept {
    mutex.unlock();
    std::atomic_signal_fence(std::memory_order_seq_cst);
    wants_lock = false;
}

bool LockedTracer::would_deadlock() noexcept { return wants_lock || furrow_adapter_is_at_work; }

void Tracer::notify_sessions(std::string_view message) noexcept {
    for (Session* session : sessions_) session->notify(message);
}

void Tracer::adopt(furrow_event& event, const furrow_description& description) noexcept {
    if (type_of(event) != nullptr) return;
    EventType* type = types_.intern(description);
    if (type == nullptr) {
        char message[512];
        std::snprintf(message, sizeof message,
                      "%.200s was not recorded: its description does not fit in memory", description.name);
        notify_sessions(message);
    }
    const bool ends_scope =
        description.size > offsetof(furrow_description, ends_scope) && description.ends_scope != 0;
    if (type != nullptr && ends_scope) declare_scope(*type, types_);
    // Release: a writer that finds the type finds it complete.
    __atomic_store_n(&event.runtime, type, __ATOMIC_RELEASE);
}

void Tracer::plan(std::span<EventType* const> types) noexcept {
    for (Session* session : sessions_) session->describe(types_.all());
    for (EventType* type : types) {
        Plan draft;
        for (Session* session : sessions_) session->bind(*type, draft);
        retention.bind(*type, draft);
        // Without memory for the list, the plan is never freed, which is safe.
        if (const Plan* former = EventTypes::replan(*type, std::move(draft))) retired_plans_.push(former);
    }
    retention.catch_up(types, std::exchange(types_planned_, types_.all().size()));
}

void Tracer::plan_new_types() noexcept {
    if (types_planned_ == types_.all().size()) return;
    // A program that has given up its privileges can no longer add to the registries that it had.
    if (os::may_make(os::Calls::joining_sessions) &&
        std::ranges::any_of(sessions_, &Session::has_buffers_of_other_user))
        return follow_sessions();
    plan(types_.all().subspan(types_planned_));
    if (has_incomplete_session()) wake_listener();
}

void Tracer::plan_anew() noexcept {
    if (!sessions_.empty()) plan_all();
}

void Tracer::plan_all() noexcept {
    plan(types_.all());
    modules.update_all();
}

void Tracer::note_shortage() noexcept {
    was_short_ = was_short_ || errno == EMFILE || errno == ENFILE || errno == ENOMEM;
}

void Tracer::join(std::string_view folder, bool may_wait_for_others) noexcept {
    if (std::ranges::any_of(sessions_, [folder](const Session* each) { return each->folder() == folder; }))
        return;
    auto* session = create<Session>();
    errno = 0;
    if (session != nullptr && session->open(folder, may_wait_for_others) && sessions_.push(session)) {
        // Triggers come last, so that a snapshot holds the event that caused it.
        std::rotate(std::ranges::find_if(sessions_.begin(), sessions_.end() - 1, &Session::is_trigger),
                    sessions_.end() - 1, sessions_.end());
        return;
    }
    note_shortage();
    destroy(session);
}

void Tracer::join_all_in(size_t run_directory) noexcept {
    shm::RunPath path;
    errno = 0;
    if (!places.open_run_directory(run_directory, path)) return note_shortage();
    const size_t length = std::strlen(path.text);
    std::snprintf(path.text + length, sizeof path.text - length, "/sessions");
    const Vector<char> names = read_names(path.text);
    note_shortage();
    for (const char* name = names.begin(); name < names.end(); name += std::strlen(name) + 1) {
        std::snprintf(path.text + length, sizeof path.text - length, "/sessions/%s", name);
        join(path.text, places.allows_blocking());
    }
}

void Tracer::follow_sessions() noexcept {
    if (!os::may_make(os::Calls::joining_sessions)) return;
    was_short_ = false;
    const size_t retired_before = retired_sessions_.size();
    sessions_.remove_if([this](Session* session) {
        if (session->refresh()) return false;
        retired_sessions_.push(session);
        return true;
    });
    for (const std::string_view folders : {places.recordings(), text_of(attachment_)})
        for_each_folder(folders, [this](std::string_view folder) { join(folder, true); });
    for (size_t number = 0; number < Places::max_run_directories; ++number) join_all_in(number);
    if (sessions_.empty() && retired_sessions_.size() == retired_before) return;

    for (EventType* type : types_.all()) type->is_loaded = false;
    modules.mark_loaded_types();
    own_events.declare(types_);
    declare_process_events(types_);
    plan(types_.all());
    // A new session sees threads by their present names and users. With the plans in place, a thread that
    // looks its name up again can tell it there.
    forget_facts();
    retain_thread_names();
    for (Session* session : sessions_) {
        if (session->take_resumption()) note_resumption(*session);
    }
    modules.update_all();
    libraries.update(own_events, nullptr);
    for (Session* session : sessions_) state_dump_.write(own_events, *session);
}

void Tracer::attach(std::string_view folders) noexcept {
    const size_t retired_before = retired_sessions_.size();
    for_each_folder(text_of(attachment_), [this](std::string_view folder) {
        sessions_.remove_if(
            [&](Session* session) { return session->folder() == folder && retired_sessions_.push(session); });
    });
    attachment_ = {};
    attachment_.append(folders);
    if (retired_sessions_.size() != retired_before) plan_all();
    follow_sessions();
}

void Tracer::notice_fork() noexcept {
    is_reclaiming_ = false;
    const pid_t parent = retention.note_fork();
    for (Session* session : sessions_) {
        session->notice_fork();
        if (parent != 0) session->keep_for_heir(parent);
    }
}

void Tracer::close_unused_counters() const noexcept {
    if (retired_plans_.empty() && !std::ranges::any_of(sessions_, &Session::uses_counters))
        for_each_thread(close_counters);
}

bool Tracer::reclaim() noexcept {
    size_t plans = 0;
    size_t sessions = 0;
    {
        const LockedTracer tracer;
        plans = tracer->retired_plans_.size();
        sessions = tracer->retired_sessions_.size();
        if (plans + sessions == 0) return true;
        if (std::exchange(tracer->is_reclaiming_, true)) return false;
    }
    // Short, since the caller is deaf to the doorbell meanwhile.
    const bool are_unused = wait_for_readers(50 * os::millisecond);
    const LockedTracer tracer;
    tracer->is_reclaiming_ = false;
    if (!are_unused) return false;
    destroy_oldest(tracer->retired_plans_, plans);
    destroy_oldest(tracer->retired_sessions_, sessions);
    tracer->close_unused_counters();
    return true;
}

}  // namespace furrow::runtime
