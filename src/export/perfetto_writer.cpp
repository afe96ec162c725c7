// Perfetto's protobuf: one sequence of packets, whose times are nanoseconds since the epoch.

#include <map>
#include <set>

#include "export/perfetto_annotations.hpp"
#include "export/perfetto_samples.hpp"

namespace furrow::exports {
namespace {

using namespace perfetto;
using protozero::pbf_builder;

class PerfettoWriter final : public TrackWriter {
public:
    explicit PerfettoWriter(io::Output& output) : output_(output) {}

    void describe_process(uint32_t process, int32_t pid, std::string_view name) override {
        if (process >= processes_.size()) processes_.resize(size_t{process} + 1);
        processes_[process].pid = pid;
        describe_track(processes_[process].track, 0, [&](pbf_builder<TrackDescriptor>& track) {
            pbf_builder<ProcessDescriptor> descriptor(track, TrackDescriptor::process);
            descriptor.add_int32(ProcessDescriptor::pid, pid);
            descriptor.add_string(ProcessDescriptor::process_name, valid(name));
        });
    }

    void describe_thread(uint32_t thread, uint32_t process, int32_t tid, std::string_view name) override {
        if (thread >= threads_.size()) threads_.resize(size_t{thread} + 1);
        threads_[thread].process = process;
        threads_[thread].tid = tid;
        describe_track(threads_[thread].track, processes_[process].track,
                       [&](pbf_builder<TrackDescriptor>& track) {
                           pbf_builder<ThreadDescriptor> descriptor(track, TrackDescriptor::thread);
                           descriptor.add_int32(ThreadDescriptor::pid, processes_[process].pid);
                           descriptor.add_int32(ThreadDescriptor::tid, tid);
                           descriptor.add_string(ThreadDescriptor::thread_name, valid(name));
                       });
    }

    void begin(const Mark& mark) override { add_mark(slice_begin, threads_[mark.thread].track, mark); }
    void end(int64_t time, uint32_t thread, const ctf::Event* event) override {
        add_end(time, threads_[thread].track, event);
    }

    // An end closes its track's latest slice, so each of these has a track to itself while it is open.
    void begin_overlapping(const Mark& mark, uint64_t id) override {
        const uint32_t number = threads_[mark.thread].process;
        Process& process = processes_[number];
        const bool can_reuse = !process.free_tracks.empty() && mark.time >= process.freed_at;
        const uint64_t track = can_reuse ? process.free_tracks.extract(process.free_tracks.begin()).value()
                                         : add_named_track(process.track, "overlapping");
        overlapping_[id] = {number, track};
        add_mark(slice_begin, track, mark);
    }

    void end_overlapping(int64_t time, uint64_t id, const ctf::Event* event) override {
        const auto open = overlapping_.extract(id);
        if (!open) return;
        add_end(time, open.mapped().track, event);
        Process& process = processes_[open.mapped().process];
        process.free_tracks.insert(open.mapped().track);
        process.freed_at = std::max(process.freed_at, time);
    }

    void hold(const Mark& mark, int64_t end) override {
        Thread& thread = threads_[mark.thread];
        auto row = thread.hold_tracks.upper_bound(mark.time);
        const uint64_t track = row == thread.hold_tracks.begin() ? add_named_track(thread.track, "holds")
                                                                 : thread.hold_tracks.extract(--row).mapped();
        thread.hold_tracks.emplace(end, track);
        add_mark(slice_begin, track, mark);
        add_end(end, track, nullptr);
    }

    void state(const Mark& mark, int64_t end) override {
        Thread& thread = threads_[mark.thread];
        if (thread.state_track == 0) thread.state_track = add_named_track(thread.track, "state");
        add_mark(slice_begin, thread.state_track, mark);
        add_end(end, thread.state_track, nullptr);
    }

    void sample(int64_t time, uint32_t thread, const symbols::Frames& stack) override {
        if (stack.empty()) return;
        output_.buffer().append(
            samples_.packet_of(time, processes_[threads_[thread].process].pid, threads_[thread].tid, stack));
        output_.flush_if_full();
    }

    void instant(const Mark& mark) override { add_mark(instant_event, threads_[mark.thread].track, mark); }

    void counter(const CounterSample& sample) override {
        add_event(counter_event, counter_track(sample), sample.time, [&](pbf_builder<TrackEvent>& event) {
            if (const double* real = std::get_if<double>(&sample.value))
                event.add_double(TrackEvent::double_counter_value, *real);
            else
                event.add_int64(TrackEvent::counter_value, std::get<int64_t>(sample.value));
        });
    }

    void loss(const LossMark& mark) override {
        if (loss_track_ == 0) loss_track_ = add_named_track(0, "losses");
        add_event(instant_event, loss_track_, mark.time, [&](pbf_builder<TrackEvent>& event) {
            add_name(event, Category::loss, mark.name);
            annotator_.annotate(event, "count", mark.count);
            annotator_.annotate(event, "within_ns", mark.window);
        });
    }

    void finish() override { output_.flush(); }

private:
    struct Process {
        int32_t pid = 0;
        uint64_t track = 0;
        /// For overlapping slices.
        std::set<uint64_t> free_tracks;
        int64_t freed_at = INT64_MIN;
        std::map<std::string, uint64_t, std::less<>> counter_tracks;
    };
    struct Thread {
        uint32_t process = 0;
        uint64_t track = 0;
        int32_t tid = 0;
        uint64_t state_track = 0;
        /// By the end of their latest slices.
        std::multimap<int64_t, uint64_t> hold_tracks;
    };
    struct TrackOfProcess {
        uint32_t process = 0;
        uint64_t track = 0;
    };

    std::string valid(std::string_view text) { return std::string(as_utf8(text, scratch_)); }

    template <typename Fill>
    void add_packet(uint32_t flags, Fill&& fill) {
        if (interner_.is_full()) {
            interner_ = {};
            is_fresh_ = true;
        }
        if (std::exchange(is_fresh_, false)) flags |= state_cleared;
        packet_.clear();
        {
            pbf_builder<Trace> trace(packet_);
            pbf_builder<TracePacket> packet(trace, Trace::packet);
            packet.add_uint32(TracePacket::trusted_packet_sequence_id, 1);
            if (flags != 0) packet.add_uint32(TracePacket::sequence_flags, flags);
            fill(packet);
            if (!interner_.definitions().empty())
                packet.add_message(TracePacket::interned_data, std::exchange(interner_.definitions(), {}));
        }
        output_.buffer().append(packet_);
        output_.flush_if_full();
    }

    /// A `uuid` of 0 gets a new value. `parent` is 0 for none.
    template <typename Fill>
    void describe_track(uint64_t& uuid, uint64_t parent, Fill&& fill) {
        if (uuid == 0) uuid = ++track_count_;
        add_packet(0, [&](pbf_builder<TracePacket>& packet) {
            pbf_builder<TrackDescriptor> track(packet, TracePacket::track_descriptor);
            track.add_uint64(TrackDescriptor::uuid, uuid);
            if (parent != 0) track.add_uint64(TrackDescriptor::parent_uuid, parent);
            fill(track);
        });
    }

    uint64_t add_named_track(uint64_t parent, const char* name) {
        uint64_t uuid = 0;
        describe_track(uuid, parent, [&](pbf_builder<TrackDescriptor>& track) {
            track.add_string(TrackDescriptor::name, name);
        });
        return uuid;
    }

    uint64_t counter_track(const CounterSample& sample) {
        Process& process = processes_[sample.process];
        if (const auto known = process.counter_tracks.find(sample.name);
            known != process.counter_tracks.end())
            return known->second;
        uint64_t& uuid = process.counter_tracks[std::string(sample.name)];
        describe_track(uuid, process.track, [&](pbf_builder<TrackDescriptor>& track) {
            track.add_string(TrackDescriptor::name, valid(sample.name));
            pbf_builder<CounterDescriptor> descriptor(track, TrackDescriptor::counter);
            // Even the default is written, or protozero would drop the empty message.
            descriptor.add_enum(CounterDescriptor::unit, sample.is_in_bytes ? bytes_unit : unspecified_unit);
        });
        return uuid;
    }

    template <typename Fill>
    void add_event(EventType type, uint64_t track, int64_t time, Fill&& fill) {
        add_packet(needs_state, [&](pbf_builder<TracePacket>& packet) {
            packet.add_uint64(TracePacket::timestamp, static_cast<uint64_t>(std::max<int64_t>(time, 0)));
            pbf_builder<TrackEvent> event(packet, TracePacket::track_event);
            event.add_enum(TrackEvent::type, type);
            event.add_uint64(TrackEvent::track_uuid, track);
            fill(event);
        });
    }

    void add_name(pbf_builder<TrackEvent>& event, Category category, std::string_view name) {
        const std::string_view category_name = category_names[static_cast<size_t>(category)];
        event.add_uint64(TrackEvent::category_iids,
                         interner_.id_of(InternedData::event_categories, category_name));
        event.add_uint64(TrackEvent::name_iid, interner_.id_of(InternedData::event_names, name));
    }

    void add_mark(EventType type, uint64_t track, const Mark& mark) {
        add_event(type, track, mark.time, [&](pbf_builder<TrackEvent>& event) {
            add_name(event, mark.category, mark.name);
            if (!mark.file.empty())
                event.add_uint64(TrackEvent::source_location_iid,
                                 interner_.id_of_location(mark.file, mark.name, mark.line));
            if (mark.event != nullptr) annotator_.annotate(event, *mark.event);
        });
    }

    void add_end(int64_t time, uint64_t track, const ctf::Event* source) {
        add_event(slice_end, track, time, [&](pbf_builder<TrackEvent>& event) {
            if (source != nullptr) annotator_.annotate(event, *source);
        });
    }

    io::Output& output_;
    Interner interner_;
    SampleSequence samples_;
    Annotator annotator_{interner_};
    /// Whether no packet has been written since the interner was emptied.
    bool is_fresh_ = true;
    uint64_t track_count_ = 0;
    uint64_t loss_track_ = 0;
    std::vector<Process> processes_;
    std::vector<Thread> threads_;
    std::unordered_map<uint64_t, TrackOfProcess> overlapping_;
    std::string packet_;
    std::string scratch_;
};

}  // namespace

std::unique_ptr<TrackWriter> perfetto_writer(io::Output& output) {
    return std::make_unique<PerfettoWriter>(output);
}

}  // namespace furrow::exports
