"""Random functions in assembly do the same with --call as without, and each call of them is counted."""

import re

import pytest

from faults import SCALE, dice
from patched import calls, needs_hooks

pytestmark = needs_hooks
COUNT = 400
MAIN = """
#include <stdio.h>
extern long (*const functions[])(long);
long counts[%d];
int main(void) {
    for (int number = 0; number < %d; number++) {
        for (long input = 0; input < 6; input++) printf("%%lx\\n", functions[number](input * 0x9e3779b9));
    }
    for (int number = 0; number < %d; number++) printf("f%%d %%ld\\n", number, counts[number]);
}
""" % (
    COUNT,
    COUNT,
    COUNT,
)
PLAIN = [
    "nop",
    "inc %edi",
    "cld",
    "xchg %eax, %edi",
    "add $77, %rdi",
    "imul $1234567, %rdi",
    "xor noise(%rip), %rdi",
    "rol %rdi",
]


def function(random, number):
    """Control only goes forward, and to earlier functions, so that it ends. The result is in %rax."""
    blocks = random.randint(1, 7)
    lines = [
        f".p2align {random.choice([0, 0, 4])}",
        f".type f{number}, @function",
        f"f{number}:",
        "mov %edi, %eax",
    ]
    # It counts its own calls, at a place that the patch may or may not move.
    lines[4:4] = random.choices(PLAIN, k=random.randint(0, 1))
    lines.append(f"incq counts+{8 * number}(%rip)")
    for block in range(blocks):
        lines += [f".L{number}_{block}:", *random.choices(PLAIN, k=random.randint(0, 3))]
        later = [f".L{number}_{each}" for each in range(block + 1, blocks)]
        callee = f"f{random.randrange(min(number, 30))}" if number >= 30 else None
        endings = [["ret"], ["add %rdi, %rax", "ret"]]
        if callee:
            endings += [
                [f"jmp {callee}"],
                [f"lea {callee}(%rip), %rcx", "jmp *%rcx"],
                [f"call {callee}", "ret"],
            ]
        if later:
            endings += [
                [],
                [f"jmp {random.choice(later)}"],
                *[["test $3, %dil", f"jne {random.choice(later)}"]] * 3,
            ]
            entries = ", ".join(f"{random.choice(later)} - .Lt{number}_{block}" for _ in range(4))
            endings.append(
                [
                    ".pushsection .rodata; .p2align 2",
                    f".Lt{number}_{block}: .long {entries}; .popsection",
                    f"lea .Lt{number}_{block}(%rip), %rdx; mov %edi, %ecx; and $3, %ecx",
                    "movslq (%rdx,%rcx,4), %rcx; add %rdx, %rcx; jmp *%rcx",
                ]
            )
        if later and callee:
            endings += [[f"call {callee}"], ["test $1, %dil", f"je {callee}"]]
        lines += random.choice(endings)
    return "\n".join([*lines, f".size f{number}, . - f{number}"])


@pytest.mark.parametrize("series", range(3 * SCALE))
def test_random_functions(furrow, series):
    random = dice("shapes", series)
    table = ", ".join(f"f{number}" for number in range(COUNT))
    data = f".data; .globl functions; functions: .quad {table}; noise: .quad 0x123456789\n"
    data += '.section .note.GNU-stack, ""\n'
    (furrow.folder / "random.s").write_text(
        "\n".join([".text", *(function(random, each) for each in range(COUNT)), data])
    )
    (furrow.folder / "main.c").write_text(MAIN)
    furrow.run("gcc", "-o", "random", "main.c", "random.s")
    trace, result = furrow.record("./random", options=["--call=f*@random"])
    assert result.stdout == furrow.run("./random").stdout
    skipped = set(re.findall(r"function +(f\d+)", furrow("probes", "--skipped", "./random").stdout))
    expected = {
        name: int(count) for name, count in re.findall(r"(f\d+) (\d+)", result.stdout) if name not in skipped
    }
    assert calls(furrow, trace) == expected and len(skipped) < COUNT / 4
    events = "".join(furrow.events(trace))
    assert events.count("func_entry") == events.count("func_exit")
