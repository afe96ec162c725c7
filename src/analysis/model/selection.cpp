#include "analysis/model/selection.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "ctf/reader/cursor.hpp"
#include "filter/wildcard.hpp"
#include "text/nearest.hpp"
#include "text/printable.hpp"

namespace furrow::analysis {
namespace {

/// LTTng's traces mostly name only the process.
const std::string& own_name_of(const Thread& thread) {
    return thread.name.empty() ? thread.process->name : thread.name;
}

bool has_id(const Thread& thread, const std::string& word) {
    return thread.tid && word == std::to_string(*thread.tid);
}

bool goes_by(const Thread& thread, const std::string& word) {
    return has_id(thread, word) || filter::matches_wildcard(word, own_name_of(thread));
}

auto identity_of(const Thread& thread) {
    return std::tuple(thread.process->host, thread.process->pid.value_or(0), thread.tid.value_or(0),
                      thread.begin);
}

}  // namespace

bool ThreadChoice::has(const Process& process) const {
    return pids.empty() || (process.pid && std::ranges::count(pids, *process.pid) > 0);
}

bool ThreadChoice::has(const Thread& thread) const {
    if (!has(*thread.process)) return false;
    if (named) {
        // A pass lets a thread begin before its first event, if that is the late entry of a call.
        auto identity = identity_of(thread);
        const auto found = named->lower_bound(identity);
        if (found == named->end()) return false;
        std::get<int64_t>(identity) = std::get<int64_t>(found->first);
        return found->first == identity && found->second;
    }
    return threads.empty() ||
           std::ranges::any_of(threads, [&](const std::string& word) { return goes_by(thread, word); });
}

void ThreadChoice::survey(ctf::Catalog& catalog) {
    const auto is_id = [](const std::string& word) {
        return word.find_first_not_of("0123456789") == std::string::npos;
    };
    if (named || std::ranges::all_of(threads, is_id)) return;
    named.emplace();
    const auto note = [&](const Thread& thread) {
        (*named)[identity_of(thread)] |=
            std::ranges::any_of(threads, [&](const std::string& word) { return goes_by(thread, word); });
    };
    std::vector<std::string> first_names;
    const auto note_change = [&](const Thread& thread) {
        std::string& first = element(first_names, thread.number);
        if (first.empty()) first = thread.name;
        if (thread.name != first && thread.name != thread.process->name) note(thread);
    };
    const Vocabulary vocabulary(catalog.event_classes(), {});
    LocationTable locations;
    Processes processes(locations, {.thread_described = note_change}, nullptr, false,
                        vocabulary.has(Role::thread_name));
    for (ctf::Cursor cursor(catalog); const ctf::Event* event = cursor.next();)
        processes.take(*event, vocabulary[*event->layout], event->time == ctf::no_time ? 0 : event->time);
    for (const Thread& thread : processes.threads()) note(thread);
}

std::vector<std::string> ThreadChoice::find_misses(const std::deque<Thread>& all) const {
    std::vector<std::string> warnings;
    const auto any = [&](const auto& holds) { return std::ranges::any_of(all, holds); };
    const bool has_pids = any([](const Thread& thread) { return thread.process->pid.has_value(); });
    for (const uint64_t pid : pids) {
        if (!any([&](const Thread& thread) { return thread.process->pid == pid; }))
            warnings.push_back(fmt::format("no event is of the process {}{}", pid,
                                           has_pids ? "" : ": the trace lacks the vpid context"));
    }
    for (const std::string& word : threads) {
        // One that has had the name for a while is among those of the survey.
        if (any([&](const Thread& thread) { return goes_by(thread, word); }) ||
            (threads.size() == 1 && named &&
             std::ranges::any_of(*named, [](const auto& each) { return each.second; })))
            continue;
        std::vector<std::string> names;
        names.reserve(all.size());
        for (const Thread& thread : all) names.push_back(own_name_of(thread));
        warnings.push_back("no thread has the id or name " + text::in_quotes(word) +
                           text::suggestion(word, names));
    }
    return warnings;
}

}  // namespace furrow::analysis
