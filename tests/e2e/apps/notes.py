"""A small GTK app for the export test. With NOTES_BREAK set, it loses what is saved."""

import os

import gi

gi.require_version("Gtk", "3.0")
from gi.repository import Gtk  # noqa: E402

window = Gtk.Window(title="Notes")
column = Gtk.Box(orientation=Gtk.Orientation.VERTICAL, spacing=8)
note, password = Gtk.Entry(), Gtk.Entry(visibility=False)
note.get_accessible().set_name("Note")
password.get_accessible().set_name("Password")
save, result = Gtk.Button(label="Save"), Gtk.Label(label="Nothing here yet")


def on_save(_):
    if password.get_text() == "correct-horse" and not os.environ.get("NOTES_BREAK"):
        result.set_text(f"Saved: {note.get_text()}")


save.connect("clicked", on_save)
for widget in (note, password, save, result):
    column.add(widget)
window.add(column)
window.connect("destroy", Gtk.main_quit)
window.show_all()
Gtk.main()
