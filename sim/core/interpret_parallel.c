#define INTERPRET interpret_parallel
#define TIMED 1
#define PARALLEL 1
#define WATCHED 0
#define WARM 0
#define OUT_OF_ORDER 0
#define LOCAL 0
#include "sim/core/interpreter_loop.h"
