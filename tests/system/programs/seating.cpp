// Leaks from inlined code in two units, beside functions that nothing calls. SECOND chooses the unit.
#include <cstdlib>
#include <vector>

#define TIMES_8(code) code code code code code code code code

extern void* volatile kept;
void open_balcony(int count);

#ifdef SECOND

void* volatile kept;

void unused_balcony(int size) { TIMES_8(TIMES_8(TIMES_8(kept = calloc(size, 3); kept = malloc(size);))) }

static inline __attribute__((always_inline)) void add_seats(int count) {
    for (int row = 0; row < count % 3; ++row) {
        if (__builtin_expect(kept == &kept, 0)) abort();
        kept = malloc(count);  // MARK add_seats
    }
}

void open_balcony(int count) {
    add_seats(count);  // MARK open_balcony
    kept = nullptr;
}

#else

// clang-format off
#define JOINED(left, right) left##right
#define NUMBERED(number) void JOINED(unused_, number)(int size) { TIMES_8(kept = calloc(size, number);) }
#define UNUSED NUMBERED(__COUNTER__)
#define UNUSED_8 UNUSED UNUSED UNUSED UNUSED UNUSED UNUSED UNUSED UNUSED
UNUSED_8 UNUSED_8 UNUSED_8 UNUSED_8 UNUSED_8 UNUSED_8 UNUSED_8 UNUSED_8
    // clang-format on

    static inline __attribute__((always_inline)) void
    reserve_seats(std::vector<char>& seats, int count) {
    seats.reserve(count);  // MARK reserve_seats
}

__attribute__((noinline, section(".text.hall"))) void open_hall(int count) {
    auto* const seats = new std::vector<char>;
    reserve_seats(*seats, count);  // MARK open_hall
    kept = seats;
}

__attribute__((section(".text.hall"))) int main(int count, char**) {
    open_hall(7000 + count);  // MARK main
    open_balcony(6999 + count);
    kept = nullptr;
}

#endif
