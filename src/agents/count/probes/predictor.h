/* Cachegrind's model of a branch predictor.
 *
 * A conditional branch is opened before its outcome is known, and settled when the next comes. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    RK_HISTORIES = 128,
    RK_BRANCH_ADDRESSES = 128,
    RK_INDIRECT_ADDRESSES = 512,
    /* A state is a counter of two bits, and a third that says how it last did. */
    RK_MISPREDICTED = 4,
    RK_IDLE_STATE = 2 * RK_MISPREDICTED,
    /* Branches from here on change nothing but the history. */
    RK_NO_BRANCH = RK_BRANCH_ADDRESSES * RK_HISTORIES,
};

typedef struct {
    uint64_t inverted_targets[RK_INDIRECT_ADDRESSES];
    uint32_t open;    /* Its place among the states: its address, and the history before it. */
    uint32_t outcome; /* 1 if it was taken. */
    uint8_t next_states[RK_IDLE_STATE + 1][2]; /* By outcome, so that an update needs no branch. */
    uint8_t states[RK_NO_BRANCH + RK_HISTORIES];
} RkPredictor;

/** It must be zero. */
static inline void rk_predictor_init(RkPredictor *predictor)
{
    for (unsigned state = 0; state < RK_IDLE_STATE; state++) {
        unsigned counter = state % RK_MISPREDICTED;
        predictor->next_states[state][false] =
            counter - (counter > 0) + (counter >= 2) * RK_MISPREDICTED;
        predictor->next_states[state][true] =
            counter + (counter < 3) + (counter < 2) * RK_MISPREDICTED;
    }
    predictor->next_states[RK_IDLE_STATE][false] = predictor->next_states[RK_IDLE_STATE][true] =
        RK_IDLE_STATE;
    for (unsigned history = 0; history < RK_HISTORIES; history++)
        predictor->states[RK_NO_BRANCH + history] = RK_IDLE_STATE;
    predictor->open = RK_NO_BRANCH;
}

/** Returns whether the open branch was mispredicted. Settling it twice does no harm. */
static inline bool rk_predictor_settle(RkPredictor *predictor)
{
    uint8_t *state = &predictor->states[predictor->open];
    *state = predictor->next_states[*state][predictor->outcome];
    predictor->open = RK_NO_BRANCH + predictor->open % RK_HISTORIES;
    return *state & RK_MISPREDICTED;
}

/** The last one must be settled. */
static inline void rk_predictor_open(RkPredictor *predictor, uint64_t pc, bool is_taken)
{
    predictor->open = pc % RK_BRANCH_ADDRESSES * RK_HISTORIES +
                      (2 * predictor->open + predictor->outcome) % RK_HISTORIES;
    predictor->outcome = is_taken;
}
