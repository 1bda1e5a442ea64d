import { create } from "./create.js";
import { newAsk, supported } from "./exchange.js";
import { input, onSubmit, secure, show } from "./ui.js";

async function ask() {
  const note = input("note").value.trim();
  const typed = input("names").value.split(",");
  const names = [...new Set(typed.map((name) => name.trim()).filter(Boolean))];
  const { ask, question, proof } = await newAsk(note, names);
  const draft = { kind: "a", path: "asks", fragment: ask.fragment, body: question, proof, ask };
  await create(draft, `Ask: ${names.join(", ") || note.slice(0, 60) || "a secret"}`);
  input("note").value = input("names").value = "";
}

// An ask waits for someone else to find the time.
input("three-days").checked = true;
onSubmit("create", ask);
if (secure() && (await supported("hush ask"))) show("create");
