#pragma once

#include <optional>

#include "compat/ctl/client.hpp"
#include "relay/address.hpp"

// The objects that say where a trace is, which triggers and notifications hold too.

struct lttng_trace_archive_location {
    /// Empty if there is no archive.
    std::string output;
    std::optional<furrow::relay::Address> relay;

    explicit lttng_trace_archive_location(std::string where)
        : output(std::move(where)), relay(furrow::relay::Address::from_location(output)) {}
};

struct lttng_snapshot_output {
    uint32_t id = 0;
    uint64_t max_bytes = UINT64_MAX;
    std::string name = {};
    furrow::ctl::Destination destination = {};
};

namespace furrow::ctl {

inline Destination destination_of(const std::string& output) {
    if (!relay::is_url(output)) return {output, ""};
    const relay::Address address = relay::Address::parse(output);
    return {address.control_url(), address.data_url()};
}

}  // namespace furrow::ctl
