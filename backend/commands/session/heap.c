#include "backend/commands/session/heap.h"

#include <malloc.h>
#include <sys/mman.h>

#ifdef __SANITIZE_ADDRESS__
#define IS_SANITIZED true
#else
#define IS_SANITIZED false
#endif

#define HUGE_PAGE (2 << 20)
/* The most that glibc will take from the heap in one piece. Only what is used takes memory. */
#define PIECE (30 << 20)
#define PIECES 12

#define TRIM_SECONDS 10

void heap_trim(void)
{
    malloc_trim(0);
}

static gboolean trim(void *unused)
{
    heap_trim();
    return G_SOURCE_CONTINUE;
}

void heap_keep_trimming(void)
{
    static unsigned timer;

    if (!timer)
        timer = g_timeout_add_seconds(TRIM_SECONDS, trim, NULL);
}

void heap_use_huge_pages(void)
{
    char *pieces[PIECES];

    if (IS_SANITIZED)
        return;
    mallopt(M_MMAP_THRESHOLD, PIECE + HUGE_PAGE);
    mallopt(M_TRIM_THRESHOLD, -1);
    for (unsigned i = 0; i < PIECES; i++)
        pieces[i] = malloc(PIECE);
    for (unsigned i = 0; i < PIECES; i++) {
        size_t to_boundary = -(uintptr_t)pieces[i] % HUGE_PAGE;

        if (pieces[i])
            madvise(pieces[i] + to_boundary, PIECE - HUGE_PAGE, MADV_HUGEPAGE);
        free(pieces[i]);
    }
}

void heap_abandon_nodes(Fabric *fabric)
{
    if (fabric && !IS_SANITIZED)
        g_ptr_array_set_free_func(fabric->nodes, NULL);
}
