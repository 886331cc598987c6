/* Reduced, ordered binary decision diagrams: two Boolean functions are equal exactly when their
 * numbers are. They let a pass compare conditions whatever shape the IR gives them. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef unsigned decision;
enum { DECISION_FALSE, DECISION_TRUE };

struct decisions;

struct decisions *decisions_new(void);
void decisions_free(struct decisions *decisions);
/* Whether the diagrams outgrew their limit, which makes every result since meaningless. */
bool decisions_overflowed(const struct decisions *decisions);

/* A variable is named by the function that is true exactly when it is. */
decision decision_new_variable(struct decisions *decisions);
/* The first variable that `function`, which is no constant, depends on. */
decision decision_first_variable(const struct decisions *decisions, decision function);

decision decision_if(struct decisions *decisions, decision test, decision then, decision otherwise);
decision decision_and(struct decisions *decisions, decision a, decision b);
decision decision_or(struct decisions *decisions, decision a, decision b);
decision decision_not(struct decisions *decisions, decision a);
decision decision_given(struct decisions *decisions, decision function, decision variable,
                        bool value);
/* True where either value of `variable` makes `function` true. */
decision decision_exists(struct decisions *decisions, decision function, decision variable);
