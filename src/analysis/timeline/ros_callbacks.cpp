#include "analysis/timeline/ros_callbacks.hpp"

#include <fmt/core.h>

#include "text/quantity.hpp"

namespace furrow::analysis {
namespace {

// A process may make timers without end. The calls of further callbacks keep the name of their range.
constexpr size_t max_callbacks = 10'000;
constexpr size_t max_objects = 200'000;
/// A subscription's callback is three owners away from its node.
constexpr int max_owners = 4;

/// An event that describes an object, and its fields with the addresses of that object and of its owner.
struct Description {
    std::string_view event;
    std::string_view object;
    std::string_view owner = {};
};

constexpr Description descriptions[] = {
    {"ros2:rcl_node_init", "node_handle"},
    {"ros2:rcl_subscription_init", "subscription_handle", "node_handle"},
    {"ros2:rclcpp_subscription_init", "subscription", "subscription_handle"},
    {"ros2:rclcpp_subscription_callback_added", "callback", "subscription"},
    {"ros2:rcl_service_init", "service_handle", "node_handle"},
    {"ros2:rclcpp_service_callback_added", "callback", "service_handle"},
    {"ros2:rcl_timer_init", "timer_handle"},
    {"ros2:rclcpp_timer_link_node", "timer_handle", "node_handle"},
    {"ros2:rclcpp_timer_callback_added", "callback", "timer_handle"},
    {"ros2:rclcpp_callback_register", "callback"}};

const Description* description_of(const ctf::EventLayout& layout) {
    const auto* const found = std::ranges::find(descriptions, layout.type->name, &Description::event);
    return found != std::end(descriptions) ? found : nullptr;
}

/// Zero if the event has no such integer.
uint64_t number_in(const ctf::Event& event, std::string_view name) {
    const ctf::Node* const node = find_member(event.layout->payload, name);
    return node != nullptr && node->kind == ctf::Kind::integer ? event.field(*node).bits() : 0;
}

/// Empty if the event has no such string.
std::string text_in(const ctf::Event& event, std::string_view name) {
    constexpr size_t longest = 4'096;
    const ctf::Node* const node = find_member(event.layout->payload, name);
    if (node == nullptr || node->kind != ctf::Kind::string) return {};
    std::string scratch;
    return std::string(event.field(*node).text(scratch).substr(0, longest));
}

}  // namespace

RosCallbacks::Meaning RosCallbacks::meaning_of(const ctf::EventLayout& layout) {
    Meaning& meaning = element(meanings_, layout.number);
    if (meaning == Meaning::unknown) {
        meaning = layout.type->name == "ros2:callback_start" ? Meaning::call
                  : description_of(layout) != nullptr        ? Meaning::description
                                                             : Meaning::none;
    }
    return meaning;
}

void RosCallbacks::take(const Process& process, const ctf::Event& event) {
    if (meaning_of(*event.layout) == Meaning::description && objects_.size() < max_objects)
        describe(process, event);
}

void RosCallbacks::describe(const Process& process, const ctf::Event& event) {
    const Description& description = *description_of(*event.layout);
    Object& object = objects_[{process.number, number_in(event, description.object)}];
    // In both cases the address has been given to a new object.
    if (object.index || description.event.ends_with("_init")) object = {};
    if (!description.owner.empty()) object.owner = number_in(event, description.owner);

    if (std::string symbol = text_in(event, "symbol"); !symbol.empty()) object.symbol = std::move(symbol);
    if (const std::string topic = text_in(event, "topic_name"); !topic.empty())
        object.trigger = "topic " + topic;
    if (const std::string service = text_in(event, "service_name"); !service.empty())
        object.trigger = "service " + service;
    if (const uint64_t period = number_in(event, "period"); period > 0)
        object.trigger = "timer " + text::format_duration(period);
    if (const std::string name = text_in(event, "node_name"); !name.empty()) {
        const std::string space = text_in(event, "namespace");
        object.node = space + (space.ends_with('/') ? "" : "/") + name;
    }
}

std::optional<uint32_t> RosCallbacks::callback_of(const Process& process, const ctf::Event& event) {
    if (meaning_of(*event.layout) != Meaning::call) return std::nullopt;
    const uint64_t address = number_in(event, "callback");
    const WordPair key{process.number, address};
    if (const auto known = objects_.find(key); known != objects_.end() && known->second.index)
        return known->second.index;
    if (address == 0 || callbacks_.size() == max_callbacks) return std::nullopt;

    Object& object = objects_[key];
    RosCallback callback{&process,
                         object.symbol.empty() ? fmt::format("callback {:#x}", address) : object.symbol};
    uint64_t owner = object.owner;
    for (int step = 0; step < max_owners && owner != 0; ++step) {
        const auto found = objects_.find({process.number, owner});
        if (found == objects_.end()) break;
        if (callback.trigger.empty()) callback.trigger = found->second.trigger;
        callback.node = found->second.node;
        owner = found->second.owner;
    }
    object.index = static_cast<uint32_t>(callbacks_.size());
    callbacks_.push_back(std::move(callback));
    return object.index;
}

}  // namespace furrow::analysis
