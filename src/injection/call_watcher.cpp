#include "injection/call_watcher.hpp"

#include <algorithm>
#include <condition_variable>

#include "injection/areas.hpp"
#include "injection/guest_calls.hpp"
#include "os/process_status.hpp"
#include "os/time_namespace.hpp"

namespace furrow::injection {
namespace {

namespace hooks = shm::hooks;
using sampler::Field;

constexpr uint64_t shortest_pause = 50 * os::millisecond;
/// Looking at many threads takes no more than this share of a CPU.
constexpr uint64_t pause_per_look = 50;
/// Readers compare a call's age with the times of its thread's own events, so it must be far above the error
/// of the two clocks.
constexpr uint64_t least_age = os::millisecond;
/// The program's memory may hold anything.
constexpr size_t max_threads = 1U << 17U;
constexpr uint32_t max_depth = 1U << 20U;

uint64_t address_of(const void* pointer) { return reinterpret_cast<uintptr_t>(pointer); }

pid_t own_id_of(pid_t thread) {
    const std::vector<uint64_t> ids = os::ProcessStatus(thread).numbers("NSpid");
    return ids.empty() ? thread : static_cast<pid_t>(ids.back());
}

/// Those that began by `latest_begin`, which must be a time from before this call. The thread may meanwhile
/// put other calls in the places of some, but those begin later.
std::vector<hooks::OpenCall> unwritten_calls(const remote::Process& process, const hooks::ThreadEntry& thread,
                                             uint64_t epoch, uint64_t latest_begin) {
    hooks::OpenCalls open{};
    const std::string bytes = process.read_bytes(address_of(thread.owner), sizeof open);
    bytes.copy(reinterpret_cast<char*>(&open), sizeof open);
    if (open.epoch != epoch || open.depth == 0) return {};
    std::vector<hooks::OpenCall> calls(std::min(open.depth, max_depth));
    process.read_bytes(address_of(open.calls), std::span(calls).size_bytes())
        .copy(reinterpret_cast<char*>(calls.data()), std::span(calls).size_bytes());
    std::erase_if(calls, [&](const hooks::OpenCall& call) {
        return (call.flags & (call.recorded | call.written)) != call.recorded || call.begin > latest_begin;
    });
    return calls;
}

}  // namespace

CallWatcher::CallWatcher(const os::Directory& session, uint32_t channel, uint64_t min_duration)
    : min_duration_(std::max(min_duration, least_age)),
      writer_(session, channel,
              {{"furrow_calls:running",
                {Field::number("addr", 8, FURROW_FIELD_HEXADECIMAL),
                 Field::number("call_site", 8, FURROW_FIELD_HEXADECIMAL), Field::number("age", 8)}}}),
      joined_(session.path()) {}

void CallWatcher::start() {
    thread_ = std::jthread([this](const std::stop_token& stop) { run(stop); });
}

void CallWatcher::run(const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    for (uint64_t pause = shortest_pause; !stop.stop_requested();) {
        std::condition_variable_any().wait_for(lock, stop, std::chrono::nanoseconds(pause),
                                               [] { return false; });
        const uint64_t before = os::read_clock(CLOCK_THREAD_CPUTIME_ID);
        look();
        pause = std::max(shortest_pause, (os::read_clock(CLOCK_THREAD_CPUTIME_ID) - before) * pause_per_look);
    }
    for (const auto& [id, program] : programs_) write_calls(program);
}

void CallWatcher::look() {
    for (const pid_t id : joined_.find_new()) programs_.try_emplace(id);
    writer_.compare_clocks();
    const uint64_t now = os::host_monotonic_now();
    for (auto each = programs_.begin(); each != programs_.end();) {
        auto& [id, program] = *each;
        try {
            look_at(id, program, now);
            ++each;
        } catch (const std::exception&) {
            write_calls(std::exchange(program, {}));
            each = os::ProcessStatus(id).exists() ? std::next(each) : programs_.erase(each);
        }
    }
    seen_at_ = now;
}

void CallWatcher::look_at(pid_t id, Program& program, uint64_t now) {
    const remote::Process process(id);
    if (program.guest == 0) {
        const std::optional<LoadedLibrary> library = find_hooks(process);
        if (!library) return;
        program = {guest_in(*library), own_id_of(id), os::ProcessStatus(id).numbers("NSpid").size() > 1,
                   os::time_namespace_offset_in((process.folder() / "timens_offsets").c_str()).value_or(0)};
    }
    const hooks::Guest guest = read_guest(process, program.guest);
    std::set<pid_t> threads;
    for (const pid_t thread : os::threads_of(id)) {
        if (thread != id || process.live_thread() == id)
            threads.insert(program.is_in_other_namespace ? own_id_of(thread) : thread);
    }
    const uint64_t own_now = now + static_cast<uint64_t>(program.clock_offset);
    decltype(program.calls) calls;
    uint64_t next = process.read<uint64_t>(guest.threads);
    for (size_t count = 0; next != 0 && count < max_threads; ++count) {
        const auto thread = process.read<hooks::ThreadEntry>(next);
        next = address_of(thread.next);
        if (threads.contains(thread.id))
            calls[thread.id] =
                unwritten_calls(process, thread, guest.epoch, own_now - std::min(own_now, min_duration_));
    }
    write_calls(program, threads);
    program.calls = std::move(calls);
}

void CallWatcher::write_calls(const Program& program, const std::set<pid_t>& staying) {
    for (const auto& [thread, calls] : program.calls) {
        if (staying.contains(thread)) continue;
        const sampler::Occasion occasion{program.own_id, thread, seen_at_};
        for (const hooks::OpenCall& call : calls) {
            writer_.begin(occasion, 0);
            writer_.put(call.function);
            writer_.put(call.call_site);
            writer_.put(seen_at_ + static_cast<uint64_t>(program.clock_offset) - call.begin);
            writer_.commit(occasion);
        }
    }
}

}  // namespace furrow::injection
