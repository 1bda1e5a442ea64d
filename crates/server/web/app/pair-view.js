// From a code to a pairing: find who is behind it, then ask.

import { $, attempt, copyable, input, onSubmit } from "../assets/ui.js";
import { lookUp, pair } from "./pairing.js";
import { canEnrol } from "./passkey.js";
import { canPush } from "./push.js";
import { hex, rawKey } from "./wire.js";
import { line } from "./words.js";

/** @import { Peer } from "./store.js" */
/** @import { Device } from "./wire.js" */

/** Only iOS has this property. There, Safari gets no pushes, and shares no storage with the installed app. */
const inSafariOnIos = "standalone" in navigator && !navigator.standalone && navigator.maxTouchPoints > 0;

/** Wires up both forms, and gives a function that submits a code as if it had been pasted.
 * @type {(device: Device, steps: {found: () => void, paired: (peer: Peer) => Promise<void>}) =>
 *   (code: string) => Promise<void>} */
export const setUpPairing = (device, { found, paired }) => {
  const app = new URL(".", location.href).href.slice(0, -1);
  $("pair-command").textContent = `hush approvals pair \\\n  --relay RELAY_URL \\\n  --app ${app}`;
  // A requester replaces an approver of the same name, so no two phones start out with one.
  input("phone-name").value = `phone-${hex(rawKey(device.spk)).slice(0, 4)}`;

  const submitCode = async () => {
    const code = input("pairing-code").value;
    const invitation = await lookUp(code);
    const { requester, channel } = invitation;
    input("pairing-code").value = "";
    $("invite-name").textContent = line(requester.name);
    $("invite-relay").textContent = new URL(channel.relay).host;
    $("invite").querySelector(".error")?.remove();
    offer("use-passkey", canEnrol());
    offer("use-push", canPush() && requester.caps.includes("push"));
    $("install").hidden = !inSafariOnIos;
    $("install-code").replaceChildren(inSafariOnIos ? copyable("Pairing code", code) : "");
    onSubmit("invite", async () => {
      const name = input("phone-name").value.trim();
      const choices = { name, passkey: input("use-passkey").checked, push: input("use-push").checked };
      await paired(await pair(invitation, device, choices));
    });
    found();
  };
  onSubmit("enter-code", submitCode);

  return (code) => {
    input("pairing-code").value = code;
    return attempt($("enter-code"), submitCode);
  };
};

/** @param {string} id @param {boolean} possible */
function offer(id, possible) {
  input(id).checked = possible;
  input(id).closest("label")?.toggleAttribute("hidden", !possible);
}
