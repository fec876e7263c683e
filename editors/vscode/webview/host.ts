/** The line to the extension. */
import { useLayoutEffect } from "preact/hooks";
import type { FromView, ToView } from "../src/panel/messages";

const vscode = acquireVsCodeApi();

export function send(message: FromView): void {
  vscode.postMessage(message);
}

export function useMessages(receive: (message: ToView) => void): void {
  useLayoutEffect(() => {
    const listener = (event: MessageEvent<ToView>) => receive(event.data);
    window.addEventListener("message", listener);
    return () => window.removeEventListener("message", listener);
  }, [receive]);
}
