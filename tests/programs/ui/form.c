// A GTK 3 program with the same controls as form.py. It declares the little that it calls, so it needs no headers.
#include <stdio.h>
#include <stdlib.h>

typedef void *Object;
typedef struct { int stamp; void *data[3]; } Row;
typedef struct { int type; Object window; char sent; unsigned time, state, key; int length; char *text; unsigned short code; } Key;

void gtk_init(int *, char ***), gtk_main(void), gtk_main_quit(void), gtk_widget_show(Object), gtk_widget_hide(Object);
void gtk_widget_destroy(Object), gtk_label_set_text(Object, const char *), atk_object_set_accessible_id(Object, const char *);
void gtk_list_store_insert_with_values(Object, Row *, int, ...), gtk_dialog_set_default_response(Object, int);
Object gtk_builder_new_from_file(const char *), gtk_builder_get_object(Object, const char *), gtk_widget_get_accessible(Object);
Object gtk_file_chooser_dialog_new(const char *, Object, int, const char *, ...);
const char *gtk_entry_get_text(Object), *gtk_file_chooser_get_filename(Object), *gdk_keyval_name(unsigned);
unsigned long g_signal_connect_data(Object, const char *, void *, void *, void *, int);
int gtk_dialog_run(Object);

enum { ACCEPT = -3, CANCEL = -6, SWAPPED = 2 };
static Object builder;

static Object get(const char *id) { return gtk_builder_get_object(builder, id); }
static void say(const char *text) { gtk_label_set_text(get("status"), text); }

static void on_save(void) {
    const char *typed = gtk_entry_get_text(get("name"));
    char message[200];
    snprintf(message, sizeof message, "Saved %s", typed); // @save
    say(message);
}

static void on_edit(void) {
    fflush(stdout); // @edit
}

static void on_open(void) {
    Object dialog = gtk_file_chooser_dialog_new("Pick", get("form"), 0, "Cancel", CANCEL, "Open", ACCEPT, NULL);
    gtk_dialog_set_default_response(dialog, ACCEPT);
    if (gtk_dialog_run(dialog) == ACCEPT) say(gtk_file_chooser_get_filename(dialog));
    gtk_widget_destroy(dialog);
}

static int on_key(Object window, Key *event) {
    printf("key %s %d\n", gdk_keyval_name(event->key), event->code);
    fflush(stdout);
    return 0;
}

static void on(const char *id, const char *signal, void *handler, Object argument) {
    g_signal_connect_data(get(id), signal, handler, argument, NULL, SWAPPED);
}

int main(int argc, char **argv) {
    gtk_init(&argc, &argv);
    builder = gtk_builder_new_from_file("form.ui");
    const char *ids[] = {"name", "secret", "save", "open", "agree", "amount", "color", "status", "people", "more", "tabs"};
    for (unsigned i = 0; i < sizeof ids / sizeof *ids; i++)
        atk_object_set_accessible_id(gtk_widget_get_accessible(get(ids[i])), ids[i]);
    for (int i = 0; i < 1000; i++) {
        char name[20], age[20];
        sprintf(name, "Person %d", i);
        sprintf(age, "%d", 20 + i % 50);
        gtk_list_store_insert_with_values(get("rows"), NULL, -1, 0, name, 1, age, -1);
    }
    on("save", "clicked", on_save, NULL);
    on("name", "changed", on_edit, NULL);
    on("open", "clicked", on_open, NULL);
    on("reset", "activate", say, "Reset");
    on("form", "key-press-event", on_key, NULL);
    on("form", "destroy", gtk_main_quit, NULL);
    gtk_widget_show(get("form"));
    gtk_main();
    return 0;
}
