// What the trackers make of events whose every time is known, as the profiles' tables show it.

#include <gtest/gtest.h>

#include "support/scripted_trace.hpp"

namespace furrow::analysis {
namespace {

using furrow::testing::cells_of;
using furrow::testing::ScriptedTrace;

/// Modules are paths by their bases. A dump that is not `bounded` lacks its start and its end.
void add_state_dump(ScriptedTrace& trace, uint64_t time, const std::map<uint64_t, const char*>& modules,
                    bool bounded = true) {
    if (bounded) trace.add(time, "lttng_ust_statedump:start");
    for (const auto& [base, path] : modules)
        trace.add(time, "lttng_ust_statedump:bin_info",
                  {{"baddr", base}, {"memsz", 0x10000}, {"path", path}, {"is_pic", 1}, {"has_build_id", 0}});
    if (bounded) trace.add(time, "lttng_ust_statedump:end");
}

TEST(HeapTracker, CountsEachAllocatorAlsoUnderItsOldName) {
    ScriptedTrace trace;
    trace.add(1, "ust_libc:malloc", {{"size", 1}, {"ptr", 0x10}});
    trace.add(2, "ust_libc:calloc", {{"nmemb", 2}, {"size", 10}, {"ptr", 0x20}});
    trace.add(3, "ust_libc:memalign", {{"alignment", 8}, {"size", 300}, {"ptr", 0x30}});
    trace.add(4, "ust_libc:posix_memalign", {{"out_ptr", 0x40}, {"size", 4000}, {"result", 0}});
    trace.add(5, "ust_libc:posix_memalign", {{"out_ptr", 0x50}, {"size", 9}, {"result", EINVAL}});
    trace.reallocate(6, 0x10, 0, uint64_t{1} << 60U);
    trace.reallocate(7, 0x20, 0x60, 50000);
    trace.reallocate(8, 0x30, 0, 0);
    trace.release(9, 0);
    trace.release(10, 0x999);
    const Row memory = trace.analyse(Subject::memory);
    EXPECT_EQ(cells_of(memory, {"allocations", "frees", "live_bytes", "peak_bytes"}), "5 2 54001 54301");
    EXPECT_EQ(cells_of(memory, {"failed_allocations", "unknown_frees", "peak_time_ns"}), "2 1 7");
}

TEST(HeapTracker, ReallocMayBeRecordedAfterItsOldAddressIsUsedAgain) {
    ScriptedTrace trace;
    trace.on(10).allocate(1, 0x10, 5);
    trace.on(11).allocate(2, 0x10, 70);
    trace.on(10).reallocate(3, 0x10, 0x20, 900);
    EXPECT_EQ(cells_of(trace.analyse(Subject::memory), {"live_bytes", "frees", "missed_frees"}), "970 1 0");
}

TEST(HeapTracker, WithoutProcessIdsAFreeTakesItsOwnThreadsBlock) {
    ScriptedTrace trace;
    trace.contexts.erase("vpid");
    trace.on(1).allocate(1, 0x10, 1);
    trace.on(2).allocate(2, 0x10, 20);
    trace.on(3).allocate(3, 0x10, 300);
    trace.on(2).release(4, 0x10);
    trace.on(1).allocate(5, 0x20, 4000);
    trace.on(3).release(6, 0x20);
    EXPECT_EQ(trace.analyse(Subject::memory).number("live_bytes"), 301U);
    EXPECT_TRUE(trace.report().caveats.at(0).starts_with("Without the vpid context"));
}

TEST(Processes, TellExecAndForkFromRepeatedStateDumps) {
    const std::map<uint64_t, const char*> first{{0x10000, "/gone/first"}, {0x70000, "/gone/libc.so"}};
    const std::map<uint64_t, const char*> second{{0x10000, "/gone/second"}};
    ScriptedTrace trace;
    trace.contexts["ip"] = 0x10100;
    add_state_dump(trace, 1, first);
    trace.allocate(2, 0x10, 1);
    trace.allocate(3, 0x20, 20);
    add_state_dump(trace, 4, first);
    add_state_dump(trace, 5, first, false);
    trace.release(6, 0x20);
    trace.on(11).contexts["vpid"] = 11;
    add_state_dump(trace, 7, first);
    trace.release(8, 0x10);
    trace.on(10).contexts["vpid"] = 10;
    add_state_dump(trace, 9, second);
    trace.allocate(10, 0x10, 300);
    add_state_dump(trace, 11, first, false);
    add_state_dump(trace, 11, second, false);
    trace.allocate(12, 0x30, 4000);
    const Row memory = trace.analyse(Subject::memory);
    EXPECT_EQ(cells_of(memory.table("leaks"), {"bytes", "function", "owners"}),
              "4300 second+0x100 second 10, 1 first+0x100 first 10");
    EXPECT_EQ(cells_of(memory, {"inherited_frees", "unknown_frees", "missed_frees"}), "1 0 0");
}

TEST(Processes, LibrariesAreReplacedAndMayBeAnnouncedLate) {
    ScriptedTrace trace;
    const auto allocate = [&](uint64_t time, uint64_t size, uint64_t stack_id,
                              const ScriptedTrace::Stack& stack) {
        trace.add(time, "lttng_ust_libc:malloc",
                  {{"size", size}, {"ptr", 16 * time}, {"stack_id", stack_id}, {"stack", stack}});
    };
    const auto load = [&](uint64_t time, const char* path) {
        trace.add(time, "lttng_ust_lib:load",
                  {{"baddr", 0x50000}, {"memsz", 0x1000}, {"path", path}, {"has_build_id", 0}});
    };
    allocate(1, 1, 7, {0x50100});
    load(2, "/gone/a.so");
    trace.add(3, "lttng_ust_lib:unload", {{"baddr", 0x50000}});
    allocate(4, 20, 7, {});
    load(5, "/gone/b.so");
    allocate(6, 300, 8, {});
    EXPECT_EQ(cells_of(trace.analyse(Subject::memory).table("leaks"), {"bytes", "function"}),
              "300 -, 20 b.so+0x100, 1 a.so+0x100");
    EXPECT_EQ(trace.report().caveats,
              std::vector<std::string>(
                  {"Calls of free() were not recorded, so leaks, frees and the peak are wrong.",
                   "The stack is lost for 1 allocation."}));
}

TEST(CallTracker, HandlesRecursionAStartInMidCallAndAnOpenEnd) {
    ScriptedTrace trace;
    trace.enter(0, 3);
    trace.enter(10, 3);
    trace.leave(20, 3);
    trace.leave(40, 3);
    trace.leave(100, 2);
    trace.enter(200, 4);
    trace.leave(290, 4);
    trace.leave(1000, 1);
    trace.enter(2000, 5);
    trace.add(2510, "mill:tick");
    const Row functions = trace.analyse(Subject::functions);
    EXPECT_EQ(cells_of(functions.table("functions"), {"function", "calls", "total_ns", "self_ns"}),
              "0x1 1 1000 810, 0x5 1 510 510, 0x4 1 90 90, 0x2 1 100 60, 0x3 2 40 40");
    EXPECT_EQ(cells_of(functions.table("tree"), {"depth", "name"}),
              "0 0x1, 1 0x2, 2 0x3, 3 0x3, 1 0x4, 0 0x5");
    EXPECT_EQ(cells_of(functions, {"open_at_start", "open_at_end"}), "2 1");
}

TEST(CallTracker, AnOuterExitEndsTheCallsWithinAndAnUnknownOneIsCounted) {
    ScriptedTrace trace;
    trace.enter(0, 1);
    trace.enter(10, 2);
    trace.leave(20, 9);
    trace.leave(50, 1);
    const Row functions = trace.analyse(Subject::functions);
    EXPECT_EQ(cells_of(functions.table("tree"), {"name", "total_ns"}), "0x1 50, 0x2 40");
    EXPECT_EQ(cells_of(functions, {"unwound_calls", "unmatched_exits"}), "1 1");
}

TEST(LockTracker, HandlesRecursionFailuresLateUnlocksAndADeadlock) {
    ScriptedTrace trace;
    const auto thread = [&](uint64_t id) -> ScriptedTrace& {
        trace.contexts["ip"] = 0x100 * id;
        return trace.on(id);
    };
    thread(1).mutex(0, "lock_req", 1);
    thread(1).mutex(1, "lock_acq", 1);
    thread(1).mutex(2, "trylock", 1);
    thread(1).mutex(3, "unlock", 1);
    thread(2).mutex(5, "trylock", 1, EBUSY);
    thread(2).mutex(10, "lock_req", 1);
    thread(2).mutex(101, "lock_acq", 1);
    thread(1).mutex(105, "unlock", 1);
    thread(1).mutex(110, "trylock", 2);
    thread(1).mutex(120, "lock_req", 1);
    thread(2).mutex(130, "lock_req", 2);
    const Row locks = trace.analyse(Subject::locks);
    EXPECT_EQ(cells_of(locks.table("locks"),
                       {"address", "acquisitions", "contentions", "failures", "wait_ns", "hold_ns"}),
              "1 3 1 1 102 129, 2 1 0 0 0 20");
    EXPECT_EQ(cells_of(locks.table("sites"), {"function", "wait_ns"}), "0x200 91, 0x100 11");
    EXPECT_EQ(cells_of(locks.table("still_waiting"), {"thread", "address", "holder"}), "1 1 2, 2 2 1");
}

TEST(RangeTracker, PairsByThreadOrByKey) {
    ScriptedTrace trace;
    trace.on(10).add(0, "a:job_exit");
    trace.on(10).add(1, "a:job_entry");
    trace.on(11).add(2, "a:job_entry");
    trace.on(10).add(3, "a:ask", {{"id", "x"}});
    trace.on(10).add(4, "a:ask", {{"id", "y"}});
    trace.on(10).add(5, "roctx:range_start", {{"message", "copy"}, {"id", 1}});
    trace.on(10).add(11, "a:job_exit");
    trace.on(11).add(23, "a:answer", {{"id", "x"}});
    trace.on(11).add(35, "roctx:range_stop", {{"id", 1}});
    trace.on(20).contexts["vpid"] = 20;
    trace.add(36, "a:answer", {{"id", "y"}});
    const Row ranges = trace.analyse(Subject::ranges, {.pairs = {{"a:ask", "a:ask", "a:answer", "id"}}});
    EXPECT_EQ(cells_of(ranges.table("ranges"), {"name", "total_ns", "unfinished", "unmatched_ends"}),
              "a:ask 52 0 0, copy 30 0 0, a:job 10 1 1");
}

TEST(RangeTracker, ALevelShowsThatAPopWasLost) {
    ScriptedTrace trace;
    trace.add(0, "roctx:range_push", {{"message", "outer"}, {"level", 0}});
    trace.add(1, "roctx:range_push", {{"message", "inner"}, {"level", 1}});
    trace.add(9, "roctx:range_pop", {{"level", 0}});
    EXPECT_EQ(cells_of(trace.analyse(Subject::ranges).table("ranges"), {"name", "total_ns", "unfinished"}),
              "outer 9 0, inner 0 1");
}

}  // namespace
}  // namespace furrow::analysis
