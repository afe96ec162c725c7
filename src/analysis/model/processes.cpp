#include "analysis/model/processes.hpp"

#include <algorithm>
#include <charconv>

#include "symbols/names.hpp"

namespace furrow::analysis {
namespace {

/// In nanoseconds. Where a state dump's start is not recorded, a longer pause separates two dumps.
constexpr uint64_t longest_dump = 1'000'000;

const ctf::TraceClass& trace_of(const ctf::Event& event) { return event.file->trace->layout->type; }

std::optional<uint64_t> pid_of(const ctf::TraceClass& trace) {
    const std::string text = trace.environment_text("vpid").value_or("");
    uint64_t pid = 0;
    return std::from_chars(text.data(), text.data() + text.size(), pid).ec == std::errc() ? std::optional(pid)
                                                                                          : std::nullopt;
}

bool may_be_executable(const symbols::Module& module) {
    const std::string_view name = symbols::base_name(module.path);
    return !name.starts_with('[') && !name.ends_with(".so") && name.find(".so.") == name.npos;
}

std::string read_build_id(const ctf::Field& field) {
    // Linkers write 8 to 32 bytes.
    constexpr uint64_t longest = 256;
    std::string bytes;
    if (field.kind() == ctf::Kind::blob) return symbols::to_hexadecimal(field.bytes().substr(0, longest));
    for (uint64_t index = 0; index < std::min(field.size(), longest); ++index)
        bytes += static_cast<char>(field.element(index).bits());
    return symbols::to_hexadecimal(bytes);
}

}  // namespace

void Processes::label_by_namespace(Process& process) {
    auto& [unlabelled, span_namespaces] = same_pids_[{process.host, process.pid}];
    unlabelled.push_back(&process);
    span_namespaces = span_namespaces || unlabelled[0]->pid_namespace != process.pid_namespace;
    if (!span_namespaces) return;
    for (Process* other : std::exchange(unlabelled, {})) {
        other->label += "pid_ns " + std::to_string(other->pid_namespace.value_or(0)) + ": ";
        if (other != &process) listener_.process_described(*other);
    }
}

Process& Processes::add_process(Slot& slot, uint32_t origin, std::optional<uint64_t> pid,
                                std::optional<uint64_t> pid_namespace, std::string host, std::string name,
                                int64_t time) {
    const auto number = static_cast<uint32_t>(processes_.size());
    std::string label = labels_hosts_ && !host.empty() ? host + ": " : "";
    Process& process = processes_.emplace_back(Process{.number = number,
                                                       .pid = pid,
                                                       .pid_namespace = pid_namespace,
                                                       .host = std::move(host),
                                                       .label = std::move(label),
                                                       .name = std::move(name),
                                                       .begin = time,
                                                       .origin = origin,
                                                       .addresses = AddressSpace(locations_),
                                                       .end = time});
    if (earlier_ != nullptr && number < earlier_->processes_.size())
        process.addresses.adopt_locations(earlier_->processes_[number].addresses);
    slots_of_processes_.push_back(&slot);
    if (pid_namespace) label_by_namespace(process);
    listener_.process_described(process);
    return *(slot.process = &process);
}

Thread& Processes::thread_in(Process& process, uint64_t tid, int64_t time) {
    Thread*& found = threads_by_id_[{process.number, tid}];
    if (found != nullptr) return *found;
    found = &threads_.emplace_back(
        Thread{.number = static_cast<uint32_t>(threads_.size()),
               .process = &process,
               .tid = tid == unknown ? std::nullopt : std::optional(tid),
               .name = tid != unknown ? slots_of_processes_[process.number]->first_name : "",
               .begin = time,
               .previous = time,
               .end = time});
    listener_.thread_described(*found);
    return *found;
}

Thread& Processes::find_thread(const ctf::Event& event, const Binding& binding, WordPair ids, int64_t time) {
    const auto [pid, tid] = ids;
    const uint32_t origin = origins_.of(*event.stream);
    const uint64_t pid_namespace = binding.pid_namespace.read(event);
    // Events without that context, such as those that the recorder writes, count as of the first namespace.
    uint64_t& first_namespace = element(first_namespaces_, origin);
    if (first_namespace == 0) first_namespace = pid_namespace;
    const uint64_t space = pid_namespace == first_namespace ? 0 : pid_namespace;
    const WordPair key{WordHash()({origin, space}) + pid, tid};
    if (const auto found = quick_threads_.find(key);
        found != quick_threads_.end() && !found->second->process->has_ended)
        return *found->second;
    listener_.about_to_change();
    Slot& slot = slots_[{origin, space, pid}];
    if (slot.process == nullptr) {
        const ctf::TraceClass& trace = trace_of(event);
        add_process(slot, origin, pid == unknown ? pid_of(trace) : pid,
                    binding.pid_namespace != nullptr ? std::optional(pid_namespace) : std::nullopt,
                    trace.environment_text("hostname").value_or(""),
                    trace.environment_text("procname").value_or(""), time);
    }
    // A new program starts in the thread that has the process's id, and with a state dump if that is
    // recorded.
    const bool follows_exec = slot.is_executing && tid == pid && binding.role != Role::exec_failure &&
                              binding.role != Role::collector_wait && binding.role != Role::call_running &&
                              !is_of_profile(binding.role);
    if (follows_exec) replace_process(slot, time);
    return *(quick_threads_[key] = &thread_in(*slot.process, tid, time));
}

Thread& Processes::switch_thread(const ctf::Event& event, const Binding& binding, uint64_t pid, uint64_t tid,
                                 int64_t time) {
    Thread& thread = find_thread(event, binding, {pid, tid}, time);
    // Each event after an exec() may be the first of the next program.
    recent_[event.stream->number] = {pid, tid, thread.process->has_ended ? 0 : generation_, &thread};
    return thread;
}

void Processes::rename(Process& process, std::string_view name) {
    if (process.name == name || name.empty()) return;
    listener_.about_to_change();
    process.name = name;
    listener_.process_described(process);
}

void Processes::rename(Thread& thread, std::string_view name) {
    Process& process = *thread.process;
    // Without thread ids, one Thread stands for all, and its name would change with every event.
    if (!thread.tid && !(process.pid && process.name.empty())) return;
    listener_.about_to_change();
    // LTTng's own threads, which write the state dump, have the suffix.
    if (process.pid && !name.ends_with("-ust") && (process.name.empty() || thread.tid == process.pid))
        rename(process, name);
    if (!thread.tid) return;
    thread.name = name;
    listener_.thread_described(thread);
}

Thread& Processes::take_aside(Thread& thread, const ctf::Event& event, const Binding& binding, int64_t time) {
    if (binding.role == Role::thread_name) {
        listener_.about_to_change();
        thread.name = event.field(*binding.thread_name).text(scratch_);
        if (thread.tid == thread.process->pid) rename(*thread.process, thread.name);
        listener_.thread_described(thread);
    }
    // After exec() the name is that of the next program, which will tell it itself.
    if (binding.role == Role::profiled_name && !thread.process->has_ended) {
        const std::string name(event.field(*binding.name).text(scratch_));
        if (name != thread.name) rename(thread, name);
    }
    ++thread.events;
    // The sampler sees a process for longer than that runs its own code.
    if (!is_of_profile(binding.role) || !thread.process->has_ended) thread.process->end = time;
    return thread;
}

void Processes::set_ended(Process& process, bool has_ended, int64_t time) {
    // Without ids, it stands for other processes too.
    if (!process.pid || std::exchange(process.has_ended, has_ended) == has_ended) return;
    ++generation_;
    listener_.process_ended(process, time);
}

void Processes::replace_process(Slot& slot, int64_t time) {
    Process& old = *slot.process;
    slot.former.emplace(slot.executable_base, old.executable);
    set_ended(old, true, old.end);
    old.is_replaced = true;
    slot.is_executing = false;
    slot.first_name.clear();
    ++generation_;
    listener_.process_replaced(old);
    Process& process =
        add_process(slot, old.origin, old.pid, old.pid_namespace, old.host, slot.dumped_name, time);
    // LTTng lists some libraries before the executable.
    for (const uint64_t base : slot.dumped_bases) {
        if (const AddressSpace::Mapping* mapping = old.addresses.mapping_at(base))
            process.addresses.map(*mapping);
    }
}

/// A state dump may be repeated, so only another executable, or the same one elsewhere, shows an exec(). The
/// executable is the first in a dump that is not named as libraries are.
void Processes::take_dumped_module(Slot& slot, AddressSpace::Mapping mapping, int64_t time) {
    const std::string& path = mapping.module.path;
    if (!slot.is_dumping && elapsed(slot.shown_at, time) > longest_dump) slot.has_shown_executable = false;
    if (may_be_executable(mapping.module)) {
        const bool is_current = slot.process->executable == path && slot.executable_base == mapping.base;
        if (!slot.is_dumping) slot.repeats_former = !is_current && slot.former.contains({mapping.base, path});
        const AddressSpace::Mapping* known = slot.process->addresses.mapping_at(mapping.base);
        const bool is_plug_in = (slot.has_shown_executable && mapping.module.is_position_independent &&
                                 path != slot.process->executable) ||
                                (known != nullptr && known->module.path == path);
        if (!slot.repeats_former && (is_current || !is_plug_in)) {
            if (!is_current && !slot.process->executable.empty() && slot.process->pid)
                replace_process(slot, time);
            slot.process->executable = path;
            slot.executable_base = mapping.base;
            slot.has_shown_executable = mapping.module.is_executable = true;
            slot.shown_at = time;
            if (slot.process->name.empty() && slot.process->pid)
                rename(*slot.process, symbols::base_name(path));
        }
    }
    if (slot.repeats_former) return;
    if (slot.is_dumping) slot.dumped_bases.push_back(mapping.base);
    slot.process->addresses.map(mapping);
}

void Processes::end_dump(Slot& slot) {
    Process& process = *slot.process;
    slot.is_dumping = false;
    slot.dumped_bases.clear();
    if (process.pid) rename(process, std::exchange(slot.dumped_name, {}));
    const uint64_t last_base = process.addresses.last_base();
    if (process.executable.empty() || process.forked_from != nullptr) return;
    const Process* const first =
        families_.try_emplace({process.host, process.executable, slot.executable_base, last_base}, &process)
            .first->second;
    if (first != &process && first->pid != process.pid) process.forked_from = first;
}

Thread& Processes::describe(Thread& thread, const ctf::Event& event, const Binding& binding, int64_t time) {
    listener_.about_to_change();
    Slot& slot = *slots_of_processes_[thread.process->number];
    AddressSpace& addresses = slot.process->addresses;
    const uint64_t base = binding.address.read(event);
    const auto name = [&] { return std::string(event.field(*binding.name).text(scratch_)); };
    const auto mapping = [&] {
        // The state dump gives the vDSO no size.
        constexpr uint64_t largest_vdso = 16U << 10U;
        const bool is_vdso = binding.size.read(event) == 0 && name() == "[linux-vdso.so.1]";
        return AddressSpace::Mapping{
            .base = base,
            .size = is_vdso ? largest_vdso : binding.size.read(event),
            .module = {.path = name(),
                       .size = binding.has_build_id != nullptr ? binding.size.read(event) : 0,
                       .seen_at = time,
                       .is_position_independent = binding.is_position_independent.read(event, 1) != 0},
            .awaits_build_id = binding.has_build_id.read(event) != 0,
            .is_size_exact = binding.has_build_id != nullptr && !is_vdso};
    };
    switch (binding.role) {
        case Role::resumption: break;
        case Role::thread_end:
            if (thread.tid) listener_.thread_ended(thread, time);
            break;
        case Role::child_end: {
            const Process& parent = *slot.process;
            const auto child =
                slots_.find({parent.origin, parent.pid_namespace.value_or(0), binding.owner.read(event)});
            if (child == slots_.end() || child->second.process->has_ended) break;
            child->second.process->end = time;
            set_ended(*child->second.process, true, time);
            break;
        }
        case Role::process_end:
        case Role::exec:
        case Role::exec_failure:
            set_ended(*slot.process, binding.role != Role::exec_failure, time);
            slot.is_executing = binding.role == Role::exec && slot.process->has_ended;
            break;
        case Role::dump_start:
            slot.dumped_bases.clear();
            if (slot.process->has_ended) replace_process(slot, time);
            slot.is_dumping = true;
            slot.has_shown_executable = slot.repeats_former = false;
            break;
        case Role::dump_end: end_dump(slot); break;
        case Role::process_name:
            slot.dumped_name = name();
            if (tells_of_names_ && slot.first_name.empty() && slot.process->pid) {
                slot.first_name = slot.dumped_name;
                if (thread.name.empty()) rename(thread, slot.first_name);
            }
            if (slot.process->executable.empty() && slot.process->pid)
                rename(*slot.process, slot.dumped_name);
            break;
        case Role::dumped_module:
            if (!slot.is_dumping && slot.process->executable.empty() &&
                trace_of(event).environment_text("furrow_version")) {
                // A dump without its start is a repeat, unless the user disabled the start event. In that
                // case the metadata lacks it too.
                const auto& classes = event.layout->stream->events;
                starts_with_repeats_ =
                    starts_with_repeats_ || std::ranges::any_of(classes, [](const ctf::EventLayout& layout) {
                        return bind_event(layout).role == Role::dump_start;
                    });
            }
            take_dumped_module(slot, mapping(), time);
            break;
        case Role::loaded_module:
            // dlopen(NULL) announces the executable, with a base that is not its own.
            if (const AddressSpace::Mapping loaded = mapping(); loaded.base != 0 && !slot.repeats_former)
                addresses.map(loaded);
            break;
        case Role::build_id:
            if (!slot.repeats_former)
                addresses.set_build_id(base, read_build_id(event.field(*binding.build_id)));
            break;
        case Role::debug_link:
            if (!slot.repeats_former)
                addresses.set_debug_link(base, name(), static_cast<uint32_t>(binding.checksum.read(event)));
            break;
        default:
            if (!slot.repeats_former) addresses.unmap(base);
            break;
    }
    return slot.process == thread.process ? thread
                                          : thread_in(*slot.process, thread.tid.value_or(unknown), time);
}

}  // namespace furrow::analysis
