/* As a program, takes steps: open=NAME, apart=NAME (dlmopen), call, relay=NAME (through the last one opened)
 * and close. With -DLIBRARY=SIZE it is something to open, whose frames have that size. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void* volatile kept;

#ifdef LIBRARY
__attribute__((constructor)) static void constructed(void) { kept = malloc(8000); }

void call(void) {
    volatile char room[LIBRARY];
    room[0] = 0;
    kept = malloc(LIBRARY + room[0]);
}

void* relay(const char* name) { return kept = dlopen(name, RTLD_NOW); }
#else
int main(int count, char** words) {
    void* last = NULL;
    for (int index = 1; index < count; index++) {
        const char* word = words[index];
        const char* name = strchr(word, '=') ? strchr(word, '=') + 1 : NULL;
        if (strncmp(word, "open", 4) == 0) last = dlopen(name, RTLD_NOW);
        if (strncmp(word, "apart", 5) == 0) last = dlmopen(LM_ID_NEWLM, name, RTLD_LAZY);
        if (strncmp(word, "relay", 5) == 0) last = ((void* (*)(const char*))dlsym(last, "relay"))(name);
        if (name && !last) puts(dlerror());
        if (strcmp(word, "call") == 0) ((void (*)(void))dlsym(last, "call"))();
        if (strcmp(word, "close") == 0) dlclose(last);
    }
    return 0;
}
#endif
