#include <errno.h>
#include <furrow/context.h>
#include <furrow/trace.h>

static int turn;

static struct furrow_context_value changing(void* data) {
    FURROW_EVENT("own:inner");
    switch (turn) {
        case 0: return furrow_context_signed(-1);
        case 1: return furrow_context_unsigned(2);
        case 2: return furrow_context_real(0.5);
        case 3: return furrow_context_string(data);
        default: return furrow_context_string(NULL);
    }
}

int main(void) {
    static char name[] = "ada";
    if (furrow_register_context("no colon", changing, name) != EINVAL) return 1;
    if (furrow_register_context("shop:user", changing, name) != 0) return 1;
    if (furrow_register_context("shop:user", changing, name) != EEXIST) return 1;
    for (turn = 0; turn < 5; turn++) FURROW_EVENT("own:turn", turn, (text, "t"));
    turn = 0;
    furrow_unregister_context("shop:user");
    FURROW_EVENT("own:turn", (turn, 5), (text, "t"));
    return 0;
}
