#pragma once

#include <cstdint>
#include <string_view>

// FNV-1a, which is quick on keys as short as words.
inline uint32_t hash_word(std::string_view word)
{
    uint32_t hash = 2166136261U;
    for (unsigned char letter : word)
        hash = (hash ^ letter) * 16777619U;
    return hash;
}
