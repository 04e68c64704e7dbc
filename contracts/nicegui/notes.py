"""A note taker that says "Saved" before it has saved. The query `fault` names the handler that then fails."""

import asyncio
import sys

from nicegui import ui


@ui.page("/")
def notes(fault: str = ""):
    async def store(handler: str):
        await asyncio.sleep(0.5)
        if fault == handler:
            raise OSError("the disk is full")

    async def save():
        status.text = "Saved"
        try:
            await store("save")
        except OSError:
            status.text = "Not saved"

    async def share():
        ui.notify("Shared")
        try:
            await store("share")
        except OSError:
            ui.notify("Could not share", type="negative")

    async def rename():
        try:
            await store("rename")
        except OSError:
            status.text = "Not renamed"

    ui.input("Note")
    # Quasar holds the edit back in the browser until typing has paused.
    ui.input("Title", on_change=rename).props("debounce=8000")
    ui.button("Save", on_click=save)
    ui.button("Share", on_click=share)
    status = ui.label("Ready").props("role=status")


ui.run(host="127.0.0.1", port=int(sys.argv[1]), title="Notes", show=False, reload=False)
