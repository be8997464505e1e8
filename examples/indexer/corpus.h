#pragma once

#include <cstdint>
#include <string>
#include <vector>

// Makes up documents. They are the same in every run, so that measurements repeat.
struct Corpus {
    Corpus() : words(8000)
    {
        for (auto &word : words) {
            for (uint32_t left = 3 + below(9); left > 0; left--)
                word += static_cast<char>('a' + below(26));
        }
    }

    std::string next_document()
    {
        std::string document;
        for (int count = 0; count < 400; count++) {
            // Drawing twice makes some words common and most of them rare.
            document += words[below(1 + below(words.size()))];
            document += ' ';
        }
        return document;
    }

  private:
    uint32_t below(uint32_t limit)
    {
        state = state * 6364136223846793005U + 1442695040888963407U;
        return (state >> 32) * limit >> 32;
    }

    uint64_t state = 1;
    std::vector<std::string> words;
};
