/* How many requests a lane may have out, and how long each waits, by how answers have been coming.
 * Times are monotonic microseconds. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define USUAL_ATTEMPTS 3
#define MOST_ATTEMPTS 6

typedef struct {
    unsigned window, full_window, answers;
    int64_t usual_timeout, round_trip;
    int64_t narrowed_at, lossy_until;
    int64_t longest_delay, slow_until;
} Pace;

Pace pace_new(unsigned window, unsigned timeout_ms);

/* With `after_loss`, the answer is to a repeated request, and the first has had none. */
void pace_note_answer(Pace *pace, int64_t now, int64_t round_trip, bool after_loss);

/* An answer has taken at least this long. */
void pace_note_delay(Pace *pace, int64_t now, int64_t delay);

unsigned pace_attempts(const Pace *pace, int64_t now);
int64_t pace_timeout(const Pace *pace, int64_t now);

/* How long a request keeps its place in the window. */
int64_t pace_overdue_after(const Pace *pace);
