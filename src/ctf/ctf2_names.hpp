#pragma once

#include <array>
#include <string_view>

#include "ctf/field_class.hpp"

// CTF 2's words for the model's enumerations, each in the order of its enumeration.
namespace furrow::ctf {

/// Starts each fragment of the metadata (RFC 7464).
constexpr char record_separator = '\x1e';

inline constexpr std::array<std::string_view, scope_count> ctf2_scope_names{"packet-header",
                                                                            "packet-context",
                                                                            "event-record-header",
                                                                            "event-record-common-context",
                                                                            "event-record-specific-context",
                                                                            "event-record-payload"};

inline constexpr std::array<std::string_view, role_count> ctf2_role_names{
    "packet-magic-number",
    "metadata-stream-uuid",
    "data-stream-class-id",
    "data-stream-id",
    "packet-total-length",
    "packet-content-length",
    "default-clock-timestamp",
    "packet-end-default-clock-timestamp",
    "discarded-event-record-counter-snapshot",
    "packet-sequence-number",
    "event-record-class-id"};

inline constexpr std::array<std::string_view, 5> ctf2_encoding_names{"utf-8", "utf-16le", "utf-16be",
                                                                     "utf-32le", "utf-32be"};

/// The namespace of the attributes in which LTTng and Babeltrace keep log levels and EMF URIs.
constexpr const char* babeltrace_namespace = "babeltrace.org,2020";

}  // namespace furrow::ctf
