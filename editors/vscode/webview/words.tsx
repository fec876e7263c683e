/** Numbers and the server's sentences, as the panel shows them. */
import type { PortAddress } from "../src/protocol";

export function count(number: number): string {
  return number.toLocaleString("en");
}

export function counted(number: number, noun: string): string {
  return `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
}

export function portName({ node, port }: PortAddress): string {
  return port ? `${node}.${port}` : node;
}

/** Sets the names that a message holds in backticks as code. */
export function Sentence({ text }: { text: string }) {
  return (
    <span>{text.split(/`([^`]*)`/).map((part, index) => (index % 2 ? <code>{part}</code> : part))}</span>
  );
}
