/* The code of one module that has run, as basic blocks with the flow between them. They are taken
 * from the file, since the translator's own borders depend on what it had translated before. */
#pragma once

#include "base/events.h"
#include "record/code/modules.h"
#include "record/translator/instructions/arch.h"

/** For one run of an instruction. */
typedef struct {
    float terms[RK_TERMS]; /* From RK_FIRST_TERM. */
    float serial_share;    /* Of its misses, those that overlap no other. */
} RkPrice;

static inline float *rk_price_term(RkPrice *price, RkEvent term)
{
    return &price->terms[term - RK_FIRST_TERM];
}

typedef struct {
    uint64_t address;
    double runs;
    double mispredictions;
    uint8_t length; /* This and the next two are as the translator has seen it. */
    bool loads;
    bool stores;
    RkPrice price;
} RkPricedInstruction;

enum {
    RK_ONWARD,
    RK_TO_TARGET,
    RK_NO_BLOCK = UINT32_MAX,
};

typedef struct {
    uint32_t first; /* Instructions, up to `end`. */
    uint32_t end;
    double runs;
    /* By RK_ONWARD and RK_TO_TARGET. A call goes onward, and has no flow to its target. */
    uint32_t next[2];
    double flow[2];
    double cycles; /* Of one run, by its throughput. */
} RkBasicBlock;

typedef struct {
    RkPricedInstruction *instructions; /* Borrowed. */
    RkOperation *operations;           /* One for each. */
    RkBasicBlock *blocks;
    uint32_t block_count;
} RkCodeGraph;

/** `instructions` are in order of address. Where the code cannot be read, as when it was generated,
 * each is taken for a simple one. */
void rk_code_graph_init(RkCodeGraph *graph, const RkCodeModule *module,
                        RkPricedInstruction *instructions, uint32_t count);
void rk_code_graph_clear(RkCodeGraph *graph);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RkCodeGraph, rk_code_graph_clear)

static inline const RkOperation *rk_code_graph_last(const RkCodeGraph *graph,
                                                    const RkBasicBlock *block)
{
    return &graph->operations[block->end - 1];
}
