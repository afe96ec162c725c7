#pragma once

#include "io/output.hpp"
#include "top/follower.hpp"

namespace furrow::top {

struct ChannelRates {
    std::string name;
    /// Since the session began.
    uint64_t events = 0;
    uint64_t lost = 0;
    /// Each per second. Nothing at the first look.
    std::optional<double> event_rate = {};
    std::optional<double> byte_rate = {};
    std::optional<double> loss_rate = {};
};

struct Screen {
    std::string title;
    std::vector<ChannelRates> channels = {};
    /// Null if the events cannot be read here.
    const Activity* activity = nullptr;
    std::vector<std::string> notes = {};
};

/// On a terminal, it replaces the screen before, and is cut to fit.
void write_text(const Screen& screen, io::Output& output);
/// On one line.
void write_json(const Screen& screen, io::Output& output);

}  // namespace furrow::top
