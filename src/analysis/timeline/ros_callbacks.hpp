#pragma once

#include <map>

#include "analysis/model/distribution.hpp"
#include "analysis/model/observer.hpp"

namespace furrow::analysis {

/// A timer's, subscription's or service's callback in a ROS 2 process.
struct RosCallback {
    const Process* process = nullptr;
    /// The function, or "callback 0x55f52997a8f8" if the trace began after it was registered.
    std::string symbol;
    /// Empty if unknown, as is the trigger.
    std::string node = {};
    /// Such as "topic /scan" or "timer 5.00 ms".
    std::string trigger = {};
    Distribution durations = {};
};

/// ROS 2 records all callbacks with one pair of events, which hold only an address. This joins that address
/// with the events in which a process describes its nodes at start-up.
class RosCallbacks {
public:
    /// Must see every event, before the range that it may begin.
    void take(const Process& process, const ctf::Event& event);
    /// The index of the callback whose call `event` begins; nothing if it begins some other range.
    std::optional<uint32_t> callback_of(const Process& process, const ctf::Event& event);

    std::vector<RosCallback>& callbacks() { return callbacks_; }
    const std::vector<RosCallback>& callbacks() const { return callbacks_; }

private:
    /// One of ROS 2's objects. A callback belongs to a timer, a service or a subscription, and that to a
    /// node.
    struct Object {
        uint64_t owner = 0;
        /// Of a callback.
        std::string symbol = {};
        std::string trigger = {};
        std::string node = {};
        /// Of a callback that has been called.
        std::optional<uint32_t> index = {};
    };
    enum class Meaning : uint8_t { unknown, none, description, call };

    Meaning meaning_of(const ctf::EventLayout& layout);
    void describe(const Process& process, const ctf::Event& event);

    /// By event class.
    std::vector<Meaning> meanings_;
    /// By process and address.
    std::map<WordPair, Object> objects_;
    std::vector<RosCallback> callbacks_;
};

}  // namespace furrow::analysis
