/* An exception leaves a threaded loop, which has counted in a global up to then. */
#include <cstdio>

namespace
{

long seen;

struct Guard {
    long *count;
    ~Guard() { ++*count; }
};

__attribute__((noinline)) unsigned long work(unsigned long x)
{
    for (int i = 0; i < 80; i++)
        x = (x ^ x >> 5) * 3 + i;
    if (x % 300 == 0)
        throw x;
    return x;
}

__attribute__((noinline)) long scan(int first)
{
    long sum = 0;
    for (int i = first; i < first + 200; i++) {
        if (i % 3 == 0)
            seen++;
        sum += static_cast<long>(work(i) % 10);
    }
    return sum;
}

} // namespace

int main()
{
    long guards = 0;
    for (int round = 0; round < 30; round++) {
        try {
            Guard guard{&guards};
            std::printf("%ld", scan(200 * round));
        } catch (unsigned long thrown) {
            std::printf("caught %lu", thrown);
        }
        std::printf(" %ld %ld\n", seen, guards);
    }
    return 0;
}
