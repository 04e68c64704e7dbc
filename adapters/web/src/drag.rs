//! The steps of a drag with the mouse. Between them, the engine waits and looks for the place to drop.

use std::time::Duration;

use serde_json::Value;
use uiproof_core::{Button, Deadline, Delivery, DragStep, Error, Point, Result, Route, Target};

use crate::driver::{Input, protocol_error};
use crate::gesture::{Aim, RECEIPT_TIMEOUT, cleared};
use crate::page::Page;

/// A drag that has begun.
#[derive(Clone)]
pub(crate) struct Drag {
    /// The document that it began in, and the point.
    token: String,
    start: Point,
    /// Whether the browser has taken it over, as for a `draggable` element.
    is_native: bool,
}

fn release(at: Point) -> Input<'static> {
    Input::Up { at, button: Button::Left, count: 1, held: &[] }
}

impl Page {
    pub(crate) fn take_drag_step(&mut self, step: DragStep<'_>, deadline: Deadline) -> Result<Delivery> {
        let drag = match (step, self.drag.clone()) {
            (DragStep::Press(target), _) => return self.press_to_drag(target, deadline),
            (_, Some(drag)) => drag,
            (_, None) => return Err(protocol_error("no drag has begun")),
        };
        let goal = match step {
            DragStep::Drop(target) => {
                cleared!(self.aim(target, Aim { gesture: "drop", ..Aim::default() }, deadline)).point
            }
            DragStep::Lift => {
                // A drag begins only once the pointer has gone some way.
                for way in [3.0, 8.0, 12.0] {
                    self.pull(&drag, Point { x: drag.start.x + way, y: drag.start.y + way }, deadline)?;
                }
                self.drag = Some(Drag { is_native: self.is_native_drag(&drag, deadline)?, ..drag });
                return Ok(Delivery::Confirmed(Route::Pointer));
            }
            _ => None,
        };
        self.drag = None;
        self.drop_at(&drag, goal.unwrap_or(drag.start), deadline).map(|()| Delivery::Confirmed(Route::Pointer))
    }

    fn press_to_drag(&mut self, target: Target<'_>, deadline: Deadline) -> Result<Delivery> {
        self.refuse_dialog()?;
        let aimed =
            cleared!(self.aim(target, Aim { gesture: "grab", guard: Some("pointer"), ..Aim::default() }, deadline));
        let at = aimed.point.ok_or_else(|| protocol_error("no point to drag from"))?;
        self.send(&[Input::Move(at), Input::Down { at, button: Button::Left, count: 1, held: &[] }], deadline)?;
        let delivery = self.receipt(Route::Pointer, deadline);
        if let Ok(Delivery::Confirmed(_)) = delivery {
            self.drag = Some(Drag { token: aimed.token, start: at, is_native: false });
        } else {
            self.send(&[release(at)], deadline)?;
        }
        delivery
    }

    /// Moves with the button down. Scripts that follow a drag look at the pointer once a frame.
    fn pull(&mut self, drag: &Drag, to: Point, deadline: Deadline) -> Result<()> {
        self.send(&[Input::Pull(to)], deadline)?;
        self.call::<Value>(&drag.token, "nextFrame", Value::Null, deadline).map(drop).map_err(Error::delivered)
    }

    fn is_native_drag(&mut self, drag: &Drag, deadline: Deadline) -> Result<bool> {
        Ok(self.call(&drag.token, "isDragging", Value::Null, deadline)? == Some(true))
    }

    fn drop_at(&mut self, drag: &Drag, goal: Point, deadline: Deadline) -> Result<()> {
        let Point { x, y } = drag.start;
        if drag.is_native {
            self.send(&[Input::Drop(goal)], deadline)?;
        } else {
            for part in [0.25, 0.5, 0.75, 0.98, 1.0] {
                self.pull(drag, Point { x: x + (goal.x - x) * part, y: y + (goal.y - y) * part }, deadline)?;
            }
        }
        self.send(&[release(goal)], deadline)?;
        // Over the standard protocols, some browsers begin such a drag and then take no more notice of the pointer.
        let timeout = deadline.capped(RECEIPT_TIMEOUT);
        while drag.is_native && self.is_native_drag(drag, deadline)? {
            if timeout.passed() {
                return Err(Error::unsupported("dropping a `draggable` element").hint("use Chromium").delivered());
            }
            self.listen(Duration::from_millis(10))?;
        }
        Ok(())
    }
}
