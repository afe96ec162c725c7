#include "report/html/threads.hpp"

#include <fmt/core.h>

#include "analysis/model/names.hpp"
#include "report/html/commands.hpp"

namespace furrow::report::html {
namespace {

/// In bytes. Each thread repeats the folders of its host, so more than this gives way to all the traces.
constexpr size_t longest_traces = 400;

}  // namespace

ThreadList::ThreadList(const analysis::Pass& pass, const analysis::Overview& overview, Labels& labels)
    : pass_(pass), overview_(overview), labels_(labels) {
    json_.open('[');
    // Hosts can have the same ids, and no filter tells them apart.
    if (pass.catalog().hosts().size() < 2) return;
    for (const ctf::Trace* trace : pass.catalog().traces()) {
        std::string& words = traces_by_host_[trace->layout->type.environment_text("hostname").value_or("")];
        words += (words.empty() ? "" : " ") + path_word(trace->folder);
    }
    std::erase_if(traces_by_host_, [](const auto& entry) { return entry.second.size() > longest_traces; });
}

std::string ThreadList::filter_of(const analysis::Thread& thread) const {
    if (thread.number >= overview_.first_classes.size() || overview_.first_classes[thread.number] == nullptr)
        return {};
    const analysis::Binding& binding = pass_.vocabulary()[*overview_.first_classes[thread.number]];
    std::string filter;
    const auto require = [&](const ctf::Node* context, std::optional<uint64_t> value) {
        if (context == nullptr || !value) return;
        // A filter takes every integer as signed.
        filter += fmt::format("{}$ctx.{} == {}", filter.empty() ? "" : " && ", context->name,
                              static_cast<int64_t>(*value));
    };
    const ctf::Node* const tid = binding.tid;
    require(tid, thread.tid);
    // A pthread_id is an address, which other processes may have too.
    if (tid == nullptr || tid->name == "pthread_id") require(binding.pid, thread.process->pid);
    require(binding.pid_namespace, thread.process->pid_namespace);
    return filter;
}

uint32_t ThreadList::add(const analysis::Thread& thread) {
    const auto [entry, is_new] = indexes_.try_emplace(thread.number, static_cast<uint32_t>(indexes_.size()));
    if (!is_new) return entry->second;
    json_.object([&] {
        json_.member("process", labels_.add(analysis::name_with_id(*thread.process)));
        json_.member("name", labels_.add(analysis::display_name(thread)));
        json_.member("id", thread.tid ? std::to_string(*thread.tid) : "");
        json_.member("filter", filter_of(thread));
        if (const auto own = traces_by_host_.find(thread.process->host); own != traces_by_host_.end())
            json_.member("traces", own->second);
    });
    return entry->second;
}

}  // namespace furrow::report::html
