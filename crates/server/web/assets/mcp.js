import { BASE } from "./api.js";
import { $, copyable } from "./ui.js";

// Where the server had to guess its own address, the browser knows better.
const { guess } = $("hosts").dataset;
const url = BASE.href.slice(0, -1).replaceAll("'", "%27");

for (const block of document.querySelectorAll("pre")) {
  const text = guess ? block.textContent.replaceAll(guess, () => url) : block.textContent;
  block.replaceWith(copyable(block.dataset.label ?? "", text));
}
