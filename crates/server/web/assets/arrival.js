// What the pages that a link leads to have in common.

import { readLink } from "./address.js";
import { toBase64url } from "./bytes.js";
import { notice, secure } from "./ui.js";

export const INTACT = "Nothing was used up. Copy the whole link from the message, or ask for it again.";

/** The link in the address bar. Without a usable one, the page says why. @param {() => void} gone */
export function arrive(gone) {
  if (history.state?.used && !location.hash) return gone();
  try {
    const link = readLink(location);
    // Keeps a reload from sending an escaped key to the server again. A guess must stay recognisable as one.
    if (!link.guessed) history.replaceState(null, "", `${link.id}#${toBase64url(link.key)}`);
    if (secure()) return link;
  } catch (error) {
    notice("This link is incomplete", /** @type {Error} */ (error).message, INTACT);
  }
}

/** Takes the key out of the address bar and the tab's history. @param {{id: string}} link */
export const dropKey = ({ id }) => history.replaceState({ used: true }, "", id);

export const wrongKey = () => notice("This link is damaged", "Its key is not the one that was sent.", INTACT);
