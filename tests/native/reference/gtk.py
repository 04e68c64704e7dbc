"""The reference screen of the conformance suite, screens of traps, of many rows and of far words, and a list with a filter, in GTK 3 or 4.

usage: gtk.py 3|4 reference|traps|rows|far|filter
"""

import os
import resource
import sys
import time
from pathlib import Path

import gi

GTK4 = sys.argv[1] == "4"
gi.require_version("Gtk", "4.0" if GTK4 else "3.0")
from gi.repository import GLib, Gtk  # noqa: E402


def box(*children, vertical=False):
    made = Gtk.Box(orientation=Gtk.Orientation(int(vertical)), spacing=4)
    for child in children:
        (made.append if GTK4 else made.add)(child)
    return made


def holding(parent, child):
    (parent.set_child if GTK4 else parent.add)(child)
    return parent


def show(window):
    (window.present if GTK4 else window.show_all)()


def button(words, pressed=None, **properties):
    made = Gtk.Button(label=words, **properties)
    if pressed:
        made.connect("clicked", pressed)
    return made


def labelled(words, control):
    return box(Gtk.Label(label=words, mnemonic_widget=control), control)


def open_dialog(_):
    dialog = Gtk.Dialog(title="Question", transient_for=WINDOW, modal=True)
    dialog.add_button("Close dialog", Gtk.ResponseType.CLOSE)
    if GTK4:
        dialog.connect("response", lambda *_: dialog.destroy())
        dialog.present()
    else:
        # A main loop inside the handler, as most GTK 3 apps have.
        dialog.run()
        dialog.destroy()


def counter():
    label = Gtk.Label(label="Count: 0")
    return box(button("Count", lambda _: label.set_text(f"Count: {int(label.get_text()[7:]) + 1}")), label)


def reference():
    name, greeting, notice, late = Gtk.Entry(), Gtk.Label(), Gtk.Label(label="Notice"), Gtk.Label()
    rows = [Gtk.Label(label=f"Row {row}") for row in range(1, 41)]
    far = button("Far", lambda pressed: pressed.set_label("Reached"))
    return [
        Gtk.Label(label="Reference"),
        labelled("Name", name),
        box(button("Greet", lambda _: greeting.set_text(f"Hello, {name.get_text()}")), greeting),
        labelled("Secret", Gtk.PasswordEntry() if GTK4 else Gtk.Entry(visibility=False)),
        labelled("Code", Gtk.Entry(max_length=4)),
        Gtk.CheckButton(label="Subscribe"),
        counter(),
        box(button("Locked", sensitive=False), button("Twin"), button("Twin")),
        box(button("Dismiss", lambda _: notice.hide()), notice),
        box(button("Later", lambda _: GLib.timeout_add(300, late.set_text, "Arrived")), late),
        button("Open dialog", open_dialog),
        holding(Gtk.ScrolledWindow(min_content_height=300, vexpand=True), box(*rows, far, vertical=True)),
    ]


def traps():
    def cover(_):
        show(Gtk.Window(title="Palette", transient_for=WINDOW, default_width=1900, default_height=1100))

    def flash(_):
        GLib.timeout_add(300, message.set_text, "Could not save")
        GLib.timeout_add(400, lambda: (message.set_text(""), Path("flashed").touch()) and False)

    message, layers = Gtk.Label(), holding(Gtk.Overlay(), box(button("Lower")))
    layers.add_overlay(button("Upper"))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    stubborn = Gtk.CheckButton(label="Stubborn")
    stubborn.connect("toggled", lambda _: GLib.idle_add(stubborn.set_active, False))
    pages = Gtk.Stack()
    pages.add_named(box(button("Next", lambda _: pages.set_visible_child_name("second"))), "first")
    pages.add_named(box(Gtk.Label(label="Second page")), "second")
    volume = Gtk.Scale.new_with_range(Gtk.Orientation.HORIZONTAL, 0, 100, 1)
    volume.set_size_request(200, -1)
    return [
        counter(),
        button("Hang", lambda _: time.sleep(600)),
        button("Crash", lambda _: (print("about to crash", flush=True), os.abort())),
        button("Quit", lambda _: os._exit(0)),
        button("Cover", cover),
        button("Open dialog", open_dialog),
        box(button("Flash", flash), message),
        layers,
        stubborn,
        pages,
        labelled("Volume", volume),
        labelled("Note", Gtk.Entry()),
        holding(Gtk.Expander(label="More"), Gtk.Label(label="The rest")),
    ]


def rows():
    store, chosen = Gtk.ListStore(str), Gtk.Label()
    for row in range(1, 2001):
        store.append([f"item {row}"])
    view, size = Gtk.TreeView(model=store), Gtk.ComboBoxText()
    view.append_column(Gtk.TreeViewColumn("Item", Gtk.CellRendererText(), text=0))
    view.connect("row-activated", lambda _, path, __: chosen.set_text(f"Opened {store[path][0]}"))
    size.append_text("Small")
    size.set_active(0)
    return [chosen, size, holding(Gtk.ScrolledWindow(min_content_height=300), view)]


def far():
    lines = [Gtk.Label(label=f"Line {line}", opacity=int(line != 50)) for line in range(1, 61)]
    store = Gtk.ListStore(str, str, str)
    for row in range(1, 101):
        store.append([f"item {row}", f"note {row}", "white" if row == 80 else "black"])
    view = Gtk.TreeView(model=store)
    for column in (0, 1):
        view.append_column(Gtk.TreeViewColumn("Item", Gtk.CellRendererText(width=300), text=column, foreground=2))
    panes = (box(*lines, vertical=True), view)
    return [holding(Gtk.ScrolledWindow(min_content_height=200), content) for content in panes]


def filtered():
    fruit = Gtk.ListBox()
    fruit.set_header_func(lambda row, _: row.set_header(Gtk.Separator()))
    for row in range(1, 61):
        fruit.insert(Gtk.Label(label=f"Fruit {row}"), -1)
    hide = button("Hide two", lambda _: fruit.set_filter_func(lambda row: row.get_index() not in (39, 59)))
    pane = holding(Gtk.ScrolledWindow(min_content_height=200), fruit)
    lock = button("Lock", lambda _: pane.get_vadjustment().connect("value-changed", lambda bar: bar.set_value(0)))
    return [hide, lock, pane]


GLib.set_prgname(sys.argv[2])
WINDOW = Gtk.Window(title="Screen", default_width=420)
SCREENS = {"reference": reference, "traps": traps, "rows": rows, "far": far, "filter": filtered}
show(holding(WINDOW, box(*SCREENS[sys.argv[2]](), vertical=True)))
LOOP = GLib.MainLoop()
WINDOW.connect("unrealize", lambda _: LOOP.quit())
LOOP.run()
