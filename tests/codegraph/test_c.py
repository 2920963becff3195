from codegraph_support import kinds, outline

FILES = {
    "include/list.h": """
        #ifndef LIST_H
        #define LIST_H
        #define LIST_EMPTY(l) (list_size(l) == 0)
        typedef struct list { int size; void (*release)(void *); } list_t;
        typedef enum { RED, BLACK } color;
        list_t *list_new(void);
        int list_size(const list_t *list);
        static inline int twice(int n) { return 2 * n; }
        #endif
    """,
    "src/list.c": """
        #include <stdlib.h>
        #include "list.h"

        static void check(void) {}
        list_t *list_new(void) { check(); return malloc(sizeof(list_t)); }
        int list_size(const list_t *list) { return twice(list->size); }
        void (*handler(int signal))(int) { return 0; }
    """,
    "src/log.h": "void log_line(const char *text);\n",
    "src/log.c": '#include "log.h"\nvoid log_line(const char *text) { puts(text); }\nvoid release(void) {}\n',
    "src/main.c": """
        #include <stdio.h>
        #include "../include/list.h"
        #include "log.h"

        static void check(void);
        static void each(list_t *list, void (*twice)(int)) { twice(1); list->release(list); }
        int main(void) {
            list_t *list = list_new();
            if (LIST_EMPTY(list)) log_line("empty");
            check();
        #ifdef DEBUG
            each(list, 0);
        #endif
        }
        static void check(void) { printf("ok"); }
    """,
}


def test_symbols():
    assert kinds(FILES, "include/list.h") == {
        "enum": "color",
        "function": "LIST_EMPTY twice",
        "struct": "list",
    }


def test_imports():
    assert outline(FILES, "import") == {
        "src/list.c": "include/list.h",
        "src/log.c": "src/log.h",
        "src/main.c": "include/list.h src/log.h",
    }


def test_calls_follow_headers_to_their_sources():
    assert outline(FILES) == {
        "list_new": "src/list.c::check",
        "list_size": "twice",
        "main": "LIST_EMPTY each list_new log_line src/main.c::check",
    }
