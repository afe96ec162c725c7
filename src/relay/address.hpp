#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace furrow::relay {

/// Whether an output is a relay's, as Address::url() spells it, and not a folder.
inline bool is_url(std::string_view output) {
    return output.starts_with("net://") || output.starts_with("net6://");
}

/// Where an lttng-relayd listens. The functions that read one throw a UsageError.
struct Address {
    /// An IPv6 address has no brackets.
    std::string host = "127.0.0.1";
    uint16_t control_port = 5342;
    uint16_t data_port = 5343;
    /// Below the relay's folder for this host; empty for one named after the session.
    std::string path = {};

    /// From net://HOST[:CONTROL[:DATA]][/PATH], or net6:// with the host in brackets.
    static Address parse(std::string_view url);
    /// From two of tcp://HOST[:PORT][/PATH], or tcp6://. The path is that of the first.
    static Address from_urls(std::string_view control_url, std::string_view data_url);

    std::string url() const;
    std::string control_url() const;
    std::string data_url() const;

    /// relay://HOST:CONTROL:DATA/FOLDER, which tells people of a folder on the relay's machine.
    std::string location_of(const std::string& folder) const;
    /// Parses the result of location_of(), with the folder as `path`. Returns nothing for a local folder.
    static std::optional<Address> from_location(const std::string& location);
};

/// A session's output: an absolute folder, or a relay's full URL. `url` can also be a path, or the URL of a
/// relay's control port if there is a `data_url`. Empty gives empty. Throws a UsageError.
std::string output_of_url(const std::string& url, const std::string& data_url = "");

}  // namespace furrow::relay
