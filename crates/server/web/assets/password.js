import { random } from "./bytes.js";

/** Nothing that reads as another character: no 0, O, o, 1, l or I. */
const ALPHABET = "23456789abcdefghijkmnpqrstuvwxyzABCDEFGHJKLMNPQRSTUVWXYZ";

function character() {
  // Drawing again, unlike a remainder, keeps every character equally likely.
  for (;;) {
    const drawn = ALPHABET[random(1)[0] % 64];
    if (drawn) return drawn;
  }
}

/** 139 bits, with the upper case, lower case, digit and symbol that sign-up forms demand. */
export function generatePassword() {
  for (;;) {
    const group = () => Array.from({ length: 6 }, character).join("");
    const password = Array.from({ length: 4 }, group).join("-");
    if ([/[A-Z]/, /[a-z]/, /\d/].every((kind) => kind.test(password))) return password;
  }
}
