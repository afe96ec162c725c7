// Knows nothing of tracing. For each kind of lock, one thread or process waits about 50 ms for another.
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <threads.h>
#include <unistd.h>

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <shared_mutex>
#include <thread>

std::shared_mutex index_lock;
pthread_spinlock_t spinner;
sem_t permits;
mtx_t c11_lock;
std::mutex queue_lock;
std::condition_variable has_work;

/// `first` holds the lock until 50 ms after a second thread has set out to take it.
template <typename Take, typename Give, typename Second>
void contend(Take first, Give give, Second second) {
    std::atomic<bool> has_started = false;
    first();
    std::thread other([&] {
        has_started = true;
        second();
    });
    while (!has_started) usleep(100);
    usleep(50000);
    give();
    other.join();
}

struct Shared {
    pthread_mutex_t mutex;
    pthread_rwlock_t rwlock;
    sem_t has_started;
};

/// The child maps the file again, at another address.
void contend_with_child() {
    const int file = memfd_create("locks", 0);
    if (ftruncate(file, 8192) != 0) _exit(1);
    const auto map = [file] {
        return static_cast<Shared*>(mmap(nullptr, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, file, 4096));
    };
    Shared* shared = map();
    pthread_mutexattr_t mutex_kind;
    pthread_mutexattr_init(&mutex_kind);
    pthread_mutexattr_setpshared(&mutex_kind, PTHREAD_PROCESS_SHARED);
    pthread_mutex_init(&shared->mutex, &mutex_kind);
    pthread_rwlockattr_t rwlock_kind;
    pthread_rwlockattr_init(&rwlock_kind);
    pthread_rwlockattr_setpshared(&rwlock_kind, PTHREAD_PROCESS_SHARED);
    pthread_rwlock_init(&shared->rwlock, &rwlock_kind);
    sem_init(&shared->has_started, 1, 0);
    pthread_mutex_lock(&shared->mutex);
    pthread_rwlock_wrlock(&shared->rwlock);
    if (fork() == 0) {
        shared = map();
        sem_post(&shared->has_started);
        pthread_mutex_lock(&shared->mutex);
        pthread_rwlock_rdlock(&shared->rwlock);
        pthread_rwlock_unlock(&shared->rwlock);
        pthread_mutex_unlock(&shared->mutex);
        _exit(0);
    }
    sem_wait(&shared->has_started);
    usleep(100000);
    pthread_mutex_unlock(&shared->mutex);
    usleep(100000);
    pthread_rwlock_unlock(&shared->rwlock);
    wait(nullptr);
}

void outlive_holder() {
    sem_init(&permits, 0, 0);
    auto* mutex = static_cast<pthread_mutex_t*>(
        mmap(nullptr, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
    pthread_mutexattr_t kind;
    pthread_mutexattr_init(&kind);
    pthread_mutexattr_setpshared(&kind, PTHREAD_PROCESS_SHARED);
    pthread_mutexattr_setrobust(&kind, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(mutex, &kind);
    if (fork() == 0) _exit(pthread_mutex_lock(mutex));
    wait(nullptr);
    std::thread(sem_wait, &permits).detach();
    usleep(300000);
    pthread_mutex_lock(mutex);
    pthread_mutex_unlock(mutex);
}

int main(int count, char**) {
    if (count > 2) return outlive_holder(), 0;
    if (count > 1) return contend_with_child(), 0;
    // Readers do not wait for readers. A writer waits for a reader, and a reader for a writer.
    const auto read = [] { const std::shared_lock lock(index_lock); };
    contend([] { index_lock.lock_shared(); }, [] { index_lock.unlock_shared(); }, read);
    contend([] { index_lock.lock_shared(); }, [] { index_lock.unlock_shared(); },
            [] { const std::unique_lock lock(index_lock); });
    contend([] { index_lock.lock(); }, [] { index_lock.unlock(); }, read);

    pthread_spin_init(&spinner, PTHREAD_PROCESS_PRIVATE);
    contend([] { pthread_spin_lock(&spinner); }, [] { pthread_spin_unlock(&spinner); },
            [] { pthread_spin_lock(&spinner), pthread_spin_unlock(&spinner); });
    sem_init(&permits, 0, 1);
    contend([] { sem_wait(&permits); }, [] { sem_post(&permits); },
            [] { sem_trywait(&permits), sem_wait(&permits), sem_post(&permits); });
    mtx_init(&c11_lock, mtx_plain);
    contend([] { mtx_lock(&c11_lock); }, [] { mtx_unlock(&c11_lock); },
            [] { mtx_trylock(&c11_lock), mtx_lock(&c11_lock), mtx_unlock(&c11_lock); });

    std::unique_lock lock(queue_lock);
    has_work.wait_for(lock, std::chrono::milliseconds(300), [] { return false; });
}
