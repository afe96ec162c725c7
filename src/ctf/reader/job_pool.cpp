#include "ctf/reader/job_pool.hpp"

#include <algorithm>
#include <system_error>

namespace furrow::ctf {

/// On cache lines of its own, as its thread writes to it for every event.
class alignas(128) JobPool::Worker {
public:
    Worker(const Selection& selection, EventConsumer& consumer) : selector_(selection), consumer_(consumer) {}

    void run(Job& job) {
        times_ = {};
        rejections_ = 0;
        // With many streams the output may be full long before a window is used up.
        reader_.start_small(job.output_limit / 4);
        size_t finished = 0;
        for (; finished < job.packets.size(); ++finished) {
            const Packet& packet = job.packets[finished];
            reader_.open(*job.stream, packet, job.mark, horizon(job, packet));
            const bool is_full = !read_packet(job);
            job.mark = reader_.mark();
            if (is_full) break;
            job.mark.position = 0;
            job.bytes_done += packet.size;
        }
        job.packets.erase(job.packets.begin(), job.packets.begin() + static_cast<ptrdiff_t>(finished));
        job.last_time = times_.latest();
    }

private:
    // Small enough to stay in the processor's cache between the read and the decoding.
    static constexpr size_t window_size = 128 << 10;

    /// In a row. Skipping decodes the next wanted event twice, so it pays only if most are unwanted.
    static constexpr unsigned rejections_before_skipping = 4;

    static uint64_t horizon(const Job& job, const Packet& packet) {
        const Packet& last = job.packets.back().file == packet.file ? job.packets.back() : packet;
        return last.offset + bytes_for(last.content_bits);
    }

    /// False if the output is full.
    bool read_packet(Job& job) {
        for (;;) {
            // The first event is handled separately, which spares the others a test.
            const bool is_first = job.first_file == nullptr;
            const PacketReader::Outcome outcome = is_first ? reader_.next() : take_events(job);
            if (outcome == PacketReader::Outcome::end) return true;
            if (outcome == PacketReader::Outcome::fault) {
                job.notices.push_back(reader_.recover());
                continue;
            }
            if (!is_first) return false;
            const Event& event = reader_.event();
            job.first_time = event.time;
            job.first_file = event.file;
            job.first_offset = event.packet_offset;
            if (!take(job, event)) return false;
        }
    }

    /// The outcome is `event` only if the output is full.
    PacketReader::Outcome take_events(Job& job) {
        for (;;) {
            rejections_ = 0;
            const PacketReader::Outcome outcome = os::run_with_best_vectors(
                [](Worker * self, Job * own) __attribute__((always_inline)) {
                    return self->reader_.read_while([=](const Event& event) __attribute__((always_inline)) {
                        return self->take(*own, event);
                    });
                },
                this, &job);
            if (outcome != PacketReader::Outcome::event || rejections_ < rejections_before_skipping)
                return outcome;
            times_.steps_back(os::run_with_best_vectors(
                [](Worker * self) __attribute__((always_inline)) {
                    return self->reader_.skip_rejected([=](const EventLayout& layout) __attribute__((
                        always_inline)) { return self->selector_.prefilter_for(layout); });
                },
                this));
        }
    }

    /// False if the output is full, or if it is time to skip.
    [[gnu::always_inline]] bool take(Job& job, const Event& event) {
        if (times_.steps_back(event.time)) [[unlikely]]
            warn(job, event);
        if (!selector_.accepts(event)) return ++rejections_ != rejections_before_skipping;
        rejections_ = 0;
        prefetch_ahead<true>(job.output.data() + job.output.size());
        add_record(event, consumer_, job.output);
        return job.output.size() < job.output_limit;
    }

    [[gnu::cold, gnu::noinline]] static void warn(Job& job, const Event& event) {
        job.notices.push_back(
            TimeChecker::warning(*job.stream, *event.file, event.packet_offset, event.time));
    }

    TimeChecker times_;
    unsigned rejections_ = 0;
    PacketReader reader_{{window_size, true}};
    Selector selector_;
    EventConsumer& consumer_;
};

JobPool::JobPool(const Selection& selection, const std::vector<EventConsumer*>& consumers) {
    for (EventConsumer* consumer : consumers)
        workers_.push_back(std::make_unique<Worker>(selection, *consumer));
    threads_.reserve(workers_.size());
    try {
        for (size_t number = 1; number < workers_.size(); ++number)
            threads_.emplace_back([this, number] { serve(*workers_[number]); });
    } catch (const std::system_error&) {
        // At a limit on threads, those that did start do all the work.
        return;
    }
}

JobPool::~JobPool() {
    {
        const std::lock_guard lock(mutex_);
        is_closing_ = true;
    }
    has_work_.notify_all();
    for (std::thread& thread : threads_) thread.join();
}

void JobPool::submit(Job& job, bool is_urgent) {
    {
        const std::lock_guard lock(mutex_);
        job.is_done = false;
        waiting_.insert(is_urgent ? waiting_.begin() : waiting_.end(), &job);
    }
    has_work_.notify_one();
}

void JobPool::run(Worker& worker, const std::deque<Job*>::iterator& place,
                  std::unique_lock<std::mutex>& lock) {
    Job& job = **place;
    waiting_.erase(place);
    lock.unlock();
    std::exception_ptr failure;
    try {
        worker.run(job);
    } catch (...) {
        failure = std::current_exception();
    }
    lock.lock();
    job.failure = std::move(failure);
    job.is_done = true;
    has_result_.notify_one();
}

void JobPool::serve(Worker& worker) {
    std::unique_lock lock(mutex_);
    for (;;) {
        has_work_.wait(lock, [&] { return is_closing_ || !waiting_.empty(); });
        if (is_closing_) return;
        run(worker, waiting_.begin(), lock);
    }
}

void JobPool::await(Job& job) {
    std::unique_lock lock(mutex_);
    while (!job.is_done) {
        if (waiting_.empty()) {
            has_result_.wait(lock);
        } else {
            const auto own = std::find(waiting_.begin(), waiting_.end(), &job);
            run(*workers_[0], own != waiting_.end() ? own : waiting_.begin(), lock);
        }
    }
    if (job.failure) std::rethrow_exception(job.failure);
}

}  // namespace furrow::ctf
