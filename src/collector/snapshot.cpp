#include "collector/snapshot.hpp"

#include <algorithm>

#include "collector/buffer_sets.hpp"
#include "collector/drain/workers.hpp"
#include "collector/sinks/folder_sink.hpp"
#include "os/error.hpp"
#include "os/host.hpp"
#include "text/quantity.hpp"

namespace furrow::collector {
namespace {

/// Bytes for a stream's index and its first and last packet headers. The other headers fit because an event
/// is smaller in the trace than in its lane.
constexpr uint64_t stream_overhead = 512;

/// The most bytes that each lane may give, so that the small ones give all and the sum is within `budget`.
uint64_t share_of(uint64_t budget, const std::vector<Job>& jobs) {
    std::vector<uint64_t> sizes;
    sizes.reserve(jobs.size());
    for (const Job& job : jobs) sizes.push_back(job.lane->held_bytes());
    std::ranges::sort(sizes);
    // A lane may grow before it is copied, so the last one's share is a limit too.
    for (size_t index = 0; index + 1 < sizes.size(); budget -= sizes[index++]) {
        if (const uint64_t share = budget / (sizes.size() - index); sizes[index] > share) return share;
    }
    return budget;
}

std::vector<Job> observe(const BufferSets& sets, const TimeMap& times) {
    std::vector<Job> jobs;
    sets.for_each_channel([&](ChannelCollector& channel) { channel.observe(times, jobs); });
    return jobs;
}

/// The bytes that the traces take without any event.
uint64_t overhead_of(const session::ConfigFile& config, const session::TraceSettings& settings,
                     const os::Directory& buffers) {
    CheckpointFile checkpoint;
    FolderSink nowhere("", checkpoint);
    BufferSets sets({config, settings, checkpoint, nowhere, buffers, nullptr});
    sets.find();
    uint64_t bytes = observe(sets, TimeMap(config.session().clock)).size() * stream_overhead;
    sets.for_each_set([&](const BufferSet& set) { bytes += set.folder().metadata_size(); });
    return bytes;
}

}  // namespace

Report write_snapshot(const std::filesystem::path& session, session::TraceSettings settings,
                      const std::filesystem::path& output, uint64_t max_bytes) {
    CheckpointFile checkpoint;
    FolderSink sink(output, checkpoint);
    return write_snapshot(session, std::move(settings), sink, max_bytes);
}

Report write_snapshot(const std::filesystem::path& session, session::TraceSettings settings, Sink& sink,
                      uint64_t max_bytes) {
    const os::Directory folder(session);
    const os::Directory buffers = folder.subdirectory("buffers");
    session::ConfigFile config(folder);
    // Snapshots overlap, so readers must not take two for parts of one trace.
    settings.identity = os::random_number();
    const uint64_t overhead = max_bytes == UINT64_MAX ? 0 : overhead_of(config, settings, buffers);
    if (overhead >= max_bytes) {
        throw Error("a snapshot cannot be as small as " + text::format_size(max_bytes) + ": it takes " +
                    text::format_size(overhead) + " without any event");
    }

    sink.open();
    const Checkpoint checkpoint;
    BufferSets sets({config, settings, checkpoint, sink, buffers, nullptr});
    TimeMap times(config.session().clock, settings.namespace_offset);
    times.load(folder);
    sets.find();
    const std::vector<Job> jobs = observe(sets, times);
    uint64_t repeats = 0;
    sets.for_each_set([&](const BufferSet& set) {
        if (const size_t size = set.retained_records().size(); size != 0) repeats += size + stream_overhead;
    });
    const bool has_space_for_repeats = repeats <= (max_bytes - overhead) / 2;
    const uint64_t share = share_of(max_bytes - overhead - (has_space_for_repeats ? repeats : 0), jobs);
    for (const Job& job : jobs) job.lane->freeze(share);

    config.refresh();
    sets.refresh();
    if (settings.boot_id == os::boot_id()) {
        times.sample();
    } else {
        times.extrapolate();
    }
    Workers().drain_all(jobs, sink);
    if (has_space_for_repeats)
        sets.for_each_set([&](const BufferSet& set) { set.repeat_overwritten(times); });
    if (!has_space_for_repeats)
        sets.note(
            "the snapshot is too small to repeat the retained events and the list of binaries, which take " +
            text::format_size(repeats));
    sets.for_each_channel([](ChannelCollector& channel) { channel.report_refusals(0); });
    if (!sink.wait_for_acknowledgement()) throw Error(sink.trouble());
    sink.finish(0);
    return sets.report();
}

}  // namespace furrow::collector
