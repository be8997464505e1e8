#include <cstdio>
#include <string_view>

#include "corpus.h"
#include "index.h"

constexpr int document_count = 2000;

static void index_documents()
{
    Corpus corpus;
    Index index;
    for (int count = 0; count < document_count; count++)
        index.add(corpus.next_document());
    std::printf("%zu words in %zu documents\n", index.entries.size(), index.lengths.size());
}

// The index knows only whole words, so a search for parts of them reads the text.
static void search_documents(const std::vector<std::string_view> &fragments)
{
    Corpus corpus;
    size_t matches = 0;
    for (int count = 0; count < document_count; count++) {
        std::string document = corpus.next_document();
        for (std::string_view fragment : fragments)
            matches += document.find(fragment) != std::string::npos;
    }
    std::printf("%zu matches\n", matches);
}

int main(int argc, char **argv)
{
    std::string_view command = argc > 1 ? argv[1] : "";
    if (command == "index" && argc == 2) {
        index_documents();
    } else if (command == "search" && argc > 2) {
        search_documents({argv + 2, argv + argc});
    } else {
        std::fputs("usage: indexer index | indexer search FRAGMENT...\n", stderr);
        return 2;
    }
}
