import { create } from "./create.js";
import { newAsk, supported } from "./exchange.js";
import { input, onSubmit, secure, show } from "./ui.js";

async function makeAsk() {
  const note = input("note").value.trim();
  const typed = input("names").value.split(",");
  const names = [...new Set(typed.map((name) => name.trim()).filter(Boolean))];
  const { ask, question, proof } = await newAsk(note, names);
  const label = `Ask: ${(names.join(", ") || note || "a secret").slice(0, 80)}`;
  await create({ kind: "a", fragment: ask.fragment, body: question, proof, ask }, label);
  input("note").value = input("names").value = "";
}

// An ask waits for someone else to find the time.
input("three-days").checked = true;
onSubmit("create", makeAsk);
if (secure() && (await supported("hush ask"))) show("create");
