#pragma once

namespace furrow::preload {

/// Where timers take the samples: records how much processor time the calling thread has had.
void record_usage() noexcept;

}  // namespace furrow::preload
