#include "preload/memory/byte_sampler.hpp"

#include <furrow/trace.h>

#include <bit>

#include "preload/memory/own_memory.hpp"

namespace furrow::preload {

constinit thread_local uint64_t bytes_until_sample [[gnu::tls_model("initial-exec")]] = 0;
constinit SampledBlocks sampled_blocks;

namespace {

/// 0 until the thread has drawn its first distance.
constinit thread_local uint64_t random_state [[gnu::tls_model("initial-exec")]] = 0;

/// Relaxed: it only gives each thread a sequence of its own.
constinit std::atomic<uint64_t> seeded_threads{0};

uint64_t scramble(uint64_t word) noexcept {
    const __uint128_t product = __uint128_t{word} * (word ^ 0xD1B5'4A32'D192'ED03U);
    return static_cast<uint64_t>(product) ^ static_cast<uint64_t>(product >> 64U);
}

/// -ln(word / 2^64), without libm. With the mantissa m in [1, 2), ln m = 2 artanh((m - 1) / (m + 1)), whose
/// series is good to 1e-7 after six terms.
double negative_logarithm(uint64_t word) noexcept {
    constexpr double of_two = 0.693147180559945;
    const int zeros = std::countl_zero(word | 1U);
    const double mantissa = static_cast<double>((word | 1U) << zeros >> 11U) * 0x1p-52;
    const double ratio = (mantissa - 1) / (mantissa + 1);
    double sum = 0;
    for (const double term : {1.0 / 11, 1.0 / 9, 1.0 / 7, 1.0 / 5, 1.0 / 3, 1.0})
        sum = sum * ratio * ratio + term;
    return (zeros + 1) * of_two - 2 * ratio * sum;
}

/// Keeps the program's floating-point flags and traps out of the arithmetic within its scope.
class OwnFloatingPoint {
public:
#if defined(__x86_64__)
    OwnFloatingPoint() noexcept {
        constexpr uint32_t without_traps = 0x1F80;
        asm volatile("stmxcsr %0; ldmxcsr %1" : "=m"(saved_) : "m"(without_traps) : "memory");
    }
    ~OwnFloatingPoint() { asm volatile("ldmxcsr %0" : : "m"(saved_) : "memory"); }
#else
    OwnFloatingPoint() noexcept { asm volatile("mrs %0, fpsr" : "=r"(saved_) : : "memory"); }
    ~OwnFloatingPoint() { asm volatile("msr fpsr, %0" : : "r"(saved_) : "memory"); }
#endif
    OwnFloatingPoint(const OwnFloatingPoint&) = delete;
    OwnFloatingPoint& operator=(const OwnFloatingPoint&) = delete;

private:
    uint64_t saved_ = 0;
};

/// The distances are exponential, so what was allocated before has no bearing on a block's chance.
void draw_distance(uint64_t interval) noexcept {
    const OwnFloatingPoint scope;
    random_state += 0x9E37'79B9'7F4A'7C15U;
    bytes_until_sample =
        static_cast<uint64_t>(negative_logarithm(scramble(random_state)) * static_cast<double>(interval));
}

}  // namespace

bool pick(size_t size, uint64_t interval) noexcept {
    if (random_state == 0) {
        random_state =
            scramble(sampling_seed != 0
                         ? scramble(sampling_seed) + seeded_threads.fetch_add(1, std::memory_order_relaxed)
                         : scramble(furrow_now()) + reinterpret_cast<uintptr_t>(&random_state));
        draw_distance(interval);
    }
    if (passes_unsampled(size)) return false;
    draw_distance(interval);
    return true;
}

void restart_picking() noexcept { random_state = bytes_until_sample = 0; }

void SampledBlocks::change_count(uint8_t& byte, int by) noexcept {
    const std::atomic_ref count(byte);
    uint8_t former = count.load(std::memory_order_relaxed);
    while (former != overflowed &&
           !count.compare_exchange_weak(former, static_cast<uint8_t>(former + by), std::memory_order_relaxed))
        continue;
}

void SampledBlocks::add(const void* block) noexcept {
    change_count(granule_counts_[granule_of(block)], 1);
    const uint32_t bucket = bucket_of(block);
    for (std::atomic<Level*>& each : levels_) {
        Level* level = each.load(std::memory_order_relaxed);
        if (level == nullptr) level = supply(each);
        if (level == nullptr) break;
        if (uintptr_t empty = 0; level->slots[bucket].compare_exchange_strong(
                empty, ~reinterpret_cast<uintptr_t>(block), std::memory_order_relaxed))
            return change_count(counts_[bucket], 1);
    }
    std::atomic_ref(counts_[bucket]).store(overflowed, std::memory_order_relaxed);
}

bool SampledBlocks::take(const void* block) noexcept {
    const uint32_t bucket = bucket_of(block);
    const uint8_t count = std::atomic_ref(counts_[bucket]).load(std::memory_order_relaxed);
    if (count == 0 || block == nullptr) return false;
    for (const std::atomic<Level*>& each : levels_) {
        Level* const level = each.load(std::memory_order_relaxed);
        if (level == nullptr) break;
        if (level->slots[bucket].load(std::memory_order_relaxed) != ~reinterpret_cast<uintptr_t>(block))
            continue;
        level->slots[bucket].store(0, std::memory_order_relaxed);
        change_count(counts_[bucket], -1);
        change_count(granule_counts_[granule_of(block)], -1);
        return true;
    }
    return count == overflowed;
}

void SampledBlocks::clear() noexcept {
    // Even to read the counts would cost a starting process hundreds of page faults.
    if (levels_[0].load(std::memory_order_relaxed) == nullptr) return;
    for (uint8_t& byte : granule_counts_) {
        const std::atomic_ref count(byte);
        if (count.load(std::memory_order_relaxed) != 0) count.store(0, std::memory_order_relaxed);
    }
    for (uint32_t bucket = 0; bucket < std::size(counts_); ++bucket) {
        if (std::atomic_ref(counts_[bucket]).load(std::memory_order_relaxed) == 0) continue;
        std::atomic_ref(counts_[bucket]).store(0, std::memory_order_relaxed);
        for (const std::atomic<Level*>& each : levels_) {
            if (Level* const level = each.load(std::memory_order_relaxed))
                level->slots[bucket].store(0, std::memory_order_relaxed);
        }
    }
}

}  // namespace furrow::preload
