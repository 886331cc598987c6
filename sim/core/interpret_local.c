#define INTERPRET interpret_local
#define TIMED 1
#define PARALLEL 0
#define WATCHED 0
#define WARM 0
#define OUT_OF_ORDER 0
#define LOCAL 1
#include "sim/core/interpreter_loop.h"
