#pragma once

#include <cstdlib>
#include <filesystem>

#include "os/error.hpp"
#include "os/file.hpp"

namespace furrow::testing {

/// A temporary folder that goes with its owner.
class ScratchFolder {
public:
    ScratchFolder() {
        std::string name = std::filesystem::temp_directory_path() / "furrow-test-XXXXXX";
        if (mkdtemp(name.data()) == nullptr) throw SystemError("cannot create " + name);
        path_ = name;
    }
    ScratchFolder(const ScratchFolder&) = delete;
    ~ScratchFolder() {
        std::error_code ignored;
        remove_all(path_, ignored);
    }

    const std::filesystem::path& path() const { return path_; }

    void write(const std::string& name, std::string_view bytes) const {
        create_directories((path_ / name).parent_path());
        os::File(path_ / name, O_WRONLY | O_CREAT | O_TRUNC).write(bytes);
    }

private:
    std::filesystem::path path_;
};

}  // namespace furrow::testing
