// A GTK 3 or GTK 4 program whose buttons show only icons.
typedef void *Object;

Object gtk_window_new(int), gtk_box_new(int, int), gtk_button_new_from_icon_name(const char *, int);
void gtk_init(int *, char ***), gtk_widget_set_tooltip_text(Object, const char *), gtk_window_present(Object);
__attribute__((weak)) void gtk_box_append(Object, Object), gtk_window_set_child(Object, Object);
__attribute__((weak)) void gtk_container_add(Object, Object), gtk_widget_show_all(Object);
int g_main_context_iteration(Object, int);

int main(void) {
    gtk_init(0, 0);
    Object window = gtk_window_new(0), box = gtk_box_new(1, 0);
    for (int tipped = 1; tipped >= 0; tipped--) {
        Object button = gtk_button_new_from_icon_name("mail-send", 4);
        if (tipped) gtk_widget_set_tooltip_text(button, "Send it");
        (gtk_box_append ? gtk_box_append : gtk_container_add)(box, button);
    }
    (gtk_window_set_child ? gtk_window_set_child : gtk_container_add)(window, box);
    if (gtk_widget_show_all) gtk_widget_show_all(window);
    gtk_window_present(window);
    for (;;) g_main_context_iteration(0, 1);
}
