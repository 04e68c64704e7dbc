// Reading computed colours, in whichever space they are written.

/** @typedef {[number, number, number, number]} Colour Red, green and blue to 255, and alpha to 1. */

/** @type {Map<string, Colour>} */
const knownColours = new Map();

/** @type {(colour: string) => Colour} As the browser paints it. */
function paintedColour(colour) {
  const context = Object.assign(new OffscreenCanvas(1, 1).getContext('2d') ?? new OffscreenCanvasRenderingContext2D(), { fillStyle: colour });
  context.fillRect(0, 0, 1, 1);
  const { data } = context.getImageData(0, 0, 1, 1);
  return [data[0], data[1], data[2], data[3] / 255];
}

/** @type {(colour: string) => Colour} */
export function colourOf(colour) {
  let parts = knownColours.get(colour);
  if (parts) return parts;
  const [, red, green, blue, alpha = 1] = /^rgba?\((\d+), (\d+), (\d+)(?:, ([\d.]+))?\)$/.exec(colour) ?? [];
  parts = red ? [Number(red), Number(green), Number(blue), Number(alpha)] : paintedColour(colour);
  // An animation goes through colours without end.
  if (knownColours.size > 1000) knownColours.clear();
  knownColours.set(colour, parts);
  return parts;
}

/** @type {(colour: string) => number} */
export const alphaOf = colour => colourOf(colour)[3];
