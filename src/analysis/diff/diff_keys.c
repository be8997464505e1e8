#include "analysis/diff/diff_keys.h"

struct RkDiffKeys {
    const RkPairing *pairing;
    RkGrouping by;
    uint32_t *new_module_names; /* For each name of an old module. */
};

/* A module that has no namesake is the one that its routines are in now. */
static uint32_t *pair_modules(const RkPairing *pairing)
{
    const RkSide *old = &pairing->sides[RK_OLD];
    const RkSide *new = &pairing->sides[RK_NEW];
    guint name_count = pairing->names.texts->len;
    g_autofree uint8_t *sides = g_new0(uint8_t, name_count);
    for (RkSideId side = RK_OLD; side <= RK_NEW; side++)
        for (uint32_t id = 1; id < pairing->sides[side].routines.count; id++)
            sides[rk_side_routine(&pairing->sides[side], id)->module] |= 1 << side;
    uint32_t *names = g_new(uint32_t, name_count);
    for (uint32_t name = 0; name < name_count; name++)
        names[name] = name;
    for (uint32_t id = 1; id < old->routines.count; id++) {
        const RkRoutine *routine = rk_side_routine(old, id);
        uint32_t now = rk_side_routine(new, routine->partner)->module;
        if (routine->module && now && sides[routine->module] == 1 << RK_OLD &&
            sides[now] == 1 << RK_NEW) {
            names[routine->module] = now;
            sides[routine->module] = sides[now] = 0;
        }
    }
    return names;
}

RkDiffKeys *rk_diff_keys_new(const RkPairing *pairing, RkGrouping by)
{
    RkDiffKeys *keys = g_new(RkDiffKeys, 1);
    *keys = (RkDiffKeys){pairing, by, pair_modules(pairing)};
    return keys;
}

void rk_diff_keys_free(RkDiffKeys *keys)
{
    g_free(keys->new_module_names);
    g_free(keys);
}

static RkSubject subject_of_routine(const RkSide *side, uint32_t id)
{
    const RkRoutine *routine = rk_side_routine(side, id);
    const RkFunction *function = rk_profile_function(side->profile, routine->function);
    return (RkSubject){routine->function, function->module, rk_side_file(side, routine->file)->path,
                       function->line};
}

static RkDiffPlace by_function(const RkDiffKeys *keys, RkSideId id, uint32_t frame)
{
    const RkSide *side = &keys->pairing->sides[id];
    const RkSide *other = &keys->pairing->sides[!id];
    uint32_t own = side->routine_of_frame[frame];
    const RkRoutine *routine = rk_side_routine(side, own);
    RkDiffPlace place = {{RK_BY_FUNCTION, rk_common_id(id, own, routine->partner)},
                         .is_edited = routine->is_edited ||
                                      rk_side_routine(other, routine->partner)->is_edited};
    place.subjects[id] = subject_of_routine(side, own);
    place.subjects[!id] = subject_of_routine(other, routine->partner);
    return place;
}

static RkDiffPlace by_line(const RkDiffKeys *keys, RkSideId id, uint32_t frame)
{
    const RkSide *side = &keys->pairing->sides[id];
    const RkSpot *spot = rk_side_spot(side, side->spot_of_frame[frame]);
    const RkPairedFile *file = rk_side_file(side, spot->file);
    RkDiffPlace place = by_function(keys, id, frame);
    /* With nothing to be aligned with, a line can stand for itself. */
    const RkRoutine *routine = rk_side_routine(side, side->routine_of_frame[frame]);
    bool is_alone = spot->line && !file->partner &&
                    (!routine->partner || (file->hashes.count && routine->file != spot->file));
    if (!spot->is_aligned && !is_alone) {
        place.subjects[RK_OLD].line = place.subjects[RK_NEW].line = 0;
        place.is_edited = false;
        return place;
    }
    place.is_edited = spot->is_edited;
    place.subjects[id].file = file->path;
    place.subjects[id].line = spot->line;
    place.subjects[!id].file = rk_side_file(&keys->pairing->sides[!id], spot->partner_file)->path;
    place.subjects[!id].line = spot->partner_line;
    if (id == RK_OLD && spot->partner_line)
        place.key = (RkDiffKey){RK_BY_LINE, spot->partner_file, spot->partner_line};
    else
        place.key = (RkDiffKey){RK_BY_LINE, rk_common_id(id, spot->file, 0), spot->line};
    return place;
}

static RkDiffPlace by_module(const RkDiffKeys *keys, RkSideId id, uint32_t frame)
{
    const RkSide *side = &keys->pairing->sides[id];
    uint32_t name = rk_side_routine(side, side->routine_of_frame[frame])->module;
    /* Rows such as [kernel] keep their name. */
    const RkFrame *own = rk_profile_frame(side->profile, frame);
    const RkFunction *function = rk_profile_function(side->profile, own->function);
    if (!name && rk_profile_string(side->profile, function->name)[0] == '[')
        return by_function(keys, id, frame);
    RkDiffPlace place = {{RK_BY_MODULE, id == RK_OLD ? keys->new_module_names[name] : name}};
    place.subjects[id].module = function->module;
    return place;
}

static RkDiffPlace by_file(const RkDiffKeys *keys, RkSideId id, uint32_t frame)
{
    const RkSide *side = &keys->pairing->sides[id];
    uint32_t own = side->file_of_string[rk_profile_frame(side->profile, frame)->file];
    if (!own)
        return by_module(keys, id, frame);
    const RkPairedFile *file = rk_side_file(side, own);
    const RkPairedFile *other = rk_side_file(&keys->pairing->sides[!id], file->partner);
    RkDiffPlace place = {{RK_BY_FILE, rk_common_id(id, own, file->partner)},
                         .is_edited = file->hashes.count && other->hashes.count &&
                                      !rk_hashes_are_equal(file->hashes, other->hashes)};
    place.subjects[id].file = file->path;
    place.subjects[!id].file = other->path;
    return place;
}

RkDiffPlace rk_diff_place(const RkDiffKeys *keys, RkSideId side, uint32_t frame)
{
    static RkDiffPlace (*const finders[])(const RkDiffKeys *, RkSideId,
                                          uint32_t) = {[RK_BY_FUNCTION] = by_function,
                                                       [RK_BY_LINE] = by_line,
                                                       [RK_BY_FILE] = by_file,
                                                       [RK_BY_MODULE] = by_module};
    return finders[keys->by](keys, side, frame);
}
