#include "analysis/owner.h"

#include "profile/runtime.h"

typedef enum {
    FRAME_OTHER, /* Neither, such as a library without source. */
    FRAME_RUNTIME,
    FRAME_OWN_SOURCE,
} FrameKind;

static FrameKind *classify_frames(const RkProfile *profile)
{
    g_autoptr(RkRuntimeTest) test = rk_runtime_test_new();
    FrameKind *kinds = g_new0(FrameKind, profile->frames.count);
    for (uint32_t id = 1; id < profile->frames.count; id++) {
        const RkFrame *frame = rk_profile_frame(profile, id);
        if (rk_is_runtime_frame(test, profile, frame))
            kinds[id] = FRAME_RUNTIME;
        else if (frame->file)
            kinds[id] = FRAME_OWN_SOURCE;
    }
    return kinds;
}

static uint32_t module_of(const RkProfile *profile, uint32_t stack)
{
    return rk_profile_function(profile, rk_profile_leaf(profile, stack)->function)->module;
}

uint32_t *rk_owner_stacks(const RkProfile *profile, bool accepts_any_caller)
{
    g_autofree FrameKind *kinds = classify_frames(profile);
    g_autofree uint32_t *nearest_own = g_new0(uint32_t, profile->stacks.count);
    g_autofree uint32_t *nearest_other = g_new0(uint32_t, profile->stacks.count);
    g_autofree bool *is_runtime = g_new0(bool, profile->stacks.count);
    uint32_t *owners = g_new0(uint32_t, profile->stacks.count);
    for (uint32_t id = 1; id < profile->stacks.count; id++) {
        const RkStack *stack = rk_profile_stack(profile, id);
        /* A runtime that was linked in has helpers with ordinary names. */
        is_runtime[id] = kinds[stack->frame] == FRAME_RUNTIME ||
                         (kinds[stack->frame] == FRAME_OTHER && is_runtime[stack->parent] &&
                          module_of(profile, id) == module_of(profile, stack->parent));
        nearest_own[id] = kinds[stack->frame] == FRAME_OWN_SOURCE ? id : nearest_own[stack->parent];
        /* The outermost frame is the entry point, or stands for what was cut off. */
        nearest_other[id] =
            accepts_any_caller && stack->parent && kinds[stack->frame] == FRAME_OTHER
                ? id
                : nearest_other[stack->parent];
        uint32_t owner = nearest_own[id] ? nearest_own[id] : nearest_other[id];
        owners[id] = is_runtime[id] && owner ? owner : id;
    }
    return owners;
}
