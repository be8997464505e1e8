/* Collecting. The translation is in symbolise.c. */
#include "record/stack_tree.h"

void rk_stack_tree_init(RkStackTree *tree)
{
    tree->joins_lines = false;
    rk_table_init(&tree->places, sizeof(RkPlace), sizeof(RkPlace));
    rk_table_init(&tree->nodes, sizeof(RkStack), sizeof(RkStack));
    rk_table_intern(&tree->nodes, &(RkStack){.frame = UINT32_MAX});
}

void rk_stack_tree_clear(RkStackTree *tree)
{
    rk_table_clear(&tree->places);
    rk_table_clear(&tree->nodes);
}

uint32_t rk_stack_tree_add_frame(RkStackTree *tree, uint32_t parent, const RkPlace *place)
{
    RkStack node = {.parent = parent, .frame = rk_table_intern(&tree->places, place)};
    return rk_table_intern(&tree->nodes, &node);
}

uint32_t rk_stack_tree_add_label(RkStackTree *tree, const char *label)
{
    return rk_stack_tree_add_frame(tree, 0, &(RkPlace){.address = (uintptr_t)label});
}

uint32_t rk_stack_tree_add(RkStackTree *tree, const RkCallStack *stack)
{
    uint32_t node = stack->is_complete ? 0 : rk_stack_tree_add_label(tree, RK_NAME_TRUNCATED);
    for (size_t i = stack->count; i--;)
        node = rk_stack_tree_add_frame(tree, node, &stack->places[i]);
    return node;
}
