#pragma once

#include <chrono>
#include <memory>

#include "ctf/reader/catalog.hpp"
#include "ctf/reader/selection.hpp"
#include "ctf/reader/time_heap.hpp"

namespace furrow::ctf {

class EventSink {
public:
    virtual ~EventSink() = default;
    virtual void take(const Event& event) = 0;
};

/// Gives the selected events of a catalog one by one, in the order of time, on the caller's thread. Losses
/// and damage go to the catalog's handler as they are met. The catalog must outlive it.
class Cursor {
public:
    /// A good time to wait between refreshes.
    static constexpr std::chrono::milliseconds polling_interval{100};

    /// In nanoseconds. A collector has an event on disk within a second. Until then, an earlier one may turn
    /// up in another stream, so events of a live trace are given this late.
    static constexpr int64_t writing_delay = 1'250'000'000;

    explicit Cursor(Catalog& catalog, Selection selection = {});
    Cursor(const Cursor&) = delete;
    ~Cursor();

    /// Lasts until the next call. Null at the end, or at the end of what can be given of a live trace so far.
    const Event* next();

    /// Gives `sink` all that next() would, but faster. The catalog must not be live.
    void drain(EventSink& sink);

    /// After next() gave null: whether that was the end. If not, wait a little and call refresh().
    bool is_finished() const;
    /// Takes up what has been written to live traces since.
    void refresh();

    /// In bytes, of Catalog::bytes().
    uint64_t progress() const;

private:
    class Input;

    void start_idle_inputs();
    bool must_wait(int64_t time) const;

    Catalog& catalog_;
    Selection selection_;
    Selector selector_;
    std::vector<std::unique_ptr<Input>> inputs_;
    TimeHeap heap_;
    /// Whether the event at the top has been handed out.
    bool top_is_spent_ = false;
    /// The wall-clock time just before the latest refresh.
    int64_t refreshed_at_ = 0;
};

}  // namespace furrow::ctf
