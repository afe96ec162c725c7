// Fields that are macros, and those of <chrono>. The part for C is also built as that.
#include <errno.h>
#include <furrow/context.h>
#include <furrow/trace.h>
#include <sys/stat.h>

#define LIMIT 4096
#define NAMED (code, 5)
#define TWO first, second
#define NAME "spelt:named"

#ifdef __cplusplus
#include <chrono>

struct Point {
    int x;
    int y;
};
FURROW_STRUCT(Point, x, y);

static void write_more() {
    using namespace std::chrono;
    const Point point{1, 2};
    FURROW_EVENT("spelt:structure", point, (big, 1'000), LIMIT);
    const milliseconds waited{-5};
    const duration<float> real{1.5F};
    const duration<long, std::ratio<1, 3>> thirds{2};
    const time_point<steady_clock, seconds> when{seconds{7}};
    FURROW_EVENT("spelt:times", waited, real, thirds, when, (longest, hours::max()));
}
#else
static void write_more(void) {}
#endif

int main(void) {
    const int first = 1;
    const int second = 2;
    errno = 7;
    FURROW_EVENT("spelt:a,b", errno, LIMIT, (st_mtime, 3), (comma, ",\")"), NAMED);
    FURROW_EVENT_AT(FURROW_LEVEL_INFO, NAME, TWO);
    // clang-format off
    { FURROW_SCOPE("spelt:outer", errno); FURROW_TIMED_SCOPE("spelt:inner", LIMIT); }
    // clang-format on
    write_more();
    return 0;
}
