// A key copied from a page or a terminal often brings a blank along, which nobody can see and which breaks it.
// A blank may also be meant, so only the person can take it off.

import { element } from "./ui.js";

/** Text of several lines, such as a PEM key, ends in a line end by rights. @param {string} text */
const padded = (text) => text !== text.trim() && !text.trim().includes("\n");

/** A note that shows when one line is pasted into `box` with blanks around it. @param {HTMLElement} field */
export function blanksNote(field) {
  const box = /** @type {HTMLTextAreaElement} */ (field);
  const note = element("div", { className: "row hint blanks", role: "status" });
  const trim = () => {
    box.value = box.value.trim();
    note.replaceChildren();
    box.focus();
  };
  box.addEventListener("input", (event) => {
    if (!padded(box.value)) note.replaceChildren();
    // While typing, every word ends in a blank for a moment.
    else if (/** @type {InputEvent} */ (event).inputType?.startsWith("insertFrom")) {
      const button = element("button", { type: "button", className: "quiet", onclick: trim }, "Trim");
      note.replaceChildren("A space or line end at the start or end will be sent too.", button);
    }
  });
  return note;
}
