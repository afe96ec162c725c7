#pragma once

#include "runtime/contexts.hpp"
#include "shm/ring_writer.hpp"

namespace furrow::runtime {

/// This process's end of one channel of one session.
struct Channel {
    shm::RingWriter rings;
    Contexts contexts;
};

/// One place that an event goes to.
struct Binding {
    Channel* channel;
    /// In that session's registry; no_event_id if the description could not be put there.
    uint32_t id;
};

/// All that happens to one type of event. Never changed once published: a new plan takes its place, and the
/// old one is freed when wait_for_readers() allows.
struct Plan {
    /// First, so that a pointer to it is one to the plan.
    furrow_shortcut shortcut{};
    Vector<Binding> bindings;
};

}  // namespace furrow::runtime
