/* USDT probes, with operands of all kinds. It prints whether the guarded one was enabled. */
#define _SDT_HAS_SEMAPHORES 1  // NOLINT(bugprone-reserved-identifier): <sys/sdt.h> asks for it
#include <stdio.h>
#include <sys/sdt.h>

#define SEMAPHORE __attribute__((section(".probes"))) volatile unsigned short
SEMAPHORE mill_bare_semaphore;
SEMAPHORE mill_kinds_semaphore;
SEMAPHORE mill_guarded_semaphore;
SEMAPHORE mill_named_semaphore;

int grains[4] = {5, -6, 7, 8};

int main(int count, char** words) {
    const signed char small = (signed char)-count;
    const unsigned long large = 1UL << (39 + count);
    STAP_PROBE(mill, bare);
    for (int index = 0; index < count + 1; index++)
        STAP_PROBE6(mill, kinds, small, large, 42, grains[index], grains[3], 0.5 * count);
    if (mill_guarded_semaphore) STAP_PROBE1(mill, guarded, count);
    STAP_PROBE2(mill, named, words[count] == NULL ? "flour" : "", count);
    printf("%d\n", mill_guarded_semaphore);
    return 0;
}
