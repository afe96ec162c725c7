#include "symbols/file_search.hpp"

#include "os/error.hpp"
#include "os/file.hpp"
#include "symbols/names.hpp"

namespace furrow::symbols {
namespace {

using Path = std::filesystem::path;

/// In bytes. Even a web browser's listing is only a tenth of this.
constexpr size_t largest_listing = 1 << 30;

Path under(const Path& folder, const Path& path) { return folder / path.lexically_normal().relative_path(); }

/// It may be a pipe, as in --symbols <(nm program).
std::string read_listing(const Path& path) {
    const os::File file(path, O_RDONLY);
    std::string text;
    char piece[1 << 16];
    for (ssize_t count = 0;
         (count = TEMP_FAILURE_RETRY(read(file.descriptor(), piece, sizeof piece))) != 0;) {
        if (count < 0) throw SystemError("cannot read " + path.string());
        const std::string_view bytes(piece, static_cast<size_t>(count));
        if (bytes.find('\0') != bytes.npos)
            throw Error(path.string() + " is neither ELF nor the output of nm");
        if (text.append(bytes).size() > largest_listing) throw Error(path.string() + " is larger than 1 GiB");
    }
    return text;
}

}  // namespace

FileSearch::FileSearch(const SearchOptions& options) : sysroot_(options.sysroot) {
    std::error_code ignored;
    if (!sysroot_.empty() && !is_directory(sysroot_, ignored))
        throw Error("the sysroot " + sysroot_.string() + " is not a folder");
    for (const Path& path : options.symbols) {
        if (is_directory(path, ignored)) {
            folders_.push_back(path);
        } else if (std::shared_ptr<ElfFile> file = ElfFile::open(path)) {
            files_.push_back(std::move(file));
        } else {
            listings_.push_back(parse_symbol_listing(listing_texts_.emplace_back(read_listing(path)), path));
        }
    }
    debug_folders_ = folders_;
    if (!sysroot_.empty()) debug_folders_.push_back(sysroot_ / "usr/lib/debug");
    debug_folders_.emplace_back("/usr/lib/debug");
}

std::vector<Path> FileSearch::places_of_binary(const Module& module) const {
    std::vector<Path> places;
    for (const Path& folder : folders_)
        places.insert(places.end(), {under(folder, module.path), folder / base_name(module.path)});
    if (!sysroot_.empty()) places.push_back(under(sysroot_, module.path));
    // Only a build id can show that this machine's file is the same as the other's.
    if (sysroot_.empty() || !module.build_id.empty()) places.emplace_back(module.path);
    return places;
}

std::vector<Path> FileSearch::places_by_build_id(const std::string& build_id) const {
    std::vector<Path> places;
    if (build_id.size() <= 2) return places;
    places.reserve(debug_folders_.size());
    for (const Path& folder : debug_folders_)
        places.push_back(folder / ".build-id" / build_id.substr(0, 2) / (build_id.substr(2) + ".debug"));
    return places;
}

/// Where gdb looks, and at the top of the given folders.
std::vector<Path> FileSearch::places_by_link(const Module& module, const std::string& link,
                                             const ElfFile* binary) const {
    std::vector<Path> places;
    if (link.empty()) return places;
    const Path name = base_name(link);
    const Path home = Path(module.path).parent_path();
    for (const Path& folder : {binary != nullptr ? binary->path().parent_path() : home,
                               sysroot_.empty() ? home : under(sysroot_, home)})
        places.insert(places.end(), {folder / name, folder / ".debug" / name});
    for (const Path& folder : debug_folders_)
        places.insert(places.end(), {under(folder, home) / name, folder / name});
    return places;
}

FileSearch::Found FileSearch::find(const Module& module) {
    Found found;
    std::string build_id = module.build_id;
    ElfFile::DebugLink link{module.debug_link, module.debug_link_checksum};
    const auto take = [&](const std::shared_ptr<ElfFile>& file) {
        if (!found.with_symbols || (!found.with_symbols->has_all_symbols() && file->has_all_symbols()))
            found.with_symbols = file;
        if (!found.with_debug_info && file->has_debug_info()) found.with_debug_info = file;
        if (build_id.empty()) build_id = file->build_id();
        if (link.name.empty()) link = file->debug_link().value_or(link);
    };
    const auto take_binary = [&](const std::shared_ptr<ElfFile>& file) {
        const bool matches = build_id.empty() || file->build_id() == build_id;
        if (matches) take(file);
        if (!matches && !found.stale) found.stale = file;
        return matches;
    };
    const auto is_debug_file = [&](const ElfFile& file) {
        if (!build_id.empty() && !file.build_id().empty()) return file.build_id() == build_id;
        return !link.name.empty() && file.checksum() == link.checksum;
    };

    for (const auto& file : files_) {
        if (file->path().filename() == base_name(module.path) && take_binary(file))
            used_files_.insert(file.get());
    }
    for (const Path& path : places_of_binary(module)) {
        if (found.with_debug_info) break;
        if (const auto file = ElfFile::open(path)) take_binary(file);
    }
    for (const auto& file : files_) {
        if (!is_debug_file(*file)) continue;
        take(file);
        used_files_.insert(file.get());
    }
    for (const auto& places :
         {places_by_build_id(build_id), places_by_link(module, link.name, found.with_symbols.get())}) {
        for (const Path& path : places) {
            if (found.with_debug_info) break;
            if (const auto file = ElfFile::open(path); file && is_debug_file(*file)) take(file);
        }
    }
    return found;
}

std::shared_ptr<ElfFile> FileSearch::find_by_address(uint64_t address) {
    for (const auto& file : files_) {
        if (file->is_position_independent() || address < file->first_address() ||
            address >= file->end_address())
            continue;
        used_files_.insert(file.get());
        return file;
    }
    return nullptr;
}

std::vector<Path> FileSearch::unused_files() const {
    std::vector<Path> paths;
    for (const auto& file : files_) {
        if (!used_files_.contains(file.get())) paths.push_back(file->path());
    }
    return paths;
}

}  // namespace furrow::symbols
