#define INTERPRET interpret_out_of_order
#define TIMED 1
#define PARALLEL 1
#define WATCHED 0
#define WARM 0
#define OUT_OF_ORDER 1
#define LOCAL 0
#include "sim/core/interpreter_loop.h"
