/* Hands each key or click to whoever has the keyboard: a dialog, the prompt, or the keymap. */
#pragma once

#include "tui/screen/keys.h"
#include "tui/screen/screen.h"

void input_handle(Screen *screen, const Input *input);
