/** Lines that .env readers agree on, or nothing if some value has no such spelling.
 * @param {{name: string, text?: string}[]} values */
export function dotenv(values) {
  let lines = "";
  for (const { name, text } of values) {
    if (text === undefined || !/^[a-z_]\w*$/i.test(name) || /[\0\r]|\\(\\|$)|\$\{/.test(text)) return;
    if (!text.includes("'")) lines += `${name}='${text}'\n`;
    else if (!/["\\$`]/.test(text)) lines += `${name}="${text}"\n`;
    else return;
  }
  return lines;
}
