// The URL of a relay.

#include <optional>

#include "os/error.hpp"
#include "relay/address.hpp"
#include "target.hpp"

namespace furrow::fuzz::url_target {

void run(std::string_view input) {
    std::optional<relay::Address> address;
    try {
        address = relay::Address::parse(input);
    } catch (const UsageError&) {
        return;
    }
    require(relay::Address::parse(address->url()).url() == address->url(), "a URL reads as it is spelled");
    require(relay::Address::from_urls(address->control_url(), address->data_url()).url() == address->url(),
            "so do those of the two ports");
}

std::vector<std::string> seeds() { return {"net://relay", "net://10.0.0.1:1:2/a//b/", "net6://[::1]::7/x"}; }

const bool is_added = add_target("url", {run, seeds});

}  // namespace furrow::fuzz::url_target
