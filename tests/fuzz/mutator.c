/* Stands in for libFuzzer in the ordinary build: PROGRAM RUNS SEED-FILE... tries each seed, and
 * then as many seeded mutations. A file named *.lines holds a seed on each line. */
#include "tests/fuzz/fuzz.h"

#include <stdio.h>
#include <string.h>

#define PICK(count) ((unsigned)g_rand_int_range(generator, 0, (int)(count)))

static GRand *generator;

static void add_seeds(GPtrArray *seeds, const char *path)
{
    g_autofree char *text = NULL;
    size_t size;

    g_assert_true(g_file_get_contents(path, &text, &size, NULL));
    if (!g_str_has_suffix(path, ".lines")) {
        g_ptr_array_add(seeds, g_string_new_len(text, (gssize)size));
        return;
    }

    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++)
        g_ptr_array_add(seeds, g_string_new(*line));
}

static void mutate(GString *input, const GString *other)
{
    static const char *const odd[] = {"0",       "-1", "255", "65536", "99999999999999999999",
                                      "\"",      "'",  "\\",  "[",     ",",
                                      " ",       "\n", "\r",  "\033",  "\xff",
                                      "\xc2\x9b"};
    unsigned at = PICK(input->len + 1), from = PICK(other->len + 1), span = 1 + PICK(1 << PICK(7));

    switch (PICK(4)) {
    case 0:
        g_string_overwrite_len(input, at, &(char){(char)PICK(256)}, 1);
        break;
    case 1:
        g_string_erase(input, at, (gssize)MIN(span, input->len - at));
        break;
    case 2:
        g_string_insert_len(input, at, other->str + from, (gssize)MIN(span, other->len - from));
        break;
    default:
        g_string_insert(input, at, odd[PICK(G_N_ELEMENTS(odd))]);
    }
}

static void free_seed(void *seed)
{
    g_string_free(seed, TRUE);
}

int main(int argc, char **argv)
{
    g_autoptr(GPtrArray) seeds = g_ptr_array_new_with_free_func(free_seed);

    g_assert_cmpint(argc, >, 2);
    generator = g_rand_new_with_seed(1);
    for (int i = 2; i < argc; i++)
        add_seeds(seeds, argv[i]);

    unsigned runs = seeds->len + g_ascii_strtoull(argv[1], NULL, 10);
    for (unsigned run = 0; run < runs; run++) {
        const GString *seed = seeds->pdata[run % seeds->len];
        g_autoptr(GString) input = g_string_new_len(seed->str, (gssize)seed->len);

        for (unsigned count = run < seeds->len ? 0 : 1 + PICK(3); count; count--)
            mutate(input, seeds->pdata[PICK(seeds->len)]);
        /* After a crash, the folder is left with the input that caused it. */
        fuzz_write_file("last-input", input->str, input->len);
        LLVMFuzzerTestOneInput((const uint8_t *)input->str, input->len);
    }
    printf("%u inputs\n", runs);
    return 0;
}
