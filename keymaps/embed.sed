# Turns a keymap into a C string.
s/[\\"?]/\\&/g
s/.*/"&\\n"/
