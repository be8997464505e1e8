#include "record/resident/charges.h"

#include "record/spans.h"

void rk_charges_init(RkCharges *charges)
{
    *charges = (RkCharges){.list = g_array_new(FALSE, FALSE, sizeof(RkCharge)),
                           .mappings = g_array_new(FALSE, FALSE, sizeof(RkKnownMapping))};
}

void rk_charges_clear(RkCharges *charges)
{
    g_array_unref(charges->list);
    g_array_unref(charges->mappings);
}

static RkCharge *charge_at(const RkCharges *charges, guint index)
{
    return &g_array_index(charges->list, RkCharge, index);
}

void rk_charges_add(RkCharges *charges, uint32_t node, int64_t bytes)
{
    RkCharge *last = charges->list->len ? charge_at(charges, charges->list->len - 1) : NULL;
    if (last && last->node == node && last->serial == charges->serial)
        last->bytes += bytes;
    else if (bytes)
        g_array_append_vals(charges->list, &(RkCharge){charges->serial, bytes, node}, 1);
}

void rk_charges_release(RkCharges *charges, uint64_t serial, int64_t bytes)
{
    GArray *list = charges->list;
    guint first = serial
                      ? (guint)rk_count_up_to(list->data, list->len, sizeof(RkCharge), serial - 1)
                      : list->len;
    while (bytes > 0 && list->len) {
        guint index = MIN(first, list->len - 1);
        RkCharge *charge = charge_at(charges, index);
        int64_t part = MIN(bytes, charge->bytes);
        bytes -= part;
        charge->bytes -= part;
        if (!charge->bytes)
            g_array_remove_index(list, index);
    }
}

static guint cut_out(GArray *mappings, uint64_t start, uint64_t end)
{
    guint first = rk_spans_split_at(mappings, start);
    guint after = rk_spans_split_at(mappings, end);
    if (after > first)
        g_array_remove_range(mappings, first, after - first);
    return first;
}

void rk_charges_map(RkCharges *charges, RkKnownMapping mapping)
{
    mapping.serial = mapping.serial ? mapping.serial : ++charges->serial;
    guint index = cut_out(charges->mappings, mapping.start, mapping.end);
    g_array_insert_val(charges->mappings, index, mapping);
}

void rk_charges_unmap(RkCharges *charges, uint64_t start, uint64_t end)
{
    if (start < end)
        cut_out(charges->mappings, start, end);
}

RkKnownMapping rk_charges_mapping_at(const RkCharges *charges, uint64_t address)
{
    const RkKnownMapping *all = (const RkKnownMapping *)charges->mappings->data;
    size_t count = rk_count_up_to(all, charges->mappings->len, sizeof *all, address);
    return count && address < all[count - 1].end ? all[count - 1] : (RkKnownMapping){0};
}
