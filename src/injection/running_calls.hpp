#pragma once

#include "injection/areas.hpp"
#include "remote/stopped_threads.hpp"

namespace furrow::injection {

/// Tells each thread if it is within a function of --under or --except already, whose entry no hook has seen.
void note_running_calls(const remote::Process& process, const Preparation& preparation,
                        remote::StoppedThreads& threads);

}  // namespace furrow::injection
