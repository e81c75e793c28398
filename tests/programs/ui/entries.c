// A GTK 4 program with an entry that hides its text, and one that does not.
typedef void *Object;

Object gtk_window_new(void), gtk_box_new(int, int), gtk_entry_new(void);
void gtk_init(void), gtk_entry_set_visibility(Object, int), gtk_editable_set_text(Object, const char *);
void gtk_box_append(Object, Object), gtk_window_set_child(Object, Object), gtk_window_present(Object);
int g_main_context_iteration(Object, int);

int main(void) {
    gtk_init();
    Object window = gtk_window_new(), box = gtk_box_new(1, 0);
    for (int visible = 0; visible < 2; visible++) {
        Object entry = gtk_entry_new();
        gtk_entry_set_visibility(entry, visible);
        gtk_editable_set_text(entry, visible ? "Ada" : "hunter2");
        gtk_box_append(box, entry);
    }
    gtk_window_set_child(window, box);
    gtk_window_present(window);
    for (;;) g_main_context_iteration(0, 1);
}
