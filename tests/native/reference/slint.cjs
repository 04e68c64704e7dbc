// Shows screen.slint. NODE_PATH must lead to the package slint-ui.
const { Screen } = require("slint-ui").loadFile(require("node:path").join(__dirname, "screen.slint"));

new Screen({ shorten: (/** @type {string} */ text) => text.slice(0, 4) }).run();
