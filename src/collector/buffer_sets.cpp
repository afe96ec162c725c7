#include "collector/buffer_sets.hpp"

#include <fmt/core.h>
#include <sys/statvfs.h>

#include <algorithm>

#include "os/step.hpp"
#include "session/files/versions.hpp"

namespace furrow::collector {
namespace {

constexpr std::string_view registry_suffix = ".registry";
/// In the progress folder: a set's folder in the trace, and the tallies of the sets that are gone.
constexpr const char* folder_suffix = ".folder";
constexpr const char* departed_file = "departed";
constexpr size_t max_messages = 100;

void add_to(Report& report, const BufferSet& set) {
    for (const auto& channel : set.channels()) {
        report.channels[channel->number()] += channel->tally();
        report.largest_refused = std::max(report.largest_refused, channel->largest_refused());
    }
    if (std::string failure = set.folder().failure();
        !failure.empty() && report.failures.size() < max_messages)
        report.failures.insert(std::move(failure));
    if (report.notices.size() < max_messages)
        report.notices.insert(set.catalog().notices().begin(), set.catalog().notices().end());
    for (const Catalog::Event& event : set.catalog().events()) report.descriptions.insert(event.entry);
}

/// Saves a file that only a successor needs, and ignores a failure.
void try_to_save(const os::Directory* progress, const std::string& name, std::string_view content) {
    try {
        if (progress != nullptr) progress->replace(name, content, 0600);
    } catch (const SystemError&) {
        // There is no room, and the work goes on without it.
    }
}

std::string saved(const os::Directory* progress, const std::string& name) {
    const os::File file = progress == nullptr ? os::File() : progress->open_if_present(name, O_RDONLY);
    return file ? file.read_all() : "";
}

}  // namespace

BufferSets::BufferSets(const SessionParts& session) : session_(session) {
    const std::string bytes = saved(session_.progress, departed_file);
    for (uint32_t number = 0; (number + 1) * sizeof(Tally) <= bytes.size(); ++number)
        departed_.channels[number] = shm::load<Tally>(&bytes[number * sizeof(Tally)]);
}

void BufferSets::save_departed() const {
    std::string bytes;
    for (const auto& [number, tally] : departed_.channels) {
        bytes.resize(number * sizeof tally);
        bytes += os::bytes_of(tally);
    }
    try_to_save(session_.progress, departed_file, bytes);
}

std::string BufferSets::choose_folder(const TraceOwner& owner) const {
    std::string folder = saved(session_.progress, owner.set_name + folder_suffix);
    if (!folder.empty()) return folder;
    const auto is_taken = [&] {
        // A process that has ended may have left its trace under the same name.
        if (owner.process && session_.sink.has_trace(folder)) return true;
        return std::ranges::any_of(
            sets_, [&](const auto& entry) { return entry.second.folder().subfolder() == folder; });
    };
    folder = owner.folder();
    for (int attempt = 2; is_taken(); ++attempt) folder = owner.folder() + "-" + std::to_string(attempt);
    try_to_save(session_.progress, owner.set_name + folder_suffix, folder);
    return folder;
}

void BufferSets::add(const std::string& name) {
    RegistryFile registry(session_.buffers, session_.progress, name + std::string(registry_suffix));
    if (registry.mend()) note(registry.damage());
    if (session_.progress == nullptr) session::require_version(registry.file(), {shm::Magic::registry});
    // A file's owner is the one thing about it that its writer cannot choose.
    TraceOwner owner{name, registry.file().status().st_uid};
    Catalog catalog;
    registry.read_into(catalog);
    if (session_.config.session().scheme != shm::Scheme::per_user && !(owner.process = catalog.process()))
        return;
    const std::string folder = choose_folder(owner);
    sets_.try_emplace(name, session_, std::move(owner), folder, std::move(registry), std::move(catalog));
}

/// Warns of buffers that a program could not create, since it has no space to report that itself. A recent
/// file is ignored unless the file system is full, because its program may still be creating it.
void BufferSets::note_unfinished(const struct stat& file) {
    has_unfinished_files_ = true;
    struct statvfs space {};
    const bool is_full =
        fstatvfs(session_.buffers.descriptor(), &space) == 0 && space.f_blocks != 0 && space.f_bavail == 0;
    if (!is_full && file.st_ctime + 2 > std::time(nullptr)) return;
    note(fmt::format("a program of user {} recorded nothing while it could not create its buffers in {}{}",
                     file.st_uid, session_.buffers.path().string(), is_full ? ", which was full" : ""));
}

void BufferSets::find() {
    has_unfinished_files_ = false;
    const std::vector<std::string> files = session_.buffers.names();
    for (const std::string& warning : session::foreign_programs(files)) {
        note(warning);
        departed_.has_foreign_programs = true;
    }
    for (const std::string& file : files) {
        if (!file.ends_with(registry_suffix)) continue;
        const std::string name = file.substr(0, file.size() - registry_suffix.size());
        // One user's odd files must not keep the collector from the others'.
        try {
            if (!sets_.contains(name)) add(name);
            if (const auto set = sets_.find(name); set != sets_.end()) {
                if (const auto damage = set->second.mend_registry()) note(*damage);
                set->second.refresh();
                if (const auto unfinished = set->second.find_rings()) note_unfinished(*unfinished);
                for (const std::string& damage : set->second.mend_rings()) note(damage);
            } else if (const auto about = session_.buffers.status(file)) {
                note_unfinished(*about);
            }
        } catch (const Error& error) {
            if (const auto about = session_.buffers.status(file); about && about->st_uid == geteuid()) {
                note_failure(error.what());
            } else if (about) {
                note(std::string("another user's buffers are ignored: ") + error.what());
            }
        }
    }
}

void BufferSets::refresh() {
    for (auto& [name, set] : sets_) {
        try {
            set.refresh();
        } catch (const Error& error) {
            note_failure(error.what());
        }
    }
}

bool BufferSets::has_programs() const noexcept {
    return std::ranges::any_of(sets_, [](const auto& entry) { return entry.second.has_programs(); });
}

bool BufferSets::has_java_events() const noexcept {
    return std::ranges::any_of(sets_,
                               [](const auto& entry) { return entry.second.catalog().has_java_events(); });
}

std::vector<std::string> BufferSets::abandoned() {
    if (session_.config.session().scheme == shm::Scheme::per_user) return {};
    std::vector<std::string> names;
    for (const auto& [name, set] : sets_) {
        if (!set.has_programs() && std::ranges::find(abandoned_, name) == abandoned_.end())
            names.push_back(name);
    }
    // Among processes that ended together, the oldest goes last, so its buffers are kept longest.
    std::ranges::stable_sort(names, std::greater(), [this](const std::string& name) {
        return sets_.at(name).catalog().process()->since;
    });
    abandoned_.insert(abandoned_.end(), names.begin(), names.end());
    return abandoned_;
}

// The rings go first and the progress last, so that no successor reads the same events again.
void BufferSets::remove(const std::string& name) {
    add_to(departed_, sets_.at(name));
    sets_.erase(name);
    std::erase(abandoned_, name);
    try {
        const size_t channels = session_.config.channels().size();
        for (size_t number = 0; number < channels; ++number)
            session_.buffers.remove(name + "." + std::to_string(number));
        FURROW_STEP("collector.rings_removed");
        session_.buffers.remove(name + ".kept");
        session_.buffers.remove(name + std::string(registry_suffix));
        for (size_t number = 0; number < channels; ++number)
            session_.progress->remove(name + "." + std::to_string(number));
        session_.progress->remove(name + folder_suffix);
        session_.progress->remove(name + std::string(registry_suffix));
    } catch (const SystemError& error) {
        note_failure(error.what());
    }
    save_departed();
}

void BufferSets::note(const std::string& notice) {
    if (departed_.notices.size() < max_messages) departed_.notices.insert(notice);
}

void BufferSets::note_failure(const std::string& failure) {
    if (departed_.failures.size() < max_messages) departed_.failures.insert(failure);
}

void BufferSets::clear() {
    departed_.channels.clear();
    departed_.failures.clear();
    save_departed();
}

Tally BufferSets::total() const {
    Tally sum = departed_.total();
    for_each_channel([&](const ChannelCollector& channel) { sum += channel.tally(); });
    return sum;
}

void BufferSets::take_acknowledgements() const {
    for_each_stream([](StreamWriter& stream) { stream.take_acknowledgements(); });
}

uint64_t BufferSets::undelivered_events() const noexcept {
    uint64_t events = 0;
    for (const auto& [name, set] : sets_) events += set.undelivered_events();
    return events;
}

Report BufferSets::report() const {
    Report report = departed_;
    for (const auto& [name, set] : sets_) add_to(report, set);
    return report;
}

}  // namespace furrow::collector
