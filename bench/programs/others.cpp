// Usage: others COUNT
// Prints the nanoseconds of processor time for one integer in a Quill log statement, or with -DTRACY_ENABLE
// in a Tracy plot. As in cost.c, the second of two passes counts.
#ifdef TRACY_ENABLE
#include <tracy/Tracy.hpp>
#else
#include <quill/Backend.h>
#include <quill/Frontend.h>
#include <quill/LogMacros.h>
#include <quill/Logger.h>
#include <quill/sinks/NullSink.h>
#endif

#include <cstdio>
#include <cstdlib>
#include <ctime>

namespace {

double processor_time() {
    timespec now{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return static_cast<double>(now.tv_sec) * 1e9 + static_cast<double>(now.tv_nsec);
}

}  // namespace

int main(int count, char** words) {
    if (count != 2) return 2;
    const long events = std::atol(words[1]);
#ifndef TRACY_ENABLE
    quill::Backend::start();
    quill::Logger* logger = quill::Frontend::create_or_get_logger(
        "bench", quill::Frontend::create_or_get_sink<quill::NullSink>("nowhere"));
#endif
    double cost = 0;
    for (int pass = 0; pass < 2; ++pass) {
        const double start = processor_time();
        for (long number = 0; number < events; ++number) {
#ifdef TRACY_ENABLE
            TracyPlot("number", static_cast<int64_t>(number));
#else
            LOG_INFO(logger, "{}", number);
#endif
        }
        cost = (processor_time() - start) / static_cast<double>(events);
#ifndef TRACY_ENABLE
        logger->flush_log();
#endif
    }
    std::printf("%f\n", cost);
    std::fflush(stdout);
    std::_Exit(0);
}
