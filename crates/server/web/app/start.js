// Loads the app if it can run here, and otherwise says why not. Old browsers must be able to parse this file, so it
// uses no recent syntax and imports nothing until it has checked.

const TOO_OLD = "This browser is too old. hush needs Safari 18.4 (iOS 18.4), Chrome 137 or Firefox 130.";
const NOT_LOADED = "The app did not load. Check this phone's connection, and reload.";

/** @returns {Promise<string | undefined>} */
async function obstacle() {
  // A static host may not forbid framing, and a frame can be covered with someone else's buttons.
  if (top !== self) return "hush does not run inside another page. Open it in a tab of its own.";
  if (!isSecureContext) return "Browsers offer no encryption on plain http. Open this app over https.";
  try {
    await crypto.subtle.generateKey("X25519", false, ["deriveBits"]);
    await crypto.subtle.generateKey("Ed25519", false, ["sign"]);
  } catch (error) {
    // That one is a mishap with a curve that the browser knows: see `newKeyPair`.
    if (/** @type {Error} */ (error).name !== "OperationError") return TOO_OLD;
  }
}

/** Gives the reason why the app did not start, if it did not. */
const run = () =>
  import("./main.js").then(
    (app) => app.start().catch(app.explain),
    () => NOT_LOADED,
  );

obstacle()
  .then((reason) => reason || run())
  .then((reason) => {
    if (!reason) return;
    /** @type {HTMLElement} */ (document.getElementById("failure")).textContent = reason;
    for (const view of document.querySelectorAll("main > *")) view.toggleAttribute("hidden", view.id !== "failed");
  });
