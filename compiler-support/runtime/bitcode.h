/* The run-time's bitcode, built into spmtcc so that it needs no file beside it. */
#pragma once

extern const char runtime_bitcode[], runtime_bitcode_end[];
