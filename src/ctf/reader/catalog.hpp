#pragma once

#include <deque>
#include <map>
#include <set>

#include "ctf/reader/packet_reader.hpp"

namespace furrow::ctf {

struct CatalogOptions {
    /// Added to every time, in nanoseconds.
    int64_t clock_shift = 0;
    /// Whether the traces may still be written to. A folder may then hold no trace yet.
    bool follows = false;
    /// Says whether a session may still add traces, which its finished traces do not show. If this is not
    /// set, more are expected as long as a subfolder holds a per-process trace.
    std::function<bool()> expects_traces = {};
};

/// A file of a trace, of any kind.
struct TraceFile {
    /// From the path that the catalog was given. Among several paths, it starts with the name of that.
    std::filesystem::path name;
    /// Only its path, size and member are sure to be set.
    StreamFile file;
    /// Null unless it is read as a stream.
    const Stream* stream = nullptr;
};

/// The traces under some folders, packed or not, with their files sorted into streams. Pointers to its parts
/// stay valid as long as it lives.
class Catalog {
public:
    /// Throws an Error if a path cannot be read or has no trace under it. Damage goes to `report`.
    Catalog(std::vector<std::filesystem::path> paths, NoticeHandler report, CatalogOptions options = {});
    Catalog(const Catalog&) = delete;

    /// Those whose metadata could be read.
    const std::vector<const Trace*>& traces() const { return traces_; }
    const std::vector<std::unique_ptr<Stream>>& streams() const { return streams_; }
    /// The total size of all stream files.
    uint64_t bytes() const;
    /// The different `hostname`s of the traces, sorted.
    std::set<std::string> hosts() const;
    /// Lists each event class once, even if several traces share it.
    std::vector<const EventLayout*> event_classes() const;
    /// All that is in the folders of the traces and in their indexes, also if the metadata cannot be read.
    std::vector<TraceFile> files() const;
    const std::deque<packed::Archive>& archives() const { return archives_; }
    /// What `furrow pack` has stored of the traces' addresses: each file's name and bytes. Throws an Error.
    std::vector<std::pair<std::string, std::string>> stored_symbols() const;
    const NoticeHandler& report() const { return report_; }

    /// Whether anything may still be written. Only Furrow's own traces say when they are finished.
    bool is_live() const { return is_live_; }
    /// Looks for what has been written since. No other thread may be reading.
    void refresh();

private:
    /// A device and an inode.
    using Identity = std::pair<uint64_t, uint64_t>;

    struct Folder {
        Trace trace;
        std::string subfolder;
        /// An index of `roots_`.
        size_t root = 0;
        /// Of a packed trace: the archive, and what the names of this folder's members start with.
        const packed::Archive* archive = nullptr;
        std::string prefix;
        /// Whether the latest search found it, and how many before that did not.
        bool is_found = false;
        unsigned absences = 0;
        // Of the metadata as it was last read.
        uint64_t metadata_inode = 0;
        uint64_t metadata_size = 0;
        std::vector<std::string> metadata_faults;
        /// By stream class id and event class id.
        std::map<std::pair<uint64_t, uint64_t>, size_t> event_numbers;
        std::deque<StreamFile> files;
        /// The latest file of each name, and when it was last seen to change.
        std::map<std::string, std::pair<StreamFile*, std::filesystem::file_time_type>> files_by_name;
        /// Files that are in no stream yet.
        std::vector<StreamFile*> unsorted;
        /// The name families of the files that are in a stream: see name_family().
        std::set<std::string> families;
        unsigned failed_readings = 0;
        bool is_finished = false;
    };

    void find_folders(const std::filesystem::path& root);
    void mark_as_read(const std::filesystem::path& output);
    bool is_read_packed(const std::filesystem::path& chunk) const;
    void add_archive(const std::filesystem::path& path, const std::filesystem::path& root);
    bool report_if_compressed(const std::filesystem::path& file, const std::set<std::string>& families);
    void note_folder(Identity identity, const std::filesystem::path& path, const std::filesystem::path& root);
    void refresh(Folder& folder);
    bool has_traces_of_processes() const;
    void list_files(Folder& folder);
    /// Null if nothing of it is usable. Sets the folder's faults.
    std::unique_ptr<TraceLayout> compile_metadata(std::string_view bytes, Folder& folder) const;
    void read_metadata(Folder& folder);
    void sort_files(Folder& folder);
    void add_to_stream(StreamFile& file, const PacketHeader& header);
    void order_files(Stream& stream);
    void order_streams();

    std::vector<std::filesystem::path> roots_;
    NoticeHandler report_;
    CatalogOptions options_;
    bool is_live_ = false;
    /// Whether streams have their numbers, and files their places.
    bool is_ordered_ = false;
    std::deque<Folder> folders_;
    std::deque<packed::Archive> archives_;
    std::set<std::filesystem::path> archive_paths_;
    std::set<std::filesystem::path> symbol_files_;
    std::vector<os::File> outputs_;
    /// So that a folder that is named twice is read once, and one that is moved is followed.
    std::map<Identity, Folder*> known_folders_;
    /// Those that cannot be read, of which each search would tell again.
    std::set<std::filesystem::path> reported_paths_;
    std::vector<const Trace*> traces_;
    std::vector<std::unique_ptr<Stream>> streams_;
    /// By the trace's UUID or else its folder, the stream class's id and the stream's id.
    std::map<std::tuple<std::string, uint64_t, uint64_t>, Stream*> streams_by_id_;
    /// The chunks of a rotated trace mostly have the same metadata, which is compiled once.
    std::map<std::string, std::shared_ptr<const TraceLayout>> layouts_by_text_;
    size_t event_class_count_ = 0;
};

}  // namespace furrow::ctf
