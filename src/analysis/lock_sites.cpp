#include "analysis/lock_sites.hpp"

#include <algorithm>

namespace furrow::analysis {

void LockSites::learn(Process& process, const ctf::Event& event, const Reading& reading) {
    // Furrow records fewer.
    constexpr uint64_t deepest = 64;
    const ctf::Field addresses = event.field(*reading.fields[stack]);
    uint64_t site = addresses.element(0).bits();
    for (uint64_t index = 0; index < std::min(addresses.size(), deepest); ++index) {
        const uint64_t address = addresses.element(index).bits();
        // An installed library's own mutex belongs to it, not to whoever has called the library.
        if (std::ranges::any_of(
                symbolizer_.frames_of_call(process.addresses.locate(address)),
                [](const symbols::Frame* frame) { return frame->author != symbols::Author::runtime; })) {
            site = address;
            break;
        }
    }
    sites_[reading.fields[stack_id].read(event)] = site;
}

}  // namespace furrow::analysis
