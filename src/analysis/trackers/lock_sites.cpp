#include "analysis/trackers/lock_sites.hpp"

#include <algorithm>

#include "symbols/names.hpp"

namespace furrow::analysis {
namespace {

/// The C++ library locks on behalf of its caller, so it is skipped. Any other library, even an allocator,
/// locks its own mutexes.
bool is_site(const symbols::Frame* frame) {
    return frame->author != symbols::Author::runtime ||
           (symbols::is_runtime_library(frame->binary) && frame->binary.find("c++.so") == std::string::npos);
}

}  // namespace

void LockSites::learn(Process& process, const ctf::Event& event, const Binding& binding) {
    // Furrow records fewer.
    constexpr uint64_t deepest = 64;
    const ctf::Field addresses = event.field(*binding.stack);
    uint64_t site = addresses.element(0).bits();
    for (uint64_t index = 0; index < std::min(addresses.size(), deepest); ++index) {
        const uint64_t address = addresses.element(index).bits();
        if (std::ranges::any_of(symbolizer_.frames_of_call(process.addresses.locate(address)), is_site)) {
            site = address;
            break;
        }
    }
    sites_[binding.stack_id.read(event)] = site;
}

}  // namespace furrow::analysis
