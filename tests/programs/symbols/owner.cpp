// Its time is in the C library and in the C++ library's headers, on behalf of two lines.
#include "../common/work.h"

#include <algorithm>
#include <cstring>
#include <vector>

namespace shop
{
class Ledger
{
    std::vector<unsigned> entries = std::vector<unsigned>(100000);

  public:
    NOINLINE void order(unsigned seed)
    {
        for (unsigned &entry : entries)
            entry = seed = seed * 1664525 + 1013904223;
        std::sort(entries.begin(), entries.end()); // sorting line
    }
};

static inline __attribute__((always_inline)) void wipe(std::vector<char> &bytes)
{
    std::memset(bytes.data(), 1, bytes.size()); // wiping line
    __asm__ volatile("" : : "r"(bytes.data()) : "memory");
}
} // namespace shop

int main()
{
    shop::Ledger ledger;
    std::vector<char> bytes(1 << 20);
    double start = clock_ms(CLOCK_THREAD_CPUTIME_ID);
    for (unsigned seed = 0; clock_ms(CLOCK_THREAD_CPUTIME_ID) < start + 300; seed++)
        ledger.order(seed);
    while (clock_ms(CLOCK_THREAD_CPUTIME_ID) < start + 600)
        for (int i = 0; i < 50; i++)
            shop::wipe(bytes);
    return 0;
}
