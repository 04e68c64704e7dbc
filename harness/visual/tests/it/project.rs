//! A project folder, and a camera that shows drawn scenes.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use uiproof_core::{
    Area, Camera, Deadline, DeviceInfo, Node, Picture, Rect, Result, Role, Snapshot, Theme, VisualCheck,
    VisualComparator,
};
use uiproof_visual::{Baselines, Review};

pub type Colour = [u8; 4];
pub const WHITE: Colour = [255; 4];
pub const CLEAR: Colour = [0; 4];
pub const BLUE: Colour = [0x25, 0x63, 0xeb, 255];
pub const GREY: Colour = [0x44, 0x44, 0x44, 255];

/// A picture of filled rectangles, with a tree.
#[derive(Clone)]
pub struct Scene {
    size: (usize, usize),
    density: usize,
    pixels: Vec<u8>,
    pub nodes: Vec<Node>,
    pub viewport: Rect,
    pub volatile: Vec<Rect>,
}

pub fn rect([x, y, width, height]: [usize; 4]) -> Rect {
    Rect::new(x as f64, y as f64, width as f64, height as f64)
}

impl Scene {
    pub fn new(width: usize, height: usize, density: usize, ground: Colour) -> Scene {
        let (pixels, viewport) = (ground.repeat(width * height * density * density), rect([0, 0, width, height]));
        Scene { size: (width, height), density, pixels, nodes: Vec::new(), viewport, volatile: Vec::new() }
    }

    pub fn blank() -> Scene {
        Scene::new(320, 240, 1, WHITE)
    }

    pub fn paint(mut self, place: [usize; 4], colour: Colour) -> Scene {
        let [x, y, width, height] = place.map(|length| length * self.density);
        for row in y..y + height {
            let start = (row * self.size.0 * self.density + x) * 4;
            self.pixels[start..start + width * 4].copy_from_slice(&colour.repeat(width));
        }
        self
    }

    /// Paints an element, and adds it to the tree.
    pub fn with(mut self, role: Role, name: &str, place: [usize; 4], colour: Colour) -> Scene {
        let id = self.nodes.len() as u64;
        self.nodes.push(Node { id, role, name: name.to_owned(), bounds: Some(rect(place)), ..Node::default() });
        self.paint(place, colour)
    }

    pub fn png(&self) -> Vec<u8> {
        let (mut file, (width, height)) = (Vec::new(), self.size);
        let mut encoder = png::Encoder::new(&mut file, (width * self.density) as u32, (height * self.density) as u32);
        encoder.set_color(png::ColorType::Rgba);
        encoder.set_compression(png::Compression::Fast);
        encoder.write_header().unwrap().write_image_data(&self.pixels).unwrap();
        file
    }
}

/// A heading and a button, which is at `button`.
pub fn sign_in(button: [usize; 4], colour: Colour) -> Scene {
    Scene::blank().with(Role::Heading, "Home", [20, 20, 120, 24], GREY).with(Role::Button, "Sign in", button, colour)
}

pub const BUTTON: [usize; 4] = [20, 100, 100, 40];

pub fn looks_like(name: &str) -> VisualCheck {
    VisualCheck { name: name.to_owned(), ..VisualCheck::default() }
}

struct FakeCamera<'a> {
    device: &'a DeviceInfo,
    frames: &'a mut dyn FnMut() -> Scene,
}

impl Camera for FakeCamera<'_> {
    fn device(&self) -> &DeviceInfo {
        self.device
    }

    fn shoot(&mut self, area: &Area) -> Result<(Picture, Rect, Arc<Snapshot>)> {
        let scene = (self.frames)();
        let (png, whole) = (scene.png(), rect([0, 0, scene.size.0, scene.size.1]));
        let tree = Snapshot::new(scene.viewport, scene.nodes);
        let part = match area {
            Area::Element(locator) => tree[tree.find(locator)?[0]].bounds.unwrap().intersection(&whole).unwrap(),
            _ => whole,
        };
        Ok((Picture { png, area: whole, volatile: scene.volatile }, part, Arc::new(tree)))
    }
}

pub struct Project {
    folder: tempfile::TempDir,
    pub device: DeviceInfo,
    /// The contract that the next checks belong to.
    pub contract: &'static str,
    pub time: Duration,
    runs: Vec<(PathBuf, bool)>,
}

impl Project {
    pub fn new() -> Project {
        let device = DeviceInfo { name: "Test Browser".to_owned(), theme: Some(Theme::Light), ..DeviceInfo::default() };
        Project {
            folder: tempfile::tempdir().unwrap(),
            device,
            contract: "contract",
            time: Duration::from_secs(60),
            runs: Vec::new(),
        }
    }

    /// A project on which `scene` is the accepted baseline of `check`.
    pub fn accepting(check: &VisualCheck, scene: &Scene) -> Project {
        let mut project = Project::new();
        project.check(check, scene).unwrap_err();
        project.accept("");
        project
    }

    pub fn root(&self) -> &Path {
        self.folder.path()
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
        let path = self.root().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, bytes).unwrap();
        path
    }

    pub fn check(&mut self, check: &VisualCheck, scene: &Scene) -> Result<()> {
        self.check_frames(check, &mut || scene.clone())
    }

    /// Makes a check as a run of its own, and keeps its evidence.
    pub fn check_frames(&mut self, check: &VisualCheck, frames: &mut dyn FnMut() -> Scene) -> Result<()> {
        let (mut attachments, mut camera) = (Vec::new(), FakeCamera { device: &self.device, frames });
        let result =
            Baselines::new(self.root()).judge(check, &mut camera, &mut attachments, Deadline::after(self.time));
        let run = format!("evidence/runs/{:04}/{}/web", self.runs.len(), self.contract);
        attachments.iter().for_each(|file| drop(self.write(&format!("{run}/{}", file.name), &file.bytes)));
        self.runs.push((self.root().join(run), result.is_ok()));
        result
    }

    pub fn last_run(&self) -> &Path {
        &self.runs.last().unwrap().0
    }

    pub fn review(&self) -> Review {
        let passed = |folder: &Path| self.runs.contains(&(folder.to_owned(), true));
        Baselines::new(self.root()).review(&self.root().join("evidence"), &passed).unwrap()
    }

    /// Accepts the one picture that is up for review.
    pub fn accept(&self, reason: &str) {
        let [candidate] = &self.review().candidates[..] else { panic!("{:?}", self.review()) };
        candidate.accept("tester", reason).unwrap();
    }
}

pub fn names_in(folder: &Path) -> Vec<String> {
    let entries = std::fs::read_dir(folder).unwrap();
    let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}
