// Takes the place of the rest of this folder on another machine than x86-64, and with FURROW_CALLS off.

#include "injection/injection.hpp"
#include "os/error.hpp"

namespace furrow::injection {
namespace {

UsageError refusal_of(std::string_view option) {
#if defined(__x86_64__)
    return UsageError(std::string(option) + " is not supported: this Furrow was built with FURROW_CALLS=OFF");
#else
    return UsageError(std::string(option) + " is only supported on x86-64");
#endif
}

}  // namespace

void require_support(std::string_view option) { throw refusal_of(option); }

std::unique_ptr<Injection> serve_programs(const os::Directory& /*session*/,
                                          const patching::Selection& /*selection*/,
                                          std::optional<uint32_t> /*channel_for_running_calls*/) {
    throw refusal_of("--call");
}

std::unique_ptr<Injection> attach(const os::Directory& /*session*/, const AttachmentRequest& /*request*/) {
    throw refusal_of("--pid for a process that is not waiting for sessions");
}

std::vector<Listed> list_traceable(const ListingRequest& /*request*/) { throw refusal_of("furrow probes"); }

}  // namespace furrow::injection
