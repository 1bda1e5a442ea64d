import { BASE } from "./api.js";
import { copyable } from "./ui.js";

// Where the server does not know its own address, the browser does.
const url = BASE.href.slice(0, -1).replaceAll("'", "%27");

for (const block of document.querySelectorAll("pre")) {
  block.replaceWith(
    copyable(
      block.dataset.label ?? "",
      block.textContent.replaceAll("SERVER_URL", () => url),
    ),
  );
}
