/* Cleaning up after a lab. */
#pragma once

/* With all that is in it. Follows no symbolic link. */
void leftovers_remove_folder(const char *path);

/* Kills and reaps this process's children. In a subreaper, that comes to all its descendants. */
void leftovers_end_children(void);
