// As troubles.c, behind the standard library's templates.
#include "checkpoint.h"

#include <condition_variable>
#include <future>
#include <map>
#include <mutex>
#include <shared_mutex>
#include <string>
#include <thread>

using namespace std::chrono_literals;

static std::mutex left, right;
static std::shared_mutex settings;

TRACED size_t count_words()
{
    std::map<std::string, int> counts;
    for (int i = 0; i < 20000; i++)
        counts[std::to_string(i * 7919 % 5000)]++;
    return counts.size();
}

TRACED void transfer(std::mutex *from, std::mutex *to)
{
    std::lock_guard first(*from);
    static std::atomic<int> holders;
    for (holders++; holders < 2;)
        std::this_thread::yield();
    std::lock_guard second(*to);
}

TRACED int fetch_price()
{
    std::this_thread::sleep_for(50ms);
    return 1;
}

TRACED void save_settings()
{
    std::unique_lock hold(settings);
    std::this_thread::sleep_for(10ms);
}

template <typename Work> static void repeat(int threads, Work work)
{
    while (threads--)
        std::thread([work] {
            for (;;)
                work();
        }).detach();
}

int main(int, char **argv)
{
    std::string fault = argv[1];
    repeat(3, [] {
        std::mutex own;
        std::unique_lock hold(own);
        std::condition_variable().wait(hold);
    });
    if (fault == "compute")
        repeat(1, count_words);
    if (fault == "future")
        repeat(1, [] { std::async(std::launch::async, fetch_price).get(); });
    if (fault == "convoy")
        repeat(5, save_settings);
    if (fault == "deadlock") {
        std::thread(transfer, &left, &right).detach();
        std::thread(transfer, &right, &left).detach();
    }
    checkpoint("ready");
    pause();
}
