/* What a few instructions tell about frames where call-frame information does not. */
#pragma once

#include "unwind/walk.h"

/** Whether a call ends just before a supposed return address. */
bool rk_follows_call(const RkCodeMap *map, RkPlace return_address);

/** Whether `place` follows a system call and tests its result, as in glibc's clone. */
bool rk_tests_syscall_result(const RkCodeMap *map, RkPlace place);
