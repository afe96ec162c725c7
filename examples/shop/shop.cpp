// A small server under load: clients queue orders, and workers price them through a cache. A few orders miss
// the cache and wait for the database, and the trace shows which. A few more wait behind a lock, and
// --profile says whose. It also has a leak.

#include <furrow/trace.h>
#include <pthread.h>

#include <chrono>
#include <condition_variable>
#include <cstdio>
#include <deque>
#include <map>
#include <mutex>
#include <optional>
#include <random>
#include <string>
#include <thread>
#include <vector>

namespace shop {

enum class Payment { card, invoice, voucher };
FURROW_ENUM(Payment, card, invoice, voucher);

struct Order {
    int id;
    std::string customer;
    int article;
    int count;
    Payment payment;
};

class Queue {
public:
    void push(Order order) {
        const std::lock_guard lock(mutex_);
        orders_.push_back(std::move(order));
        FURROW_COUNTER("shop:queue_depth", orders_.size());
        changed_.notify_one();
    }

    std::optional<Order> pop() {
        std::unique_lock lock(mutex_);
        changed_.wait(lock, [this] { return is_closed_ || !orders_.empty(); });
        if (orders_.empty()) return std::nullopt;
        Order order = std::move(orders_.front());
        orders_.pop_front();
        return order;
    }

    void close() {
        const std::lock_guard lock(mutex_);
        is_closed_ = true;
        changed_.notify_all();
    }

private:
    std::mutex mutex_;
    std::condition_variable changed_;
    std::deque<Order> orders_;
    bool is_closed_ = false;
};

class Prices {
public:
    double of(int article) {
        std::unique_lock lock(mutex_);
        if (const auto cached = cache_.find(article); cached != cache_.end()) return cached->second;
        lock.unlock();
        FURROW_EVENT_AT(FURROW_LEVEL_NOTICE, "shop:cache_miss", article);
        const double price = ask_database(article);
        lock.lock();
        return cache_[article] = price;
    }

    /// It holds the lock while it asks the database, and so holds up every checkout.
    void refresh_offers() {
        const std::lock_guard lock(mutex_);
        for (int article = 0; article < 40; ++article) cache_[article] = ask_database(article);
    }

private:
    static double ask_database(int article) {
        FURROW_SCOPE("shop:query", article);
        std::this_thread::sleep_for(std::chrono::microseconds(300 + article * 10));
        return 2.5 + article * 0.25;
    }

    std::mutex mutex_;
    std::map<int, double> cache_;
};

/// The caller owns the receipt.
std::string* write_receipt(const Order& order, double total) {
    return new std::string(order.customer + " has paid " + std::to_string(total));
}

void check_out(const Order& order, Prices& prices) {
    FURROW_SCOPE("shop:checkout", (id, order.id));
    const double total = prices.of(order.article) * order.count;
    const std::string* const receipt = write_receipt(order, total);
    FURROW_EVENT("shop:order", (id, order.id), (customer, order.customer), (payment, order.payment), total);
    if (order.payment == Payment::voucher && order.count == 5) return;
    delete receipt;
}

void serve(Queue& queue, Prices& prices) {
    while (const std::optional<Order> order = queue.pop()) check_out(*order, prices);
}

void place_orders(Queue& queue, int first_id, int count) {
    static const char* const customers[] = {"corner-cafe", "north-depot", "web-guest", "harbour-kiosk"};
    std::mt19937 random(first_id);
    std::geometric_distribution<int> article(0.05);
    for (int id = first_id; id < first_id + count; ++id) {
        queue.push({id, customers[random() % 4], article(random), static_cast<int>(1 + random() % 5),
                    static_cast<Payment>(random() % 3)});
        if (id % 50 == 0) std::this_thread::sleep_for(std::chrono::microseconds(500));
    }
}

}  // namespace shop

int main() {
    constexpr int orders_per_client = 5'000;
    shop::Queue queue;
    shop::Prices prices;
    std::vector<std::thread> workers(4);
    std::vector<std::thread> clients(2);
    // A new thread has the name of the one that starts it.
    pthread_setname_np(pthread_self(), "worker");
    for (std::thread& worker : workers) worker = std::thread([&] { shop::serve(queue, prices); });
    pthread_setname_np(pthread_self(), "client");
    int first_id = 0;
    for (std::thread& client : clients) {
        client = std::thread(shop::place_orders, std::ref(queue), first_id, orders_per_client);
        first_id += orders_per_client;
    }
    pthread_setname_np(pthread_self(), "shop");
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    prices.refresh_offers();
    for (std::thread& client : clients) client.join();
    queue.close();
    for (std::thread& worker : workers) worker.join();
    std::printf("served %d orders\n", first_id);
}
