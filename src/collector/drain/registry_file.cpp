#include "collector/drain/registry_file.hpp"

#include "os/error.hpp"

namespace furrow::collector {

RegistryFile::RegistryFile(const os::Directory& buffers, const os::Directory* progress,
                           const std::string& name)
    : file_(buffers.open(name, progress != nullptr ? O_RDWR : O_RDONLY)), progress_(progress), name_(name) {
    if (const os::File copy = progress != nullptr ? progress->open_if_present(name, O_RDONLY) : os::File())
        saved_ = (known_ = copy.read_all()).size();
}

bool RegistryFile::mend() {
    const struct stat status = file_.status();
    // A second link may lead to a file that was never meant as a registry.
    if (status.st_ctime == intact_since_ || status.st_nlink != 1) return false;
    if (status.st_ctime + 1 < std::time(nullptr)) intact_since_ = status.st_ctime;
    std::string present(known_.size(), '\0');
    present.resize(file_.read_at(0, present.data(), present.size()));
    if (present == known_) return false;
    file_.write_at(0, known_);
    return true;
}

void RegistryFile::read_into(Catalog& catalog) {
    const size_t known = known_.size();
    const std::string added = catalog.refresh(file_);
    if (progress_ == nullptr || catalog.bytes_read() <= known) return;
    known_ += std::string_view(added).substr(added.size() - (catalog.bytes_read() - known));
    try {
        progress_->open(name_, O_WRONLY | O_CREAT, 0600)
            .write_at(saved_, std::string_view(known_).substr(saved_));
        saved_ = known_.size();
    } catch (const SystemError&) {
        // There is no space. Only a successor needs the copy, and only after damage.
    }
}

}  // namespace furrow::collector
