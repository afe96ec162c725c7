#include "ctf/reader/parallel_reader.hpp"

#include <sched.h>

#include "ctf/reader/job_pool.hpp"
#include "ctf/reader/time_heap.hpp"

namespace furrow::ctf {
namespace {

/// For the output of all jobs together, in bytes.
constexpr size_t memory = 32 << 20;
constexpr size_t open_streams = 32;
/// In records. So many are still in the first cache when their consumer gets them.
constexpr size_t batch_size = 64;
/// Beyond this, the one thread that merges and writes is the limit.
constexpr size_t max_threads = 8;

class Merger {
public:
    Merger(const Catalog& catalog, const Selection& selection, const std::vector<EventConsumer*>& consumers,
           RecordConsumer& sink)
        : report_(catalog.report()), sink_(sink), pool_(selection, consumers) {
        const size_t streams = std::max<size_t>(catalog.streams().size(), 1);
        // Most of the data is often in one stream, which then must keep every thread busy.
        depth_ = std::clamp<size_t>(256 / streams, 1, 2 * consumers.size());
        output_limit_ = std::clamp<size_t>(memory / streams / (depth_ + 1), 2 << 10, 4 << 20);
        // Fresh memory is slow, and a small trace would not use it often enough to make up for that.
        output_limit_ =
            std::min<uint64_t>(output_limit_, std::max<uint64_t>(catalog.bytes() / 32, 256 << 10));
        for (const auto& stream : catalog.streams()) {
            inputs_.push_back(
                std::make_unique<Input>(*stream, selection.range, inputs_.size() < open_streams));
        }
    }

    void run() {
        TimeHeap heap;
        for (const auto& input : inputs_) plan(*input, 1);
        for (const auto& input : inputs_) {
            if (take_job(*input)) heap.push({input->next->time, input->stream.number});
        }
        const Record* batch[batch_size];
        while (!heap.empty() && !is_stopped_) {
            // A batch ends with a job, whose memory is then used again and whose notices come next.
            size_t count = 0;
            Input* input = nullptr;
            for (;;) {
                const size_t number = heap.top().stream;
                input = inputs_[number].get();
                const Record* const record = batch[count++] = input->next;
                prefetch_ahead<false>(record);
                if ((input->next = record->next()) == input->end) break;
                heap.replace_top({input->next->time, number});
                if (count == batch_size) break;
            }
            if (!sink_.consume({batch, count})) return;
            if (input->next != input->end) continue;
            take_job(*input) ? heap.replace_top({input->next->time, input->stream.number}) : heap.pop();
        }
    }

private:
    struct Input {
        Input(const Stream& source, TimeRange range, bool keeps_file_open)
            : stream(source), scanner(source, range, keeps_file_open) {}

        const Stream& stream;
        StreamScanner scanner;
        bool is_scanned = false;
        /// Submitted, in the order of the stream.
        std::vector<std::unique_ptr<Job>> jobs;
        /// The job whose records are being merged, and the next of them.
        std::unique_ptr<Job> current;
        const Record* next = nullptr;
        const Record* end = nullptr;
        /// As the latest job left them.
        uint64_t clock = 0;
        int64_t latest_time = no_time;
        bool has_stepped_back = false;
    };

    /// Jobs are used again, as fresh memory costs a page fault for every few dozen events.
    std::unique_ptr<Job> new_job(const Input& input) {
        auto job = std::make_unique<Job>();
        if (!spare_jobs_.empty()) {
            job->output = std::move(spare_jobs_.back()->output);
            spare_jobs_.pop_back();
            job->output.truncate(0);
        }
        // Pages that are never written cost nothing, and growing would touch each several times.
        job->output.reserve(output_limit_ + (4 << 10));
        job->stream = &input.stream;
        job->output_limit = output_limit_;
        return job;
    }

    void plan(Input& input, size_t depth) {
        const uint64_t input_limit = std::min<uint64_t>(output_limit_ / 4, 256 << 10);
        const size_t max_packets = output_limit_ / 8 / sizeof(Packet) + 1;
        while (!input.is_scanned && input.jobs.size() < (input.stream.packets_stand_alone ? depth : 1)) {
            Job& job = *input.jobs.emplace_back(new_job(input));
            job.mark.clock = input.clock;
            for (uint64_t bytes = 0; bytes < input_limit && job.packets.size() < max_packets;) {
                std::optional<Packet> packet = input.scanner.next(job.notices);
                input.is_scanned = !packet;
                if (!packet) break;
                bytes += packet->content_bits / 8;
                job.packets.push_back(std::move(*packet));
            }
            pool_.submit(job, false);
        }
    }

    void report(Input& input, const Job& job) {
        const auto pass_on = [&](const Notice& notice) {
            if (notice.kind != Notice::Kind::warning || !std::exchange(input.has_stepped_back, true))
                report_(notice);
        };
        if (job.first_file != nullptr) {
            if (job.first_time < input.latest_time)
                pass_on(
                    TimeChecker::warning(input.stream, *job.first_file, job.first_offset, job.first_time));
            input.latest_time = job.last_time;
        }
        for (const Notice& notice : job.notices) pass_on(notice);
        is_stopped_ = !sink_.note_progress(bytes_done_ += job.bytes_done);
    }

    /// Moves on to the input's next job that has records. False at the stream's end.
    bool take_job(Input& input) {
        for (;;) {
            if (input.current) spare_jobs_.push_back(std::move(input.current));
            if (input.jobs.empty() || is_stopped_) return false;
            pool_.await(*input.jobs.front());
            input.current = std::move(input.jobs.front());
            input.jobs.erase(input.jobs.begin());
            Job& job = *input.current;
            input.clock = job.mark.clock;
            if (!job.packets.empty()) {
                Job& rest = **input.jobs.insert(input.jobs.begin(), new_job(input));
                rest.packets = std::move(job.packets);
                rest.mark = job.mark;
                pool_.submit(rest, true);
            }
            plan(input, depth_);
            report(input, job);
            if (job.output.size() == 0) continue;
            input.next = reinterpret_cast<const Record*>(job.output.data());
            input.end = reinterpret_cast<const Record*>(job.output.view().end());
            return true;
        }
    }

    const NoticeHandler& report_;
    RecordConsumer& sink_;
    /// How many jobs each stream has under way.
    size_t depth_ = 1;
    size_t output_limit_ = 0;
    uint64_t bytes_done_ = 0;
    bool is_stopped_ = false;
    std::vector<std::unique_ptr<Input>> inputs_;
    std::vector<std::unique_ptr<Job>> spare_jobs_;
    /// Last, so that its threads end before the jobs go.
    JobPool pool_;
};

}  // namespace

size_t reader_thread_count() {
    cpu_set_t allowed;
    const int count = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                          ? CPU_COUNT(&allowed)
                          : int(std::thread::hardware_concurrency());
    return std::clamp<size_t>(static_cast<size_t>(count), 1, max_threads);
}

void read_in_parallel(const Catalog& catalog, const Selection& selection,
                      const std::vector<EventConsumer*>& event_consumers, RecordConsumer& record_consumer) {
    Merger(catalog, selection, event_consumers, record_consumer).run();
}

}  // namespace furrow::ctf
