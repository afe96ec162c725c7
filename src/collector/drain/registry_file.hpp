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

    /// Restores the bytes that were overwritten or cut off. Returns whether there were any.
    bool mend();
    /// The warning for the user after mend() has returned true.
    std::string damage() const {
        return file_.path().string() +
               " was damaged and has been restored; the events of programs that started meanwhile may be "
               "lost";
    }
    /// Adds the new entries to `catalog`, which must be the same object at each call.
    void read_into(Catalog& catalog);

    const os::File& file() const noexcept { return file_; }

private:
    os::File file_;
    const os::Directory* progress_;
    std::string name_;
    std::string known_;
    /// How many bytes of `known_` have been saved to the copy in `progress_`.
    size_t saved_ = 0;
    /// The file's ctime at the last comparison. Set only once that second is over, so no change is missed.
    time_t intact_since_ = 0;
};

}  // namespace furrow::collector
