//! The reference screen of the conformance suite in egui, which runs on Linux, Windows and macOS.

use std::time::{Duration, Instant};

use eframe::egui::{self, Button, TextEdit, Ui};

#[derive(Default)]
struct Reference {
    name: String,
    greeting: Option<String>,
    secret: String,
    code: String,
    subscribed: bool,
    count: u32,
    dismissed: bool,
    arrival: Option<Instant>,
    dialog: bool,
    reached: bool,
}

fn main() -> eframe::Result {
    let viewport = egui::ViewportBuilder::default().with_inner_size([420.0, 620.0]);
    let mut screen = Reference::default();
    eframe::run_ui_native("Screen", eframe::NativeOptions { viewport, ..Default::default() }, move |ui, _| {
        ui.global_style_mut(|style| style.animation_time = 0.0);
        egui::CentralPanel::default().show_inside(ui, |ui| screen.show(ui));
    })
}

fn field(ui: &mut Ui, name: &str, edit: TextEdit<'_>) {
    ui.horizontal(|ui| {
        let label = ui.label(name);
        ui.add(edit).labelled_by(label.id);
    });
}

impl Reference {
    fn show(&mut self, ui: &mut Ui) {
        ui.heading("Reference");
        field(ui, "Name", TextEdit::singleline(&mut self.name));
        ui.horizontal(|ui| {
            if ui.button("Greet").clicked() {
                self.greeting = Some(format!("Hello, {}", self.name));
            }
            self.greeting.as_ref().map(|greeting| ui.label(greeting));
        });
        field(ui, "Secret", TextEdit::singleline(&mut self.secret).password(true));
        field(ui, "Code", TextEdit::singleline(&mut self.code).char_limit(4));
        ui.checkbox(&mut self.subscribed, "Subscribe");
        ui.horizontal(|ui| {
            self.count += u32::from(ui.button("Count").clicked());
            ui.label(format!("Count: {}", self.count));
        });
        // On Linux, AccessKit reports a disabled button as enabled; taking its action away is the only sign.
        let locked = ui.add_enabled(false, Button::new("Locked"));
        ui.ctx().accesskit_node_builder(locked.id, |node| node.clear_actions());
        ui.horizontal(|ui| (ui.button("Twin"), ui.button("Twin")));
        ui.horizontal(|ui| {
            self.dismissed |= ui.button("Dismiss").clicked();
            (!self.dismissed).then(|| ui.label("Notice"));
        });
        ui.horizontal(|ui| {
            if ui.button("Later").clicked() {
                self.arrival = Some(Instant::now() + Duration::from_millis(300));
            }
            match self.arrival.map(|time| time.checked_duration_since(Instant::now())) {
                Some(Some(left)) => ui.ctx().request_repaint_after(left),
                Some(None) => drop(ui.label("Arrived")),
                None => {}
            }
        });
        self.dialog |= ui.button("Open dialog").clicked();
        if self.dialog {
            egui::Modal::new("dialog".into()).show(ui.ctx(), |ui| self.dialog = !ui.button("Close dialog").clicked());
        }
        egui::ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            for row in 1..=40 {
                ui.label(format!("Row {row}"));
            }
            ui.colored_label(egui::Color32::TRANSPARENT, "No ink");
            self.reached |= ui.button(if self.reached { "Reached" } else { "Far" }).clicked();
        });
    }
}
