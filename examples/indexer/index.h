#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

// Tells which documents hold a word.
struct Index {
    struct Entry {
        std::string word;
        std::vector<uint32_t> documents;
    };

    Index();
    void add(std::string_view document);

    std::vector<Entry> entries;
    std::vector<uint32_t> lengths; // Of each document, in words.

  private:
    Entry &find(std::string_view word);

    std::vector<uint32_t> buckets; // The first entry of each chain.
    std::vector<uint32_t> next;    // The entry that follows each one in its chain.
};
