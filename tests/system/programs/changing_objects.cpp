// C++ objects that a later field of the same event changes.
#include <furrow/trace.h>

#include <atomic>
#include <cstdio>

struct Point {
    int x;
    const char* name;
};
FURROW_STRUCT(Point, x, name);

struct Name {
    const char* text;
};
const char* to_furrow(const Name& name) { return name.text; }

const char* formatted(int number) {
    static char buffer[16];
    std::snprintf(buffer, sizeof buffer, "n%d", number);
    return buffer;
}

const Point& point_at(int number) {
    static Point point;
    return point = {number, formatted(number)};
}

int main() {
    std::atomic<int> count{1};
    FURROW_EVENT("change:atomic", (before, count), (after, ++count));
    FURROW_EVENT("change:structure", (first, point_at(1)), (second, point_at(2)));
    FURROW_EVENT("change:converted", (first, Name{formatted(1)}), (second, Name{formatted(2)}));
}
