#include "relay/address.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <vector>

#include <filesystem>

#include "os/error.hpp"
#include "text/printable.hpp"

namespace furrow::relay {
namespace {

/// Leaves room for the folders below it, within the relay's limit on a path.
constexpr size_t longest_path = 1024;
constexpr std::string_view location_scheme = "relay://";

struct Url {
    std::string host;
    /// 0 for one that is left empty.
    std::vector<uint16_t> ports;
    std::string path;
};

[[noreturn]] void refuse(std::string_view url, const std::string& cause) {
    throw UsageError("the URL " + text::in_quotes(url) + " " + cause);
}

/// Removes the start of `rest`, up to the first of `ends`, and returns it.
std::string_view take_until(std::string_view& rest, std::string_view ends) {
    const std::string_view taken = rest.substr(0, rest.find_first_of(ends));
    rest.remove_prefix(taken.size());
    return taken;
}

bool skip(std::string_view& rest, std::string_view start) {
    if (!rest.starts_with(start)) return false;
    rest.remove_prefix(start.size());
    return true;
}

Url split(std::string_view url, const std::string& scheme, size_t max_ports) {
    std::string_view rest = url;
    // LTTng saves and lists the scheme with a 4.
    if (!skip(rest, scheme + "://") && !skip(rest, scheme + "4://") && !skip(rest, scheme + "6://"))
        refuse(url, "must start with " + scheme + ":// or " + scheme + "6://");
    Url parts;
    const bool has_brackets = skip(rest, "[");
    parts.host = take_until(rest, has_brackets ? "]" : ":/");
    if (has_brackets && !skip(rest, "]")) refuse(url, "lacks a ']'");
    const auto is_plain = [](unsigned char letter) {
        return letter < 128 &&
               (std::isalnum(letter) != 0 || std::string_view(".-_:%").find(letter) != SIZE_MAX);
    };
    if (parts.host.empty() || !std::ranges::all_of(parts.host, is_plain))
        refuse(url, "needs a host's name or address; one of IPv6 goes in brackets");
    while (skip(rest, ":")) {
        const std::string_view digits = take_until(rest, ":/");
        uint16_t& port = parts.ports.emplace_back();
        if (!digits.empty() &&
            (std::from_chars(digits.begin(), digits.end(), port).ptr != digits.end() || port == 0))
            refuse(url, "has the port " + text::in_quotes(digits) + ", which is not from 1 to 65535");
    }
    if (parts.ports.size() > max_ports) refuse(url, "has too many ports");
    parts.ports.resize(max_ports);
    while (skip(rest, "/")) {
        const std::string_view name = take_until(rest, "/");
        if (name.find("..") != SIZE_MAX) refuse(url, "has '..' in its path, which the relay refuses");
        if (!name.empty() && name != ".") parts.path += (parts.path.empty() ? "" : "/") + std::string(name);
    }
    if (!rest.empty()) refuse(url, "has text after the ']'");
    if (parts.path.size() > longest_path || text::printable(parts.path) != parts.path)
        refuse(url, "has a path with a control character, or of more than 1,024 bytes");
    return parts;
}

Address address_of(Url control, uint16_t data_port) {
    Address address{.host = std::move(control.host), .path = std::move(control.path)};
    if (control.ports[0] != 0) address.control_port = control.ports[0];
    if (data_port != 0) address.data_port = data_port;
    return address;
}

std::string start_of_url(const char* scheme, const std::string& host, uint16_t port) {
    return scheme + (host.find(':') == SIZE_MAX ? "://" + host : "6://[" + host + "]") + ":" +
           std::to_string(port);
}

}  // namespace

Address Address::parse(std::string_view url) {
    const Url parts = split(url, "net", 2);
    return address_of(parts, parts.ports[1]);
}

Address Address::from_urls(std::string_view control_url, std::string_view data_url) {
    const Url control = split(control_url, "tcp", 1);
    const Url data = split(data_url, "tcp", 1);
    if (control.host != data.host) throw UsageError("--ctrl-url and --data-url must name the same host");
    return address_of(control, data.ports[0]);
}

std::string Address::url() const {
    return start_of_url("net", host, control_port) + ":" + std::to_string(data_port) +
           (path.empty() ? "" : "/" + path);
}

std::string Address::control_url() const {
    return start_of_url("tcp", host, control_port) + (path.empty() ? "" : "/" + path);
}

std::string Address::data_url() const { return start_of_url("tcp", host, data_port); }

std::string Address::location_of(const std::string& folder) const {
    return fmt::format("{}{}:{}:{}/{}", location_scheme, host, control_port, data_port, folder);
}

std::optional<Address> Address::from_location(const std::string& location) {
    if (!location.starts_with(location_scheme)) return std::nullopt;
    const size_t start = location_scheme.size();
    // From the right, since an IPv6 address has colons too.
    const size_t slash = location.find('/', start);
    const size_t data = location.rfind(':', slash);
    const size_t control = location.rfind(':', data - 1);
    const auto port = [&](size_t colon) {
        return static_cast<uint16_t>(std::stoul(location.substr(colon + 1)));
    };
    return Address{location.substr(start, control - start), port(control), port(data),
                   location.substr(slash + 1)};
}

std::string output_of_url(const std::string& url, const std::string& data_url) {
    constexpr std::string_view local = "file://";
    if (!data_url.empty()) return Address::from_urls(url, data_url).url();
    if (url.starts_with("file:///")) return url.substr(local.size());
    if (url.starts_with(local)) throw UsageError(text::in_quotes(url) + " must hold an absolute path");
    if (is_url(url)) return Address::parse(url).url();
    if (url.find("://") != std::string::npos && !url.starts_with('/'))
        throw UsageError(text::in_quotes(url) +
                         " is not supported; a URL starts with file://, net:// or net6://");
    return url.empty() ? "" : std::filesystem::absolute(url).string();
}

}  // namespace furrow::relay
