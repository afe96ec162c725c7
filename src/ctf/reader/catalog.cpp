#include "ctf/reader/catalog.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <chrono>

#include "ctf/limits.hpp"
#include "ctf/metadata/metadata.hpp"
#include "ctf/reader/file_scanner.hpp"
#include "ctf/reader/stray_files.hpp"
#include "text/printable.hpp"
#include "text/quantity.hpp"

namespace furrow::ctf {
namespace {

namespace fs = std::filesystem;
using State = PacketHeader::State;

constexpr unsigned max_failed_readings = 20;

/// Sorted, and without hidden ones.
std::vector<fs::directory_entry> list(const fs::path& folder, std::error_code& error) {
    std::vector<fs::directory_entry> entries;
    for (fs::directory_iterator each(folder, error); !error && each != fs::directory_iterator();
         each.increment(error)) {
        if (!each->path().filename().native().starts_with('.')) entries.push_back(*each);
    }
    std::sort(entries.begin(), entries.end());
    return entries;
}

/// As list() does for a folder, but only the files.
std::vector<const packed::Member*> members_in(const packed::Archive& archive, const std::string& prefix) {
    std::vector<const packed::Member*> members;
    for (auto member = std::ranges::lower_bound(archive.members(), prefix, {}, &packed::Member::name);
         member != archive.members().end() && member->name.starts_with(prefix); ++member) {
        if (member->name.find('/', prefix.size()) == std::string::npos && member->name[prefix.size()] != '.')
            members.push_back(&*member);
    }
    return members;
}

void check_metadata_size(uint64_t size) {
    if (size > limits::metadata_bytes)
        throw Error("it is larger than " + text::format_size(limits::metadata_bytes));
}

/// A collector holds an exclusive lock on the metadata for as long as it writes. One that starts, or starts
/// again, renames a new file into place, which may be a moment without its lock.
bool is_being_written(const fs::path& metadata) {
    constexpr std::chrono::milliseconds moment{500};
    try {
        const os::File file(metadata, O_RDONLY | O_NONBLOCK);
        const timespec changed = file.status().st_ctim;
        const auto age = std::chrono::system_clock::now().time_since_epoch() -
                         std::chrono::seconds(changed.tv_sec) - std::chrono::nanoseconds(changed.tv_nsec);
        // The age is tested first, so that testing the lock cannot keep a starting collector from taking it.
        return std::chrono::abs(age) < moment || file.is_locked();
    } catch (const SystemError&) {
        // The error is reported later, when the file is read.
        return false;
    }
}

/// A tracer with a limit on its files uses their names again.
bool has_been_replaced(const StreamFile& file, uint64_t new_size) {
    if (file.begin == no_time) return false;
    StreamFile now = file;
    now.size = new_size;
    const PacketHeader header = PacketReader({256, false}).read_header(now, 0);
    return header.state == State::sound && header.begin != file.begin;
}

/// Whether `later`, which begins no earlier, follows `earlier` or repeats its end, as a snapshot does. Some
/// tracers give the same id to streams that run side by side.
bool continues(const StreamFile& earlier, const StreamFile& later) {
    if (later.sequence_number > earlier.sequence_number) return true;
    std::vector<Notice> reported_later;
    const std::optional<Packet> first = FileScanner(later, true).next(reported_later);
    FileScanner scanner(earlier, true);
    scanner.skip_to(later.begin);
    while (const std::optional<Packet> packet = scanner.next(reported_later)) {
        if (first && packet->repeats(*first)) return true;
        if (packet->header.begin > later.begin || packet->header.end > later.begin) return false;
    }
    return true;
}

}  // namespace

Catalog::Catalog(std::vector<fs::path> paths, NoticeHandler report, CatalogOptions options)
    : roots_(std::move(paths)), report_(std::move(report)), options_(std::move(options)) {
    for (fs::path& root : roots_) {
        struct stat status {};
        if (stat(root.c_str(), &status) != 0) throw SystemError("cannot open " + root.string());
        if (S_ISDIR(status.st_mode)) continue;
        if (S_ISREG(status.st_mode) && (root.extension() == packed::extension || packed::is_archive(root)))
            continue;
        const fs::path folder = root.has_parent_path() ? root.parent_path() : ".";
        if (root.filename() != "metadata") {
            std::error_code ignored;
            throw Error(root.string() + " is not a folder; " +
                        (exists(folder / "metadata", ignored)
                             ? "the trace is " + folder.string()
                             : "a trace is a folder with a file named 'metadata', or a packed file"));
        }
        root = folder;
    }
    refresh();
    layouts_by_text_.clear();
    order_streams();
}

void Catalog::find_folders(const fs::path& root) {
    if (std::error_code ignored; is_regular_file(root, ignored)) return add_archive(root, root);
    // Links are followed, but no folder is entered twice.
    std::set<Identity> visited;
    bool has_trace = false;
    for (std::vector<fs::path> waiting{root}; !waiting.empty();) {
        const fs::path folder = std::move(waiting.back());
        waiting.pop_back();
        struct stat status {};
        if (stat(folder.c_str(), &status) != 0 || !visited.emplace(status.st_dev, status.st_ino).second)
            continue;
        std::error_code error;
        const std::vector<fs::directory_entry> entries = list(folder, error);
        if (error && folder == root && !is_live_)
            throw SystemError("cannot read " + root.string(), error.value());
        if (error && !is_live_ && reported_paths_.insert(folder).second) {
            report_({.kind = Notice::Kind::warning,
                     .file = folder,
                     .text = "cannot search it: " + error.message()});
        }
        if ((options_.follows && folder == root) || exists(folder / "archives", error)) mark_as_read(folder);
        if (exists(folder / packed::symbols_name, error)) symbol_files_.insert(folder / packed::symbols_name);
        // What lies beside a trace's metadata is rather a copy of that trace.
        const bool may_have_archives = !exists(folder / "metadata", error);
        for (const fs::directory_entry& entry : entries) {
            if (!may_have_archives || entry.path().extension() != packed::extension ||
                !entry.is_regular_file(error))
                continue;
            has_trace = true;
            add_archive(entry.path(), root);
        }
        for (auto entry = entries.rbegin(); entry != entries.rend(); ++entry) {
            if (entry->is_directory(error) && !is_read_packed(entry->path()))
                waiting.push_back(entry->path());
            if (entry->path().stem() != "metadata" || !entry->is_regular_file(error)) continue;
            if (entry->path().has_extension()) {
                has_trace |= report_if_compressed(entry->path(), {});
                continue;
            }
            has_trace = true;
            note_folder({status.st_dev, status.st_ino}, folder, root);
        }
    }
    if (!has_trace && !options_.follows && !is_live_) {
        throw Error("there is no trace in " + root.string() +
                    ": no folder under it has a file named 'metadata'");
    }
}

/// A session that packs its chunks then keeps their folders for a while.
void Catalog::mark_as_read(const fs::path& output) {
    constexpr size_t max_descriptors = 16;
    if (outputs_.size() == max_descriptors || std::ranges::count(outputs_, output, &os::File::path) > 0)
        return;
    outputs_.emplace_back(os::Descriptor(open(output.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)), output)
        .mark_as_read();
}

bool Catalog::is_read_packed(const fs::path& chunk) const {
    return chunk.parent_path().filename() == "archives" &&
           archive_paths_.contains(chunk.native() + std::string(packed::extension));
}

void Catalog::add_archive(const fs::path& path, const fs::path& root) {
    // One that turns up while a trace is followed holds a chunk that has been read.
    struct stat status {};
    if (is_ordered_ || stat(path.c_str(), &status) != 0 ||
        !known_folders_.try_emplace({status.st_dev, status.st_ino}).second)
        return;
    try {
        archive_paths_.insert(archives_.emplace_back(path).path());
    } catch (const Error& error) {
        if (path == root) throw;
        const std::string_view text = error.what();
        const std::string place = text::printable(path.string()) + ": ";
        return report_(
            {.file = path, .text = std::string(text.substr(text.starts_with(place) ? place.size() : 0))});
    }
    const size_t count = folders_.size();
    for (const packed::Member& member : archives_.back().members()) {
        const fs::path name = member.name;
        if (name.filename() != "metadata") continue;
        Folder& folder = folders_.emplace_back();
        const auto under = [&](const fs::path& outer) {
            return name.has_parent_path() ? outer / name.parent_path() : outer;
        };
        folder.trace.folder = under(path);
        folder.subfolder = under(path == root ? "" : path.lexically_relative(root).replace_extension());
        folder.root = static_cast<size_t>(&root - roots_.data());
        folder.archive = &archives_.back();
        folder.prefix = (name.parent_path() / "").string();
        folder.is_found = true;
    }
    if (folders_.size() == count) report_({.file = path, .text = "it holds no file named 'metadata'"});
}

bool Catalog::report_if_compressed(const fs::path& file, const std::set<std::string>& families) {
    std::optional<std::string> text = describe_compressed(file, families);
    if (text && reported_paths_.insert(file).second) report_({.file = file, .text = std::move(*text)});
    return text.has_value();
}

void Catalog::note_folder(Identity identity, const fs::path& path, const fs::path& root) {
    Folder*& folder = known_folders_[identity];
    if (folder == nullptr) folder = &folders_.emplace_back();
    if (std::exchange(folder->is_found, true) || folder->trace.folder == path) return;
    // A rotation moves the chunk that was being written into an archive.
    folder->trace.folder = path;
    folder->root = static_cast<size_t>(&root - roots_.data());
    folder->subfolder = path == root ? "" : path.lexically_relative(root);
    for (StreamFile& file : folder->files) file.path = path / file.path.filename();
}

void Catalog::refresh() {
    // Asked first, so that the search after a session's end finds all that it wrote.
    const bool is_expecting = options_.follows && options_.expects_traces && options_.expects_traces();
    for (Folder& folder : folders_) folder.is_found = false;
    for (const fs::path& root : roots_) find_folders(root);
    is_live_ = is_expecting || (options_.follows && folders_.empty());
    std::vector<ptrdiff_t> known_files;
    known_files.reserve(streams_.size());
    for (const auto& stream : streams_) known_files.push_back(std::ssize(stream->files));
    for (Folder& folder : folders_) {
        if (!folder.is_finished) refresh(folder);
        is_live_ |= !folder.is_finished;
    }
    // Several chunks may be new, and the latest is found first.
    for (size_t number = 0; is_ordered_ && number < streams_.size(); ++number) {
        std::vector<const StreamFile*>& files = streams_[number]->files;
        std::stable_sort(
            files.begin() + (number < known_files.size() ? known_files[number] : 0), files.end(),
            [](const StreamFile* left, const StreamFile* right) { return left->begin < right->begin; });
    }
    if (options_.follows && !options_.expects_traces) is_live_ |= has_traces_of_processes();
}

bool Catalog::has_traces_of_processes() const {
    return std::any_of(folders_.begin(), folders_.end(), [](const Folder& folder) {
        return folder.is_found && !folder.subfolder.empty() && folder.trace.layout &&
               folder.trace.layout->type.environment_text("tracer_buffering_scheme") == "pid";
    });
}

void Catalog::refresh(Folder& folder) {
    // One search can miss a folder that is being renamed.
    folder.absences = folder.is_found ? 0 : folder.absences + 1;
    if (!folder.is_found) {
        folder.is_finished = folder.absences > 1;
        folder.trace.is_live = !folder.is_finished;
        return;
    }
    // A writer's order is metadata, packets, unlock. Looking in the opposite order misses nothing.
    const bool is_written = options_.follows && is_being_written(folder.trace.folder / "metadata");
    list_files(folder);
    read_metadata(folder);
    const auto& layout = folder.trace.layout;
    const bool is_ours = layout && layout->type.environment_text("furrow_version");
    // Metadata that stays unusable over many refreshes is damaged, not just half written.
    const bool is_hopeless =
        !layout && folder.metadata_size > 0 && ++folder.failed_readings > max_failed_readings;
    folder.trace.is_live =
        options_.follows && folder.archive == nullptr && (is_written || (!is_ours && !is_hopeless));
    folder.is_finished = !folder.trace.is_live;
    if (folder.is_finished) {
        for (std::string& fault : folder.metadata_faults)
            report_({.file = folder.trace.folder / "metadata", .text = std::move(fault)});
    }
    if (layout) sort_files(folder);
}

void Catalog::list_files(Folder& folder) {
    if (folder.archive != nullptr) {
        for (const packed::Member* member : members_in(*folder.archive, folder.prefix)) {
            const std::string name = member->name.substr(folder.prefix.size());
            if (name == "metadata" || member->size == 0) continue;
            folder.unsorted.push_back(
                &folder.files.emplace_back(StreamFile{.path = folder.trace.folder / name,
                                                      .trace = &folder.trace,
                                                      .size = member->size,
                                                      .packed = member}));
        }
        return;
    }
    std::error_code error;
    for (const fs::directory_entry& entry : list(folder.trace.folder, error)) {
        if (entry.path().filename() == "metadata" || !entry.is_regular_file(error)) continue;
        const uint64_t size = entry.file_size(error);
        if (error || size == 0) continue;
        auto& [file, changed_at] = folder.files_by_name[entry.path().filename()];
        const auto seen_before = changed_at;
        if (options_.follows) changed_at = entry.last_write_time(error);
        if (file != nullptr && (changed_at != seen_before || size != file->size) &&
            has_been_replaced(*file, size))
            std::exchange(file, nullptr)->size = 0;
        if (file == nullptr) {
            file = &folder.files.emplace_back(StreamFile{entry.path(), &folder.trace});
            folder.unsorted.push_back(file);
        }
        file->size = size;
    }
}

std::unique_ptr<TraceLayout> Catalog::compile_metadata(std::string_view bytes, Folder& folder) const {
    try {
        Metadata metadata = parse_metadata(bytes);
        folder.metadata_faults = std::move(metadata.faults);
        if (!metadata.trace) return nullptr;
        metadata.trace->subfolder = folder.subfolder;
        return compile_layout(std::move(*metadata.trace), options_.clock_shift);
    } catch (const std::bad_alloc&) {
        folder.metadata_faults = {"its " + text::format_size(bytes.size()) +
                                  " describe more than fits into this process's memory limit"};
        return nullptr;
    }
}

void Catalog::read_metadata(Folder& folder) {
    std::string bytes;
    try {
        if (folder.archive != nullptr) {
            const packed::Member& member = *folder.archive->find(folder.prefix + "metadata");
            check_metadata_size(member.size);
            bytes = read_whole(member);
        } else {
            const os::File file(folder.trace.folder / "metadata", O_RDONLY | O_NONBLOCK);
            const struct stat status = file.status();
            const auto size = static_cast<uint64_t>(status.st_size);
            if (status.st_ino == folder.metadata_inode && size == folder.metadata_size) return;
            folder.metadata_inode = status.st_ino;
            folder.metadata_size = size;
            check_metadata_size(size);
            if (const auto compressed = describe_compressed(file.path(), {})) throw Error(*compressed);
            bytes = file.read_all();
        }
    } catch (const Error& error) {
        folder.metadata_faults = {error.what()};
        return;
    }
    const bool is_first = !folder.trace.layout;
    if (const auto same = layouts_by_text_.find(bytes); same != layouts_by_text_.end()) {
        folder.trace.layout = same->second;
    } else {
        std::unique_ptr<TraceLayout> layout = compile_metadata(bytes, folder);
        if (!layout) return;
        for (auto& [stream_id, stream] : layout->streams) {
            for (EventLayout& event : stream.events) {
                const auto [entry, is_new] =
                    folder.event_numbers.try_emplace({stream_id, event.type->id}, event_class_count_);
                event_class_count_ += is_new ? 1 : 0;
                event.number = entry->second;
            }
        }
        folder.trace.layout = std::move(layout);
        if (!options_.follows && folder.metadata_faults.empty())
            layouts_by_text_.emplace(std::move(bytes), folder.trace.layout);
    }
    if (is_first) traces_.push_back(&folder.trace);
}

void Catalog::sort_files(Folder& folder) {
    const bool has_magic = !folder.trace.layout->magic.empty();
    PacketReader reader({256, false});
    std::vector<std::pair<StreamFile*, PacketHeader>> sound;
    std::vector<StreamFile*> doubtful;
    for (StreamFile* file : std::exchange(folder.unsorted, {})) {
        if (!has_magic && has_stray_name(file->path)) {
            doubtful.push_back(file);
            continue;
        }
        const PacketHeader header = reader.read_header(*file, 0);
        if (header.state == State::sound) {
            folder.families.insert(name_family(file->path));
            file->stream_class_id = header.stream_class_id;
            sound.emplace_back(file, header);
        } else if (folder.trace.is_live && (header.may_mend() || reader.lacks_metadata())) {
            folder.unsorted.push_back(file);
        } else {
            doubtful.push_back(file);
        }
    }
    // A stream that is being read can only be added to at its end.
    if (is_ordered_) {
        std::stable_sort(sound.begin(), sound.end(), [](const auto& left, const auto& right) {
            return left.second.begin < right.second.begin;
        });
    }
    for (const auto& [file, header] : sound) add_to_stream(*file, header);
    for (StreamFile* file : doubtful) {
        if (report_if_compressed(file->path, folder.families) || is_stray(*file, folder.families)) continue;
        // The damage is reported when the stream is read.
        std::vector<Notice> damage;
        std::optional<Packet> first = FileScanner(*file, false).next(damage);
        if (first) file->stream_class_id = first->header.stream_class_id;
        // With that, an earlier packet may be readable.
        if (first && first->offset > 0) first = FileScanner(*file, false).next(damage);
        add_to_stream(*file, first ? first->header : PacketHeader{});
    }
}

void Catalog::add_to_stream(StreamFile& file, const PacketHeader& header) {
    file.begin = header.begin;
    file.sequence_number = header.sequence_number ? header.sequence_number->value : 0;
    Stream* alone = nullptr;
    const std::optional<Uuid>& uuid = file.trace->layout->type.uuid;
    // Files can be put in order only if they have times.
    Stream*& stream = header.stream_id && header.begin != no_time
                          ? streams_by_id_[{uuid ? format_uuid(*uuid) : file.trace->folder.string(),
                                            header.stream_class_id, *header.stream_id}]
                          : alone;
    if (stream == nullptr) {
        streams_.push_back(std::make_unique<Stream>(
            Stream{streams_.size(), header.stream_class_id, header.stream_id, header.stands_alone, {}}));
        stream = streams_.back().get();
    }
    stream->files.push_back(&file);
}

void Catalog::order_files(Stream& stream) {
    std::vector<const StreamFile*> files = std::exchange(stream.files, {});
    std::stable_sort(files.begin(), files.end(), [](const StreamFile* left, const StreamFile* right) {
        return left->begin < right->begin;
    });
    for (const StreamFile* file : files) {
        if (stream.files.empty() || continues(*stream.files.back(), *file)) {
            stream.files.push_back(file);
        } else {
            streams_.push_back(std::make_unique<Stream>(
                Stream{0, stream.class_id, stream.id, stream.packets_stand_alone, {file}}));
        }
    }
}

/// In the order in which Babeltrace gives events of the same time.
void Catalog::order_streams() {
    for (size_t number = 0, count = streams_.size(); number < count; ++number) order_files(*streams_[number]);
    const auto key = [](const Stream& stream) {
        const TraceClass& trace = stream.files[0]->trace->layout->type;
        return std::tuple(!trace.uuid, trace.uuid, trace.environment_text("hostname"), stream.class_id,
                          stream.id);
    };
    std::stable_sort(streams_.begin(), streams_.end(),
                     [&](const auto& left, const auto& right) { return key(*left) < key(*right); });
    for (size_t number = 0; number < streams_.size(); ++number) streams_[number]->number = number;
    is_ordered_ = true;
}

std::vector<TraceFile> Catalog::files() const {
    std::map<fs::path, std::pair<const StreamFile*, const Stream*>> of_streams;
    for (const auto& stream : streams_) {
        for (const StreamFile* file : stream->files) of_streams[file->path] = {file, stream.get()};
    }
    std::vector<fs::path> tops;
    for (const fs::path& root : roots_) {
        fs::path name = roots_.size() == 1 ? "" : canonical(root).filename();
        if (name.extension() == packed::extension) name.replace_extension();
        if (std::ranges::count(tops, name) > 0) name += "-" + std::to_string(tops.size() + 1);
        tops.push_back(std::move(name));
    }
    std::vector<TraceFile> files;
    for (const Folder& folder : folders_) {
        for (const std::string inner : {"", "index/"}) {
            const auto add = [&](const fs::path& name, uint64_t size, const packed::Member* member) {
                if (name.extension() == packed::extension) return;
                const fs::path path = folder.trace.folder / inner / name;
                const auto [file, stream] = of_streams[path];
                files.push_back(
                    {tops[folder.root] / folder.subfolder / inner / name,
                     file != nullptr ? *file : StreamFile{.path = path, .size = size, .packed = member},
                     stream});
            };
            std::error_code error;
            if (folder.archive != nullptr) {
                for (const packed::Member* member : members_in(*folder.archive, folder.prefix + inner))
                    add(fs::path(member->name).filename(), member->size, member);
            } else {
                for (const fs::directory_entry& entry : list(folder.trace.folder / inner, error)) {
                    if (entry.is_regular_file(error))
                        add(entry.path().filename(), entry.file_size(), nullptr);
                }
            }
        }
    }
    return files;
}

std::vector<std::pair<std::string, std::string>> Catalog::stored_symbols() const {
    std::vector<std::pair<std::string, std::string>> files;
    const auto add = [&](const fs::path& path, uint64_t size, const auto& read) {
        if (size > packed::max_symbols_size)
            throw Error(text::printable(path.string()) + " is larger than " +
                        text::format_size(packed::max_symbols_size));
        files.emplace_back(path, read());
    };
    for (const fs::path& path : symbol_files_) {
        const os::File file(path, O_RDONLY | O_NONBLOCK);
        if (S_ISREG(file.status().st_mode)) add(path, file.size(), [&] { return file.read_all(); });
    }
    for (const packed::Archive& archive : archives_) {
        if (const packed::Member* member = archive.find(packed::symbols_name))
            add(archive.path() / member->name, member->size, [&] { return read_whole(*member); });
    }
    return files;
}

uint64_t Catalog::bytes() const {
    uint64_t total = 0;
    for (const auto& stream : streams_) total += stream->bytes();
    return total;
}

std::set<std::string> Catalog::hosts() const {
    std::set<std::string> names;
    for (const Trace* trace : traces_) {
        if (const auto name = trace->layout->type.environment_text("hostname")) names.insert(*name);
    }
    return names;
}

std::vector<const EventLayout*> Catalog::event_classes() const {
    std::vector<const EventLayout*> classes;
    std::set<const TraceLayout*> seen;
    for (const Trace* trace : traces_) {
        if (!seen.insert(trace->layout.get()).second) continue;
        for (const auto& [id, stream] : trace->layout->streams) {
            for (const EventLayout& event : stream.events) classes.push_back(&event);
        }
    }
    return classes;
}

}  // namespace furrow::ctf
