#include "index.h"

#include "hash.h"

constexpr uint32_t bucket_count = 16384;
constexpr uint32_t none = UINT32_MAX;

Index::Index() : buckets(bucket_count, none)
{
    lengths.reserve(2000);
}

Index::Entry &Index::find(std::string_view word)
{
    uint32_t &first = buckets[hash_word(word) % bucket_count];
    for (uint32_t at = first; at != none; at = next[at]) {
        if (entries[at].word == word)
            return entries[at];
    }
    next.push_back(first);
    first = entries.size();
    return entries.emplace_back(Entry{std::string(word), {}});
}

void Index::add(std::string_view document)
{
    uint32_t number = lengths.size();
    uint32_t length = 0;
    size_t start = 0;
    for (size_t end = 0; end <= document.size(); end++) {
        if (end < document.size() && document[end] != ' ')
            continue;
        if (end > start) {
            auto &documents = find(document.substr(start, end - start)).documents;
            if (documents.empty() || documents.back() != number)
                documents.push_back(number);
            length++;
        }
        start = end + 1;
    }
    lengths.push_back(length);
}
