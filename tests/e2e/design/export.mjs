// Draws the design of checkout.html with resvg, which shares no text code with a browser, and writes the files that
// an export from Figma gives: PNGs, and the node JSON in the shape of the REST API.
// Run `node export.mjs` with @resvg/resvg-js 2.6.2 on NODE_PATH and Liberation Sans installed.
import { writeFileSync } from "node:fs";
import { createRequire } from "node:module";

const { Resvg } = createRequire(import.meta.url)("@resvg/resvg-js");
const font = { defaultFontFamily: "Liberation Sans" };
// A frame lies anywhere on Figma's canvas.
const canvas = { x: -1200, y: 340 };
let serial = 0;

const picture = (body, [x, y, width, height]) => `<svg xmlns="http://www.w3.org/2000/svg"
  width="${width}" height="${height}" viewBox="${x} ${y} ${width} ${height}">
  <filter id="blur" x="-1" y="-1" width="3" height="3" color-interpolation-filters="sRGB"><feGaussianBlur stdDeviation="6"/></filter>
  ${body}</svg>`;
const place = ([x, y, width, height]) => ({ x: x + canvas.x, y: y + canvas.y, width, height });

function paint(hex) {
  const [r, g, b] = [1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16) / 255);
  return { type: "SOLID", blendMode: "NORMAL", color: { r, g, b, a: 1 } };
}

function node(type, name, bounds, rendered, more) {
  const common = { id: `1:${++serial}`, name, type, scrollBehavior: "SCROLLS", blendMode: "PASS_THROUGH", effects: [] };
  return { ...common, absoluteBoundingBox: place(bounds), absoluteRenderBounds: place(rendered), ...more };
}

function frame(name, bounds, { fill, stroke, radius = 0, shadow }, inside = []) {
  const [x, y, width, height] = bounds;
  const rect = (inset, style) => `<rect x="${x + inset}" y="${y + inset}" width="${width - 2 * inset}"
    height="${height - 2 * inset}" rx="${Math.max(0, radius - inset)}" ${style}/>`;
  const svg = [
    shadow && `<g transform="translate(0 4)">${rect(0, 'opacity="0.2" filter="url(#blur)"')}</g>`,
    fill && rect(0, `fill="${fill}"`),
    stroke && rect(0.5, `fill="none" stroke="${stroke}"`),
    ...inside.map((layer) => layer.svg),
  ];
  const rendered = shadow ? [x - 12, y - 8, width + 24, height + 24] : bounds;
  const [fills, strokes] = [fill, stroke].map((colour) => (colour ? [paint(colour)] : []));
  const more = { fills, strokes, clipsContent: true, children: inside.map((layer) => layer.node) };
  return { svg: svg.filter(Boolean).join(""), rendered, node: node("FRAME", name, bounds, rendered, more) };
}

function text(characters, bounds, { size = 14, bold, colour = "#111827", align = "LEFT" } = {}) {
  const [x, y, width, height] = bounds;
  const [anchor, along] = { LEFT: ["start", 0], CENTER: ["middle", 0.5], RIGHT: ["end", 1] }[align];
  // The font's ascent (0.905) and descent (0.212) are centred in the line.
  const baseline = y + height / 2 + (size * (0.905 - 0.212)) / 2;
  const svg = `<text x="${x + along * width}" y="${baseline}" text-anchor="${anchor}" font-size="${size}"
    font-family="Liberation Sans" font-weight="${bold ? 700 : 400}" fill="${colour}">${characters.replace("&", "&amp;")}</text>`;
  const ink = new Resvg(picture(svg, [0, 0, 800, 520]), { font }).getBBox();
  const style = { fontFamily: "Liberation Sans", fontSize: size, textAlignHorizontal: align, lineHeightPx: height };
  const lists = { characterStyleOverrides: [], styleOverrideTable: {}, lineTypes: ["NONE"], lineIndentations: [0] };
  const more = { characters, style, fills: [paint(colour)], ...lists };
  return { svg, node: node("TEXT", characters, bounds, [ink.x, ink.y, ink.width, ink.height], more) };
}

const field = (label, y, words, colour) => [
  text(label, [56, y, 376, 20], { bold: true }),
  frame("Input", [56, y + 24, 376, 40], { fill: "#ffffff", stroke: "#9ca3af", radius: 6 }, [
    text(words, [69, y + 34, 350, 20], { colour }),
  ]),
];
const row = (item, price, y, bold) => [
  text(item, [504, y, 160, 20], { bold }),
  text(price, [664, y, 80, 20], { bold, align: "RIGHT" }),
];
const tick = {
  svg: `<g transform="translate(504 348)"><circle cx="10" cy="10" r="9" fill="#16a34a"/>
    <path d="M6 10l3 3 5-6" fill="none" stroke="#fff" stroke-width="2"/></g>`,
  node: node("VECTOR", "Tick", [505, 349, 18, 18], [505, 349, 18, 18], { fills: [paint("#16a34a")] }),
};
const order = frame("Order", [480, 172, 288, 232], { fill: "#ffffff", radius: 12, shadow: true }, [
  text("Summary", [504, 196, 240, 28], { size: 20, bold: true }),
  ...row("Linen notebook", "$18.00", 240),
  ...row("Fountain pen", "$42.50", 272),
  frame("Rule", [504, 304, 240, 1], { fill: "#d1d5db" }),
  ...row("Total", "$60.50", 316, true),
  tick,
  text("Payment is encrypted", [532, 348, 212, 20], { size: 12, colour: "#15803d" }),
]);
// The page has no fill, so its export is transparent.
const page = frame("Checkout", [0, 0, 800, 520], {}, [
  frame("Header", [0, 0, 800, 56], { fill: "#1e293b" }, [
    text("Paper & Ink", [32, 16, 300, 24], { size: 18, bold: true, colour: "#ffffff" }),
    text("Shop", [648, 18, 48, 20], { colour: "#cbd5e1" }),
    text("Help", [720, 18, 48, 20], { colour: "#cbd5e1" }),
  ]),
  text("Checkout", [32, 80, 736, 40], { size: 32, bold: true }),
  text("Your order ships within two working days, and returns are free for a month.", [32, 124, 736, 24], {
    size: 16,
    colour: "#4b5563",
  }),
  frame("Form", [32, 172, 424, 320], { fill: "#ffffff", stroke: "#e5e7eb", radius: 12 }, [
    text("Delivery", [56, 196, 376, 28], { size: 20, bold: true }),
    ...field("Email", 240, "member@example.test"),
    ...field("Street", 320, "Number and street", "#6b7280"),
    frame("Primary", [56, 408, 160, 44], { fill: "#2563eb", radius: 8 }, [
      text("Pay now", [56, 418, 160, 24], { size: 16, bold: true, colour: "#ffffff", align: "CENTER" }),
    ]),
  ]),
  order,
]);

function save(name, layer, scales) {
  const file = (ending) => new URL(name + ending, import.meta.url);
  for (const scale of scales) {
    const drawn = new Resvg(picture(layer.svg, layer.rendered), { font, fitTo: { mode: "zoom", value: scale } });
    writeFileSync(file(`@${scale}x.png`), drawn.render().asPng());
  }
  const entry = { document: layer.node, components: {}, componentSets: {}, schemaVersion: 0, styles: {} };
  const about = { role: "viewer", lastModified: "2026-01-01T00:00:00Z", editorType: "figma", thumbnailUrl: "", version: "1" };
  writeFileSync(file(".json"), JSON.stringify({ name: "Shop", ...about, nodes: { [layer.node.id]: entry } }) + "\n");
}
save("checkout", page, [1, 2, 3]);
save("order", order, [2]);
