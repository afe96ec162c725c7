#include "sampler/sampler.hpp"

#include <fmt/core.h>

#include <csignal>
#include <fstream>
#include <set>

#include "os/clock.hpp"
#include "os/error.hpp"
#include "os/time_namespace.hpp"
#include "sampler/stack_walk.hpp"
#include "shm/doorbell.hpp"
#include "text/quantity.hpp"

namespace furrow::sampler {
namespace {

namespace fs = std::filesystem;
using shm::ThreadState;

constexpr int round_milliseconds = 20;
/// A thread that has been blocked for this long is looked at, once. Each round looks at only so many.
constexpr uint64_t notable_block = 10 * os::millisecond;
constexpr size_t looks_per_round = 32;

// The starts of the records that perf_event_open(2) describes.
struct MappingRecord {
    pid_t process, thread;
    uint64_t start, size, file_offset;
    uint64_t file_identity[3];
    uint32_t protection, flags;
};
struct TaskRecord {
    pid_t process, parent_process, thread, parent_thread;
};

std::string text_in(std::span<const std::byte> bytes) {
    const auto* start = reinterpret_cast<const char*>(bytes.data());
    return {start, strnlen(start, bytes.size())};
}

std::vector<fs::path> thread_folders_of(pid_t process) {
    std::vector<fs::path> folders;
    std::error_code error;
    for (fs::directory_iterator entry(fmt::format("/proc/{}/task", process), error);
         !error && entry != fs::directory_iterator(); entry.increment(error))
        folders.push_back(entry->path());
    return folders;
}

/// A futex is a mutex if what would be its owner is another thread.
void settle_owner(BlockedCall& call, bool is_other_thread) {
    if (is_other_thread) {
        call.kind = shm::Awaited::mutex;
    } else {
        call.owner = 0;
    }
}

uint32_t channel_of_samples(const session::Definition& definition) {
    return static_cast<uint32_t>(definition.find_channel(session::samples_channel_name) -
                                 definition.channels.data());
}

}  // namespace

Sampler::Sampler(const os::Directory& session, const session::Definition& definition, bool finds_programs)
    : period_(os::second / definition.profile_rate), writer_(session, channel_of_samples(definition)) {
    if (refusal_ == 0) kernel_.emplace(period_);
    if (finds_programs || refusal_ != 0) programs_.emplace(session.path());
    if (finds_programs) {
        catch_up();
        poll_processes();
    }
    thread_ = std::jthread([this](const std::stop_token& stop) { run(stop); });
}

Sampler::~Sampler() {
    thread_ = {};
    try {
        flush();
        forget_states();
    } catch (const std::exception&) {
        // The profile then ends a moment earlier.
    }
}

void Sampler::follow_command(pid_t child) {
    const std::lock_guard lock(mutex_);
    if (const int error = kernel_ ? kernel_->follow(child, true) : 0; error != 0)
        failure_ = fmt::format("the command is not profiled: {}", std::strerror(error));
}

void Sampler::follow_process(pid_t process) {
    const std::lock_guard lock(mutex_);
    attach(process);
}

void Sampler::flush() {
    const std::lock_guard lock(mutex_);
    catch_up();
    for (auto& [id, process] : processes_) read_jit_map(id, process, written_until_);
}

std::vector<std::string> Sampler::warnings() {
    const std::lock_guard lock(mutex_);
    std::vector<std::string> warnings;
    if (!failure_.empty()) warnings.push_back(failure_);
    if (lost_records_ != 0)
        warnings.push_back(
            fmt::format("the kernel dropped {} of the profile, which was read too slowly; lower the rate of "
                        "--profile, or raise 'ulimit -l'",
                        text::count_of(lost_records_, "record")));
    return warnings;
}

void Sampler::run(const std::stop_token& stop) {
    while (!stop.stop_requested()) {
        kernel_ ? kernel_->wait(round_milliseconds) : os::sleep_for(round_milliseconds * os::millisecond);
        const std::lock_guard lock(mutex_);
        try {
            catch_up();
            look_at_blocked_threads();
            poll_processes();
        } catch (const std::exception& error) {
            failure_ = std::string("a part of the profile is missing: ") + error.what();
        }
    }
}

void Sampler::catch_up() {
    const uint64_t now = os::host_monotonic_now();
    writer_.compare_clocks();
    if (kernel_) kernel_->read(now, [this](const KernelRecord& record) { take(record); });
    write_looks(written_until_ = now);
}

Sampler::Process& Sampler::process_of(pid_t process) {
    const auto found = processes_.find(process);
    return found != processes_.end()
               ? found->second
               : processes_.emplace(process, Process{{}, JitMap(process)}).first->second;
}

Sampler::Thread& Sampler::thread_of(const Occasion& occasion) {
    const auto [entry, is_new] = threads_.try_emplace(occasion.thread, Thread{occasion.process});
    if (is_new) ++process_of(occasion.process).threads;
    return entry->second;
}

void Sampler::set_state(const Occasion& occasion, ThreadState state) {
    Thread& thread = thread_of(occasion);
    thread.state = state;
    thread.since = occasion.time;
    thread.cpu = occasion.cpu;
    writer_.write_state(occasion, state);
    if (state == ThreadState::blocked) due_looks_.push_back({occasion.thread, occasion.time});
}

void Sampler::end_thread(const Occasion& occasion) {
    set_state(occasion, ThreadState::unknown);
    const pid_t id = threads_.at(occasion.thread).process;
    threads_.erase(occasion.thread);
    if (Process& process = process_of(id); --process.threads == 0) {
        read_jit_map(id, process, occasion.time);
        processes_.erase(id);
    }
}

void Sampler::forget_states() {
    for (const auto& [id, thread] : threads_) {
        if (thread.state != ThreadState::unknown)
            set_state({thread.process, id, written_until_, thread.cpu}, ThreadState::unknown);
    }
}

void Sampler::take_name(const KernelRecord& record, const Occasion& occasion) {
    const auto ids = shm::load<std::array<pid_t, 2>>(record.body.data());
    const Occasion named{ids[0], ids[1], occasion.time, occasion.cpu};
    writer_.write_name(named, thread_of(named).name = text_in(record.body.subspan(sizeof ids)));
    if ((record.header.misc & PERF_RECORD_MISC_COMM_EXEC) == 0) return;
    process_of(named.process).code = {};
    set_state(named, ThreadState::running);
}

void Sampler::take(const KernelRecord& record) {
    write_looks(record.time);
    const Occasion occasion{record.process, record.thread, record.time, record.cpu};
    const uint16_t details = record.header.misc;
    // A thread that has been reaped has no id any more, and one of an outer namespace never had one.
    if (record.thread <= 0 && record.header.type != PERF_RECORD_LOST) return;
    switch (record.header.type) {
        case PERF_RECORD_SAMPLE: {
            if (thread_of(occasion).state != ThreadState::running) set_state(occasion, ThreadState::running);
            const ThreadImage image = image_in(record);
            const CodeMap& code = process_of(record.process).code;
            addresses_.clear();
            if (image.instruction != 0) walk_stack(image, code, addresses_);
            return writer_.write_sample(occasion, period_,
                                        (details & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL,
                                        addresses_, code);
        }
        case PERF_RECORD_SWITCH:
            return set_state(occasion, (details & PERF_RECORD_MISC_SWITCH_OUT) == 0 ? ThreadState::running
                                       : (details & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT) != 0
                                           ? ThreadState::preempted
                                           : ThreadState::blocked);
        case PERF_RECORD_MMAP2: {
            const auto mapping = shm::load<MappingRecord>(record.body.data());
            return process_of(mapping.process)
                .code.add(mapping.process, mapping.start, mapping.size, mapping.file_offset,
                          text_in(record.body.subspan(sizeof mapping)), binaries_);
        }
        case PERF_RECORD_COMM: return take_name(record, occasion);
        case PERF_RECORD_FORK: {
            const auto task = shm::load<TaskRecord>(record.body.data());
            const Occasion born{task.process, task.thread, record.time, record.cpu};
            if (task.process != task.parent_process)
                process_of(task.process).code = process_of(task.parent_process).code;
            const std::string name = thread_of(occasion).name;
            writer_.write_name(born, thread_of(born).name = name);
            return set_state(born, ThreadState::preempted);
        }
        case PERF_RECORD_EXIT: return end_thread(occasion);
        case PERF_RECORD_LOST: {
            const uint64_t count = shm::load<std::array<uint64_t, 2>>(record.body.data())[1];
            lost_records_ += count;
            writer_.write_loss(occasion, count);
            // Mappings may be among them.
            for (auto& [id, process] : processes_) process.may_lack_code = true;
            return;
        }
        default: return;
    }
}

void Sampler::look_at_blocked_threads() {
    for (size_t count = 0;
         !due_looks_.empty() && due_looks_.front().since + notable_block <= written_until_;) {
        Look look = std::move(due_looks_.front());
        due_looks_.pop_front();
        const auto thread = threads_.find(look.thread);
        if (thread == threads_.end() || thread->second.since != look.since ||
            thread->second.name == shm::listener_name)
            continue;
        if (std::optional<BlockedCall> call = look_at_blocked(thread->second.process, look.thread, stack_)) {
            walk_stack_without_frame_pointer(call->image, process_of(thread->second.process).code,
                                             look.addresses);
            const auto owner = threads_.find(call->owner);
            settle_owner(*call, owner != threads_.end() && owner != thread);
            look.call = std::move(*call);
            look.time = os::host_monotonic_now();
            taken_looks_.push_back(std::move(look));
        }
        if (++count == looks_per_round) return;
    }
}

// The helper tells only of the calls that it knows, and only once they have returned, which a deadlock's
// never do. The threads take turns, by their ids.
void Sampler::survey_threads() {
    std::map<pid_t, pid_t> processes_by_thread;
    for (const auto& [id, process] : processes_) {
        for (const fs::path& folder : thread_folders_of(id))
            processes_by_thread[std::stoi(folder.filename())] = id;
    }
    std::set<pid_t> mapped;
    auto next = processes_by_thread.upper_bound(last_surveyed_);
    for (size_t left = std::min(processes_by_thread.size(), looks_per_round); left > 0; --left, ++next) {
        if (next == processes_by_thread.end()) next = processes_by_thread.begin();
        const auto [thread, process] = *next;
        last_surveyed_ = thread;
        std::string name;
        std::getline(std::ifstream(fmt::format("/proc/{}/task/{}/comm", process, thread)), name);
        std::optional<BlockedCall> call =
            name != shm::listener_name ? look_at_blocked(process, thread, stack_) : std::nullopt;
        if (!call) continue;
        CodeMap& code = process_of(process).code;
        if (mapped.insert(process).second) code = CodeMap::of_process(process, binaries_);
        addresses_.clear();
        walk_stack_without_frame_pointer(call->image, code, addresses_);
        settle_owner(*call, call->owner != thread && processes_by_thread.contains(call->owner));
        const Occasion occasion{process, thread, written_until_};
        writer_.write_name(occasion, name);
        writer_.write_blocked(occasion, *call, addresses_, code);
    }
}

void Sampler::write_looks(uint64_t until) {
    for (; !taken_looks_.empty() && taken_looks_.front().time <= until; taken_looks_.pop_front()) {
        const Look& look = taken_looks_.front();
        const auto found = threads_.find(look.thread);
        if (found == threads_.end() || found->second.since != look.since) continue;
        const Thread& thread = found->second;
        writer_.write_blocked({thread.process, look.thread, look.time, thread.cpu}, look.call, look.addresses,
                              process_of(thread.process).code);
    }
}

// A thread that one which is followed starts is followed by itself, and is known once its record has been
// read.
void Sampler::attach(pid_t process) {
    catch_up();
    if (processes_.contains(process)) return;
    process_of(process);
    for (bool has_found = kernel_.has_value(); std::exchange(has_found, false); catch_up()) {
        const std::vector<fs::path> folders = thread_folders_of(process);
        catch_up();
        for (const fs::path& folder : folders) {
            const Occasion occasion{process, std::stoi(folder.filename()), written_until_};
            if (threads_.contains(occasion.thread)) continue;
            if (const int refusal = kernel_->follow(occasion.thread, false); refusal != 0) {
                if (refusal != ESRCH)
                    failure_ = fmt::format("process {} is not profiled in full: {}", process,
                                           std::strerror(refusal));
                continue;
            }
            has_found = true;
            // "PID (NAME) STATE ..."
            std::string line;
            std::getline(std::ifstream(folder / "stat"), line, '\0');
            const size_t start = line.find('(') + 1;
            const size_t end = std::max(line.rfind(") ") + 1, start + 1) - 1;
            writer_.write_name(occasion, thread_of(occasion).name = line.substr(start, end - start));
            set_state(occasion, line.find(") R", end) == end ? ThreadState::running : ThreadState::blocked);
        }
        if (has_found) process_of(process).code = CodeMap::of_process(process, binaries_);
    }
}

void Sampler::read_jit_map(pid_t id, Process& process, uint64_t time) {
    process.jit.read_new([&](const JitSymbol& symbol) {
        // Node.js also lists the functions of its own executable.
        const CodeMap::Region* region = process.code.find(symbol.address);
        if (region == nullptr || !region->binary) writer_.write_jit_symbol({id, id, time}, symbol);
    });
}

void Sampler::poll_processes() {
    for (const pid_t process : programs_ ? programs_->find_new() : std::vector<pid_t>()) attach(process);
    if (written_until_ - polled_at_ < os::second / 2) return;
    polled_at_ = written_until_;
    kernel_ ? kernel_->close_ended() : survey_threads();
    const auto has_ended = [](pid_t id) { return kill(id, 0) != 0 && errno == ESRCH; };
    for (auto& [id, process] : processes_) {
        read_jit_map(id, process, written_until_);
        if (std::exchange(process.may_lack_code, false) && !has_ended(id))
            process.code = CodeMap::of_process(id, binaries_);
    }
    std::erase_if(processes_,
                  [&](const auto& entry) { return entry.second.threads == 0 && has_ended(entry.first); });
}

}  // namespace furrow::sampler
