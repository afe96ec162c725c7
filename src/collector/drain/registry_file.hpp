#pragma once

#include "collector/drain/catalog.hpp"
#include "os/directory.hpp"

namespace furrow::collector {

/// A set's registry, and a copy of what has been read of it. Programs hold offsets into it and the trace
/// holds the order of its events, so what is once read has to stay as it was, for later collectors too.
class RegistryFile {
public:
    /// Without `progress` it keeps no copy, and only reads.
    RegistryFile(const os::Directory& buffers, const os::Directory* progress, const std::string& name);

    /// Puts back what was overwritten or cut off, and returns whether there was any.
    bool mend();
    /// What to tell the user then.
    std::string damage() const {
        return file_.path().string() +
               " was damaged and has been restored; the events of programs that started meanwhile may be "
               "lost";
    }
    /// Gives the catalog what has been appended. It is always the same one.
    void read_into(Catalog& catalog);

    const os::File& file() const noexcept { return file_; }

private:
    os::File file_;
    const os::Directory* progress_;
    std::string name_;
    std::string known_;
    /// The bytes of `known_` that the file of that name in `progress_` has.
    size_t saved_ = 0;
    /// The file's time of change when it was last compared, once that second is over.
    time_t intact_since_ = 0;
};

}  // namespace furrow::collector
