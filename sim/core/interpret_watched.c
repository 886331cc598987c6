#define INTERPRET interpret_watched
#define TIMED 0
#define PARALLEL 0
#define WATCHED 1
#define WARM 0
#define OUT_OF_ORDER 0
#define LOCAL 0
#include "sim/core/interpreter_loop.h"
