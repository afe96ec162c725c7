#include "collector/drain/channel_collector.hpp"

#include "session/files/shared_mapping.hpp"
#include "session/files/versions.hpp"
#include "session/model/implied_rules.hpp"
#include "shm/buffer_files.hpp"

namespace furrow::collector {

ChannelCollector::ChannelCollector(const session::ConfigFile& config, ChannelOutput output)
    : config_(config),
      output_(std::move(output)),
      geometry_(shm::Geometry::of(config.session(), settings())),
      events_(steps_of(config.blob()[settings().contexts])) {
    if (!geometry_.is_valid() || settings().packet_size % shm::record_alignment != 0 ||
        settings().packet_size == 0) {
        throw Error("the session's config gives the channel " + output_.name + " impossible sizes");
    }
    if (!session::is_channel_name(output_.name))
        throw Error("the session's config gives a channel an impossible name");
}

std::string ChannelCollector::declaration(const session::TraceSettings& trace,
                                          const ctf::MetadataWriter& writer) const {
    return writer.stream_class(class_of_channel(trace, output_.number, config_.blob(), settings().contexts));
}

// Disabled rules count too. Rules are never removed, so a collector that takes over declares at least what
// its predecessor did.
std::string ChannelCollector::declare_events(const Catalog& catalog, const ctf::MetadataWriter& writer) {
    if (std::exchange(revision_seen_, config_.revision()) != config_.revision()) {
        aliases_seen_ = 0;
        output_.may_wait = true;
        for (const shm::ChannelConfig channel : config_.channels())
            output_.may_wait &= channel.blocking_timeout == shm::wait_forever;
    }
    declared_.resize(catalog.events().size());
    describes_process_.resize(declared_.size());
    const shm::Blob config = config_.blob();
    std::string text;
    for (; aliases_seen_ < catalog.aliases().size(); ++aliases_seen_) {
        const Catalog::Alias alias = catalog.aliases()[aliases_seen_];
        const Catalog::Event& event = catalog.events()[alias.event];
        const auto declare = [&](const shm::RuleConfig& /*rule*/) {
            text += writer.event_class(output_.number, event.layout.event_class);
            declared_[alias.event] = true;
            return false;
        };
        // Babeltrace 1, as a live viewer, overlooks a class whose id is below one that it already knows.
        if (!declared_[alias.event] && output_.is_live) declare({});
        if (!declared_[alias.event])
            config_.rules().for_each_selecting(config, output_.number, event.layout.event_class.name,
                                               event.level(), declare);
        const std::string& name = event.layout.event_class.name;
        describes_process_[alias.event] = name.starts_with("lttng_ust_statedump:") ||
                                          name.starts_with("lttng_ust_lib:") || session::is_furrows_own(name);
        if (declared_[alias.event]) events_.add(alias.id, event.layout);
    }
    return text;
}

void ChannelCollector::open_rings(os::File file) {
    // Only a copy can have another version. In a running session, a wrong number is a stray store.
    if (output_.is_copy) session::require_version(file, {shm::Magic::rings});
    // If a predecessor has saved progress, the file once had its full size.
    const bool was_whole = !output_.is_copy && output_.progress && output_.progress.size() != 0;
    if (file.size() < sizeof(shm::FileHeader) && !was_whole) return;
    // A program with a limit on the size of its files leaves the rest to the collector.
    if (!output_.is_copy && !was_whole && file.size() < whole_size()) file.resize(whole_size());
    rings_.emplace(std::move(file), geometry_,
                   output_.is_copy ? session::Access::own_writes : session::Access::shared);
    refusals_.emplace(output_, geometry_.lanes(), 0);
    repeats_.emplace(output_, geometry_.lanes() + 1, 0);
}

uint64_t ChannelCollector::whole_size() const noexcept {
    return std::min<uint64_t>(geometry_.file_size(), shm::max_file_size());
}

bool ChannelCollector::need_reopening(const struct stat& file) const noexcept {
    return static_cast<uint64_t>(file.st_size) < whole_size() ||
           missing_pages_seen_ != session::missing_pages_met() ||
           std::ranges::any_of(lanes_, [](const auto& entry) { return entry.second.was_wiped(); });
}

bool ChannelCollector::reopen_rings() {
    bool was_cut = rings_->file().size() < whole_size();
    missing_pages_seen_ = session::missing_pages_met();
    if (was_cut) rings_->file().resize(whole_size());
    rings_->map_again();
    for (auto& [index, lane] : lanes_) was_cut = lane.start_over_if_wiped() || was_cut;
    return was_cut;
}

void ChannelCollector::observe(const TimeMap& times, std::vector<Job>& jobs) {
    if (!rings_) return;
    for (uint32_t index = 0; index < geometry_.lanes(); ++index) {
        // Acquire: the lane's first page has been committed.
        const bool is_used = shm::used_flag(header(), index).load(std::memory_order_acquire) != 0;
        if (!is_used &&
            (!output_.is_live || lanes_.contains(index) ||
             !os::commit_pages(reinterpret_cast<std::byte*>(&rings_->lane(index)), sizeof(shm::Lane))))
            continue;
        lanes_.try_emplace(index, rings_->lane(index), index, geometry_, settings(), output_);
    }
    for (auto& [index, lane] : lanes_) {
        if (lane.observe()) jobs.push_back({&lane, Transcoder(events_, times)});
    }
}

void ChannelCollector::free_abandoned_lanes(const os::File& registry) {
    for (auto lane = lanes_.lower_bound(geometry_.cpu_lanes); lane != lanes_.end(); ++lane)
        shm::free_if_abandoned(rings_->lane(lane->first), registry.descriptor());
}

void ChannelCollector::count_refusals() noexcept {
    for (size_t cause = 0; cause < shm::refusal_count; ++cause) {
        // Relaxed: a count orders nothing.
        refusals_->count_losses(static_cast<Loss>(cause),
                                header().refused[cause].load(std::memory_order_relaxed));
    }
}

void ChannelCollector::report_refusals(uint64_t time) {
    if (!rings_) return;
    count_refusals();
    if (refusals_->progress().tally.lost() == refusals_->progress().reported) return;
    refusals_->report_losses(time);
    refusals_->save();
}

// Relaxed: a round looks again, with the orderings that it needs.
void ChannelCollector::add_signs(Signs& signs) const {
    if (!rings_) return;
    signs.add_file(rings_->file().descriptor());
    uint64_t counts = 0;
    for (const auto& refused : header().refused) counts += refused.load(std::memory_order_relaxed);
    for (uint32_t index = 0; index < geometry_.lanes(); ++index)
        counts += shm::used_flag(header(), index).load(std::memory_order_relaxed);
    signs.add(counts);
    for (const auto& [index, lane] : lanes_) signs.add(lane.activity());
}

bool ChannelCollector::is_pressing() const noexcept {
    return std::any_of(lanes_.begin(), lanes_.end(),
                       [](const auto& entry) { return entry.second.is_pressing(); });
}

void ChannelCollector::stop_writers() const noexcept {
    for (const auto& [index, lane] : lanes_) lane.stop_writers();
}

void ChannelCollector::free_memory() const noexcept {
    if (rings_) rings_->free_memory();
}

uint64_t ChannelCollector::reclaim(Reclamation wanted, bool is_held) {
    if (!rings_) return 0;
    const int64_t blocks = rings_->file().status().st_blocks;
    // What a flight recorder loses this way, it would have overwritten in time.
    for (auto& [index, lane] : lanes_) lane.reclaim(wanted, is_held && settings().overwrite != 0);
    return static_cast<uint64_t>(std::max<int64_t>(blocks - rings_->file().status().st_blocks, 0)) *
           S_BLKSIZE;
}

void ChannelCollector::preallocate() {
    if (!rings_ || std::exchange(is_preallocated_, true)) return;
    const bool is_one = (settings().flags & shm::per_channel_flag) != 0;
    if (fallocate(rings_->file().descriptor(), 0,
                  static_cast<off_t>(geometry_.lane_offset(is_one ? geometry_.cpu_lanes : 0)),
                  static_cast<off_t>(geometry_.lane_stride() * (is_one ? 1 : geometry_.cpu_lanes))) != 0)
        os::fail_to("preallocate", rings_->file().path());
}

void ChannelCollector::mark_restart(const TimeMap& times) const noexcept {
    for (const auto& [index, lane] : lanes_) lane.mark_restart(times);
}

void ChannelCollector::repeat(const RetainedRecords& kept, const TimeMap& times, uint64_t earliest,
                              uint64_t until) {
    repeat_if(kept, times, earliest,
              [until](std::string_view /*record*/, uint64_t time) { return time < until; });
}

void ChannelCollector::repeat_if(const RetainedRecords& kept, const TimeMap& times, uint64_t earliest,
                                 const std::function<bool(std::string_view, uint64_t)>& is_wanted) {
    if (!rings_) return;
    std::string records;
    for (const std::string_view record : kept.of_channel(output_.number)) {
        const auto header = shm::load<shm::RecordHeader>(record.data());
        const TimeSegment segment = times.segment_for(header.time);
        if (segment.covers(header.time) && events_.find(header.id) != nullptr &&
            is_wanted(record, segment.convert(header.time)))
            records += record;
    }
    if (records.empty()) return;
    Workspace workspace;
    std::byte* const copy = workspace.records(records.size());
    std::memcpy(copy, records.data(), records.size());
    for (size_t done = 0; done < records.size();) {
        const Batch batch{.records = {copy + done, records.size() - done},
                          .from_spare_lane = true,
                          .earliest_time = std::max(earliest, repeats_->progress().time)};
        const Transcoded result =
            Transcoder(events_, times)
                .transcode(batch, workspace.packet(records.size()), repeats_->written_keys());
        if (result.packet.events == 0) break;
        repeats_->write(result.packet);
        done += static_cast<uint32_t>(result.advance);
    }
    repeats_->save();
}

void ChannelCollector::repeat_overwritten(const RetainedRecords& kept, const TimeMap& times) {
    uint64_t earliest = UINT64_MAX;
    uint64_t whole_from = 0;
    for (auto& [index, lane] : lanes_) {
        earliest = std::min(earliest, lane.stream().first_time());
        if (lane.has_lost_its_start()) whole_from = std::max(whole_from, lane.stream().first_time());
    }
    const bool may_lack_any =
        (output_.is_copy || settings().overwrite != 0) && repeats_ && repeats_->first_time() == UINT64_MAX;
    const auto is_missing = [&](std::string_view record, uint64_t time) {
        // A repeat of one of these does no harm, and some were never in a lane.
        const auto header = shm::load<shm::RecordHeader>(record.data());
        if (describes_process_[events_.find(header.id)->class_id])
            return earliest != UINT64_MAX && time < whole_from;
        const uint32_t cpu =
            record.size() < sizeof header + sizeof cpu ? 0 : shm::load<uint32_t>(&record[sizeof header]);
        // Writers try their CPU's lane, then the spare lane of that number, then the others.
        auto lane = header.size <= shm::largest_cpu_record ? lanes_.find(cpu) : lanes_.end();
        if (lane == lanes_.end()) lane = lanes_.find(geometry_.cpu_lanes + cpu);
        if (lane == lanes_.end()) lane = lanes_.lower_bound(geometry_.cpu_lanes);
        return may_lack_any && lane != lanes_.end() && time < lane->second.stream().first_time();
    };
    repeat_if(kept, times, earliest == UINT64_MAX ? 0 : std::max<uint64_t>(earliest, 1) - 1, is_missing);
}

uint64_t ChannelCollector::undelivered_events() const noexcept {
    uint64_t events = 0;
    for (const auto& [index, lane] : lanes_)
        events += lane.waiting_events() + lane.stream().progress().unacknowledged;
    return events;
}

void ChannelCollector::give_up() {
    for_each_stream([](StreamWriter& stream) { stream.take_acknowledgements(true); });
    for (auto& [index, lane] : lanes_) lane.give_up();
}

bool ChannelCollector::has_waiting_events(const StreamWriter& stream) const noexcept {
    const auto lane = lanes_.find(stream.number());
    return lane != lanes_.end() && lane->second.observed_bytes() != 0;
}

void ChannelCollector::clear() {
    if (!rings_) return;
    count_refusals();
    for (StreamWriter* stream : {&*refusals_, &*repeats_}) {
        stream->clear();
        stream->save();
    }
    for (auto& [index, lane] : lanes_) lane.clear();
}

Tally ChannelCollector::tally() const {
    if (!rings_) return {};
    Tally sum = refusals_->progress().tally;
    // A repeat that could not be written is no loss.
    sum += {repeats_->progress().tally.kept, repeats_->progress().tally.bytes};
    for (const auto& [index, lane] : lanes_) sum += lane.tally();
    return sum;
}

uint64_t ChannelCollector::largest_refused() const noexcept {
    return rings_ ? header().largest_refused.load(std::memory_order_relaxed) : 0;
}

}  // namespace furrow::collector
