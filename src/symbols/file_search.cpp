#include "symbols/file_search.hpp"

#include "os/error.hpp"
#include "os/file.hpp"
#include "symbols/identity.hpp"
#include "symbols/names.hpp"

namespace furrow::symbols {
namespace {

using Path = std::filesystem::path;

/// In bytes. Even a web browser's listing is only a tenth of this.
constexpr size_t largest_listing = 1 << 30;

Path under(const Path& folder, const Path& path) { return folder / path.lexically_normal().relative_path(); }

void append(std::vector<Path>& places, const std::vector<Path>& more) {
    places.insert(places.end(), more.begin(), more.end());
}

/// It may be a pipe, as in --symbols <(nm program).
std::string read_listing(const Path& path) {
    const os::File file(path, O_RDONLY);
    std::string text;
    char piece[1 << 16];
    for (ssize_t count = 0;
         (count = TEMP_FAILURE_RETRY(read(file.descriptor(), piece, sizeof piece))) != 0;) {
        if (count < 0) throw SystemError("cannot read " + path.string());
        const std::string_view bytes(piece, static_cast<size_t>(count));
        if (text.empty() && (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF")))
            throw Error(path.string() + " is in UTF-16; save it as UTF-8");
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
        } else if (const ElfFile* const file = open(path)) {
            given_files_.push_back(file);
        } else {
            listings_.push_back(parse_symbol_listing(listing_texts_.emplace_back(read_listing(path)), path));
        }
    }
    debug_folders_ = folders_;
    if (!sysroot_.empty()) debug_folders_.push_back(sysroot_ / "usr/lib/debug");
    debug_folders_.emplace_back("/usr/lib/debug");
}

const ElfFile* FileSearch::open(const Path& path) {
    const auto [entry, is_new] = opened_.try_emplace(path);
    if (is_new) entry->second = ElfFile::open(path);
    return entry->second.get();
}

const FolderIndex& FileSearch::index() { return index_ ? *index_ : index_.emplace(folders_); }

FileSearch::Paths FileSearch::places_of_binary(const Module& module) {
    Paths places;
    for (const Path& folder : folders_) places.push_back(under(folder, module.path));
    append(places, index().with_name(base_name(module.path)));
    if (!sysroot_.empty()) places.push_back(under(sysroot_, module.path));
    // Only a build id can show that this machine's file is the same as the other's.
    if (sysroot_.empty() || !module.build_id.empty()) places.emplace_back(module.path);
    return places;
}

FileSearch::Paths FileSearch::places_by_build_id(const std::string& build_id) {
    if (build_id.size() <= 2) return {};
    Paths places = index().with_build_id(build_id);
    for (const Path& folder : debug_folders_)
        places.push_back(folder / ".build-id" / build_id.substr(0, 2) / (build_id.substr(2) + ".debug"));
    return places;
}

/// Where gdb looks, and anywhere in the given folders.
FileSearch::Paths FileSearch::places_by_link(const Module& module, const std::string& link,
                                             const ElfFile* binary) {
    Paths places;
    if (link.empty()) return places;
    const Path name = base_name(link);
    const Path home = Path(module.path).parent_path();
    for (const Path& folder : {binary != nullptr ? binary->path().parent_path() : home,
                               sysroot_.empty() ? home : under(sysroot_, home)})
        append(places, {folder / name, folder / ".debug" / name});
    for (const Path& folder : debug_folders_) append(places, {under(folder, home) / name, folder / name});
    append(places, index().with_name(name.native()));
    return places;
}

void FileSearch::Found::take(const ElfFile& file) {
    if (binary == nullptr || (!binary->has_own_symbols() && file.has_own_symbols())) binary = &file;
    if (with_symbols == nullptr || (!with_symbols->has_all_symbols() && file.has_all_symbols()))
        with_symbols = &file;
    if (with_debug_info == nullptr && file.has_debug_info()) with_debug_info = &file;
}

void FileSearch::find_binary(const Module& module, Found& found) {
    using Verdict = Identity::Verdict;
    std::vector<std::pair<const ElfFile*, std::string>> doubtful;
    const auto consider = [&](const ElfFile& file, bool is_named_by_user) {
        // The first file that is taken may have a build id that the trace lacks.
        if (found.binary != nullptr && found.binary->build_id() != file.build_id()) return;
        Identity identity = identify(file, module, is_named_by_user);
        if (identity.verdict == Verdict::same) {
            found.take(file);
            used_files_.insert(&file);
        } else if (identity.verdict == Verdict::doubtful) {
            doubtful.emplace_back(&file, std::move(identity.message));
        } else if (found.refusal.empty()) {
            found.refusal = std::move(identity.message);
        }
    };
    for (const ElfFile* file : given_files_) {
        if (file->path().filename() == base_name(module.path)) consider(*file, true);
    }
    for (const Path& path : places_of_binary(module)) {
        if (found.with_debug_info != nullptr && found.binary->has_own_symbols()) break;
        if (const ElfFile* const file = open(path)) consider(*file, false);
    }
    if (found.binary != nullptr) return;
    // The user may have kept the old build under another name. Without a build id, its size is what tells.
    for (const ElfFile* file : given_files_) {
        if (module.build_id.empty() && module.size != 0 && file->size_in_memory() == module.size)
            consider(*file, true);
    }
    if (found.binary != nullptr || doubtful.empty()) return;
    found.take(*doubtful.front().first);
    found.doubt = std::move(doubtful.front().second);
}

void FileSearch::find_debug_file(const Module& module, Found& found) {
    std::string build_id = module.build_id;
    ElfFile::DebugLink link{module.debug_link, module.debug_link_checksum};
    if (found.binary != nullptr && build_id.empty()) build_id = found.binary->build_id();
    if (found.binary != nullptr && link.name.empty()) link = found.binary->debug_link().value_or(link);
    const auto consider = [&](const ElfFile& file) {
        const bool matches = !build_id.empty() && !file.build_id().empty()
                                 ? file.build_id() == build_id
                                 : !link.name.empty() && file.checksum() == link.checksum;
        if (!matches) return;
        found.take(file);
        used_files_.insert(&file);
    };
    for (const ElfFile* file : given_files_) consider(*file);
    Paths places = places_by_build_id(build_id);
    append(places, places_by_link(module, link.name, found.binary));
    for (const Path& path : places) {
        if (found.with_debug_info != nullptr) break;
        if (const ElfFile* const file = open(path)) consider(*file);
    }
}

FileSearch::Found FileSearch::find(const Module& module) {
    Found found;
    find_binary(module, found);
    find_debug_file(module, found);
    return found;
}

const ElfFile* FileSearch::find_by_address(uint64_t address) {
    for (const ElfFile* file : given_files_) {
        if (file->is_position_independent() || address < file->first_address() ||
            address >= file->end_address())
            continue;
        used_files_.insert(file);
        return file;
    }
    return nullptr;
}

const ElfFile* FileSearch::find_shared(const ElfFile& debug_file, const ElfFile::SharedLink& link) {
    // A debug file that was found by its build id is often a link, and a relative path starts at its target.
    std::error_code ignored;
    Paths places{canonical(debug_file.path(), ignored).parent_path() / link.path};
    if (!sysroot_.empty()) places.push_back(under(sysroot_, link.path));
    append(places, places_by_build_id(link.build_id));
    for (const ElfFile* file : given_files_) places.push_back(file->path());
    for (const Path& path : places) {
        const ElfFile* const file = open(path);
        if (file == nullptr || file->build_id() != link.build_id) continue;
        used_files_.insert(file);
        return file;
    }
    return nullptr;
}

bool FileSearch::find_split(const Found& files, const Path& written,
                            const std::function<bool(const ElfFile&)>& has_unit) {
    Paths places;
    for (const ElfFile* file : given_files_) {
        if (file->is_package() || file->path().filename() == written.filename())
            places.push_back(file->path());
    }
    for (const ElfFile* file : {files.binary, files.with_debug_info}) {
        const Path folder = file->path().parent_path();
        append(places,
               {file->path().native() + ".dwp", folder / (files.binary->path().filename().native() + ".dwp"),
                folder / written.filename()});
    }
    append(places, index().packages());
    append(places, index().with_name(written.filename().native()));
    if (!sysroot_.empty()) places.push_back(under(sysroot_, written));
    places.push_back(written);
    return std::ranges::any_of(places, [&](const Path& path) {
        const ElfFile* const file = open(path);
        if (file == nullptr || !has_unit(*file)) return false;
        used_files_.insert(file);
        return true;
    });
}

FileSearch::Paths FileSearch::unused_files() const {
    Paths paths;
    for (const ElfFile* file : given_files_) {
        if (!used_files_.contains(file)) paths.push_back(file->path());
    }
    return paths;
}

}  // namespace furrow::symbols
