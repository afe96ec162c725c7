/* A plug-in that leaks and locks. It also stands for an allocator that has C23's free_sized(). */
#include <pthread.h>
#include <stdlib.h>

void __libc_free(void* block);

void* volatile deep_block;
pthread_mutex_t deep_lock = PTHREAD_MUTEX_INITIALIZER;

void work(void) {
    pthread_mutex_lock(&deep_lock);
    free(deep_block = malloc(7006));
    deep_block = calloc(1, 7007);
    pthread_mutex_unlock(&deep_lock);
}

void free_sized(void* block, size_t size) {
    (void)size;
    __libc_free(block);
}
