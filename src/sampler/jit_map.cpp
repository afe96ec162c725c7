#include "sampler/jit_map.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <charconv>
#include <fstream>
#include <sstream>

#include "os/clock.hpp"
#include "os/descriptor.hpp"

namespace furrow::sampler {
namespace {

constexpr size_t piece_size = 1U << 20U;
constexpr size_t tail_size = 256;

/// In seconds since 1970, and a little early. proc_pid_stat(5) has it as the 22nd field, in ticks since the
/// boot.
time_t start_of(pid_t process) {
    std::string line;
    std::getline(std::ifstream(fmt::format("/proc/{}/stat", process)), line);
    std::istringstream words(line.substr(line.rfind(')') + 1));
    std::string skipped;
    for (int field = 3; field < 22; ++field) words >> skipped;
    int64_t ticks = 0;
    const auto uptime = static_cast<time_t>(os::read_clock(CLOCK_BOOTTIME) / os::second);
    return time(nullptr) - (words >> ticks ? uptime - ticks / sysconf(_SC_CLK_TCK) : 0) - 2;
}

}  // namespace

std::optional<JitSymbol> parse_jit_line(std::string_view line) {
    JitSymbol symbol{};
    for (uint64_t* number : {&symbol.address, &symbol.size}) {
        if (line.starts_with("0x") || line.starts_with("0X")) line.remove_prefix(2);
        const auto [end, error] = std::from_chars(line.data(), line.data() + line.size(), *number, 16);
        line.remove_prefix(static_cast<size_t>(end - line.data()));
        const size_t spaces = line.find_first_not_of(" \t");
        if (error != std::errc() || spaces == 0 || spaces == std::string_view::npos) return std::nullopt;
        line.remove_prefix(spaces);
    }
    symbol.name = line.substr(0, line.find_last_not_of("\r \t") + 1);
    return symbol.size != 0 && symbol.address + symbol.size > symbol.address && !symbol.name.empty()
               ? std::optional(symbol)
               : std::nullopt;
}

JitMap::JitMap(pid_t process) : process_(process), started_(start_of(process)) {
    struct stat status {};
    user_ = stat(fmt::format("/proc/{}", process).c_str(), &status) == 0 ? status.st_uid : geteuid();
}

void JitMap::read_new(const std::function<void(const JitSymbol&)>& take) {
    const os::Descriptor file(open(fmt::format("/tmp/perf-{}.map", process_).c_str(),
                                   O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
    struct stat status {};
    if (!file || fstat(file.get(), &status) != 0 || !S_ISREG(status.st_mode) || status.st_mtime < started_ ||
        (status.st_uid != user_ && status.st_uid != geteuid()))
        return;
    const auto read_at = [&](uint64_t offset, size_t size) {
        std::string bytes(size, '\0');
        bytes.resize(std::max<ssize_t>(pread(file.get(), bytes.data(), size, static_cast<off_t>(offset)), 0));
        return bytes;
    };
    // Java writes the whole file anew.
    if (read_at(bytes_read_ - tail_.size(), tail_.size()) != tail_) {
        bytes_read_ = 0;
        tail_.clear();
    }
    while (bytes_read_ < static_cast<uint64_t>(status.st_size)) {
        const std::string piece =
            read_at(bytes_read_, std::min<uint64_t>(piece_size, status.st_size - bytes_read_));
        const size_t whole = piece.rfind('\n') + 1;
        if (whole == 0 && piece.size() < piece_size) return;
        const size_t taken = whole != 0 ? whole : piece.size();
        bytes_read_ += taken;
        tail_ = piece.substr(taken - std::min(taken, tail_size), std::min(taken, tail_size));
        for (size_t start = 0, end = 0; start < whole; start = end + 1) {
            end = piece.find('\n', start);
            if (const auto symbol = parse_jit_line(std::string_view(piece).substr(start, end - start)))
                take(*symbol);
        }
    }
}

}  // namespace furrow::sampler
