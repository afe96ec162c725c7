#include "os/pending_path.hpp"

#include <fmt/core.h>

#include <atomic>
#include <csignal>
#include <random>

#include "os/error.hpp"

namespace furrow::os {
namespace {

/// Sequentially consistent: the handler may run on any thread.
std::atomic<const std::vector<std::filesystem::path>*> unpublished{nullptr};

void remove_unpublished() noexcept {
    const auto* const paths = unpublished.exchange(nullptr);
    if (paths == nullptr) return;
    for (auto path = paths->rbegin(); path != paths->rend(); ++path) {
        if (unlink(path->c_str()) != 0) rmdir(path->c_str());
    }
}

void remove_and_die(int number) {
    remove_unpublished();
    std::signal(number, SIG_DFL);
    raise(number);
}

}  // namespace

PendingPath::PendingPath(std::filesystem::path target, const std::vector<std::filesystem::path>& contents)
    : target_(std::move(target)) {
    // A link stays, and what it leads to is replaced.
    std::error_code error;
    if (std::filesystem::path real = canonical(target_, error); !error) target_ = std::move(real);
    if (!target_.has_filename()) target_ = target_.parent_path();
    std::random_device random;
    paths_.push_back(target_.parent_path() / fmt::format(".furrow-{:08x}{:08x}", random(), random()));
    for (const std::filesystem::path& inner : contents) paths_.push_back(path() / inner);
    unpublished = &paths_;
    for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
        if (std::signal(number, remove_and_die) == SIG_IGN) std::signal(number, SIG_IGN);
    }
}

PendingPath::~PendingPath() { remove_unpublished(); }

File PendingPath::create_file() const {
    Descriptor descriptor(open(path().c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
    if (!descriptor) fail_to("open", target_);
    struct stat old {};
    if (stat(target_.c_str(), &old) == 0) fchmod(descriptor.get(), old.st_mode & ACCESSPERMS);
    return {std::move(descriptor), target_};
}

void PendingPath::create_folder() const {
    std::error_code error;
    create_directories(path(), error);
    if (error) throw SystemError("cannot make " + target_.string(), error.value());
}

void PendingPath::publish() {
    if (std::rename(path().c_str(), target_.c_str()) != 0) fail_to("write", target_);
    unpublished = nullptr;
}

void require_free_folder(const std::filesystem::path& path) {
    std::error_code ignored;
    if (exists(symlink_status(path, ignored)) && !(is_directory(path, ignored) && is_empty(path, ignored)))
        throw Error(path.string() + " exists and is not an empty folder; name a new one",
                    ErrorCode::file_exists);
}

bool is_replaceable(const std::filesystem::path& path) {
    // Such as /dev/stdout, which may lead to an ordinary file that someone else has open.
    const std::filesystem::path folder = path.parent_path();
    if (folder == "/dev" || folder == "/dev/fd" || path.native().starts_with("/proc/")) return false;
    struct stat status {};
    return stat(path.c_str(), &status) != 0 || (S_ISREG(status.st_mode) && access(path.c_str(), W_OK) == 0);
}

}  // namespace furrow::os
