/* The metrics of counted and simulated runs, by Cachegrind's names and in its order. */
#pragma once

#define RK_EVENT_NAMES                                                                             \
    {                                                                                              \
        "Ir", "I1mr", "ILmr", "Dr", "D1mr", "DLmr", "Dw", "D1mw", "DLmw", "Bc", "Bcm", "Bi", "Bim" \
    }
